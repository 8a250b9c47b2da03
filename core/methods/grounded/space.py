"""The space in which uses are compared: a vector for each topic lemma and each slot."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Floats, Ids
from sensestream.core.model.files import Folder
from sensestream.core.text.index import Index


class Packed(NamedTuple):
    """Rows of floats as bytes with a scale each: a quarter of the size, on disk and in cache."""

    values: Array
    scales: Floats

    @classmethod
    def of(cls, rows: Floats) -> "Packed":
        scales = np.maximum(np.abs(rows).max(axis=1, initial=0), 1e-12) / 127
        return cls(np.rint(rows / scales[:, None]).astype(np.int8), scales.astype(np.float32))

    @classmethod
    def load(cls, folder: Folder, name: str) -> "Packed":
        return cls(folder[name], folder[f"{name}.scales"])

    def parts(self, name: str) -> dict[str, Array]:
        return {name: self.values, f"{name}.scales": self.scales}

    def rows(self, selection: Array | slice) -> Floats:
        return self.values[selection] * self.scales[selection, None]


class Space:
    """A use is its lemmas' sum and its slots' sum, each at a set length, less the `centre`."""

    def __init__(
        self,
        lemma_ids: Ids,
        lemma_shares: Floats,
        lemmas: Packed,
        slot_ids: Array,
        slots: Packed,
        balance: Floats,
        centre: Floats,
    ) -> None:
        self.lemma_ids, self.lemma_shares, self.slot_ids = lemma_ids, lemma_shares, slot_ids
        self.lemmas, self.slots = (Packed(*map(frozen, packed)) for packed in (lemmas, slots))
        self.balance, self.centre = frozen(balance), frozen(centre)

    @cached_property
    def lemma_index(self) -> Index:
        return Index(self.lemma_ids)

    @cached_property
    def slot_index(self) -> Index:
        return Index(self.slot_ids)

    @property
    def width(self) -> int:
        return len(self.centre)

    @classmethod
    def load(cls, folder: Folder) -> "Space":
        return cls(
            folder["space.lemma_ids"],
            folder["space.lemma_shares"],
            Packed.load(folder, "space.lemmas"),
            folder["space.slot_ids"],
            Packed.load(folder, "space.slots"),
            folder["space.balance"],
            folder["space.centre"],
        )

    def parts(self) -> dict[str, Array]:
        return {
            "space.lemma_ids": self.lemma_ids,
            "space.lemma_shares": self.lemma_shares,
            **self.lemmas.parts("space.lemmas"),
            "space.slot_ids": self.slot_ids,
            **self.slots.parts("space.slots"),
            "space.balance": self.balance,
            "space.centre": self.centre,
        }


def frozen(array: Array) -> Array:
    """A read-only view, as a model's arrays are, so that kernels compile for one type only."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
