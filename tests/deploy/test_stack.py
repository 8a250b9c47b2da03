"""One run of the whole Compose stack but Grafana. The tests go in order: the last stop workers."""

import json
import math
import re
import shutil

import pytest
from kafka import KafkaProducer

from sensestream import Model
from sensestream.core.settings import Home
from sensestream.core.store.store import Store
from tests.deploy.procedures import follow, procedures
from tests.deploy.stack import WORKERS, Stack
from tests.services.deployment import ROOT, until
from tests.services.prometheus import Prometheus
from tests.workers.texts import BASS, DOCUMENTS, SAMPLE

PANELS = json.loads((ROOT / "deploy" / "grafana" / "dashboard.json").read_text())["panels"]
QUERIES = [
    (panel["title"], target["expr"].replace("$__rate_interval", "10m"))
    for panel in PANELS
    for target in panel.get("targets", [])
]
CONTEXTS = [BASS | {"id": "known"}, {"id": "unknown", "text": "A zorblat.", "span": [2, 9]}]


def announce(stack, prometheus):
    for name in WORKERS:
        prometheus.resolve(name, [container.address for container in stack.running(name)])


def value(prometheus, expression):
    return next((value for _, value in prometheus.query(expression)), None)


def shown(prometheus, title):
    """What one panel shows."""
    return [series for own, query in QUERIES if own == title for series in prometheus.query(query)]


@pytest.fixture(scope="module")
def stack(services, tmp_path_factory, demo_dir):
    """Making `demo_dir` compiles the kernels, as the image's build does."""
    with Stack(services, tmp_path_factory.mktemp("stack")) as stack:
        stack.start_kafka()
        for worker in [stack.start(name) for name in ["parse", "parse", "count", "disambiguate"]]:
            worker.wait_for(lambda: stack.healthy(worker))  # noqa: B023
        yield stack


@pytest.fixture(scope="module")
def prometheus(stack):
    """It has watched the stack learn from the sample and tag two contexts."""
    prometheus = Prometheus(stack.folder / "prometheus")
    announce(stack, prometheus)
    with prometheus:
        until(lambda: value(prometheus, "count(sensestream_worker_live)") == 4)
        stack.from_host("produce", "documents", SAMPLE, "--wait")
        # Only now, so that the first model has all the text: the second is ten minutes away.
        stack.start("rebuild").said("Published model 1")
        announce(stack, prometheus)
        (stack.folder / "contexts.jsonl").write_text("\n".join(map(json.dumps, CONTEXTS)))
        stack.from_host("produce", "contexts", "contexts.jsonl", "--wait")
        until(lambda: value(prometheus, "sum(sensestream_contexts_total)") == len(CONTEXTS))
        until(lambda: value(prometheus, "sensestream_store_documents") == len(DOCUMENTS))
        until(lambda: value(prometheus, "increase(sensestream_rebuilds_total[10m])") is not None)
        yield prometheus


def test_workers_run_on_what_compose_gives_them(stack, prometheus):
    lines = stack.from_host("consume", "annotations", "--from", "earliest", "--no-follow")
    answers = {answer["id"]: answer for answer in map(json.loads, lines.splitlines())}
    assert answers["known"]["senses"][0].startswith("bass#")
    assert all(stack.healthy(container) for container in stack.containers)


def test_prometheus_finds_every_replica(prometheus):
    until(lambda: value(prometheus, "sum(sensestream_worker_ready)") == 5)
    assert [replicas for _, replicas in shown(prometheus, "Workers ready")] == [2, 1, 1, 1]


def test_every_query_of_the_dashboard_returns_numbers(prometheus):
    assert {title for title, _ in QUERIES} == {p["title"] for p in PANELS if p["type"] != "row"}
    for title, query in QUERIES:
        values = [value for _, value in prometheus.query(query)]
        assert values and all(map(math.isfinite, values)), f"{title}: {query} gives {values}"


def test_dashboard_shows_what_happened(prometheus):
    assert shown(prometheus, "Documents") == [({}, len(DOCUMENTS))]
    untagged = {
        labels.get("outcome", "nouns"): share
        for labels, share in shown(prometheus, "Words left untagged")
    }
    assert untagged["unknown"] == pytest.approx(0.5, abs=0.1) and untagged["unsure"] == 0
    assert 0 < untagged["nouns"] < 1


def test_every_metric_in_a_rule_exists(prometheus):
    for rule in prometheus.rules():
        assert rule["health"] == "ok", rule
        for name in re.findall(r"\b(?:sensestream|process)_\w+", rule["query"]):
            assert prometheus.query(name), f"{rule['name']} reads {name}"


def ours(prometheus):
    """The disk is the machine's, and may be as full as it likes."""
    return {
        summary
        for summary in prometheus.firing()
        if "disk" not in summary and "news" not in summary
    }


def test_no_alert_fires_until_a_message_is_bad(stack, prometheus):
    until(lambda: not ours(prometheus), 30)
    producer = KafkaProducer(bootstrap_servers=f"{stack.kafka}:9092")
    producer.send("sensestream.contexts", b"not JSON").get(60)
    producer.close()
    told = until(lambda: ours(prometheus))
    assert told == {"The disambiguate workers set messages aside as not-json."}


def test_stopping_a_worker_fires_its_alert_unless_a_replica_is_left(stack, prometheus):
    def down():
        return {summary for summary in prometheus.firing() if summary.startswith("No ")}

    stopped = [stack.running("parse")[0], *stack.running("count")]
    assert [container.stop() for container in stopped] == [0, 0]
    assert not any(stack.healthy(container) for container in stopped)
    announce(stack, prometheus)
    assert until(down) == {"No count worker answers."}
    assert ({"alertname": "SensestreamWorkerDown"}, 1) in shown(prometheus, "Alerts")
    assert [replicas for _, replicas in shown(prometheus, "Workers ready")] == [1, 0, 1, 1]

    stack.start("count")
    announce(stack, prometheus)
    until(lambda: not down())


@pytest.fixture(scope="module")
def host(stack, prometheus, tmp_path_factory):
    """A folder outside every container and volume, into which the sample has been backed up."""
    folder = tmp_path_factory.mktemp("host")
    follow(procedures("With Compose")[0], stack, folder)
    return folder


def add_document(stack, text):
    """Returns the store's totals once it is counted."""
    (stack.folder / "more.jsonl").write_text(json.dumps({"text": text}))
    stack.from_host("produce", "documents", "more.jsonl", "--wait")
    return Store.open(stack.volume("store")).totals()


def test_backup_leaves_one_private_file_on_the_host(stack, host):
    (archive,) = host.iterdir()
    assert archive.stat().st_mode & 0o777 == 0o600
    assert not any(stack.volume("backups").iterdir())


def test_restored_store_catches_up_from_kafka(stack, host):
    _, restore, _, tidy = procedures("With Compose")
    before = add_document(stack, "This came after the backup.")
    assert f"Restored {len(DOCUMENTS)} documents" in follow(restore, stack, host)
    store = Store.open(stack.volume("store"))
    until(lambda: store.totals().documents == len(DOCUMENTS) + 1)
    assert store.totals().digest == before.digest and store.totals().origin != before.origin
    follow(tidy, stack, host)
    assert not any(stack.volume("backups").iterdir())
    assert not (stack.volume("store") / "old-store").exists()


def test_backup_is_restored_on_a_new_host(stack, host):
    _, restore, rewind, _ = procedures("With Compose")
    home = Home(stack.volume("store"), str(stack.volume("models")))
    senses = [sense.sense for sense in Model.open(home).senses("bass")]
    stack.kill()
    for name in "kafka", "store", "models", "backups":
        shutil.rmtree(stack.volume(name))
    stack.start_kafka()
    follow(re.sub(r".*# if there is one\n", "", restore), stack, host)
    (count,) = stack.running("count")
    assert count.ended() == 1 and "sensestream rewind" in count.log
    follow(rewind, stack, host)
    assert add_document(stack, "This came to the new host.").documents == len(DOCUMENTS) + 1
    assert [sense.sense for sense in Model.open(home).senses("bass")] == senses
    stack.running("disambiguate")[0].said("Tagging with model")
