"""What stops a worker, what it says then, and that nothing is lost by it."""

import json
import resource
import shutil
from contextlib import closing
from dataclasses import replace

import jsonschema
import msgspec
import pytest

from sensestream.core.messages import Document, Prevalence, SenseEvent
from sensestream.core.model.ledger import Ledger
from sensestream.core.settings import Home
from sensestream.core.store.store import Store
from sensestream.core.store.versions import Stamp
from sensestream.core.text.parser import Parser
from sensestream.workers.envelope import wrap
from sensestream.workers.kafka.cluster import Cluster
from sensestream.workers.kafka.connection import UnreachableError
from sensestream.workers.kafka.records import Message, Sender
from sensestream.workers.schemas import schema
from tests.services import crash
from tests.services.deployment import until
from tests.stores import parse_versions, recount_digest
from tests.workers.texts import BASS, DOCUMENTS


@pytest.fixture(scope="module")
def features():
    """The sample as a parse worker sends it."""
    parser, documents = Parser(), msgspec.convert(DOCUMENTS, list[Document])
    versions = parse_versions(parser, documents, [Stamp(1, 0, n) for n in range(len(documents))])
    return [part for version in versions for part in wrap(version, parser.pipeline)]


def counted(deployment):
    deployment.drained("count", "features")
    return deployment.store.totals()


def recreate(deployment, topic):
    name = deployment.topics.name(topic)
    deployment.admin("delete_topics", [name])
    until(lambda: name not in deployment.admin("list_topics"))
    deployment.cluster.prepare([topic])
    deployment.reconnect()


def test_full_disk_stops_the_count_worker_which_resumes_when_there_is_room(
    deployment, features, demo_dir
):
    worker = deployment.start("count")
    deployment.deliver(features[:20])
    before = counted(deployment)
    assert "already running" in deployment.run("worker", "count", status=1).stderr

    size = deployment.store.size()
    resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE, (size, size))
    deployment.deliver(features[20:])
    assert worker.ended() == 1 and "Make room" in worker.log.splitlines()[-1]
    with deployment.store.snapshot() as snapshot:
        assert recount_digest(snapshot) == snapshot.totals.digest == before.digest

    deployment.start("count")
    assert counted(deployment).digest == Store.open(demo_dir).totals().digest


def test_expired_features_stop_the_count_worker_and_rewind_recovers(deployment, features):
    parse, count = deployment.start("parse"), deployment.start("count")
    deployment.send("documents", *DOCUMENTS[:10])
    deployment.counted()
    assert count.stop() == 0
    deployment.send("documents", *DOCUMENTS[10:20])
    deployment.drained("parse", "documents")
    deployment.expire("features")
    last = deployment.run("worker", "count", status=1).stderr.splitlines()[-1]
    assert "10 messages expired" in last and "sensestream rewind" in last

    assert "Stop the parse workers" in deployment.run("rewind", status=1).stderr
    assert parse.stop() == 0
    deployment.run("rewind")
    parse, count = deployment.start("parse"), deployment.start("count")
    assert deployment.counted().documents == 20
    assert count.metric("duplicates_total") == 10

    for worker, topic in [(count, "features"), (parse, "documents")]:
        recreate(deployment, topic)
        assert worker.ended() == 1 and "made again" in worker.log.splitlines()[-1]
    assert "made again" in deployment.run("worker", "count", status=1).stderr


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"en_core_web_sm", b"xx_core_web_sm", "xx_core_web_sm"),
        (b"SSF\x01", b"SSF\x09", "format 9"),
    ],
)
def test_foreign_features_are_refused_by_name_until_a_rewind(deployment, features, old, new, cause):
    worker = deployment.start("count")
    deployment.deliver(features[:5])
    deployment.send("features", b"not features")
    counted(deployment)
    assert deployment.values("dead-letters")[0]["worker"] == "count"
    deployment.run("dead-letters", "replay")
    assert [record.value for record in deployment.records("features")].count(b"not features") == 2
    deployment.deliver([features[5]._replace(value=features[5].value.replace(old, new, 1))])
    assert worker.ended() == 1
    assert cause in worker.log and "sensestream rewind" in worker.log
    deployment.run("rewind")
    deployment.deliver(features[5:7])
    deployment.start("count")
    assert counted(deployment).documents == 7


def test_damaged_model_is_refused_and_the_last_good_one_serves(modelled):
    modelled.run("rebuild", "--seed", 3)
    newest, aside = max((modelled.dir / "models").iterdir()), modelled.folder / "aside"
    newest.rename(aside)
    worker = modelled.start("disambiguate").ready()
    half = shutil.copytree(aside, modelled.folder / "half")
    largest = max(half.iterdir(), key=lambda file: file.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:-1000])
    half.rename(newest)
    worker.said("Refused model 2.*damaged")
    modelled.send("contexts", {"id": "during", **BASS})
    assert modelled.answers()["during"]["model"] == 1
    assert worker.metric("refused_models_total") == 1

    shutil.copy(aside / largest.name, newest)
    worker.said("Tagging with model 2")
    assert worker.metric("model_version") == 2
    assert worker.stop() == 0

    modelled.start("disambiguate", "--model", 1)
    modelled.send("contexts", {"id": "rolled back", **BASS})
    assert modelled.answers()["rolled back"]["model"] == 1
    assert "No model 9" in modelled.run("worker", "disambiguate", "--model", 9, status=1).stderr


def test_event_outlives_a_crash_between_publishing_and_announcing(modelled):
    with Ledger(Home(modelled.dir)) as ledger:
        first = ledger.repository.choose()
        notice = msgspec.structs.replace(first.manifest.notice, model=2)
        shares = Prevalence(0.0, 0, 40), Prevalence(0.5, 20, 40)
        event = SenseEvent("emerged", "bass", "bass#9", "tone", 2, notice.time, *shares, [])
        ledger.publish(notice, first.manifest.provenance, first.parts(), events=[event])
    assert modelled.start("rebuild", through=crash.crashing(crash.UNMARKED)).ended() < 0
    worker = modelled.start("rebuild")
    worker.wait_for(lambda: worker.metric("sense_events_total", event="emerged"))
    until(lambda: msgspec.json.encode(event) in [r.value for r in modelled.records("sense-events")])
    events = modelled.values("sense-events")
    assert len({json.dumps(announced) for announced in events}) == len(events)
    for announced in events:
        jsonschema.validate(announced, schema("sense-events"))
    assert [announced["model"] for announced in modelled.values("models")] == [1, 1, 2]


def test_contexts_that_expired_unread_are_reported(deployment):
    deployment.send("contexts", BASS, BASS)
    worker = deployment.start("disambiguate")
    worker.said("Waiting for a model")
    assert worker.get("/ready") == (503, "waiting for a model\n")
    assert worker.get("/live")[0] == 200
    assert worker.metric("consumer_lag_messages") == 2
    deployment.expire("contexts")
    worker.said("messages left .*contexts before they were read")
    worker.wait_for(lambda: worker.metric("missed_messages_total") == 2)


def test_group_that_has_lost_its_offsets_reports_what_expired(deployment):
    deployment.send("documents", *DOCUMENTS[:3])
    deployment.expire("documents")
    worker = deployment.start("parse").ready()
    assert worker.metric("missed_messages_total") == 0, "a new deployment has missed nothing"
    deployment.send("documents", *DOCUMENTS[3:5])
    deployment.drained("parse", "documents")
    assert worker.stop() == 0

    group = deployment.topics.group("parse")
    until(lambda: deployment.admin("delete_groups", [group]) == {group: "OK"})
    deployment.send("documents", *DOCUMENTS[5:9])
    deployment.expire("documents")
    worker = deployment.start("parse")
    worker.said("Up to 9 messages left .*documents before they were read")
    assert worker.metric("missed_messages_total") == 9


def test_rewind_refuses_a_topic_or_group_that_the_workers_do_not_use(deployment):
    theirs = deployment.cluster.with_topics(replace(deployment.topics, documents_topic="orders"))
    theirs.prepare(["documents"])
    with closing(Sender(theirs)) as sender:
        sender.deliver([Message("documents", None, b"{}")])
    group, end = theirs.topics.group("parse"), theirs.watermarks("documents").end
    theirs.commit(group, "documents", end)

    for wrong in ([], ["--documents-topic", "order"]):
        assert "--documents-topic orders" in deployment.run("rewind", *wrong, status=2).stderr
    right = ["rewind", "--documents-topic", "orders"]
    assert "never read" in deployment.run(*right, "--parse-group", "other", status=2).stderr
    assert theirs.group_offsets(group) == {"orders": end}
    assert "1 messages of orders" in deployment.run(*right).stderr
    assert theirs.committed(group, "documents") == dict.fromkeys(end, 0)


def test_broker_that_metadata_omits_is_waited_for_and_not_fatal(deployment):
    impatient = Cluster(deployment.cluster.settings, deployment.topics, patience=0)
    with closing(impatient), pytest.raises(UnreachableError, match="NodeNotReady"):
        impatient.ask("ask broker 9", lambda admin: admin.describe_log_dirs({}, brokers=[9]))
