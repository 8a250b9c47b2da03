"""Corrections to aiokafka and kafka-python, which offer no hooks for them. Importing applies them.

Each has a test on a real broker, which shows whether a later release still needs it.
"""

from collections.abc import Callable
from functools import partialmethod
from typing import Any

import aiokafka.errors
import kafka.errors
from aiokafka.consumer import fetcher
from aiokafka.consumer.group_coordinator import GroupCoordinator
from aiokafka.protocol.commit import OffsetCommitRequest, OffsetFetchRequest
from aiokafka.record import default_records, memory_records
from kafka import KafkaAdminClient
from kafka.consumer.fetcher import Fetcher
from kafka.net.manager import KafkaConnectionManager
from kafka.record.default_records import DefaultRecordBatch

OFFSETS_KEPT_MS = 10 * 365 * 86_400_000
"""Brokers drop an idle group's offsets after a week, unless its commits ask for longer. The group
would then look new, and could neither resume nor tell what it had missed."""

Fix = Callable[..., Any]


def _wraps(owner: type, name: str) -> Callable[[Fix], Fix]:
    """Replace a method by a function that takes the object, the old method and its arguments."""

    def install(fix: Fix) -> Fix:
        setattr(owner, name, partialmethod(fix, getattr(owner, name)))
        return fix

    return install


@_wraps(fetcher.PartitionRecords, "_contains_abort_marker")
@_wraps(Fetcher.PartitionRecords, "_contains_abort_marker")
def _allow_empty_control_batch(records: Any, original: Fix, batch: Any) -> Any:
    """Compaction takes the marker out of a control batch, and may leave the batch."""
    return batch._num_records > 0 and original(records, batch)


class _LenientBytes(bytearray):
    def __getitem__(self, where: Any) -> Any:
        found = super().__getitem__(where)
        return _LenientBytes(found) if isinstance(where, slice) else found

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


@_wraps(default_records._DefaultRecordBatchPy, "_read_msg")
@_wraps(DefaultRecordBatch, "_read_msg")
def _allow_any_header_name(batch: Any, original: Fix) -> Any:
    """Brokers take a header whose name is not UTF-8."""
    try:
        return original(batch)
    except UnicodeDecodeError:
        batch._buffer = _LenientBytes(batch._buffer)
        return original(batch)


# aiokafka's compiled reader is closed to the two fixes above.
fetcher.MemoryRecords = memory_records._MemoryRecordsPy
memory_records.DefaultRecordBatch = default_records._DefaultRecordBatchPy


@_wraps(KafkaConnectionManager, "get_connection")
def _wait_for_absent_broker(manager: Any, original: Fix, node: Any, **options: Any) -> Any:
    """Metadata omits a broker that is down. After this error, no fetch would go to it again."""
    try:
        return original(manager, node, **options)
    except kafka.errors.UnknownBrokerIdError:
        manager.cluster.request_update()
        raise kafka.errors.NodeNotReadyError(node) from None


@_wraps(GroupCoordinator, "_send_req")
async def _notice_moved_coordinator(coordinator: Any, original: Fix, request: Any) -> Any:
    """aiokafka would take this refusal to mean "no offsets", and read the whole topic again."""
    response = await original(coordinator, request)
    if isinstance(request, OffsetFetchRequest) and response.error_code:
        coordinator.coordinator_dead()
        raise aiokafka.errors.for_code(response.error_code)
    return response


@_wraps(KafkaAdminClient, "_alter_group_offsets_request")
def _keep_offsets(admin: Any, original: Fix, *arguments: Any) -> Any:
    request = original(*arguments)
    request.retention_time_ms = OFFSETS_KEPT_MS
    request._max_version = 4  # the last with that field
    return request


OffsetCommitRequest.DEFAULT_RETENTION_TIME = OFFSETS_KEPT_MS

# Such as one with no key for a compacted topic. aiokafka knows it only as an unknown error.
_INVALID_RECORD = kafka.errors.InvalidRecordError.errno
aiokafka.errors.kafka_errors[_INVALID_RECORD] = aiokafka.errors.CorruptRecordException
