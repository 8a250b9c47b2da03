"""All four workers as child processes, each started again if it dies."""

import importlib
import multiprocessing
import os
import time
from dataclasses import dataclass, replace
from multiprocessing.process import BaseProcess
from typing import NoReturn, get_args

from sensestream.core.logs import log
from sensestream.workers.runtime.process import Runtime, run_to_exit
from .settings import Config, WorkerKind

LONGEST_PAUSE = 30.0
SETTLED = 15.0
"""A first run that ends with a clear error within these seconds will do so every time."""


def run_worker(kind: WorkerKind, config: Config) -> NoReturn:
    def work(runtime: Runtime) -> None:
        if parent := multiprocessing.parent_process():
            runtime.background(lambda: runtime.stop(parent.join()))  # type: ignore[func-returns-value]
        importlib.import_module(f"sensestream.workers.{kind}").work(runtime)

    run_to_exit(Runtime(kind, config), work)


@dataclass
class _Child:
    kind: WorkerKind
    config: Config
    process: BaseProcess | None = None
    started: float = 0.0
    due: float = 0.0
    deaths: int = 0

    def tend(self) -> int | None:
        """Start the worker when that is due. Returns an exit status if there is no point."""
        now = time.monotonic()
        if self.process is None and now >= self.due:
            spawn = multiprocessing.get_context("spawn")
            self.process = spawn.Process(target=run_worker, args=(self.kind, self.config))
            self.process.start()
            self.started = now
        elif self.process is not None and (status := self.process.exitcode) is not None:
            lived = now - self.started
            if status == 2 or (status == 1 and not self.due and lived < SETTLED):
                return status
            self.deaths = 1 if lived > 2 * LONGEST_PAUSE else self.deaths + 1
            pause = min(2.0 ** min(self.deaths - 1, 10), LONGEST_PAUSE)
            log.warning(
                f"The {self.kind} worker ended ({status}). It starts again in {pause:.0f} s."
            )
            self.process, self.due = None, now + pause
        return None


def supervise(config: Config, parsers: int) -> NoReturn:
    kinds: list[WorkerKind] = [*get_args(WorkerKind)]
    kinds += kinds[:1] * (parsers - 1)
    children = [_Child(kind, _with_port(config, i)) for i, kind in enumerate(kinds)]

    def work(runtime: Runtime) -> None:
        runtime.connect().close()  # so that a wrong address gives one line and not four
        try:
            while not any(statuses := [child.tend() for child in children]):
                runtime.idle(0.2)
        finally:
            _stop([child.process for child in children if child.process])
        os._exit(max(filter(None, statuses)))

    run_to_exit(Runtime("up", config), work)


def _with_port(config: Config, index: int) -> Config:
    port = config.worker.metrics_port
    if not port:
        return config
    return replace(config, worker=replace(config.worker, metrics_port=port + index))


def _stop(processes: list[BaseProcess]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + 15
    for process in processes:
        process.join(max(0, deadline - time.monotonic()))
        process.kill()
        process.join()
