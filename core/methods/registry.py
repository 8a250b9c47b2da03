"""The methods that there are. A new one is added to each of the four lists here."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Any, Literal

from sensestream.core.encoding.settings import DeviceSettings
from sensestream.core.errors import ModelError, UsageError
from sensestream.core.messages import ModelNotice
from sensestream.core.methods.contextual.method import Contextual
from sensestream.core.methods.contextual.settings import ContextualSettings
from sensestream.core.methods.grounded.method import Grounded
from sensestream.core.methods.paper.method import Paper
from sensestream.core.methods.paper.settings import PaperSettings, PaperTagSettings
from sensestream.core.model.method import ONLY_TAUGHT, Method

MethodName = Literal["grounded", "contextual", "paper"]
METHODS: dict[str, Method[Any, Any]] = {
    "grounded": Grounded(),
    "contextual": Contextual(),
    "paper": Paper(),
}


@dataclass(frozen=True, kw_only=True)
class MethodSettings(PaperSettings, ContextualSettings, DeviceSettings):
    """Every method's settings of a rebuild."""


@dataclass(frozen=True, kw_only=True)
class MethodTagSettings(PaperTagSettings, DeviceSettings):
    """Every method's settings of tagging."""


def method_of(notice: ModelNotice) -> Method[Any, Any] | None:
    """None for a model that was only taught."""
    if notice.method != ONLY_TAUGHT and notice.method not in METHODS:
        raise ModelError(
            f"Model {notice.model} was made with --method {notice.method}, which this "
            "sensestream lacks. Upgrade sensestream."
        )
    return METHODS.get(notice.method)


def family_of(method: str) -> set[str]:
    """The methods whose models hold the sense ids of this one's."""
    family = METHODS[method].family if method in METHODS else None
    return {method} | {name for name, other in METHODS.items() if other.family == family}


def refuse_others(settings: object, given: Collection[str], method: str | None) -> None:
    """Refuse a `given` setting that only another method reads, unless it has its default."""
    own = _defaults(METHODS[method or "contextual"])
    for name, other in METHODS.items():
        for field, default in _defaults(other).items():
            if field in given and field not in own and getattr(settings, field) != default:
                flag = field.replace("_", "-")
                other_one = f", and the method is {method}" if method else ""
                raise UsageError(f"--{flag} goes with --method {name}{other_one}.")


def _defaults(method: Method[Any, Any]) -> dict[str, object]:
    groups = filter(None, [method.settings, method.tag_settings])
    return {field.name: field.default for group in groups for field in fields(group)}
