import json
import shutil
import subprocess
import time

import pytest

from sensestream.core.errors import UsageError
from sensestream.core.store.versions import Stamp, Version
from sensestream.workers.envelope import wrap
from sensestream.workers.runtime.health import Health, serve_health
from sensestream.workers.runtime.metrics import Metrics
from tests.services.deployment import Deployment, until
from tests.workers.texts import BASS


@pytest.fixture(scope="module")
def fitted(broker, demo_dir, tmp_path_factory):
    """Four workers on someone's own topic, whose messages are both learnt from and tagged."""
    names = {"documents_topic": "tickets", "contexts_topic": "tickets"}
    with Deployment(broker, tmp_path_factory.mktemp("fitted"), **names) as deployment:
        shutil.copytree(demo_dir, deployment.dir)
        deployment.send("documents", ticket("before", "This came too early."))
        flags = ["--text-field", "ticket.subject", "--text-field", "ticket.body"]
        flags += ["--id-field", "ticket.number", "--time-field", "opened", "--from", "latest"]
        own = {"parse": flags, "count": [], "rebuild": [], "disambiguate": [*flags, "--enrich"]}
        deployment.by_kind = {k: deployment.start(k, *own[k], "--log-format", "json") for k in own}
        for worker in deployment.workers:
            worker.ready()
        deployment.send("documents", ticket(7, BASS["text"]), b"private words", key="7")
        deployment.counted()
        deployment.drained("disambiguate", "contexts")
        yield deployment


def ticket(number, body):
    return {"opened": 1767225600, "ticket": {"number": number, "subject": "Hello", "body": body}}


def held(deployment, id):
    with deployment.store.read() as snapshot:
        head = snapshot.head(id)
        return snapshot.document(head.number) if head and head.number else None


def test_one_message_in_its_own_shape_is_learnt_from_and_comes_back_with_senses(fitted):
    document = held(fitted, "7")
    assert document.text == "Hello\n" + BASS["text"] and document.time.year == 2026
    answer = fitted.values("annotations")[0]
    assert answer["ticket"]["number"] == 7
    assert any(sense.startswith("bass#") for sense in answer["senses"])


def test_from_latest_leaves_older_messages_alone(fitted):
    assert held(fitted, "before") is None
    assert "too early" not in json.dumps(fitted.values("annotations"))


def test_metrics_tell_what_each_worker_did(fitted):
    parse, count, rebuild, tagger = fitted.by_kind.values()
    assert parse.metric("documents_total") == count.metric("documents_total") == 1
    assert parse.metric("tokens_total") == count.metric("tokens_total") == 10
    assert parse.metric("dead_letters_total", reason="not-json") == 1
    assert tagger.metric("contexts_total") == 1
    assert tagger.metric("mentions_total", outcome="tagged") >= 1
    assert tagger.metric("nouns_total") == 3 > tagger.metric("unknown_nouns_total")
    assert tagger.metric("message_latency_seconds_count") == 2
    assert count.metric("store_size_bytes") > 0
    rebuild.wait_for(lambda: rebuild.metric("rebuilds_total", outcome="unchanged"))
    rebuild.wait_for(lambda: rebuild.metric("rebuilds_total", outcome="published"))
    assert rebuild.metric("rebuild_stage_duration_seconds") > 0
    for worker in fitted.workers:
        worker.wait_for(lambda: worker.metric("model_version") == 2)  # noqa: B023
        assert 0 < worker.metric("model_age_seconds") < 600
        assert worker.metric("model_senses") > worker.metric("model_words") > 0
        worker.wait_for(lambda: not worker.metric("consumer_lag_messages"))  # noqa: B023


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")
def test_metrics_follow_prometheus_conventions(fitted):
    for worker in fitted.workers:
        page = worker.get("/metrics")[1]
        subprocess.run(["promtool", "check", "metrics"], input=page, text=True, check=True)


def test_logs_are_json_and_say_where_a_bad_message_is_but_not_what(fitted):
    lines = [json.loads(line) for worker in fitted.workers for line in worker.log.splitlines()]
    (warning,) = (line for line in lines if line["worker"] == "parse" and "reason" in line)
    assert warning["topic"] == "tickets" and {"partition", "offset"} <= warning.keys()
    assert "private words" not in json.dumps(lines)


def test_produce_needs_no_mapping_twice(fitted):
    file = fitted.folder / "tickets.csv"
    file.write_text("number,body\n8,A bass in the lake.\n")
    fitted.run("produce", "tickets", file, "--text-field", "body", "--id-field", "number", "--wait")
    assert held(fitted, "8").text == "A bass in the lake."


def test_tombstone_erases_and_is_passed_on_behind_the_annotation(fitted):
    fitted.send("documents", ticket(9, "Soon gone."), None, key="9")
    fitted.counted()
    fitted.answers()
    assert held(fitted, "9") is None
    own = [record.value for record in fitted.records("annotations") if record.key == b"9"]
    assert len(own) == 2 and own[1] is None


def test_stuck_worker_turns_red_and_green_again(modelled):

    worker = modelled.start("count", "--stuck-after", 2).ready()
    time.sleep(2.5)
    assert worker.get("/live")[0] == 200, "having nothing to do is not being stuck"
    with modelled.store.write():
        modelled.deliver(wrap(Version("any", Stamp(1, 0, 0)), ""))
        until(lambda: worker.get("/live")[0] == 503)
        assert worker.get("/ready")[0] == 503 and worker.metric("worker_live") == 0
    until(lambda: worker.get("/live")[0] == 200)


def test_workers_on_one_host_find_a_port_each_but_a_chosen_one_must_be_free():
    first, second = (
        serve_health(Health(60), Metrics("parse"), "127.0.0.1", None) for _ in range(2)
    )
    assert 9600 <= first < second < 9700
    with pytest.raises(UsageError, match="--metrics-port"):
        serve_health(Health(60), Metrics("parse"), "127.0.0.1", first)
