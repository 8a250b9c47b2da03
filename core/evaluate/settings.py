"""What to score, and against what."""

from dataclasses import dataclass
from pathlib import Path

from sensestream.core.settings import setting


@dataclass(frozen=True)
class EvaluationSettings:
    """Gold and answers."""

    key: Path | None = setting(None, "The gold key, if it is not in the file or beside it.")
    answers: Path | None = setting(None, "Score this answer key, and not the model.")
    answers_field: str | None = setting(None, "Score this field of the file, and not the model.")
    exact: bool = setting(False, "The answers use the gold's sense names, even where numbers.")
    sense_map: Path | None = setting(None, "A SENSEVAL sense map, for mixed and coarse scores.")
    train: Path | None = setting(None, "Take the most frequent senses from this labelled file.")
    folds: int | None = setting(None, "Cross-validate teaching on the file, in so many folds.")
