"""A token's vector as it is kept: in bytes with a scale, and with its place in its window.

Fresh vectors pass through this form too, so that a use is tagged alike whether stored or not.
"""

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, Packed


def record_type(width: int) -> np.dtype[np.void]:
    return np.dtype([("place", "<u4"), ("scale", "<f4"), ("values", "i1", width)])


def pack_vectors(places: Ints, vectors: Floats) -> Array:
    records = np.empty(len(places), record_type(vectors.shape[1]))
    records["place"], (records["values"], records["scale"]) = places, Packed.of(vectors)
    return records


def unpack_vectors(records: Array) -> Floats:
    return Packed(records["values"], records["scale"]).rows(slice(None))
