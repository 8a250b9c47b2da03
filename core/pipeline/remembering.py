"""The settings of a rebuild that a store keeps for the later ones."""

import re
from contextlib import suppress
from typing import Any

import msgspec

from sensestream.core.errors import DamagedModelError
from sensestream.core.model.repository import ModelRepository
from sensestream.core.settings import Home
from sensestream.core.store.store import Store
from .settings import RebuildSettings

_KEY = "settings"


def remembered_settings(home: Home, given: RebuildSettings | None = None) -> RebuildSettings:
    """What is `given`, then what the store remembers, then the defaults."""
    saved = Store.open(home.dir).state(_KEY) if Store.exists(home.dir) else None
    remembered = msgspec.json.decode(saved) if saved else _of_newest_model(home)
    return (given or RebuildSettings()).over(remembered)


def remember(store: Store, settings: RebuildSettings) -> None:
    packed = msgspec.json.encode(settings.remembered())
    if store.state(_KEY) != packed:
        with store.write() as writer:
            writer.put_state(_KEY, packed)


def _of_newest_model(home: Home) -> dict[str, Any]:
    repository = ModelRepository(home)
    for number in reversed(repository.numbers()):
        with suppress(DamagedModelError):
            settings = repository.manifest(number).provenance.settings
            if settings.get("recent"):  # a model may record minutes as a bare m
                settings["recent"] = re.sub(r"m$", "min", settings["recent"].strip())
            return settings
    return {}
