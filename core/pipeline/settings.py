"""Settings of a rebuild."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from datetime import timedelta
from typing import Any, Literal, Self

from sensestream.core.durations import parse_duration
from sensestream.core.errors import UsageError
from sensestream.core.methods.paper.settings import PaperSettings
from sensestream.core.settings import Overrides, setting
from sensestream.core.text.settings import ParseSettings
from sensestream.core.text.words import CLASSES

Method = Literal["grounded", "paper"]
Granularity = Literal["coarse", "default", "fine"]

_NOT_REMEMBERED = ("keep", "keep_models", "full")
_COMMON = ("method", "seed", "pos", "min_uses")
_OF_METHOD: dict[Method, tuple[str, ...]] = {
    "grounded": ("granularity", "phrases", "ego_seeds", "recent"),
    "paper": tuple(field.name for field in fields(PaperSettings)),
}


@dataclass(frozen=True)
class RebuildSettings(PaperSettings, Overrides):
    """Rebuilding.

    A field that is left out keeps the value that the store remembers, if it has one.
    """

    method: Method = setting("grounded", "How senses are induced.")
    seed: int = setting(0, "The same store and seed give the same first model.")
    pos: str = setting("noun", "The parts of speech that get senses: any of noun,verb,adj.")
    granularity: Granularity = setting("default", "How readily two kinds of use are two senses.")
    min_uses: int = setting(20, "A word needs this many uses to get senses.")
    phrases: bool = setting(True, 'Make compounds such as "hot dog" words of their own.')
    ego_seeds: bool = setting(True, "Start one clustering of each word from its ego network.")
    recent: str | None = setting(
        None, "Look for change in this last stretch, such as 30d. By default, the newest sixth."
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
        if unknown := sorted({name.strip() for name in self.pos.split(",")} - set(CLASSES)):
            raise UsageError(f'--pos has "{unknown[0]}"; choose among {", ".join(CLASSES)}.')
        for flag, value, least in (
            ("--seed", self.seed, 0),
            ("--min-uses", self.min_uses, 2),
            ("--keep-models", self.keep_models, 1),
        ):
            if value < least:
                raise UsageError(f"{flag} is {value}; it must be {least} or more.")
        _ = self.recent_window, self.retention

    @property
    def classes(self) -> list[int]:
        return sorted({CLASSES[name] for name in CLASSES if name in self.pos})

    @property
    def recent_window(self) -> timedelta | None:
        return parse_duration(self.recent, "--recent", bare_m=False) if self.recent else None

    @property
    def retention(self) -> timedelta | None:
        return parse_duration(self.keep, "--keep", bare_m=False) if self.keep else None

    def remembered(self) -> dict[str, Any]:
        """What a store keeps for later rebuilds."""
        return {key: value for key, value in asdict(self).items() if key not in _NOT_REMEMBERED}

    def shaping(self) -> dict[str, Any]:
        """The settings that decide a model's senses."""
        return {name: getattr(self, name) for name in _COMMON + _OF_METHOD[self.method]}

    def same_shaping(self, recorded: Mapping[str, Any]) -> bool:
        """Whether a model that records these settings was made with the same ones."""
        return self.shaping().items() <= recorded.items()

    def over(self, remembered: Mapping[str, Any]) -> Self:
        """The given fields, and the remembered values of the rest."""
        merged = type(self)(**{**remembered, **{name: getattr(self, name) for name in self.given}})
        for method, names in _OF_METHOD.items():
            for name in sorted(self.given.intersection(names) - self.shared):
                if method != merged.method and getattr(self, name) != getattr(type(self), name):
                    raise UsageError(
                        f"--{name.replace('_', '-')} goes with --method {method}, and the method "
                        f"is {merged.method}."
                    )
        return merged


@dataclass(frozen=True)
class LearnSettings(ParseSettings):
    """Learning."""

    workers: int | None = setting(None, "Parse in this many processes. By default, one a core.")
    replace: bool = setting(
        False, "Let a document replace one with its id from another row or file, or an erased one."
    )

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise UsageError(f"--workers is {self.workers}; it must be at least 1.")
