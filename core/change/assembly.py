"""Turns induced senses into the arrays that every model has, whatever its method."""

from collections.abc import Iterable

import msgspec
import numpy as np

from sensestream.core.arrays import Array, bounds_of
from sensestream.core.change.lineage import Lineage
from sensestream.core.model.files import Blobs
from sensestream.core.model.inventory import Inventory, pack_senses, unpack_senses
from sensestream.core.model.method import Induced


def assemble(induced: Induced, previous: Inventory | None, lineage: Lineage) -> dict[str, Array]:
    """Names the senses on the way. See docs/store.md for the arrays."""
    vocabulary = induced.vocabulary
    names = [vocabulary.name(row) for row in range(len(vocabulary))]
    earlier = _earlier_rows(induced, previous)
    entries, sizes = [b""] * len(names), np.zeros(len(names), np.int64)
    numbers: list[int] = []
    shares: list[float] = []
    labels: list[bytes] = []
    for row in sorted({*induced.words, *induced.kept}):
        if previous and row in induced.kept:
            old_row = earlier.pop(row)
            own = slice(*previous.sense_bounds[old_row : old_row + 2])
            entries[row], outline = previous.entries[old_row], previous.outline(old_row)
            shares += previous.folder["senses.shares"][own].tolist()
        else:
            word = induced.words[row]
            old = (
                unpack_senses(previous.entries[earlier.pop(row)])
                if previous and row in earlier
                else []
            )
            lineage.name(names[row], old, word)
            entries[row], outline = (
                pack_senses(word.senses),
                [(s.sense, s.label) for s in word.senses],
            )
            shares += [sense.share for sense in word.senses]
        sizes[row] = len(outline)
        numbers += [int(id.rpartition("#")[2]) for id, _ in outline]
        labels += [label.encode() for _, label in outline]
    for old_row in earlier.values():
        assert previous is not None
        lineage.retire_all(unpack_senses(previous.entries[old_row]))
    encoded = [name.encode() for name in names]
    return {
        "words.ids": vocabulary.ids,
        "words.counts": vocabulary.counts,
        "words.phrases": vocabulary.is_phrase,
        "words.alphabetical": _order(encoded),
        "words.senses": bounds_of(sizes),
        **Blobs.pack("words.names", encoded),
        **Blobs.pack("words.entries", entries),
        "senses.numbers": np.array(numbers, np.int64),
        "senses.shares": np.maximum(np.array(shares, np.float32), 1e-4),
        "senses.retired": np.frombuffer(msgspec.json.encode(lineage.retired), np.uint8),
        **Blobs.pack("senses.labels", labels),
        "thesaurus.bounds": induced.thesaurus.bounds,
        "thesaurus.neighbours": induced.thesaurus.neighbours,
        "thesaurus.scores": induced.thesaurus.scores,
    }


def _earlier_rows(induced: Induced, previous: Inventory | None) -> dict[int, int]:
    """The previous model's words with senses, by their new row; a lost one has a negative key."""
    if previous is None:
        return {}
    old_rows = np.flatnonzero(np.diff(previous.sense_bounds))
    rows = induced.vocabulary.index.find(previous.folder["words.ids"][old_rows])
    return dict(
        zip(np.where(rows < 0, -1 - old_rows, rows).tolist(), old_rows.tolist(), strict=True)
    )


def _order(names: Iterable[bytes]) -> Array:
    listed = list(names)
    return np.array(sorted(range(len(listed)), key=listed.__getitem__), np.int32)
