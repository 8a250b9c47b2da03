"""The vectors of some tokens: from the store where it has them, and else from the encoder."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from sensestream.core.arrays import Array, Floats, Ids, Ints
from sensestream.core.store.encodings import Encodings
from sensestream.core.text.passages import Passages
from sensestream.core.text.words import NOUN
from .checkpoints import Checkpoint
from .records import record_type, unpack_vectors
from .settings import Device
from .windows import Window, Windows

_WINDOWS_AT_ONCE, _REMEMBERED = 2000, 20_000


@cache
def shared_encoder(checkpoint: Checkpoint, width: int, device: Device) -> "Encoder":
    """So that what it remembers outlasts a model."""
    return Encoder(checkpoint, width, device)


class Encoder:
    """Nothing is fetched or loaded until some text has to be encoded."""

    def __init__(self, checkpoint: Checkpoint, width: int, device: Device = "cpu") -> None:
        self.checkpoint, self.width, self._device = checkpoint, width, device
        self._record = record_type(width)
        self._recent: dict[int, Array] = {}
        """By window: a concordance is read page by page, and examples are taught many times."""

    def vectors(self, passages: Passages, tokens: Ints) -> Floats:
        """(tokens, width). Each window is encoded once, however many of the tokens it has."""
        windows = Windows(passages, tokens)
        found = self.held(Encodings.read(passages.store, str(self.checkpoint), windows.ids))
        recent = self._recent
        for id in filter(recent.__contains__, set(windows.ids.tolist())):
            add_records(found, id, recent[id])
        wanted = passages.classes == NOUN
        wanted[tokens] = True
        missing = lacking(windows, found)
        for part in np.array_split(missing, 1 + len(missing) // _WINDOWS_AT_ONCE):
            for index, records in self.encode(list(windows.read(part, wanted))):
                add_records(found, int(windows.ids[part[index]]), records)
        fresh = {id: found[id] for id in windows.ids[missing[-_REMEMBERED:]].tolist()}
        if len(recent) + len(fresh) > _REMEMBERED:
            self._recent = fresh
        else:
            recent.update(fresh)
        return self.gather(found, windows.ids[windows.owners], windows.places)

    def encode(self, windows: Sequence[Window]) -> Iterator[tuple[int, Array]]:
        if windows:
            from .runtime import runtime_of  # CTranslate2 is slow to import

            yield from runtime_of(self.checkpoint.converted(), self._device).encode(windows)

    def held(self, stored: Mapping[int, bytes]) -> dict[int, Array]:
        return {id: np.frombuffer(data, self._record) for id, data in stored.items()}

    def gather(self, found: Mapping[int, Array], ids: Ids, places: Ints) -> Floats:
        """The vector at each of these places in these windows."""
        chosen = np.empty(len(ids), self._record)
        for at, (id, place) in enumerate(zip(ids.tolist(), places.tolist(), strict=True)):
            chosen[at] = found[id][found[id]["place"].tolist().index(place)]
        return unpack_vectors(chosen)


def add_records(found: dict[int, Array], id: int, records: Array) -> None:
    if id in found:
        records = np.append(found[id], records[~np.isin(records["place"], found[id]["place"])])
    found[id] = records


def lacking(windows: Windows, found: Mapping[int, Array]) -> Ints:
    """The windows that must be encoded for their tokens. Of copies, only those that add a token."""
    had = {(id, place) for id, records in found.items() for place in records["place"].tolist()}
    missing = set()
    columns = windows.owners.tolist(), windows.ids[windows.owners].tolist(), windows.places.tolist()
    for owner, id, place in zip(*columns, strict=True):
        if (id, place) not in had:
            had.add((id, place))
            missing.add(owner)
    return np.array(sorted(missing), np.int64)
