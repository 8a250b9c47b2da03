"""Word senses from a stream of text: learn them, look them up, and tag with them."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sensestream.api import forget as forget
    from sensestream.api import learn as learn
    from sensestream.api import rebuild as rebuild
    from sensestream.core.errors import SenseStreamError as SenseStreamError
    from sensestream.core.errors import UnknownWordError as UnknownWordError
    from sensestream.core.messages import Annotation as Annotation
    from sensestream.core.messages import Context as Context
    from sensestream.core.messages import Document as Document
    from sensestream.core.messages import Mention as Mention
    from sensestream.core.messages import Sense as Sense
    from sensestream.core.pipeline.settings import LearnSettings as LearnSettings
    from sensestream.core.pipeline.settings import RebuildSettings as RebuildSettings
    from sensestream.core.reading.settings import ReadSettings as ReadSettings
    from sensestream.core.settings import Home as Home
    from sensestream.core.tagging.settings import TagSettings as TagSettings
    from sensestream.core.teaching.settings import TeachSettings as TeachSettings
    from sensestream.corpus import Corpus as Corpus
    from sensestream.model import Model as Model
    from sensestream.teaching import merge_senses as merge_senses
    from sensestream.teaching import name_senses as name_senses
    from sensestream.teaching import teach as teach
    from sensestream.teaching import teach_auto as teach_auto
    from sensestream.teaching import unteach as unteach

# Loaded on first use, so that a quick command does not pay for spaCy and Numba.
_MODULES = {
    "api": "forget learn rebuild",
    "core.teaching.settings": "TeachSettings",
    "core.errors": "SenseStreamError UnknownWordError",
    "core.messages": "Annotation Context Document Mention Sense",
    "core.tagging.settings": "TagSettings",
    "core.reading.settings": "ReadSettings",
    "core.pipeline.settings": "LearnSettings RebuildSettings",
    "core.settings": "Home",
    "corpus": "Corpus",
    "model": "Model",
    "teaching": "merge_senses name_senses teach teach_auto unteach",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sensestream' has no attribute '{name}'")
    return getattr(importlib.import_module(f"sensestream.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
