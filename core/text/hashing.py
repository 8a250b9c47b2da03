"""64-bit ids made from content, so that no two processes need to agree on a numbering.

Stores and models hold these values: changing a function here changes their formats.
"""

from collections.abc import Iterable

import numpy as np

from sensestream.core.arrays import Array, Ids, kernel


@kernel
def mix(a: np.uint64, b: np.uint64) -> np.uint64:
    """An id for the ordered pair of two ids."""
    h = (a ^ (a >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) + b
    h = (h ^ (h >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    h = (h ^ (h >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return h ^ (h >> np.uint64(32))


@kernel
def mix_all(a: Ids, b: np.uint64) -> Ids:
    """`mix` of each id with one more."""
    mixed = np.empty(len(a), np.uint64)
    for i in range(len(a)):
        mixed[i] = mix(a[i], b)
    return mixed


@kernel
def hash_terminated(data: Array, count: int) -> tuple[Ids, Array]:
    """The ids of `count` NUL-terminated strings, and their bounds in `data`."""
    ids = np.empty(count, np.uint64)
    bounds = np.zeros(count + 1, np.int64)
    at = 0
    for i in range(count):
        h, chunk, filled = np.uint64(1), np.uint64(0), 0
        while data[at]:
            chunk = (chunk << np.uint64(8)) | np.uint64(data[at])
            at += 1
            filled += 1
            if filled == 8:
                h, chunk, filled = mix(h, chunk), np.uint64(0), 0
        at += 1
        ids[i] = mix(h, chunk)
        bounds[i + 1] = at
    return ids, bounds


def terminated(string: str) -> bytes:
    return string.encode(errors="replace").replace(b"\0", b" ") + b"\0"


def hash_strings(strings: Iterable[str]) -> Ids:
    encoded = [terminated(string) for string in strings]
    return hash_terminated(np.frombuffer(b"".join(encoded), np.uint8), len(encoded))[0]
