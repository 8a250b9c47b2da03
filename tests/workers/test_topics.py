"""Topics as other people set them up and write to them, on a broker with rules of its own."""

import asyncio
import json
import shutil
import subprocess
from contextlib import closing
from typing import get_args

import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.record.default_records import _DefaultRecordBatchBuilderPy
from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition

from sensestream.core.store.layout import id_key
from sensestream.workers.kafka.cluster import Cluster
from sensestream.workers.kafka.records import Message, Sender
from sensestream.workers.settings import KafkaSettings, Topic
from tests.services.deployment import Deployment, until
from tests.services.kafka import Broker, Unavailable, broker_or_skip, jars
from tests.workers.texts import BASS, DOCUMENTS

LIMIT = 8_388_608
DAY_MS = 86_400_000
POLICY = f"""
import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

public class Capped implements CreateTopicPolicy {{
    public void validate(RequestMetadata topic) {{
        if (Long.parseLong(topic.configs().getOrDefault("max.message.bytes", "0")) > {LIMIT})
            throw new PolicyViolationException("Too large");
    }}
    public void configure(Map<String, ?> configs) {{}}
    public void close() {{}}
}}
"""


def strict_broker(folder):
    if not shutil.which("javac"):
        raise Unavailable("A broker with a policy needs javac on PATH.")
    source = folder / "Capped.java"
    source.write_text(POLICY)
    subprocess.run(["javac", "-proc:none", "-cp", f"{jars()}/*", source], check=True)
    settings = {
        "create.topic.policy.class.name": "Capped",
        "log.cleaner.backoff.ms": 200,
        "offsets.retention.minutes": 1,
        "offsets.retention.check.interval.ms": 500,
    }
    return Broker(folder, settings=settings, plugins=folder)


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with broker_or_skip(tmp_path_factory.mktemp("strict"), strict_broker) as running:
        yield running


@pytest.fixture(scope="module", autouse=True)
def abandoned(broker, tmp_path_factory):
    """Workers that stop before the other tests, during which the offsets' retention passes."""
    with Deployment(broker, tmp_path_factory.mktemp("abandoned"), partitions=1) as deployment:
        workers = [deployment.start(kind, "--from", "latest") for kind in ("parse", "disambiguate")]
        workers[0].ready()
        workers[1].said("Waiting for a model")  # so it commits only from outside its group
        deployment.send("documents", *DOCUMENTS[:2])
        deployment.drained("parse", "documents")
        assert [worker.stop() for worker in workers] == [0, 0]
        with closing(KafkaConsumer(bootstrap_servers=broker.address, group_id="plain")) as plain:
            partition = TopicPartition(deployment.topics.name("documents"), 0)
            plain.commit({partition: OffsetAndMetadata(1, "", -1)})
        assert deployment.cluster.committed("plain", "documents")
        yield deployment


def retention(deployment):
    deployment.cluster.prepare(get_args(Topic))
    kept = {topic: deployment.configuration(topic)["retention.ms"] for topic in get_args(Topic)}
    assert kept.pop("models") == "-1"
    return {topic: int(ms) / DAY_MS for topic, ms in kept.items()}


def test_only_models_are_kept_for_ever_and_no_quote_outlasts_its_document(broker, tmp_path):
    with Deployment(broker, tmp_path, partitions=1) as deployment:
        assert set(retention(deployment).values()) == {7}
    with Deployment(broker, tmp_path, partitions=1, retention="30d") as deployment:
        assert set(retention(deployment).values()) == {30}
    with Deployment(broker, tmp_path, partitions=1) as deployment:
        deployment.make_topic("documents", {"retention.ms": str(2 * DAY_MS)})
        short = {topic for topic, days in retention(deployment).items() if days == 2}
        assert short == {"documents", "sense-events", "dead-letters", "replays"}


def test_cluster_with_a_lower_message_limit_gives_us_its_own(deployment):
    file = deployment.folder / "two.jsonl"
    file.write_text("".join(json.dumps({"text": "a" * n}) + "\n" for n in (LIMIT, LIMIT - 2000)))
    assert "the topic holds" in deployment.run("produce", "documents", file, status=1).stderr
    assert len(deployment.records("documents")) == 1
    limits = {deployment.configuration(topic)["max.message.bytes"] for topic in get_args(Topic)}
    assert limits == {str(LIMIT)}


def test_each_codec_can_be_chosen(broker, deployment):
    deployment.cluster.prepare(["models"])
    for codec in ("none", "gzip", "snappy", "lz4", "zstd"):  # in the order of Kafka's numbers
        cluster = Cluster(KafkaSettings(broker.address, compression=codec), deployment.topics)
        with closing(cluster), closing(Sender(cluster)) as sender:
            sender.deliver([Message("models", None, b"again " * 1000)])
    batches = broker.batches(deployment.topics.name("models"))
    assert [batch.compression_type for batch in batches] == [0, 1, 2, 3, 4]
    assert [record.value for record in deployment.records("models")] == [b"again " * 1000] * 5


def test_compacted_table_written_in_transactions_is_read_to_its_end(broker, demo_dir, tmp_path):
    with Deployment(broker, tmp_path, documents_topic="table", contexts_topic="table") as table:
        shutil.copytree(demo_dir, table.dir)
        eager = {"segment.ms": "50", "min.cleanable.dirty.ratio": "0", "delete.retention.ms": "0"}
        table.make_topic("documents", {"cleanup.policy": "compact", **eager})
        # A writer is restarted in a transaction. Its last word is then a marker, which the cleaner
        # empties but must keep.
        old, new = (
            KafkaProducer(bootstrap_servers=broker.address, transactional_id="t") for _ in range(2)
        )
        old.init_transactions()
        old.begin_transaction()
        old.send("table", b'{"text": "Aborted."}', b"row").get()
        new.init_transactions()
        for writer in (old, new):
            writer.close(timeout=0)

        def has_empty_control_batch():
            table.send("documents", {"id": "row", **BASS})  # the cleaner waits for newer segments
            return any(b.is_control_batch and not b.records_count for b in broker.batches("table"))

        until(has_empty_control_batch, 60)
        printed = table.run("consume", "table", "--no-follow").stdout.splitlines()
        assert json.loads(printed[-1]) == {"id": "row", **BASS}

        for kind in ("parse", "disambiguate"):
            table.start(kind, "--compression", "zstd")
        table.drained("parse", "documents")
        assert table.answers()["row"]["senses"]
        assert id_key("row") in {record.key for record in table.records("features")}


def test_markers_leave_no_lag_and_are_not_missed_when_they_expire(deployment):
    parse = deployment.start("parse").ready()
    deployment.transact("documents", DOCUMENTS[0])
    deployment.transact("documents", DOCUMENTS[1], commit=False)
    deployment.drained("parse", "documents")
    assert parse.stop() == 0
    deployment.expire("documents")
    parse = deployment.start("parse").ready()
    assert parse.metric("consumer_lag_messages") == parse.metric("missed_messages_total") == 0


class RawName(str):
    def encode(self, *how):
        return b"caf\xe9"


def test_no_timestamp_header_or_missing_key_stops_a_worker(broker, demo_dir, tmp_path):
    with Deployment(broker, tmp_path, documents_topic="odd", contexts_topic="odd") as odd:
        shutil.copytree(demo_dir, odd.dir)
        odd.make_topic("documents", {"message.timestamp.after.max.ms": str(2**63 - 1)})
        odd.make_topic("annotations", {"cleanup.policy": "compact"})
        stamps = [2**63 - 1, 2**53 + 1, 0, -1, -(2**62)]
        headers = [("empty", None), (RawName(), b"x"), ("sensestream-replay", b"{")]
        send_raw(odd, [(stamp, b"key", b"not JSON", headers) for stamp in stamps])
        text = json.dumps({"id": "keyless", **BASS}).encode()
        send_raw(
            odd, [(1, None, text, headers), (1, b"key", text.replace(b"less", b"ed"), headers)]
        )
        for kind in ("parse", "disambiguate"):
            odd.start(kind)
        odd.drained("parse", "documents")
        assert odd.answers().keys() == {"keyed"}

        letters = list(
            map(json.loads, odd.run("dead-letters", "list", "--json").stdout.splitlines())
        )
        assert [one["time_ms"] for one in letters if one["worker"] == "parse"] == stamps
        (refused,) = (letter for letter in letters if letter["reason"] == "failed")
        assert refused["offset"] == len(stamps) and "compacted" in refused["error"]
        assert "not-json" in odd.run("dead-letters", "list").stdout
        assert len(odd.run("consume", "odd", "--no-follow").stdout.splitlines()) == 2
        assert "Replayed 11 " in odd.run("dead-letters", "replay").stderr
        for kind in ("parse", "disambiguate"):
            odd.drained(kind, "replays")


def send_raw(deployment, records):
    """Timestamps and headers that a producer's own checks would stop."""

    async def send():
        async with AIOKafkaProducer(bootstrap_servers=deployment.broker.address) as producer:
            for timestamp, key, value, headers in records:
                batch = producer.create_batch()
                batch._builder = _DefaultRecordBatchBuilderPy(2, 0, 0, -1, -1, -1, 1 << 20)
                batch.append(timestamp=timestamp, key=key, value=value, headers=headers)
                name = deployment.topics.name("documents")
                await (await producer.send_batch(batch, name, partition=0))

    asyncio.run(send())


def test_outage_longer_than_the_offsets_retention_skips_and_hides_nothing(abandoned):
    until(lambda: not abandoned.cluster.committed("plain", "documents"))
    assert abandoned.cluster.committed(abandoned.topics.group("disambiguate"), "contexts") == {0: 0}
    abandoned.send("documents", *DOCUMENTS[2:5])
    abandoned.expire("documents")
    abandoned.send("documents", *DOCUMENTS[5:9])
    parse = abandoned.start("parse", "--from", "latest")
    abandoned.drained("parse", "documents")
    assert parse.metric("missed_messages_total") == 3
    assert parse.metric("documents_total") == 4
