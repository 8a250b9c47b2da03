"""Which version stands when documents come through partitions, and what a tombstone erases."""

import json
import struct
import tempfile

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensestream.core.reading.fields import FieldSettings
from sensestream.core.store.store import Store
from sensestream.core.store.versions import Stamp, Version
from sensestream.workers import envelope
from sensestream.workers.kafka.records import KafkaRecord
from sensestream.workers.parse import ParseStage
from sensestream.workers.runtime.metrics import DocumentMetrics

NOW = 1_800_000_000_000


@pytest.fixture(scope="module")
def versions(parser):
    """What count makes of messages (key, id, text, time) that lie in one partition."""
    stage = ParseStage(parser, FieldSettings(), DocumentMetrics("parse"))

    def versions(*messages, start=0, partition=0, topic_id="first"):
        records = [
            KafkaRecord("documents", partition, offset, time, key, value, topic_id=topic_id)
            for offset, (key, id, text, time) in enumerate(messages, start)
            for value in [text and json.dumps({"id": id, "text": text}).encode()]
        ]
        parts = (envelope.unwrap(message.value) for message in stage(records)[0])
        return [envelope.join(part, part.data) for part in parts]

    return versions


@pytest.fixture
def store(tmp_path):
    return Store.open(tmp_path, create=True)


def apply(store, versions):
    with store.write() as writer:
        return writer.apply(versions)


def texts(store):
    with store.read() as snapshot:
        return sorted(version.text for batch in snapshot.batches() for version in batch.versions)


@pytest.mark.parametrize(
    ("key", "id", "delay"),
    [(b"42", 42, -5), (b"k", None, 5), (b'{"id":42}', 42, 5), (struct.pack(">q", 200), 200, 5)],
    ids=["early clock", "no id", "JSON key", "long key"],
)
@pytest.mark.parametrize("order", [1, -1], ids=["in order", "overtaking"])
def test_an_ordinary_tombstone_erases(store, versions, key, id, delay, order):
    sent = (key, id, "Gone.", NOW), (b"other", 7, "Kept.", NOW), (key, None, None, NOW + delay)
    for version in versions(*sent)[::order]:
        apply(store, [version])
    assert texts(store) == ["Kept."]


def test_a_tombstone_erases_its_keys_id_and_all_that_came_under_it_before(store, versions):
    applied = apply(
        store,
        versions(
            (b"k", None, "One.", NOW),
            (b"k", "b", "Two.", NOW),
            (None, "k", "Three.", NOW),
            (b"k", None, None, NOW),
            (b"k", None, "Later.", NOW),
        ),
    )
    assert (applied.erased, applied.unmatched, texts(store)) == (3, [], ["Later."])


def test_what_erased_nothing_is_told_apart_from_repeats_and_stale_versions(store, versions):
    old, new, tombstone = versions(
        (b"a", "a", "Old.", NOW), (b"a", "a", "New.", NOW - 5000), (b"\xff", None, None, NOW)
    )
    applied = apply(store, [old, new, new, old, tombstone, tombstone])
    assert (applied.replaced, applied.stale, applied.unchanged) == (1, 1, 2)
    assert applied.unmatched == [Stamp(NOW, 0, 2)] and texts(store) == ["New."]


def test_offsets_decide_only_within_one_partition_of_one_topic(store, versions):
    apply(store, versions((b"a", "a", "First.", NOW), start=100))
    apply(store, versions((b"a", "a", "Older, elsewhere.", NOW - 1), start=200, partition=1))
    assert texts(store) == ["First."]
    apply(store, versions((b"a", "a", "The topic was made again.", NOW + 1), topic_id="second"))
    assert texts(store) == ["The topic was made again."]


def test_forget_is_not_undone_by_a_redelivery_from_a_fast_clock(store, versions):
    sent = versions((b"a", "a", "Fast.", 4 * NOW), (b"a", "a", "Right.", 1000))
    apply(store, sent)
    with store.write() as writer:
        writer.erase(["a"])
    apply(store, sent)
    assert texts(store) == []


def test_a_document_counted_with_no_topic_yields_to_a_later_offset(store, versions):
    document, tombstone = versions((b"a", "a", "Gone.", NOW), (b"a", None, None, NOW - 5))
    apply(store, [msgspec.structs.replace(document, topic=0, key=b"")])
    assert apply(store, [tombstone]).erased == 1


@pytest.mark.parametrize("time", [2**63 - 1, 2**63, -(2**63), -1])
def test_a_wild_timestamp_is_counted_and_can_be_followed(store, versions, time):
    apply(store, versions((b"a", "a", "Wild.", time), (b"b", "b", "Wild.", time)))
    apply(store, versions((b"a", "a", "Tame.", NOW), start=2))
    with store.write() as writer:
        assert writer.erase(["b"]).erased == 1
    assert texts(store) == ["Tame."]


def test_features_that_already_hold_a_wild_timestamp_are_counted(store, versions):
    (version,) = versions((b"a", "a", "Wild.", NOW))
    version.stamp, version.time_ms = Stamp(2**63, 0, 0), 2**63
    for sent in (version, Version("b", version.stamp)):
        part = envelope.unwrap(envelope.wrap(sent, "any")[0].value)
        apply(store, [envelope.join(part, part.data)])
    assert texts(store) == ["Wild."]


MESSAGES = st.tuples(st.sampled_from("abk"), st.sampled_from([None, "a", "b"]), st.integers(0, 3))


@given(st.lists(MESSAGES, max_size=8), st.randoms(use_true_random=False))
def test_a_partition_gives_one_store_in_any_order_of_delivery(versions, messages, random):
    expected, under, sent = {}, {}, []
    for number, (key, id, time) in enumerate(messages):
        sent.append((key.encode(), id, id and f"Text {number}.", NOW + time))
        if id:
            expected[id] = f"Text {number}."
            under.setdefault(key, set()).add(id)
        else:
            expected = {i: t for i, t in expected.items() if i not in {key, *under.get(key, ())}}
    deliveries = versions(*sent) * 2
    random.shuffle(deliveries)
    with tempfile.TemporaryDirectory() as dir:
        apply(store := Store.open(dir, create=True), deliveries)
        assert texts(store) == sorted(expected.values())
