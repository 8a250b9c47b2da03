"""Declares a group of a model's arrays once, for reading and for writing.

class Squares(Layout):
    sides = ArrayField("squares.sides", np.int32)

parts = Squares.pack(sides=np.array([2, 3]))
Squares(parts).sides
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, Generic, Protocol, Self, TypeVar, overload

import msgspec
import numpy as np
from numpy.typing import DTypeLike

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

    def __iter__(self) -> Iterator[bytes]:
        return (bytes(self._data[start:end]) for start, end in pairwise(self._bounds.tolist()))


class Field(ABC, Generic[T]):
    """A value that is stored under `name`. On a Layout's instance it is read on first use."""

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def read(self, arrays: Arrays) -> T: ...

    @abstractmethod
    def pack(self, value: Any = None) -> dict[str, Array]:
        """With no value, as in a model of no words."""

    def __set_name__(self, owner: type, attribute: str) -> None:
        self._attribute = attribute

    @overload
    def __get__(self, layout: None, owner: type) -> Self: ...
    @overload
    def __get__(self, layout: "Layout", owner: type) -> T: ...
    def __get__(self, layout: "Layout | None", owner: type) -> Self | T:
        if layout is None:
            return self
        value = vars(layout)[self._attribute] = self.read(layout.arrays)
        return value


class ArrayField(Field[Array]):
    def __init__(self, name: str, dtype: DTypeLike = np.int64) -> None:
        super().__init__(name)
        self._dtype = dtype

    def read(self, arrays: Arrays) -> Array:
        return arrays[self.name]

    def pack(self, value: Array | None = None) -> dict[str, Array]:
        return {self.name: np.empty(0, self._dtype) if value is None else value}


class BoundsField(ArrayField):
    """Where each word's part of another array starts, and where the last one's ends."""

    def pack(self, value: Array | None = None) -> dict[str, Array]:
        return super().pack(bounds_of([]) if value is None else value)


class BlobsField(Field[Blobs]):
    def read(self, arrays: Arrays) -> Blobs:
        return Blobs(arrays[self.name], arrays[f"{self.name}.bounds"])

    def pack(self, value: Sequence[bytes] = ()) -> dict[str, Array]:
        data, bounds = np.frombuffer(b"".join(value), np.uint8), bounds_of(list(map(len, value)))
        return {self.name: data, f"{self.name}.bounds": bounds}


class JsonField(Field[T]):
    def __init__(self, name: str, type: type[T]) -> None:
        super().__init__(name)
        self._type = type

    def read(self, arrays: Arrays) -> T:
        return msgspec.json.decode(arrays[self.name].data, type=self._type)

    def pack(self, value: T | None = None) -> dict[str, Array]:
        return {self.name: np.frombuffer(msgspec.json.encode(value or {}), np.uint8)}


class Layout:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    @classmethod
    def fields(cls) -> dict[str, Field[Any]]:
        return {name: field for name, field in vars(cls).items() if isinstance(field, Field)}

    @classmethod
    def pack(cls, **values: Any) -> dict[str, Array]:
        """The arrays for a value of every field."""
        packed = (field.pack(values[name]) for name, field in cls.fields().items())
        return {name: array for part in packed for name, array in part.items()}

    @classmethod
    def empty(cls) -> dict[str, Array]:
        packed = (field.pack() for field in cls.fields().values())
        return {name: array for part in packed for name, array in part.items()}

    @classmethod
    def stored_in(cls, arrays: Arrays) -> bool:
        return all(field.name in arrays for field in cls.fields().values())

    @classmethod
    def owns(cls, name: str) -> bool:
        return name.startswith(tuple(field.name for field in cls.fields().values()))
