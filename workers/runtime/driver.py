"""A Faust app that reads its topics in order and leaves every commit to us.

Faust's own acknowledgements can commit past a message that a rebalance dropped, and stall on the
gaps that transactions leave, so topics are read without them. The overrides below reach into
its driver, which is why its version is pinned.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import faust
from aiokafka.errors import CommitFailedError, IllegalStateError, KafkaError
from aiokafka.structs import ConsumerRecord, TopicPartition
from faust.transport.drivers import aiokafka as stock
from faust.types import TP

from sensestream.core.logs import log
from sensestream.workers.kafka.cluster import RETRY_PAUSE
from sensestream.workers.kafka.connection import error_name, is_transient, security
from sensestream.workers.settings import Config

T = TypeVar("T")

POSITION = object()
"""In place of a checksum, marks a placeholder: no message before its offset is still to come.

Transaction markers, aborted messages and compaction leave offsets that no message would carry a
commit past. The placeholder travels among the messages, so that it cannot overtake one.
"""
POSITIONS_EVERY = 0.5


async def _retrying(what: str, step: Callable[[], Awaitable[T]]) -> T:
    """Outlast any outage."""
    warned = False
    while True:
        try:
            return await step()
        except KafkaError as error:
            if not is_transient(error):
                raise
            if not warned:
                log.warning(f"Could not {what} ({error_name(error)}). Trying again.")
            warned = True
        await asyncio.sleep(RETRY_PAUSE)


class _Thread(stock.AIOKafkaConsumerThread):
    failure: BaseException | None = None
    _positions_due = 0.0

    def _create_worker_consumer(self, transport: stock.Transport) -> Any:
        consumer = super()._create_worker_consumer(transport)
        consumer._isolation_level = "read_committed"  # an aborted message was never sent
        return consumer

    async def on_start(self) -> None:
        await _retrying("connect", super().on_start)
        self._checking = asyncio.create_task(self._check_for_ever())

    async def _check_for_ever(self) -> None:
        """aiokafka stands still until its errors are collected, which Faust never does."""
        consumer = self._ensure_consumer()
        tasks = (consumer._coordinator._coordination_task, consumer._fetcher.error_future)
        while self.failure is None:
            await asyncio.sleep(RETRY_PAUSE)
            if ended := next(filter(asyncio.Task.done, tasks), None):
                self.failure = ended.exception()
                return
            try:
                consumer._coordinator.check_errors()
            except KafkaError as error:
                self.failure = None if is_transient(error) else error

    async def _fetch_records(
        self,
        consumer: Any,
        active_partitions: set[TP],
        timeout: float | None = None,
        max_records: int | None = None,
    ) -> Mapping[TP, list[Any]]:
        try:
            fetched = await super()._fetch_records(
                consumer, active_partitions, timeout, max_records
            )
        except KafkaError as error:
            if not is_transient(error):
                raise
            return {}  # from waiting for an assignment, so nothing was taken
        records, assignment = dict(fetched), consumer._subscription.subscription.assignment
        settled = self.consumer.flow_active and assignment and assignment.active
        if settled and time.monotonic() >= self._positions_due:
            self._positions_due = time.monotonic() + POSITIONS_EVERY
            for tp in assignment.tps & active_partitions:
                if (state := assignment.state_value(tp)).has_valid_position:
                    mark = ConsumerRecord(*tp, state.position, 0, 0, None, None, POSITION, 0, 0, ())
                    records[tp] = [*records.get(tp, ()), mark]
        return records

    async def _commit(self, offsets: Mapping[TP, int]) -> bool:
        """A commit that a rebalance or an outage spoils means only that messages come again."""
        consumer = self._ensure_consumer()
        try:
            await consumer.commit({TopicPartition(*tp): offset for tp, offset in offsets.items()})
        except KafkaError as error:
            if is_transient(error) or isinstance(error, CommitFailedError | IllegalStateError):
                return False
            raise
        return True


class Consumer(stock.Consumer):
    _thread: _Thread

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    def _to_message(self, tp: TP, record: Any) -> Any:
        message = super()._to_message(tp, record)
        # In milliseconds, as it came: Faust's seconds would round a large one.
        message.timestamp = -1 if record.timestamp is None else record.timestamp
        return message

    def check(self) -> None:
        if self._thread.failure is not None:
            raise self._thread.failure

    def on_buffer_full(self, tp: TP) -> None:
        """Let the fetcher block on the full buffer. Faust would put it to sleep for a second."""

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self.stop_flow()  # until the seek below; Faust does so only if it had partitions before
        await super().on_partitions_assigned(assigned, generation_id)

    async def seek_to_committed(self) -> Mapping[TP, int]:
        """Go back even where nothing is committed yet, since a rebalance drops what was fetched."""
        committed = await _retrying("read the group's offsets", super().seek_to_committed)
        for tp, offset in committed.items():
            if not offset:
                await self._thread.call_thread(self._thread._ensure_consumer().seek, tp, 0)
        return committed

    async def commit_offsets(self, offsets: Mapping[TP, int]) -> bool:
        return await self._commit(offsets)

    async def leave(self) -> None:
        """Tell the group that we are gone, so that it need not wait to find out."""
        coordinator = self._thread._ensure_consumer()._coordinator
        await self._thread.call_thread(coordinator._maybe_leave_group)


class Producer(stock.Producer):
    def _settings_extra(self) -> Mapping[str, Any]:
        return {"enable_idempotence": True}  # also makes it wait out a broker's absence

    async def on_start(self) -> None:
        """The first delivery connects."""

    async def deliver(self, messages: Sequence[tuple[str, bytes | None, bytes | None]]) -> None:
        """Return once the brokers hold every topic, key and value. Some may go twice."""
        await _retrying("write", lambda: self._attempt(messages))

    async def _attempt(self, messages: Sequence[tuple[str, bytes | None, bytes | None]]) -> None:
        receipts = []
        try:
            if self._producer is None:
                self._producer = self._new_producer()
                await self._producer.start()
            for topic, key, value in messages:
                receipts.append(await self._producer.send(topic, value, key))
            for receipt in receipts:
                await receipt
        except KafkaError:
            # Its sequence numbers now have a gap. What it still holds must not land after what
            # the next producer sends.
            await asyncio.gather(*receipts, return_exceptions=True)
            spent, self._producer = self._producer, None
            with suppress(KafkaError):
                await spent.stop()  # type: ignore[union-attr]
            raise


class _Transport(stock.Transport):
    Consumer = Consumer
    Producer = Producer


class _App(faust.App):
    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self, loop=self.loop)

    _new_producer_transport = _new_transport

    def _create_directories(self) -> None:
        """We keep no tables, and the working directory may be read-only."""

    def _init_fixups(self) -> list[Any]:
        return []  # DJANGO_SETTINGS_MODULE would have Faust start Django


def make_faust_app(config: Config, group: str, servers: Sequence[str]) -> faust.App:
    session, options = config.group.session_timeout, security(config.kafka)
    credentials: Any = None
    if config.kafka.sasl_username is not None:
        credentials = faust.SASLCredentials(
            username=config.kafka.sasl_username,
            password=config.kafka.sasl_password,
            mechanism=config.kafka.sasl_mechanism,
            ssl_context=options.get("ssl_context"),
        )
    elif config.kafka.encrypted:
        credentials = faust.SSLCredentials(options["ssl_context"])
    return _App(
        group,
        loop=asyncio.get_running_loop(),
        env={},  # or else BROKER_URL, APP_VERSION and many more would overrule what follows
        datadir=Path(),
        broker=[f"kafka://{server}" for server in servers],
        broker_credentials=credentials,
        broker_client_id="sensestream",
        broker_session_timeout=session,
        broker_heartbeat_interval=min(1.0, session / 4),
        broker_request_timeout=max(90.0, session),
        broker_max_poll_records=200,
        consumer_auto_offset_reset="earliest",
        consumer_metadata_max_age_ms=5000,  # how soon added partitions are read
        producer_compression_type=config.kafka.codec,
        producer_request_timeout=30.0,  # how soon a broker that went silent is given up
        producer_max_batch_size=256 << 10,
        producer_max_request_size=config.topics.max_message_bytes,
        stream_buffer_maxsize=16,
        stream_recovery_delay=0,
        stream_wait_empty=False,
        table_standby_replicas=0,  # selects Kafka's plain round-robin assignor
        topic_allow_declare=False,
        topic_disable_leader=True,
        key_serializer="raw",
        value_serializer="raw",
        web_enabled=False,
    )
