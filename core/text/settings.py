"""Settings of the parse stage."""

from dataclasses import dataclass

from sensestream.core.settings import setting

DEFAULT_PIPELINE = "en_core_web_sm"


@dataclass(frozen=True)
class ParseSettings:
    """Parsing."""

    pipeline: str | None = setting(
        None,
        f"A spaCy pipeline with a parser, by name or path. By default the one that the store "
        f"was made with, or {DEFAULT_PIPELINE}.",
    )
