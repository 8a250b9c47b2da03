"""Turns induced senses into the arrays that every model has, whatever its method."""

import numpy as np

from sensestream.core.arrays import Array, bounds_of
from sensestream.core.model.entries import SenseLabels
from sensestream.core.model.format import InducedArrays, pack_senses
from sensestream.core.model.induced import Induced
from sensestream.core.model.inventory import Inventory
from sensestream.core.text.words import SenseId
from .lineage import Lineage


def assemble(induced: Induced, previous: Inventory | None, lineage: Lineage) -> dict[str, Array]:
    """Gives the senses their ids on the way."""
    vocabulary, earlier = induced.vocabulary, _earlier_rows(induced, previous)
    entries, sizes = [b""] * len(vocabulary), np.zeros(len(vocabulary), np.int64)
    outlines: SenseLabels = []
    shares: list[float] = []
    for row in sorted({*induced.words, *induced.kept}):
        old = previous.entry(earlier.pop(row)) if previous and row in earlier else None
        if previous and old and row in induced.kept:
            entries[row], outline = previous.stored.senses[induced.kept[row]], old.outline()
            shares += old.priors().tolist()
        else:
            word = induced.words[row]
            lineage.name(vocabulary.names[row], old.senses() if old else [], word)
            entries[row] = pack_senses(word.senses)
            outline = [(sense.sense, sense.label) for sense in word.senses]
            shares += [sense.share for sense in word.senses]
        sizes[row] = len(outline)
        outlines += outline
    for old_row in earlier.values():
        assert previous is not None
        lineage.retire_all(previous.entry(old_row).senses())
    names = [name.encode() for name in vocabulary.names]
    return InducedArrays.pack(
        ids=vocabulary.ids,
        counts=vocabulary.counts,
        is_phrase=vocabulary.is_phrase,
        names=names,
        alphabetical=np.array(sorted(range(len(names)), key=names.__getitem__), np.int32),
        senses=entries,
        sense_bounds=bounds_of(sizes),
        numbers=np.array([int(SenseId.induced(id).name) for id, _ in outlines], np.int64),
        shares=np.maximum(np.array(shares, np.float32), 1e-4),
        labels=[label.encode() for _, label in outlines],
        retired=lineage.retired,
        neighbour_bounds=induced.thesaurus.bounds,
        neighbours=induced.thesaurus.neighbours,
        similarities=induced.thesaurus.scores,
    )


def _earlier_rows(induced: Induced, previous: Inventory | None) -> dict[int, int]:
    """The previous model's words with senses, by their new row; a lost one has a negative key."""
    if previous is None:
        return {}
    old_rows = np.flatnonzero(previous.sizes)
    rows = induced.vocabulary.index.find(previous.stored.ids[old_rows])
    rows = np.where(rows < 0, -1 - old_rows, rows)
    return dict(zip(rows.tolist(), old_rows.tolist(), strict=True))
