"""Runs jobs in child processes, in order, with only a few in flight.

multiprocessing would import the caller's script again in each child, so that `learn` could not
be called from a script's top level. Its children, and loky's, outlive a parent that is killed.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice

from sensestream.core.errors import SenseStreamError
from sensestream.core.process import usable_cores
from sensestream.core.store.versions import Version
from .parse_jobs import Job

Result = tuple[list[Version], bool]

_SERVE = "from sensestream.core.pipeline.parse_jobs import answer_jobs; answer_jobs()"


def run_jobs(jobs: Iterable[Job], workers: int | None) -> Iterator[Result]:
    workers, rest = workers or usable_cores(), iter(jobs)
    first = list(islice(rest, 2))
    if workers == 1 or len(first) < 2:
        yield from (job.run(threads=workers) for job in chain(first, rest))
    else:
        yield from _in_children(chain(first, rest), workers)


def _in_children(jobs: Iterable[Job], workers: int) -> Iterator[Result]:
    own, children = threading.local(), list[subprocess.Popen[bytes]]()

    def run(job: Job) -> Result:
        if not hasattr(own, "child"):
            own.child = subprocess.Popen(
                [sys.executable, "-P", "-c", _SERVE],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )
            children.append(own.child)
        try:
            pickle.dump(job, own.child.stdin)
            own.child.stdin.flush()
            answer: Result | Exception = pickle.load(own.child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise SenseStreamError(
                f"A parsing process ended with code {own.child.wait()}. What was counted is "
                "kept: run the command again to go on."
            ) from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    threads = ThreadPoolExecutor(workers)
    pending: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            pending.append(threads.submit(run, job))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        threads.shutdown(cancel_futures=True)
        for child in children:
            with suppress(BrokenPipeError), child:
                child.kill()
