"""Settings of the thesaurus, with the paper's values as defaults."""

from dataclasses import dataclass

from sensestream.core.settings import Checked, setting


@dataclass(frozen=True, kw_only=True)
class ThesaurusSettings(Checked):
    """The paper's thesaurus."""

    min_count: int = setting(3, "Drop words, features and pairs seen fewer times (t).")
    max_words_per_feature: int = setting(1000, "Drop features that more words have.")
    features_per_word: int = setting(1000, "Compare words by this many best features (p).")
    neighbours: int = setting(200, "Keep this many neighbours a word (l).")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_at_least(
            1, "min_count", "max_words_per_feature", "features_per_word", "neighbours"
        )
