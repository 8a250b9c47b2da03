"""Which bytes of an LMDB 0.9 file hold nothing. No call of LMDB's tells, so we read its pages."""

import os
import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sensestream.core.errors import StoreError

_PAGE = struct.Struct("=Q2xHHH")  # its number, its kind, and where its unused middle lies
_META = struct.Struct("=16xII16x48s48sQQ")  # magic, version, two tables, last page, transaction
_TABLE = struct.Struct("=8xQQQ8xQ")  # branch, leaf and overflow pages; its root
_NODE = struct.Struct("=HHHH")  # a child's number, or a value's size and flags; its key's size
_NUMBER = struct.Struct("=Q")
_MAGIC, _VERSION = 0xBEEFC0DE, 1
_BRANCH, _LEAF, _OVERFLOWS, _NO_PAGE = 1, 2, 1, 2**64 - 1


class _Page(NamedTuple):
    number: int
    content: bytes
    lower: int
    upper: int
    is_leaf: bool

    def nodes(self) -> Iterable[int]:
        return memoryview(self.content)[_PAGE.size : self.lower].cast("H")


class Pages:
    """The file as its last transaction left it. No writer may be at work."""

    def __init__(self, file: int, page_size: int) -> None:
        self._file, self._size = file, page_size
        metas = (_META.unpack(os.pread(file, _META.size, n * page_size)) for n in range(2))
        magic, version, self._free, self._main, self._last, _ = max(metas, key=lambda m: m[-1])
        _expect((magic, version) == (_MAGIC, _VERSION))

    def unused(self, tables: Iterable[bytes]) -> Iterator[tuple[int, int]]:
        """Offsets and lengths: the free pages, the middles of live ones, and what follows a value
        that has one page to itself. LMDB itself clears the end of a longer value.

        `tables` are the values of the main table. Nothing is given unless they and the free pages
        account for every page.
        """
        every, free = [self._free, self._main, *tables], self._free_pages()
        used = 2 + sum(sum(_TABLE.unpack(table)[:3]) for table in every)
        _expect(used + len(free) == self._last + 1)
        unwritten = range(self._last + 1, os.fstat(self._file).st_size // self._size)
        for number in (*free, *unwritten):
            yield number * self._size, self._size
        for table in every:
            overflows = _TABLE.unpack(table)[2]
            for page in self._tree(table):
                yield page.number * self._size + page.lower, page.upper - page.lower
                for offset, length, apart in self._values(page) if overflows else ():
                    if apart and (rest := self._size - _PAGE.size - length) > 0:
                        yield offset + length, rest

    def _values(self, page: _Page) -> Iterator[tuple[int, int, bool]]:
        """Each one's offset and length, and whether it lies on pages of its own."""
        for place in page.nodes() if page.is_leaf else ():
            low, high, flags, key_size = _NODE.unpack_from(page.content, place)
            start = place + _NODE.size + key_size
            if flags & _OVERFLOWS:
                (number,) = _NUMBER.unpack_from(page.content, start)
                yield number * self._size + _PAGE.size, low | high << 16, True
            else:
                yield page.number * self._size + start, low | high << 16, False

    def _free_pages(self) -> list[int]:
        lists = [np.empty(0, np.uint64)]
        for page in self._tree(self._free):
            for offset, length, _ in self._values(page):
                value = np.frombuffer(os.pread(self._file, length, offset), np.uint64)
                lists.append(value[1:][: value[0]])  # a count, then the pages
        return list(np.unique(np.concatenate(lists)).tolist())

    def _tree(self, table: bytes) -> Iterator[_Page]:
        """Its branches and leaves, without the overflow pages of long values."""
        waiting = [root for root in _TABLE.unpack(table)[3:] if root != _NO_PAGE]
        while waiting:
            content = os.pread(self._file, self._size, (number := waiting.pop()) * self._size)
            own, kind, lower, upper = _PAGE.unpack_from(content)
            _expect(own == number and kind in (_BRANCH, _LEAF) and _PAGE.size <= lower <= upper)
            page = _Page(number, content, lower, upper, kind == _LEAF)
            for place in () if page.is_leaf else page.nodes():
                low, middle, high, _ = _NODE.unpack_from(content, place)
                waiting.append(low | middle << 16 | high << 32)
            yield page


def _expect(condition: bool) -> None:
    if not condition:
        raise StoreError(
            "The store's pages are not as expected, so removed text cannot be overwritten. "
            "Back the store up and restore it."
        )
