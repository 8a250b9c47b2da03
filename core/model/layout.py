"""Declares a group of a model's arrays once, for reading and for writing.

class Squares(Layout):
    sides = ArrayField("squares.sides")

parts = Squares.pack(sides=np.array([2, 3]))
Squares(parts).sides
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, Generic, Protocol, TypeVar, cast

import msgspec
import numpy as np

from sensestream.core.arrays import Array, bounds_of

T = TypeVar("T")


class Arrays(Protocol):
    """A model's arrays, or some of them."""

    def __contains__(self, name: str, /) -> bool: ...
    def __getitem__(self, name: str, /) -> Array: ...


class Blobs(Sequence[bytes]):
    """A list of byte strings, kept as two arrays of a model."""

    def __init__(self, data: Array, bounds: Array) -> None:
        self._data, self._bounds = data.data, bounds

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, index: Any) -> Any:
        return bytes(self._data[self._bounds[index] : self._bounds[index + 1]])

    def lengths(self) -> Array:
        return np.diff(self._bounds)

    def __iter__(self) -> Iterator[bytes]:
        return (bytes(self._data[start:end]) for start, end in pairwise(self._bounds.tolist()))


class Field(Generic[T]):
    """A value that is stored under `name`. On a Layout's instance it is read on first use."""

    def __init__(self, name: str, empty: Any = None) -> None:
        """`empty` is its value in a model of no words."""
        self.name, self.empty = name, empty

    def read(self, arrays: Arrays) -> T:
        return cast(T, arrays[self.name])

    def pack(self, value: Any) -> dict[str, Array]:
        return {self.name: value}

    def __set_name__(self, owner: type, attribute: str) -> None:
        self._attribute = attribute

    def __get__(self, layout: "Layout", owner: type) -> T:
        value = vars(layout)[self._attribute] = self.read(layout.arrays)
        return value


ArrayField = Field[Array]


class BlobsField(Field[Blobs]):
    def read(self, arrays: Arrays) -> Blobs:
        return Blobs(arrays[self.name], arrays[f"{self.name}.bounds"])

    def pack(self, value: Sequence[bytes]) -> dict[str, Array]:
        data, bounds = np.frombuffer(b"".join(value), np.uint8), bounds_of(list(map(len, value)))
        return {self.name: data, f"{self.name}.bounds": bounds}


class JsonField(Field[T]):
    def __init__(self, name: str, type: type[T]) -> None:
        super().__init__(name, {})
        self._type = type

    def read(self, arrays: Arrays) -> T:
        return msgspec.json.decode(arrays[self.name].data, type=self._type)

    def pack(self, value: T) -> dict[str, Array]:
        return {self.name: np.frombuffer(msgspec.json.encode(value), np.uint8)}


class Layout:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    @classmethod
    def fields(cls) -> dict[str, Field[Any]]:
        return {name: field for name, field in vars(cls).items() if isinstance(field, Field)}

    def parts(self) -> dict[str, Array]:
        """Its arrays, for another model."""
        return self.pack(**{name: getattr(self, name) for name in self.fields()})

    @classmethod
    def pack(cls, **values: Any) -> dict[str, Array]:
        """The arrays for these fields, and empty ones for the rest."""
        packed = (field.pack(values.get(name, field.empty)) for name, field in cls.fields().items())
        return {name: array for part in packed for name, array in part.items()}
