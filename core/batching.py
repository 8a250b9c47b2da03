"""Cuts a stream into batches by their size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batched(items: Iterable[T], size: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Each batch ends with the item that brings its size up to `limit`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        if (total := total + size(item)) >= limit:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
