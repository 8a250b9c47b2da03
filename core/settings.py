"""Settings are fields of frozen dataclasses, declared once, beside the code that reads them.

The command line turns each field into a flag, a SENSESTREAM_ variable and a key of
sensestream.toml.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

from .errors import UsageError

T = TypeVar("T")

DEFAULT_DIR = Path("sensestream-data")
Location = str | os.PathLike[str]


def setting(default: T, help: str, *, flag: str | None = None, secret: bool = False) -> T:
    """Declare a field. `flag` replaces the name made from the field's; a secret is never shown."""
    return field(default=default, repr=not secret, metadata={"help": help, "flag": flag})


class Checked:
    """Settings that may be combined by inheritance. Each `__post_init__` calls the next."""

    def __post_init__(self) -> None:
        pass

    def require_at_least(self, least: int, *names: str) -> None:
        for name in names:
            if (value := getattr(self, name)) is not None and value < least:
                flag = name.replace("_", "-")
                raise UsageError(f"--{flag} is {value}; it must be {least} or more.")


class Overrides:
    """A settings dataclass that knows which fields it was given, since the rest have defaults
    that a store remembers."""

    given: frozenset[str]
    shared: frozenset[str] = frozenset()
    """Those that came by variable or file, and so may be meant for another command."""

    def __new__(cls, **named: Any) -> Self:
        self = super().__new__(cls)
        object.__setattr__(self, "given", frozenset(named))
        return self


@dataclass(frozen=True)
class Home:
    """Folders."""

    dir: Path = setting(DEFAULT_DIR, "The folder that holds the store and the models.")
    models: str | None = setting(None, "Keep models at this path or URL, not in DIR/models.")

    @classmethod
    def of(cls, dir: "Location | Home") -> "Home":
        return dir if isinstance(dir, Home) else cls(Path(dir))

    @property
    def models_url(self) -> str:
        return self.models or str(self.dir / "models")


def cache_dir() -> Path:
    """The user's cache, for what can be fetched again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sensestream"
