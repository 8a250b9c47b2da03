"""Runs a stage as a Faust agent in a consumer group, at least once for every message."""

import asyncio
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, cast

from aiokafka.errors import KafkaError
from faust.exceptions import ProducerSendError
from faust.types import TP

from sensestream.workers.cluster import NO_ID, Cluster
from sensestream.workers.connection import KafkaFailure
from sensestream.workers.driver import Consumer, make_app
from sensestream.workers.letters import Rejection, RejectionLog, dead_letter
from sensestream.workers.logs import log
from sensestream.workers.metrics import ConsumerMetrics
from sensestream.workers.records import Message, Record
from sensestream.workers.runtime import Runtime
from sensestream.workers.settings import Topic
from sensestream.workers.watch import GroupWatch

Stage = Callable[[list[Record]], tuple[list[Message], list[Rejection]]]

BATCH_BYTES = 256 << 10
"""Under a second of parsing."""
BATCH_MESSAGES = 500
TICK = 0.5


def watch_group(
    runtime: Runtime, cluster: Cluster, topic: Topic, metrics: ConsumerMetrics
) -> GroupWatch:
    """Fix where a new group starts, so that a crash before its first commit skips nothing."""

    def begin() -> GroupWatch:
        watch, group = (
            GroupWatch(runtime, cluster, topic, metrics),
            cluster.topics.group(metrics.kind),
        )
        if not cluster.committed(group, topic):
            latest = runtime.config.worker.start_of(metrics.kind) == "latest"
            cluster.commit(group, topic, watch.extent.end if latest else watch.extent.first)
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
    except (KafkaError, ProducerSendError) as error:
        name = type(error.__cause__ or error).__name__.removesuffix("Error")
        raise KafkaFailure(f"Kafka did not let this worker read or write ({name}).") from None


class _Agent:
    def __init__(self, watch: GroupWatch, stage: Stage) -> None:
        self._watch, self._stage = watch, stage
        self._runtime, self._metrics = watch.runtime, watch.metrics
        self._topics = watch.cluster.topics
        self._topic_id = "" if watch.extent.id == NO_ID else watch.extent.id
        self._letter_room = watch.runtime.patiently(lambda: watch.cluster.room("dead-letters"))
        self._rejections = RejectionLog()
        self._thread = ThreadPoolExecutor(1)
        self._inbox: deque[tuple[int, Record]] = deque()
        """Each record with the group's generation in which it was fetched."""
        self._inbox_bytes = 0
        self._arrived, self._taken = asyncio.Event(), asyncio.Event()
        self._answered: dict[TP, int] = {}
        self._busy = asyncio.Lock()

    async def _handle(self, records: list[Record]) -> None:
        with self._metrics.batch([record.time_ms for record in records]):
            # 1. Bad input is set aside, never raised.
            messages, rejected = await self._app.loop.run_in_executor(
                self._thread, self._stage, records
            )
            messages += [dead_letter(r, self._metrics.kind, self._letter_room) for r in rejected]
            # 2. The brokers hold every result.
            for receipt in [await self._send(message) for message in messages]:
                await receipt
        # 3. Only now may the offsets move.
        self._answered |= {TP(r.topic, r.partition): r.offset + 1 for r in records}
        for rejection in rejected:
            self._metrics.dead_letters[rejection.why.reason].inc()
            self._rejections.note(rejection)

    async def _send(self, message: Message) -> Any:
        topic = self._topics.name(message.topic)
        return await self._app.producer.send(topic, message.key, message.value, None, None, None)

    async def run(self) -> None:
        self._app = app = make_app(self._runtime.config, self._topics.group(self._metrics.kind))
        self._consumer = cast(Consumer, app.consumer)
        app.agent(app.topic(self._topics.name(self._watch.topic), acks=False))(self._receive)
        app.on_partitions_revoked.connect(self._hand_over)
        app.on_partitions_assigned.connect(self._note_assignment)
        self._runtime.health.waiting = "joining its group"
        tasks = [asyncio.create_task(job) for job in (app.start(), self._work(), self._upkeep())]
        try:
            while True:
                await asyncio.sleep(TICK / 2)
                self._runtime.check()
                for task in filter(asyncio.Task.done, tasks):
                    task.result()
                if app.crash_reason is not None:
                    raise app.crash_reason
        finally:
            with suppress(Exception):
                await asyncio.wait_for(self._leave(), 8)

    async def _receive(self, stream: Any) -> None:
        async for event in stream.events():
            m = event.message
            time_ms = round(m.timestamp * 1000)
            where = (m.topic, m.partition, m.offset)
            record = Record(*where, time_ms, m.key, m.value, m.headers, self._topic_id)
            self._inbox.append((m.generation_id, record))
            self._inbox_bytes += len(m.value or b"")
            self._arrived.set()
            while self._inbox_bytes > BATCH_BYTES or len(self._inbox) >= BATCH_MESSAGES:
                self._taken.clear()
                await self._taken.wait()

    async def _work(self) -> None:
        """Handle whatever has arrived: one message when idle, full batches under load."""
        while True:
            await self._arrived.wait()
            async with self._busy:
                # What came before a rebalance may have gaps, and will be fetched again.
                current = self._app.consumer_generation_id if self._consumer.flow_active else None
                records = [record for generation, record in self._inbox if generation == current]
                self._inbox.clear()
                self._inbox_bytes = 0
                self._arrived.clear()
                self._taken.set()
                if records:
                    await self._handle(records)
                    self._runtime.health.beat()

    async def _upkeep(self) -> None:
        while True:
            await asyncio.sleep(TICK)
            await self._commit()
            if not self._busy.locked() and self._caught_up():
                self._runtime.health.beat()

    def _caught_up(self) -> bool:
        if self._runtime.health.waiting or self._app.rebalancing:
            return False
        end = self._watch.extent.end
        return all(at >= end.get(p, 0) for p, at in self._consumer.positions().items())

    async def _commit(self) -> None:
        offsets = dict(self._answered)
        if offsets and await self._consumer.commit_offsets(offsets):
            self._answered = dict(self._answered.items() - offsets.items())

    async def _hand_over(self, *signal: object, **details: object) -> None:
        """Finish the batch in hand, so that the partitions' next owner need not repeat it."""
        with suppress(TimeoutError):
            async with asyncio.timeout(20), self._busy:
                await self._commit()

    async def _note_assignment(self, *signal: object, **details: object) -> None:
        assigned = self._consumer.assignment()
        self._answered = {}
        self._runtime.health.waiting = None
        log.info(f"Reading {len(assigned)} partitions of {self._topics.name(self._watch.topic)}.")

    async def _leave(self) -> None:
        self._runtime.health.waiting = "stopping"
        await self._busy.acquire()
        await self._commit()
        await self._consumer.leave()
