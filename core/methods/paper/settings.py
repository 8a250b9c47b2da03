"""The paper's parameters, with its values as defaults."""

from dataclasses import dataclass
from typing import Literal, get_args

from sensestream.core.errors import UsageError
from sensestream.core.model.method import InductionSettings
from sensestream.core.settings import setting
from sensestream.core.thesaurus.settings import ThesaurusSettings

FeatureType = Literal[
    "cluster", "dep-target", "dep-all", "dep-word", "trigram-target", "trigram-all"
]
Combination = Literal["features", "majority", "ranks", "sum"]
FEATURE_TYPES: tuple[FeatureType, ...] = get_args(FeatureType)


@dataclass(frozen=True, kw_only=True)
class PaperSettings(ThesaurusSettings, InductionSettings):
    """With --method paper."""

    thesaurus_features: Literal["dependency", "trigram"] = setting(
        "dependency", "The features that words are compared by."
    )
    ego_size: int = setting(200, "Neighbours in a word's ego network (N).")
    ego_connectivity: int = setting(200, "Links a neighbour; fewer give finer senses (n).")
    smoothing: float = setting(1e-5, "The probability of a feature that a sense lacks (α).")
    weights: Literal["lmi", "count"] = setting("lmi", "What weighs a word's features.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_at_least(1, "ego_size", "ego_connectivity")
        if not 0 < self.smoothing < 1:
            raise UsageError(f"--smoothing is {self.smoothing}; it must lie between 0 and 1.")


@dataclass(frozen=True, kw_only=True)
class PaperTagSettings:
    """With a model of --method paper."""

    features: str | None = setting(None, "Its feature types, such as cluster,dep-target.")
    combine: Combination | None = setting(None, "How to combine the types.")


def feature_types(listed: str) -> tuple[FeatureType, ...]:
    """The types in a list such as "cluster,dep-target", in their usual order."""
    names = {name.strip() for name in listed.split(",")}
    if unknown := sorted(names - set(FEATURE_TYPES)):
        raise UsageError(f'--features has "{unknown[0]}"; choose among {", ".join(FEATURE_TYPES)}.')
    return tuple(name for name in FEATURE_TYPES if name in names)
