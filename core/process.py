"""What a process has to work with, and how the ones that are ours are set up."""

import atexit
import gc
import os


def usable_cores() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1


def tune_process() -> None:
    """Only for a process of our own, never for a program that imports us."""
    # Our matrix products are small and our parallelism is by process, so BLAS threads only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # spaCy and Numba load many lasting objects, which frequent collections would walk in vain.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
