"""The words that a user wants to be contextual, whatever the budget."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sensestream.core.errors import UsageError
from sensestream.core.reading.word_lists import read_word_list
from sensestream.core.store.vocabulary import Vocabulary
from sensestream.core.text.passages import word_ids
from sensestream.core.text.queries import Standing, look_up
from sensestream.core.text.words import NOUN, Word


def read_watched(file: str | None, recorded: list[str] | None) -> list[str]:
    """One a line. If the file has gone, as on another machine, the list that was `recorded`."""
    if not file:
        return []
    if not Path(file).is_file():
        if recorded:
            return recorded
        raise UsageError(f'--watch is "{file}", and there is no such file.')
    return read_word_list(file)


def rows_of(
    typed: Sequence[str], vocabulary: Vocabulary, language: str, min_uses: int
) -> list[int]:
    """Each word's row, or -1. A bare word is the noun, unless that is too rare."""
    phrases = {vocabulary.lemmas[row]: row for row in np.flatnonzero(vocabulary.is_phrase).tolist()}

    def row_of(word: Word) -> int:
        if word.word_class == NOUN and word.lemma in phrases:
            return int(phrases[word.lemma])
        return int(vocabulary.index.find(word_ids([word.lemma], word.word_class))[0])

    def standing(word: Word) -> Standing:
        uses = int(vocabulary.counts[row]) if (row := row_of(word)) >= 0 else 0
        return Standing(uses, uses >= min_uses)

    meant = (look_up(own, None, language, standing) for own in typed)
    return [row_of(word) if word else -1 for word in meant]
