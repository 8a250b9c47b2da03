"""Spreads a rebuild over the cores, with the same results on any number of them."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, pairwise
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NoReturn, TypeVar, cast

from .errors import SenseStreamError
from .process import usable_cores

T = TypeVar("T")
R = TypeVar("R")

_MOST_PROCESSES, _LEAST_ITEMS, _AT_ONCE = 8, 500, 50


def in_threads(tasks: Sequence[Callable[[], Any]]) -> list[Any]:
    """For a few long computations in NumPy or in kernels, which release the interpreter's lock."""
    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(pool.map(lambda task: task(), tasks))


def one_ahead(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """In order. A thread works on the next item while the caller has the last one's result."""
    with ThreadPoolExecutor(1) as pool:
        futures = chain((pool.submit(work, item) for item in items), [None])
        yield from (future.result() for future, _ in pairwise(futures) if future)


def in_processes(work: Callable[[T], R], items: Sequence[T]) -> Iterator[tuple[T, R]]:
    """Each item with its result, in no fixed order. For many small calls, which hold the lock.

    The processes are forked, which is safe only on Linux, and so see the arrays with no copy.
    `work` may only compute: what it changes is lost, and it must use no file, store or thread.
    """
    count = min(usable_cores(), _MOST_PROCESSES, len(items) // _LEAST_ITEMS)
    here = _AT_ONCE if count > 1 and sys.platform == "linux" else len(items)
    yield from ((item, work(item)) for item in items[:here])  # which loads the kernels for all
    children: dict[Connection, int] = {}
    try:
        for share in filter(len, (items[here + turn :: count] for turn in range(count))):
            reader, writer = Pipe(duplex=False)
            if not (child := os.fork()):
                _serve(work, share, writer, [*children, reader])
            children[reader] = child
            writer.close()
        yield from _results(list(children))
    finally:
        for reader, child in children.items():
            reader.close()
            with suppress(OSError):  # a host program may collect its children itself
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _serve(
    work: Callable[[T], R], items: Sequence[T], writer: Connection, readers: list[Connection]
) -> NoReturn:
    """Sends lists of results and then an empty one, or an error. It ends if the parent does."""
    try:
        gc.freeze()  # the parent's garbage may hold its files and transactions
        signal.set_wakeup_fd(-1)
        for ending in (signal.SIGINT, signal.SIGTERM):  # the parent gets them too, and decides
            signal.signal(ending, signal.SIG_IGN)
        for reader in readers:
            reader.close()
        for start in range(0, len(items) + _AT_ONCE, _AT_ONCE):
            writer.send([(item, work(item)) for item in items[start : start + _AT_ONCE]])
    except Exception as error:
        writer.send(error)
    finally:
        os._exit(0)


def _results(readers: list[Connection]) -> Iterator[tuple[T, R]]:
    while readers:
        for reader in cast(list[Connection], wait(readers)):
            try:
                answer = reader.recv()
            except (EOFError, OSError):
                raise SenseStreamError(
                    "A process of the rebuild was ended, perhaps for want of memory."
                ) from None
            if isinstance(answer, Exception):
                raise answer
            if not answer:
                readers.remove(reader)
            yield from answer
