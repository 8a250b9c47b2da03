"""What a command or a call costs."""

import os
import resource
import subprocess
import sys
import threading
import time
from contextlib import suppress
from statistics import median
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    cpu: float
    """Seconds, with those of its children."""
    wall: float
    own_megabytes: float
    """Its peak without the mapped files."""
    megabytes: float


def sensestream(*arguments, cores=None, stdout=subprocess.DEVNULL) -> Cost:
    """A whole process, from start to exit."""
    command = [sys.executable, "-m", "sensestream", *map(str, arguments)]
    pin = (lambda: os.sched_setaffinity(0, cores)) if cores else None
    peaks, before, started = [0.0, 0.0], spent_by_children(), time.perf_counter()
    with subprocess.Popen(command, preexec_fn=pin, stdout=stdout, stderr=subprocess.PIPE) as child:
        watch = threading.Thread(target=_watch, args=[psutil.Process(child.pid), peaks])
        watch.start()
        said = child.communicate()[1]
    wall = time.perf_counter() - started
    watch.join()
    assert child.returncode == 0, said.decode()
    return Cost(spent_by_children() - before, wall, *peaks)


def typical(runs: int, *arguments, **options) -> Cost:
    """The medians of some runs."""
    costs = [sensestream(*arguments, **options) for _ in range(runs)]
    return Cost(*map(median, zip(*costs, strict=True)))


def cpu(job) -> float:
    """CPU-seconds of a call, and of the processes that it waits for."""
    before = time.process_time() + spent_by_children()
    job()
    return time.process_time() + spent_by_children() - before


def spent_by_children() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def megabytes_of(process: psutil.Process) -> tuple[float, float]:
    """Without the mapped files, which are the system's cache, and with them."""
    memory = process.memory_info()
    return (memory.rss - memory.shared) / 1e6, memory.rss / 1e6


def _watch(process: psutil.Process, peaks: list[float]) -> None:
    with suppress(psutil.NoSuchProcess):
        while True:
            peaks[:] = map(max, peaks, megabytes_of(process))
            time.sleep(0.05)
