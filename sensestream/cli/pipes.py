"""Commands in the middle of a pipeline: input that trickles, and output that is cut short."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from .output import out, plain

T = TypeVar("T")


@contextmanager
def reader_may_leave() -> Iterator[None]:
    """A reader that has seen enough, as `head` does, is no error."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except SystemExit:
        if not out.quiet:  # which is how Rich leaves a broken pipe
            raise


def write(pieces: Iterable[str]) -> None:
    """UTF-8 as it is, except that a terminal gets no control characters but tabs and line ends."""
    terminal = sys.stdout.isatty()
    for piece in pieces:
        if terminal:
            lines = ([str(plain(cell)) for cell in line.split("\t")] for line in piece.split("\n"))
            piece = "\n".join(map("\t".join, lines))
        sys.stdout.buffer.write(piece.encode())
    sys.stdout.buffer.flush()


def as_ready(items: Iterable[T], size: Callable[[T], int], most: int) -> Iterator[list[T]]:
    """Batches of whatever has been read so far: full from a file, and at once from a slow pipe."""
    ready: list[T] = []
    held, ended, changed = 0, False, threading.Condition()
    failure: BaseException | None = None

    def read(stdin: object) -> None:
        """`stdin` is held so that an exit does not try to close it in the middle of a read."""
        nonlocal held, ended, failure
        try:
            for item in items:
                with changed:
                    while held >= most:
                        changed.wait()
                    ready.append(item)
                    held += size(item)
                    changed.notify()
        except BaseException as error:
            failure = error
        with changed:
            ended = True
            changed.notify()

    threading.Thread(target=read, args=[sys.stdin], daemon=True).start()
    while True:
        with changed:
            changed.wait_for(lambda: ready or ended)
            batch, ready[:], held = ready[:], [], 0
            changed.notify()
        if not batch:
            break
        yield batch
    if failure:
        raise failure
