"""The paper's parameters, with its values as defaults."""

from dataclasses import dataclass
from typing import Literal, get_args

from sensestream.core.errors import UsageError
from sensestream.core.settings import setting

FeatureType = Literal[
    "cluster", "dep-target", "dep-all", "dep-word", "trigram-target", "trigram-all"
]
Combination = Literal["features", "majority", "ranks", "sum"]
FEATURE_TYPES: tuple[FeatureType, ...] = get_args(FeatureType)


def _check_positive(settings: object, *names: str) -> None:
    for name in names:
        if (value := getattr(settings, name)) < 1:
            raise UsageError(f"--{name.replace('_', '-')} is {value}; it must be 1 or more.")


@dataclass(frozen=True)
class ThesaurusSettings:
    """The paper's thesaurus."""

    min_count: int = setting(3, "Drop words, features and pairs seen fewer times (t).")
    max_words_per_feature: int = setting(1000, "Drop features that more words have.")
    features_per_word: int = setting(1000, "Compare words by this many best features (p).")
    neighbours: int = setting(200, "Keep this many neighbours a word (l).")

    def __post_init__(self) -> None:
        _check_positive(
            self, "min_count", "max_words_per_feature", "features_per_word", "neighbours"
        )


@dataclass(frozen=True)
class PaperSettings(ThesaurusSettings):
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
        _check_positive(self, "ego_size", "ego_connectivity")
        if not 0 < self.smoothing < 1:
            raise UsageError(f"--smoothing is {self.smoothing}; it must lie between 0 and 1.")


def feature_types(listed: str) -> tuple[FeatureType, ...]:
    """The types in a list such as "cluster,dep-target", in their usual order."""
    names = {name.strip() for name in listed.split(",")}
    if unknown := sorted(names - set(FEATURE_TYPES)):
        raise UsageError(f'--features has "{unknown[0]}"; choose among {", ".join(FEATURE_TYPES)}.')
    return tuple(name for name in FEATURE_TYPES if name in names)
