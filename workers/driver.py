"""A Faust app that reads one topic in order and leaves every commit to us.

Faust's own acknowledgements can commit past a message that a rebalance dropped, and stall on the
gaps that transactions leave, so the topic is read without them. The overrides below reach into
its driver, which is why its version is pinned.
"""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import faust
from aiokafka.errors import CommitFailedError, IllegalStateError, KafkaError
from aiokafka.structs import TopicPartition
from faust.transport.drivers import aiokafka as stock
from faust.types import TP

from sensestream.workers.connection import security
from sensestream.workers.runtime import Config


class _Thread(stock.AIOKafkaConsumerThread):
    def _create_worker_consumer(self, transport: stock.Transport) -> Any:
        consumer = super()._create_worker_consumer(transport)
        consumer._isolation_level = "read_committed"  # an aborted message was never sent
        return consumer

    async def _commit(self, offsets: Mapping[TP, int]) -> bool:
        """A commit that a rebalance or an outage spoils means only that messages come again."""
        consumer = self._ensure_consumer()
        try:
            await consumer.commit({TopicPartition(*tp): offset for tp, offset in offsets.items()})
        except KafkaError as error:
            if error.retriable or isinstance(error, CommitFailedError | IllegalStateError):
                return False
            raise
        return True


class Consumer(stock.Consumer):
    def _new_consumer_thread(self) -> stock.AIOKafkaConsumerThread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    def on_buffer_full(self, tp: TP) -> None:
        """Let the fetcher block on the full buffer. Faust would put it to sleep for a second."""

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self.stop_flow()  # until the seek below; Faust does so only if it had partitions before
        await super().on_partitions_assigned(assigned, generation_id)

    async def seek_to_committed(self) -> Mapping[TP, int]:
        """Go back even where nothing is committed yet, since a rebalance drops what was fetched."""
        committed = await super().seek_to_committed()
        for tp, offset in committed.items():
            if not offset:
                await self._thread.call_thread(self._thread._ensure_consumer().seek, tp, 0)
        return committed

    async def commit_offsets(self, offsets: Mapping[TP, int]) -> bool:
        return await self._commit(offsets)

    def positions(self) -> dict[int, int]:
        """How far each of our partitions has been fetched, transaction markers included."""
        assignment = self._thread._ensure_consumer()._subscription.subscription.assignment
        states = {tp: assignment.state_value(tp) for tp in assignment.tps} if assignment else {}
        return {tp.partition: s.position if s.has_valid_position else 0 for tp, s in states.items()}

    async def leave(self) -> None:
        """Tell the group that we are gone, so that it need not wait to find out."""
        coordinator = self._thread._ensure_consumer()._coordinator
        await self._thread.call_thread(coordinator._maybe_leave_group)


class _Producer(stock.Producer):
    def _settings_extra(self) -> Mapping[str, Any]:
        return {"enable_idempotence": True}  # also makes it wait out a broker's absence


class _Transport(stock.Transport):
    Consumer = Consumer
    Producer = _Producer


class _App(faust.App):
    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self, loop=self.loop)

    _new_producer_transport = _new_transport

    def _create_directories(self) -> None:
        """We keep no tables, and the working directory may be read-only."""


def make_app(config: Config, group: str) -> faust.App:
    session, options = config.worker.session_timeout, security(config.kafka)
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
        datadir=Path(),
        broker=[f"kafka://{server.strip()}" for server in config.kafka.brokers.split(",")],
        broker_credentials=credentials,
        broker_client_id="sensestream",
        broker_session_timeout=session,
        broker_heartbeat_interval=min(1.0, session / 4),
        broker_request_timeout=max(90.0, session),
        broker_max_poll_records=200,
        consumer_auto_offset_reset="earliest",
        consumer_metadata_max_age_ms=5000,  # how soon added partitions are read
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
