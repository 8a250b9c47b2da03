"""Ranks the senses of all words by how far their shares differ between two sets of documents."""

from collections.abc import Iterator

import numpy as np

from sensestream.core.arrays import (
    Array,
    Floats,
    Ints,
    argmax_of_runs,
    count_distinct,
    ordinals,
    shrink_quota,
)
from sensestream.core.change.trends import fisher_p, movement, news
from sensestream.core.messages import Prevalence
from sensestream.core.model.inventory import Inventory
from sensestream.core.progress import Progress
from sensestream.core.store.batches import Batch
from sensestream.core.tagging.finder import Finder
from sensestream.core.text.targets import Targets
from .messages import Candidate
from .timeline import View

_PER_DOCUMENT = 3
_USES, _MOST_USES = 1500, 4_000_000
"""About how many uses are drawn from each time range: of one word, and of all."""
_LEAST_DOCUMENTS, _LEAST_RATIO, _MOST_P = 2, 1.5, 0.2

_TAGGED = np.dtype(
    [("key", "<u8"), ("rank", "<u8"), ("document", "<i8"), ("sense", "<i4"), ("side", "u1")]
)
"""`key` is equal for the same word at the same place of the same sentence, in any document."""


def rank_changes(
    view: View, sides: list[Ints], row: int | None, progress: Progress
) -> list[Candidate]:
    """Alerts first, then the rest, each by its p. One pass over the two sides' documents.

    As in a rebuild, documents are counted and not uses, and a sentence counts only in the
    earliest document that has it. `row` narrows the search to one word.
    """
    snapshot, inventory = view.snapshot, view.inventory
    wanted = inventory.sizes > 1
    if row is not None:
        wanted &= np.arange(len(wanted)) == row
    finder, parts = Finder(inventory), [np.empty(0, _TAGGED)]
    searched = np.zeros((len(wanted), 2))  # in how many documents each word is looked for
    with progress.stage("Comparing", sum(map(len, sides))) as advance:
        for side, numbers in enumerate(sides):
            expected = inventory.counts * wanted * (len(numbers) / snapshot.totals.documents)
            rates = wanted * shrink_quota(_USES, expected, _MOST_USES) / np.maximum(expected, 1)
            searched[:, side] = np.minimum(rates, 1) * len(numbers)
            for batch in snapshot.batches(np.sort(numbers).tolist()):
                parts.append(_tag(batch, finder, view, rates))
                parts[-1]["side"] = side
                advance(len(batch.versions))
    tagged = np.concatenate(parts)
    tagged = tagged[np.lexsort([tagged["rank"], tagged["key"]])]
    tagged = tagged[np.append(True, np.diff(tagged["key"]) != 0)[: len(tagged)]]
    return sorted(_candidates(tagged, searched, inventory), key=_merit)


def _tag(batch: Batch, finder: Finder, view: View, rates: Floats) -> Array:
    passages, documents = batch.passages, batch.documents
    words, runs = finder.known_words(passages, phrases=False), finder.known_words(passages)
    phrases = runs.first < runs.last
    first, last, rows = (np.append(a, b[phrases]) for a, b in zip(words, runs, strict=True))
    owners, sentences = passages.documents[last], passages.sentences[last]
    drawn = np.flatnonzero(documents["draw"][owners] < rates[rows])
    place = rows.astype(np.uint64) << np.uint64(16)
    place |= (last - passages.sentence_bounds[sentences]).astype(np.uint64)
    keys = (passages.sentence_ids[sentences] + place) * np.uint64(0x9E3779B97F4A7C15)
    groups = owners.astype(np.int64) << 32 | rows
    drawn = drawn[np.lexsort([keys[drawn], groups[drawn]])]
    drawn = drawn[ordinals(groups[drawn]) < _PER_DOCUMENT]
    tagged = np.zeros(len(drawn), _TAGGED)
    if len(drawn):
        probabilities, bounds = view.weigh(
            passages, Targets(first[drawn], last[drawn], rows[drawn])
        )
        best = argmax_of_runs(probabilities, bounds) - bounds[:-1]
        tagged["key"], tagged["sense"] = (
            keys[drawn],
            view.inventory.sense_bounds[rows[drawn]] + best,
        )
        tagged["rank"] = documents["rank"][owners[drawn]]
        tagged["document"] = documents["number"][owners[drawn]]
    return tagged


def _candidates(tagged: Array, searched: Floats, inventory: Inventory) -> Iterator[Candidate]:
    bounds = inventory.sense_bounds
    row_of = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))

    def tally(items: Ints, size: int) -> tuple[Ints, Ints]:
        """Uses and documents, each (items, 2)."""
        cells = 2 * items.astype(np.int64) + tagged["side"]
        uses = np.bincount(cells, minlength=2 * size)
        documents = count_distinct(cells, tagged["document"], 2 * size)
        return uses.reshape(-1, 2), documents.reshape(-1, 2)

    uses, documents = tally(tagged["sense"], len(row_of))
    of_uses, of_documents = (t[row_of] for t in tally(row_of[tagged["sense"]], len(bounds) - 1))
    rates = documents / np.maximum(of_documents, 1)
    moved = rates.max(axis=1) >= _LEAST_RATIO * rates.min(axis=1)
    moved &= of_documents.all(axis=1) & (documents.max(axis=1) >= _LEAST_DOCUMENTS)
    frequencies = (documents + 0.5) / np.maximum(searched[row_of], 1e-9)
    by_word: dict[int, list[tuple[Candidate, float]]] = {}
    senses = np.flatnonzero(moved)
    highs = rates[senses].argmax(axis=1)
    sides = (
        counts[senses, side] for side in (highs, 1 - highs) for counts in (documents, of_documents)
    )
    for sense, high, p in zip(
        senses.tolist(),
        highs.tolist(),
        map(fisher_p, *(side.tolist() for side in sides)),
        strict=True,
    ):
        if p > _MOST_P:
            continue
        counts, of, row = documents[sense].tolist(), of_documents[sense].tolist(), row_of[sense]
        shares = (uses[sense] / of_uses[sense]).round(4).tolist()
        before, after = map(Prevalence, shares, counts, of)
        change = movement(documents[sense], of_documents[sense]) or ("rose" if high else "fell")
        id, label = inventory.entry(row).outline()[sense - bounds[row]]
        candidate = Candidate(change, inventory.name(row), id, label, p, before, after, None)
        growth = frequencies[sense, high] / frequencies[sense, 1 - high]
        by_word.setdefault(row, []).append((candidate, growth))
    for own in map(news, by_word.values()):
        yield from [c for c in own if _is_alert(c)] or [min(own, key=_merit)]


def _is_alert(candidate: Candidate) -> bool:
    return candidate.change in ("emerged", "faded")


def _ratio(candidate: Candidate) -> float:
    sides = candidate.before, candidate.after
    low, high = sorted((side.documents + 0.5) / (side.of_documents + 1) for side in sides)
    return high / low


def _merit(candidate: Candidate) -> tuple[bool, float, float, str]:
    return not _is_alert(candidate), candidate.p, -_ratio(candidate), candidate.sense
