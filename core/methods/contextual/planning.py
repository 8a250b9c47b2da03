"""Which uses a rebuild has encoded. It counts tokens and not seconds, so no machine's speed shows.

A word takes the first uses of its draw. Words share a draw, so each costs less than the last.
"""

import numpy as np

from sensestream.core.arrays import Array, Ints, Mask, ordinals, runs
from sensestream.core.encoding.windows import place
from sensestream.core.methods.grounded.sampling import Sample
from sensestream.core.model.induced import STRATA

_QUOTA, _MOST = 200, 1000
"""The uses of a word that its turn pays for, and the most that it takes when they cost nothing."""


class Plan:
    def __init__(
        self, sample: Sample, words: Ints, encoded: tuple[Ints, Ints], budget: float
    ) -> None:
        """`words` are all that may get a turn. The windows at the `encoded` documents and
        positions are paid for."""
        self._sample, self.budget = sample, budget
        candidates = {word: self._candidates(word) for word in words.tolist()}
        rows = np.concatenate([np.empty(0, np.int64), *candidates.values()])
        keys, sizes = _windows(sample, rows)
        keys, first, windows = np.unique(keys, return_index=True, return_inverse=True)
        self._window = np.zeros(len(sample.uses), np.int32)
        self._window[rows], self._sizes = windows, sizes[first]
        self._paid = np.isin(keys, encoded[0] << 32 | encoded[1])
        self._candidates_of, self._taken = candidates, dict[int, None]()

    def _candidates(self, word: int) -> Ints:
        """Its rows of the sample, from each stratum in turn."""
        starts = self._sample.bounds[STRATA * word : STRATA * (word + 1) + 1]
        sizes = np.minimum(np.diff(starts), _MOST)
        order = np.argsort(ordinals(np.repeat(np.arange(STRATA), sizes)), kind="stable")
        return runs(starts[:-1], sizes)[order][:_MOST]

    def pay(self, word: int, uses: int = _QUOTA) -> None:
        """Give the word its turn, even if that overdraws the budget."""
        windows = np.unique(self._window[self._candidates_of[word][:uses]])
        self.budget -= int(self._sizes[windows[~self._paid[windows]]].sum())
        self._paid[windows], self._taken[word] = True, None

    def renew(self, word: int, least: int) -> None:
        """A word that is contextual stays so. With no budget left, its old uses must do."""
        rows = self._candidates_of[word][:_QUOTA]
        has_enough = self._paid[self._window[rows]].sum() >= least
        self.pay(word, 0 if self.budget <= 0 and has_enough else _QUOTA)

    def spend_rest(self) -> None:
        """On more uses of the words that have had their turn."""
        for word in self._taken:
            if self.budget > 0:
                self.pay(word, _MOST)

    def uses(self) -> dict[int, Ints]:
        """Each chosen word's rows of the sample.

        Past its quota a word takes only an unbroken run of its draw: the sentences that other
        words paid for are biased towards those words.
        """
        chosen = {}
        for word in self._taken:
            rows = self._candidates_of[word]
            paid: Mask = self._paid[self._window[rows]]
            paid[_QUOTA:] &= np.logical_and.accumulate(paid[_QUOTA:])
            chosen[word] = np.sort(rows[paid])
        return chosen


def _windows(sample: Sample, rows: Ints) -> tuple[Ints, Ints]:
    """A key for each use's window, and its size."""
    column: dict[str, Array] = {
        name: sample.uses[name][rows].astype(np.int64)
        for name in ("start", "length", "lead", "trail", "segment")
    }
    ends = column["start"] + column["length"]
    positions, sizes = place(column["start"] - column["lead"], ends, ends + column["trail"])
    return sample.segments["number"][column["segment"]] << 32 | positions, sizes
