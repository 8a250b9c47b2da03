"""Has the chosen uses encoded, and reads their vectors back a word at a time."""

from collections.abc import Iterator, Sequence

import numpy as np

from sensestream.core.arrays import Floats, Ints
from sensestream.core.batching import batched
from sensestream.core.encoding.encoder import Encoder, add_records, lacking
from sensestream.core.encoding.windows import Windows
from sensestream.core.methods.grounded.sampling import Sample
from sensestream.core.model.induced import InductionJob
from sensestream.core.store.batches import Batch
from sensestream.core.store.encodings import Encodings

_SAVED_AT_ONCE = 200
"""Windows: an interruption loses a second or two."""


class EncodedUses:
    """Some rows of a sample. Their vectors stay on disk, so memory does not grow with them."""

    def __init__(self, sample: Sample, rows: Ints, encoder: Encoder, encodings: Encodings) -> None:
        self._rows, self._encoder, self._encodings = np.sort(rows), encoder, encodings
        records = sample.uses[self._rows]
        self._documents = sample.segments["number"][records["segment"]]
        self._ends = records["start"].astype(np.int64) + records["length"]
        self._ids, self._places = np.zeros(len(rows), np.uint64), np.zeros(len(rows), np.int64)

    def encode(self, job: InductionJob, classes: Sequence[int], *, total: int, after: int) -> None:
        """Of each window, the words of these `classes` are kept too: their turn may come.

        `total` is about how many pieces are new, and `after` is the previous model's number.
        """
        with job.progress.stage("Encoding", total) as advance:
            for batch, uses, tokens in self._by_batch(job):
                windows, wanted = (
                    Windows(batch.passages, tokens),
                    np.isin(batch.passages.classes, classes),
                )
                self._ids[uses], self._places[uses] = windows.ids[windows.owners], windows.places
                documents = batch.numbers[batch.passages.documents[windows.first]]
                self._encodings.note_places(documents, windows.positions, windows.ids, after=after)
                wanted[tokens] = True
                held = self._encoder.held(self._encodings.get(windows.ids))
                missing = lacking(windows, held)
                encoded = self._encoder.encode(list(windows.read(missing, wanted)))
                for results in batched(encoded, lambda _: 1, _SAVED_AT_ONCE):
                    done = missing[[index for index, _ in results]]
                    ids = windows.ids[done].tolist()
                    for id, (_, records) in zip(ids, results, strict=True):
                        add_records(held, id, records)
                    self._encodings.put((id, held[id].tobytes()) for id in ids)
                    advance(int(windows.sizes[done].sum()))

    def _by_batch(self, job: InductionJob) -> Iterator[tuple[Batch, Ints, Ints]]:
        """Some documents, the uses in them, and each use's last token."""
        order = np.argsort(self._documents, kind="stable")
        documents = self._documents[order]
        for batch in job.snapshot.batches(np.unique(documents).tolist()):
            numbers, passages = batch.numbers.astype(np.int64), batch.passages
            uses = order[slice(*np.searchsorted(documents, [numbers[0], numbers[-1] + 1]))]
            ends = numbers[passages.documents] << 32 | passages.tokens["end"]
            yield batch, uses, np.searchsorted(ends, self._documents[uses] << 32 | self._ends[uses])

    def vectors(self, rows: Ints) -> Floats:
        at = np.searchsorted(self._rows, rows)
        held = self._encoder.held(self._encodings.get(self._ids[at]))
        return self._encoder.gather(held, self._ids[at], self._places[at])
