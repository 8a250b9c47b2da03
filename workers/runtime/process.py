"""What every worker does before and around its work: logs, health, signals, connecting."""

import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Collection
from typing import NoReturn, TypeVar

from sensestream.core.errors import SenseStreamError, UsageError
from sensestream.core.logs import error_text, log, log_fields, start_logging
from sensestream.workers.kafka.cluster import Cluster
from sensestream.workers.kafka.connection import UnreachableError
from sensestream.workers.settings import Config, Topic
from .health import Health, serve_health
from .metrics import Metrics

T = TypeVar("T")

_REQUEST_PATIENCE = 3.0
"""Seconds for which a request is tried before the worker says that it is waiting for Kafka."""


class Stopped(BaseException):
    """Unwinds a worker that was told to stop while it waited."""


class Runtime:
    def __init__(self, name: str, config: Config) -> None:
        self.name, self.config = name, config
        self.health = Health(config.worker.stuck_after)
        self.stopping = False
        self.failure: BaseException | None = None
        """Set by a background thread that must end the worker."""

    def stop(self, *signal_and_frame: object) -> None:
        self.stopping = True

    def check(self) -> None:
        """Raise if the worker should end. Call it between batches."""
        if self.failure is not None:
            raise self.failure
        if self.stopping:
            raise Stopped

    def idle(self, seconds: float) -> None:
        """Wait, as a live worker with nothing to do."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.check()
            self.health.beat()
            time.sleep(min(left, 0.1))

    def background(self, work: Callable[[], None]) -> None:
        """Run `work` in a thread. The worker ends if it raises."""

        def guarded() -> None:
            try:
                work()
            except Stopped:
                pass
            except BaseException as error:
                self.failure = error

        threading.Thread(target=guarded, daemon=True).start()

    def patiently(self, step: Callable[[], T]) -> T:
        """Take a step of the start-up. Kafka has answered once, so any outage is waited out."""
        return self._until(math.inf, step, quiet=False)

    def connect(self) -> Cluster:
        """Wait a while for a broker that may be starting too."""
        kafka, topics = self.config.kafka, self.config.topics
        return self._until(
            time.monotonic() + self.config.worker.connect_timeout,
            lambda: Cluster(kafka, topics, patience=_REQUEST_PATIENCE),
            quiet=not sys.stderr.isatty(),
        )

    def _until(self, deadline: float, step: Callable[[], T], *, quiet: bool) -> T:
        before = self.health.waiting
        while True:
            try:
                result = step()
                self.health.waiting = before
                return result
            except UnreachableError as error:
                if time.monotonic() > deadline:
                    raise
                if not quiet and self.health.waiting != str(error):
                    log.info(f"Waiting for Kafka. {error}")
                self.health.waiting = str(error)
                self.idle(0.5)

    def start(self, metrics: Metrics, needed: Collection[Topic]) -> Cluster:
        """Serve the metrics, connect, and see that the topics are there."""
        settings = self.config.worker
        port = serve_health(self.health, metrics, settings.metrics_host, settings.metrics_port)
        cluster = self.connect()
        self.patiently(lambda: cluster.prepare(needed))
        log.info(
            f"Connected to {self.config.kafka.brokers}. "
            f"Metrics are at http://{settings.metrics_host}:{port}/metrics.",
            extra=log_fields(metrics_port=port),
        )
        return cluster


def run_to_exit(runtime: Runtime, work: Callable[[Runtime], None]) -> NoReturn:
    """Be this worker until a signal or a failure ends the process."""
    settings = runtime.config.worker
    start_logging(runtime.name, as_json=settings.log_format == "json", clients=settings.log_clients)
    signal.signal(signal.SIGTERM, runtime.stop)
    signal.signal(signal.SIGINT, runtime.stop)
    status = 0
    try:
        work(runtime)
    except Stopped:
        log.info("Stopped.")
    except Exception as error:
        log.error(error_text(error))
        status = exit_status(error)
    # Every worker survives SIGKILL, so there is no call to wait for a rebuild or a lost broker.
    os._exit(status)


def exit_status(error: Exception) -> int:
    if isinstance(error, UsageError):
        return 2
    return 1 if isinstance(error, SenseStreamError | OSError) else os.EX_SOFTWARE
