"""File locks between processes. The system releases one when its holder dies."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def lock(path: Path, *, shared: bool = False, wait: bool = True) -> Iterator[bool]:
    """Yield whether the lock is held, which it always is with `wait`. A reader can lock too."""
    writable = os.access(path if path.exists() else path.parent, os.W_OK)
    if not writable and not path.exists():  # a read-only copy, which nobody has ever locked
        yield True
        return
    with path.open("a" if writable else "r") as file:
        mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        try:
            fcntl.flock(file, mode if wait else mode | fcntl.LOCK_NB)
            held = True
        except BlockingIOError:
            held = False
        yield held
