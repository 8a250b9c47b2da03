"""Runs a stage as a Faust agent in a consumer group, at least once for every message."""

import asyncio
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple, cast

from aiokafka.errors import KafkaError
from faust.types import TP

from sensestream.core.errors import SenseStreamError
from sensestream.core.logs import error_text, log
from sensestream.workers.kafka.cluster import NO_ID, Cluster
from sensestream.workers.kafka.connection import KafkaFailure, error_name
from sensestream.workers.kafka.letters import Rejection, RejectionLog, Unusable, dead_letter
from sensestream.workers.kafka.records import KafkaRecord, Message
from sensestream.workers.kafka.replay import original_of
from sensestream.workers.settings import Topic
from .driver import POSITION, Consumer, Producer, make_faust_app
from .metrics import ConsumerMetrics
from .process import Runtime
from .watch import GroupWatch

Stage = Callable[[list[KafkaRecord]], tuple[list[Message], list[Rejection]]]

BATCH_BYTES = 256 << 10
"""Under a second of parsing."""
BATCH_MESSAGES = 500
TICK = 0.5

_REFUSALS = {"MessageSizeTooLarge", "RecordListTooLarge", "CorruptRecordException"}
"""What a topic says to a message that it will never take."""


class _Arrival(NamedTuple):
    generation: int
    """The group's, when this was fetched."""
    partition: TP
    next_offset: int
    record: KafkaRecord | None
    """None if there is only an offset to pass."""


def watch_group(
    runtime: Runtime, cluster: Cluster, topic: Topic, metrics: ConsumerMetrics
) -> GroupWatch:
    def begin() -> GroupWatch:
        watch = GroupWatch(runtime, cluster, topic, metrics)
        watch.begin()
        watch.look()
        return watch

    watch = runtime.patiently(begin)
    runtime.background(watch.run)
    return watch


def run_agent(watch: GroupWatch, stage: Stage) -> None:
    # The clients' threads must not wait long for the one that parses.
    sys.setswitchinterval(0.001)
    try:
        # Not asyncio.run, whose clean-up would wait for Faust's tasks.
        asyncio.new_event_loop().run_until_complete(_Agent(watch, stage).run())
    except KafkaError as error:
        name = error_name(error.__cause__ or error)
        raise KafkaFailure(f"Kafka did not let this worker read or write ({name}).") from None


def _blame(error: Exception) -> Unusable | None:
    """Why a message is to be set aside, if this error can be one message's doing."""
    if isinstance(error, KafkaError):
        if error_name(error) not in _REFUSALS:
            return None
        return Unusable(
            "failed",
            f"Kafka refused its result ({error_name(error)}): it is too large for its topic, or "
            "has no key and the topic is compacted.",
        )
    if isinstance(error, SenseStreamError | OSError | MemoryError):
        return None
    return Unusable("failed", error_text(error))


class _Agent:
    def __init__(self, watch: GroupWatch, stage: Stage) -> None:
        self._watch, self._stage = watch, stage
        self._runtime, self._metrics, cluster = watch.runtime, watch.metrics, watch.cluster
        self._topics, self._name = cluster.topics, cluster.topics.name(watch.topic)
        self._topic_id = "" if watch.watermarks.id == NO_ID else watch.watermarks.id
        self._letter_limit = self._runtime.patiently(lambda: cluster.size_limit("dead-letters"))
        self._subscription = [self._name]
        if self._runtime.patiently(lambda: cluster.may_read("replays")):
            self._subscription.append(self._topics.name("replays"))
        else:
            log.warning(
                f"The topic {self._topics.name('replays')} is missing or closed to us, so this "
                "worker will not get replayed dead letters."
            )
        self._rejections = RejectionLog()
        self._thread = ThreadPoolExecutor(1)
        self._inbox: list[_Arrival] = []
        self._inbox_bytes = 0
        self._arrived, self._taken = asyncio.Event(), asyncio.Event()
        self._answered: dict[TP, int] = {}
        self._committed: dict[TP, int] = {}
        self._busy = asyncio.Lock()

    async def _handle(self, arrivals: list[_Arrival]) -> None:
        records = [arrival.record for arrival in arrivals if arrival.record is not None]
        if records:
            with self._metrics.batch([record.time_ms for record in records]):
                # 1. The brokers hold every result. Bad input is set aside, never raised.
                rejected = await self._answer(records)
                kind, size_limit = self._metrics.kind, self._letter_limit
                await self._deliver([dead_letter(one, kind, size_limit) for one in rejected])
            for rejection in rejected:
                self._metrics.dead_letters[rejection.why.reason].inc()
                self._rejections.note(rejection)
            self._runtime.health.beat()
        # 2. Only now may the offsets move, and only if the partitions are still ours.
        self._answered |= {a.partition: a.next_offset for a in self._current(arrivals)}

    async def _answer(self, records: list[KafkaRecord]) -> list[Rejection]:
        """If a message may be why that fails, find it by halving, and answer the rest."""
        try:
            loop = self._app.loop
            messages, rejected = await loop.run_in_executor(self._thread, self._stage, records)
            await self._deliver(messages)
            return rejected
        except Exception as error:
            if (why := _blame(error)) is None:
                raise
        if len(records) == 1:
            return [Rejection(records[0], why)]
        half = len(records) // 2
        return await self._answer(records[:half]) + await self._answer(records[half:])

    async def _deliver(self, messages: list[Message]) -> None:
        named = [(self._topics.name(m.topic), m.key, m.value) for m in messages]
        await cast(Producer, self._app.producer).deliver(named)

    async def run(self) -> None:
        group, servers = self._topics.group(self._metrics.kind), self._watch.cluster.servers
        self._app = app = make_faust_app(self._runtime.config, group, servers)
        self._consumer = cast(Consumer, app.consumer)
        app.agent(app.topic(*self._subscription, acks=False))(self._receive)
        app.on_partitions_revoked.connect(self._hand_over)
        app.on_partitions_assigned.connect(self._note_assignment)
        self._runtime.health.waiting = "joining its group"
        tasks = [asyncio.create_task(job) for job in (app.start(), self._work(), self._upkeep())]
        try:
            while True:
                await asyncio.sleep(TICK / 2)
                self._runtime.check()
                self._consumer.check()
                for task in filter(asyncio.Task.done, tasks):
                    task.result()
                if app.crash_reason is not None:
                    raise app.crash_reason
        finally:
            with suppress(Exception):
                await asyncio.wait_for(self._leave(), 8)

    async def _receive(self, stream: Any) -> None:
        async for event in stream.events():
            self._inbox.append(self._arrival(event.message))
            self._inbox_bytes += len(event.message.value or b"")
            self._arrived.set()
            while self._inbox_bytes > BATCH_BYTES or len(self._inbox) >= BATCH_MESSAGES:
                self._taken.clear()
                await self._taken.wait()

    def _arrival(self, m: Any) -> _Arrival:
        source = (m.generation_id, TP(m.topic, m.partition))
        if m.checksum is POSITION:
            return _Arrival(*source, m.offset, None)
        where = (m.topic, m.partition, m.offset)
        record = KafkaRecord(*where, m.timestamp, m.key, m.value, m.headers, self._topic_id)
        if m.topic != self._name:
            original = original_of(record, self._metrics.kind, self._name)
            return _Arrival(*source, m.offset + 1, original)
        return _Arrival(*source, m.offset + 1, record)

    def _current(self, arrivals: list[_Arrival]) -> list[_Arrival]:
        return [one for one in arrivals if one.generation == self._app.consumer_generation_id]

    async def _work(self) -> None:
        """Handle whatever has arrived: one message when idle, full batches under load."""
        while True:
            await self._arrived.wait()
            async with self._busy:
                # What came before a rebalance may have gaps, and will be fetched again.
                arrivals = self._current(self._inbox) if self._consumer.flow_active else []
                self._inbox, self._inbox_bytes = [], 0
                self._arrived.clear()
                self._taken.set()
                await self._handle(arrivals)

    async def _upkeep(self) -> None:
        while True:
            await asyncio.sleep(TICK)
            await self._commit()
            if not self._busy.locked() and self._caught_up():
                self._runtime.health.beat()

    def _partitions(self) -> list[TP]:
        return [tp for tp in self._consumer.assignment() if tp.topic == self._name]

    def _caught_up(self) -> bool:
        if self._runtime.health.waiting or self._app.rebalancing:
            return False
        end, reached = self._watch.watermarks.end, self._answered
        return all(reached.get(tp, 0) >= end.get(tp.partition, 0) for tp in self._partitions())

    async def _commit(self) -> None:
        offsets = dict(self._answered.items() - self._committed.items())
        if not offsets or not await asyncio.to_thread(self._watch.same_topic):
            return
        if await self._consumer.commit_offsets(offsets):
            self._committed |= offsets

    async def _hand_over(self, *signal: object, **details: object) -> None:
        """Finish the batch in hand, so that the partitions' next owner need not repeat it."""
        with suppress(TimeoutError):
            async with asyncio.timeout(20), self._busy:
                await self._commit()

    async def _note_assignment(self, *signal: object, **details: object) -> None:
        self._answered, self._committed = {}, {}
        self._runtime.health.waiting = None
        log.info(f"Reading {len(self._partitions())} partitions of {self._name}.")

    async def _leave(self) -> None:
        self._runtime.health.waiting = "stopping"
        await self._busy.acquire()
        await self._commit()
        await self._consumer.leave()
