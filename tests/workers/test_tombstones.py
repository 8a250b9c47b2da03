"""Tombstones as other people's producers send them."""

import json
import struct
import time

from sensestream.workers.kafka.records import Message


def test_tombstones_erase_whatever_the_key_and_the_clock(deployment):
    deployment.make_topic("documents", {"message.timestamp.after.max.ms": str(2**63 - 1)})
    deployment.start("parse")
    count, now = deployment.start("count"), time.time_ns() // 1_000_000
    keyed = {
        b"early": {"id": "early", "text": "A boat."},
        b"order-7": {"text": "A ship."},
        b'{"id":42}': {"id": 42, "text": "A raft."},
        struct.pack(">q", -43): {"id": 43, "text": "A canoe."},
    }
    deployment.deliver(
        Message("documents", k, json.dumps(v).encode(), now) for k, v in keyed.items()
    )
    deployment.send("documents", {"id": "fixed", "text": "A fery."}, time_ms=2**63 - 1)
    assert deployment.counted().documents == 5

    deployment.deliver(Message("documents", key, None, now - 5) for key in [*keyed, b"nobody"])
    deployment.send("documents", {"id": "fixed", "text": "A ferry."}, time_ms=now - 5000)
    assert deployment.counted().documents == 1
    with deployment.store.read() as snapshot:
        assert snapshot.document(snapshot.head("fixed").number).text == "A ferry."
    assert count.metric("erased_documents_total") == 4
    assert count.metric("unmatched_tombstones_total") == 1
    count.said("Tombstones that matched no document: 1")
    assert deployment.values("dead-letters") == []

    first = next(r for r in deployment.records("features") if b"fixed" in r.value)
    deployment.deliver([Message("features", first.key, first.value)])
    assert deployment.counted().documents == 1
    assert (count.metric("stale_versions_total"), count.metric("duplicates_total")) == (1, 0)
