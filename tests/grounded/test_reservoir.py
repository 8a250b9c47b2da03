from collections import Counter

import numpy as np
import pytest

from sensestream.core.methods.grounded import reservoir
from sensestream.core.methods.grounded.reservoir import (
    DRAW_BITS,
    PER_PHRASE,
    USE,
    DrawnUses,
    Reservoir,
)
from sensestream.core.store.batches import DOCUMENT

QUOTAS, CELLS, BATCH = np.array([20, 0, 7]), 12, 60


def batch(rng, number):
    """Few enough draws that some keys recur, though never within a document."""
    uses, documents = np.zeros(BATCH, USE), np.zeros(BATCH // 3, DOCUMENT)
    documents["number"] = number * BATCH + np.arange(len(documents))
    documents["rank"] = rng.integers(2**62, size=len(documents))
    cells, draws = np.divmod(rng.choice(CELLS * 300, BATCH, replace=False).astype("u8"), 300)
    uses["key"] = cells << DRAW_BITS | draws
    uses["phrase"] = np.where(draws % 2, 0, -1)
    uses["segment"] = np.arange(BATCH) // 3
    context, starts = uses["context"], np.sort(rng.integers(0, 900, BATCH))
    context["before"], context["width"], context["after"] = rng.integers(0, 9, (3, BATCH))
    context["left"] = starts + context["before"]
    return DrawnUses(uses, rng.integers(0, 60_000, 1000).astype("u2"), documents)


def spelt_out(drawn):
    """(key, its document's rank, phrase, the words around it)"""
    for use in drawn.uses:
        left, width, before, after = (int(value) for value in use["context"].tolist()[:4])
        words = drawn.stream[left - before : left + width + after].tolist()
        yield int(use["key"]), int(drawn.segments["rank"][use["segment"]]), use["phrase"], words


def lowest(uses):
    seen, taken, in_phrase = set(), Counter(), Counter()
    for key, rank, phrase, words in sorted(uses):
        cell = key >> int(DRAW_BITS)
        room = taken[cell] < QUOTAS[cell % 3] and (phrase < 0 or in_phrase[cell] < PER_PHRASE)
        if room and key not in seen:
            taken[cell] += 1
            in_phrase[cell] += phrase >= 0
            yield key, rank, phrase, words
        seen.add(key)


@pytest.mark.parametrize("between_trims", [50, 10**6])
def test_the_lowest_keys_keep_their_contexts_and_documents(monkeypatch, between_trims):
    monkeypatch.setattr(reservoir, "_LEAST_BETWEEN_TRIMS", between_trims)
    rng, drawn, added = np.random.default_rng(0), Reservoir(QUOTAS, CELLS), []
    for number in range(30):
        new = batch(rng, number)
        added += spelt_out(new)
        drawn.add(new)
    assert list(spelt_out(drawn.finish())) == list(lowest(added))


def test_only_what_the_kept_uses_need_is_held():
    rng, drawn = np.random.default_rng(0), Reservoir(QUOTAS, CELLS)
    for number in range(200):
        drawn.add(batch(rng, number))
    kept = drawn.finish()
    assert len(kept.stream) <= sum(len(words) for *_, words in spelt_out(kept))
    assert len(kept.segments) <= len(kept.uses) == 4 * QUOTAS.sum()
