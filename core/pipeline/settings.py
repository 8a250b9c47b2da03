"""Settings of learning and of a rebuild."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, fields
from datetime import timedelta
from typing import Any, Self

from sensestream.core.durations import parse_duration
from sensestream.core.methods.registry import METHODS, MethodName, MethodSettings, refuse_others
from sensestream.core.settings import Checked, Overrides, setting
from sensestream.core.text.settings import ParseSettings

_NOT_REMEMBERED = ("keep", "keep_models", "full", "device")


@dataclass(frozen=True, kw_only=True)
class RebuildSettings(MethodSettings, Overrides):
    """Rebuilding.

    A field that is left out keeps the value that the store remembers, if it has one.
    """

    method: MethodName | None = setting(
        None, "How senses are induced. By default, contextual if a store starts small, or grounded."
    )
    quote_meta: tuple[str, ...] = setting(
        ("source",),
        'A field of meta that quotes in models and events carry. Repeat it; "" is none.',
    )
    full: bool = setting(False, "Redo every word, and not only those whose evidence has changed.")
    keep: str | None = setting(None, "First erase documents older than this, such as 90d or 6mo.")
    keep_models: int = setting(5, "Prune all but this many newest models.")

    def __post_init__(self) -> None:
        super().__post_init__()
        named = [self.quote_meta] if isinstance(self.quote_meta, str) else self.quote_meta
        object.__setattr__(self, "quote_meta", tuple(filter(None, named)))
        self.require_at_least(1, "keep_models")
        _ = self.retention

    @property
    def retention(self) -> timedelta | None:
        return parse_duration(self.keep, "--keep", bare_m=False) if self.keep else None

    def remembered(self) -> dict[str, Any]:
        """What a store keeps for later rebuilds."""
        return {key: value for key, value in asdict(self).items() if key not in _NOT_REMEMBERED}

    def shaping(self) -> dict[str, Any]:
        """The settings that decide a model's senses."""
        own = (field.name for field in fields(METHODS[self.method or "grounded"].settings))
        return {name: getattr(self, name) for name in ("method", *own)}

    def same_shaping(self, recorded: Mapping[str, Any], *, but: Collection[str] = ()) -> bool:
        """Whether a model that records these settings was made with the same ones."""
        return all(
            item in recorded.items() for item in self.shaping().items() if item[0] not in but
        )

    def over(self, remembered: Mapping[str, Any]) -> Self:
        """The given fields, and the remembered values of the rest."""
        merged = type(self)(**{**remembered, **{name: getattr(self, name) for name in self.given}})
        refuse_others(self, self.given - self.shared, merged.method)
        return merged


@dataclass(frozen=True)
class PoolSettings(Checked):
    """Parsing."""

    workers: int | None = setting(None, "Parse in this many processes. By default, one a core.")

    def __post_init__(self) -> None:
        self.require_at_least(1, "workers")


@dataclass(frozen=True)
class LearnSettings(PoolSettings, ParseSettings):
    """Learning."""

    replace: bool = setting(
        False, "Let a document replace one with its id from another row or file, or an erased one."
    )
