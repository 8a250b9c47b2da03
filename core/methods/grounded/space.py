"""The space in which uses are compared: a vector for each context lemma and each slot."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from sensestream.core.arrays import Array, Floats, Ids, Packed
from sensestream.core.model.layout import Arrays
from sensestream.core.text.index import Index

PREFIX = "space."
"""Of the names of a space's arrays in a model. Each ends in that of its field."""


@dataclass(kw_only=True)
class Space:
    """A use is its lemmas' sum and its slots' sum, each at a set length, less the `centre`."""

    lemma_ids: Ids
    lemma_shares: Floats
    lemmas: Packed
    slot_ids: Array
    slots: Packed
    balance: Floats
    """The two lengths."""
    centre: Floats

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
    def load(cls, arrays: Arrays) -> "Space":
        def read(name: str) -> Any:
            scales = f"{name}.scales"
            return Packed(arrays[name], arrays[scales]) if scales in arrays else arrays[name]

        return cls(**{field.name: read(PREFIX + field.name) for field in fields(cls)})

    @classmethod
    def find(cls, arrays: Arrays) -> "Space | None":
        """That of a model which may be of another method, or only taught, and so have none."""
        space = cls.load(arrays) if PREFIX + "centre" in arrays else None
        return space if space and len(space.lemma_ids) else None

    def parts(self) -> dict[str, Array]:
        parts: dict[str, Array] = {}
        for field in fields(self):
            name, value = PREFIX + field.name, getattr(self, field.name)
            packed = isinstance(value, Packed)
            parts |= (
                {name: value.values, f"{name}.scales": value.scales} if packed else {name: value}
            )
        return parts
