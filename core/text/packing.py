"""The bytes of a parsed document, as they travel and are stored.

    token count (4 bytes) | the tokens, byte plane by byte plane | NUL-terminated strings

Planes put like bytes together, which halves their compressed size. The strings are the
document's own, in order of first use, so its bytes depend on nothing else.
"""

from array import array
from collections.abc import Sequence

import numpy as np

from sensestream.core.arrays import Array, bounds_of, kernel
from .hashing import terminated

TOKEN = np.dtype(
    [
        ("form", "<u4"),  # these four index the strings
        ("lemma", "<u4"),
        ("tag", "<u4"),
        ("label", "<u4"),
        ("start", "<u4"),  # code points in the text as it was sent
        ("end", "<u4"),
        ("head", "<i2"),  # relative to the token; 0 at a root
        ("pos", "u1"),  # an index into UPOS
        ("flags", "u1"),
    ]
)
_STRING_COLUMNS, _START, _END, _COLUMNS = 4, 4, 5, 7

UPOS = (
    *("X", "NOUN", "PROPN", "VERB", "ADJ", "ADV", "ADP", "AUX", "CCONJ"),
    *("DET", "INTJ", "NUM", "PART", "PRON", "PUNCT", "SCONJ", "SYM"),
)
POS_CODES = {name: code for code, name in enumerate(UPOS)}

PASSAGE_START, SENTENCE_START, WORDLIKE, CAPITALISED, UPPER_CASE, HANDLE = 1, 2, 4, 8, 16, 32
RECASED = 64
"""Its passage was a headline or in capitals, so that its case is ours and not the writer's."""


class Lexicon:
    """The strings that a parser has met, numbered."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self.strings: list[str] = []
        self._data = bytearray()
        self._bounds, self._local = array("q", [0]), array("I")

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, string: str) -> int:
        number = self._numbers.get(string)
        if number is None:
            number = self._numbers[string] = len(self._numbers)
            self.strings.append(string)
            self._data += terminated(string)
            self._bounds.append(len(self._data))
            self._local.append(0)
        return number

    def pack(self, tokens: Array, bounds: Array) -> list[bytes]:
        """One bytes a document, from tokens whose strings are numbers of this lexicon."""
        data, rows = np.frombuffer(self._data, np.uint8), _rows(tokens)
        ends, local = np.frombuffer(self._bounds, np.int64), np.frombuffer(self._local, np.uint32)
        return [
            _pack(rows[start:end], data, ends, local).tobytes()
            for start, end in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True)
        ]


def token_count(packed: bytes) -> int:
    return int.from_bytes(packed[:4], "little")


def unpack(documents: Sequence[bytes]) -> tuple[Array, Array, bytes, int]:
    """All tokens, each document's bounds in them, and the joined strings with their number."""
    sizes = [token_count(packed) for packed in documents]
    splits = [4 + size * TOKEN.itemsize for size in sizes]
    strings = [packed[split:] for packed, split in zip(documents, splits, strict=True)]
    planes = b"".join(memoryview(p)[4:split] for p, split in zip(documents, splits, strict=True))
    bounds = bounds_of(sizes)
    tokens = np.empty(bounds[-1], TOKEN)
    count = _unpack(np.frombuffer(planes, np.uint8), bounds, _rows(tokens))
    return tokens, bounds, b"".join(strings), count


def _rows(tokens: Array) -> Array:
    return tokens.view(np.uint32).reshape(-1, _COLUMNS)


@kernel
def _pack(rows: Array, data: Array, bounds: Array, local: Array) -> Array:
    """`local` is scratch space, all zero before and after."""
    n, count = len(rows), 0
    size = at = 4 + 4 * _COLUMNS * n
    used = np.empty(_STRING_COLUMNS * n, np.uint32)
    for column in range(_STRING_COLUMNS - 1, -1, -1):  # tags and labels get the small numbers
        for i in range(n):
            string = rows[i, column]
            if not local[string]:
                used[count] = string
                count += 1
                local[string] = count
                size += bounds[string + 1] - bounds[string]
    packed = np.empty(size, np.uint8)
    for byte in range(4):
        packed[byte] = (n >> 8 * byte) & 255
    for column in range(_COLUMNS):
        for i in range(n):
            value = np.int64(rows[i, column])
            if column < _STRING_COLUMNS:
                value = np.int64(local[value]) - 1
            elif column == _END:
                value -= rows[i, _START]
            elif column == _START and i:
                value -= rows[i - 1, _END]
            for byte in range(4):
                packed[4 + (4 * column + byte) * n + i] = (value >> 8 * byte) & 255
    for string in used[:count]:
        local[string] = 0
        for source in range(bounds[string], bounds[string + 1]):
            packed[at] = data[source]
            at += 1
    return packed


@kernel
def _unpack(planes: Array, bounds: Array, rows: Array) -> int:
    strings = 0
    for document in range(len(bounds) - 1):
        first, n = bounds[document], bounds[document + 1] - bounds[document]
        own, last = rows[first : first + n], -1
        for column in range(_COLUMNS):
            plane = planes[4 * (_COLUMNS * first + column * n) :]
            for i in range(n):
                value = np.int64(0)
                for byte in range(4):
                    value |= np.int64(plane[byte * n + i]) << 8 * byte
                if column < _STRING_COLUMNS:
                    last = max(last, int(value))
                    value += strings
                own[i, column] = value
        for i in range(n):
            own[i, _START] += own[i - 1, _END] if i else 0
            own[i, _END] += own[i, _START]
        strings += last + 1
    return strings
