"""The rebuild worker: a new model when one is due, and word of it on the topics."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from sensestream.core.errors import ModelError
from sensestream.core.logs import error_text, log, log_fields
from sensestream.core.model.ledger import FILE, Ledger
from sensestream.core.model.repository import ModelRepository
from sensestream.core.pipeline.rebuild import rebuild
from sensestream.core.pipeline.remembering import remembered_settings
from sensestream.core.progress import Advance, Progress
from sensestream.core.settings import Home
from sensestream.core.store.store import Store
from sensestream.workers.kafka.connection import UnreachableError
from sensestream.workers.kafka.records import Sender
from sensestream.workers.runtime.metrics import RebuildMetrics
from sensestream.workers.runtime.process import Runtime
from sensestream.workers.runtime.watch import Watch
from .announcing import announce
from .backlog import GROWTH, BacklogGauge
from .schedule import Schedule

ANNOUNCE_EVERY = 1.0
LOOK_EVERY = 1.0


def work(runtime: Runtime) -> None:
    remembered_settings(runtime.config.home, runtime.config.rebuild)  # a wrong flag stops us now
    metrics = RebuildMetrics()
    cluster = runtime.start(metrics, ["models", "sense-events"])
    sender = runtime.patiently(lambda: Sender(cluster))
    runtime.background(Watch(runtime, cluster).run)
    runtime.background(lambda: _rebuild_for_ever(runtime, BacklogGauge(cluster), metrics))
    runtime.background(lambda: _announce_for_ever(runtime.config.home, sender, metrics))
    runtime.health.waiting = None
    while True:  # with the work in threads, a signal need not wait for a rebuild
        runtime.check()
        time.sleep(0.1)


def _rebuild_for_ever(runtime: Runtime, gauge: BacklogGauge, metrics: RebuildMetrics) -> None:
    config, pause = runtime.config, runtime.config.schedule.rebuild_seconds
    schedule = Schedule(pause)
    while not Store.exists(config.home.dir):
        metrics.last_success.set_to_current_time()
        runtime.idle(LOOK_EVERY)
    store, first = Store.open(config.home.dir), True
    while True:
        backlog = gauge.read()  # first, so that the totals hold all that it says is counted
        totals = store.totals()
        if due := schedule.is_due(totals, backlog, time.monotonic()):
            if _rebuild(runtime, metrics) != "unchanged" or first:
                log.info(
                    f"The next rebuild is due in {timedelta(seconds=round(pause))}, "
                    f"or sooner if the store grows by {GROWTH:.0%}.",
                    extra=log_fields(next_rebuild_seconds=pause),
                )
            # --keep may have taken text out, and what came meanwhile is not in the model.
            schedule.rebuilt(min(totals.tokens, store.totals().tokens), time.monotonic())
            first = False
        elif first:
            metrics.last_success.set_to_current_time()
        modelled = due or not schedule.is_outgrown(totals)
        if modelled and backlog and backlog.modelled_to != backlog.counted_to:
            gauge.mark_modelled(backlog.counted_to)
        runtime.idle(min(LOOK_EVERY, pause))


def _rebuild(runtime: Runtime, metrics: RebuildMetrics) -> str:
    """Returns the outcome, as the metrics name it."""
    config, progress, started = runtime.config, _Timing(runtime, metrics), time.monotonic()
    try:
        notice = rebuild(
            config.home, config.rebuild, progress, only_if_changed=True, first_method="grounded"
        )
    except Exception as error:
        log.error(f"The rebuild failed, and the newest model stays. {error_text(error)}")
        outcome = "failed"
    else:
        outcome = "published" if notice else "unchanged"
        metrics.last_success.set_to_current_time()
        if notice:
            seconds = time.monotonic() - started
            metrics.duration.set(seconds)
            metrics.show_model(notice)
            log.info(
                f"Published model {notice.model} in {seconds:.1f} s: "
                f"{notice.words:,} words, {notice.senses:,} senses.",
                extra=log_fields(model=notice.model),
            )
    metrics.rebuilds[outcome].inc()
    return outcome


def _announce_for_ever(home: Home, sender: Sender, metrics: RebuildMetrics) -> None:
    """Empty the ledger's outbox, which `rebuild` and `teach` fill from the command line too."""
    shown = False
    while True:
        if (home.dir / FILE).exists():
            with Ledger(home) as ledger:
                unsent = ledger.unsent()
            with suppress(UnreachableError):
                for item in unsent:
                    # One at a time, so that a crash repeats one message at most.
                    sent = announce(item, sender)
                    with Ledger(home) as ledger:
                        ledger.mark_sent(item.number)
                    if sent and item.topic == "sense-events":
                        metrics.events[item.kind].inc()
            if unsent or not shown:
                shown = True
                _show_newest(ModelRepository(home), metrics)
        time.sleep(ANNOUNCE_EVERY)


def _show_newest(repository: ModelRepository, metrics: RebuildMetrics) -> None:
    with suppress(ModelError, OSError):
        for number in repository.numbers()[-1:]:
            metrics.show_model(repository.manifest(number).notice)


class _Timing(Progress):
    """A rebuild's stages become metrics, and its steps the worker's heartbeat."""

    def __init__(self, runtime: Runtime, metrics: RebuildMetrics) -> None:
        self._beat, self._stages = runtime.health.beat, metrics.stages

    @contextmanager
    def stage(self, name: str, total: float | None = None, unit: str = "") -> Iterator[Advance]:
        started = time.monotonic()
        yield lambda amount: self._beat()
        self._beat()
        self._stages.labels("rebuild", name).set(time.monotonic() - started)

    def note(self, message: str) -> None:
        log.info(message)

    def warn(self, message: str) -> None:
        log.warning(message)
