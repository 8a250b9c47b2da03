"""One running `sensestream up`, used as people use it. The tests build on one another's traffic."""

import base64
import json
import random
import shutil
import signal
import subprocess

import jsonschema
import psutil
import pytest

from sensestream.core.model.repository import ModelRepository
from sensestream.core.settings import Home
from sensestream.core.store.layout import id_key
from sensestream.core.store.store import Store
from sensestream.workers.schemas import schema
from sensestream.workers.settings import INPUTS
from tests.services.deployment import Deployment, until
from tests.workers.texts import BASS, DOCUMENTS, SAMPLE, TEXTS

LIMIT = 4_000_000
OTHER_PROGRAMS = {
    "APP_VERSION": "1.4.2",
    "BROKER_URL": "redis://localhost/0",
    "PRODUCER_ACKS": "0",
    "DJANGO_SETTINGS_MODULE": "site.settings",
}
"""Variables that Faust would take for its own."""


@pytest.fixture(scope="module")
def running(broker, tmp_path_factory):
    with Deployment(broker, tmp_path_factory.mktemp("up"), max_message_bytes=LIMIT) as deployment:
        deployment.send("contexts", {"id": "early", **BASS})
        (deployment.folder / "sensestream.toml").write_text("workers = 2\n")
        deployment.environment |= OTHER_PROGRAMS
        deployment.up = deployment.start("up")
        deployment.up.wait_for(lambda: deployment.up.log.count("Reading 2 partitions") >= 2)
        deployment.up.said("Waiting for a model")
        deployment.run("produce", "documents", SAMPLE, "--wait")
        deployment.after_sample = deployment.store.totals()
        yield deployment
        deployment.up.stop()


def caught_up(deployment):
    """The number of the model of all that is counted, once it is in use."""

    digest, repository = deployment.counted().digest, ModelRepository(Home(deployment.dir))
    number = deployment.up.wait_for(
        lambda: next(
            (
                n
                for n in repository.numbers()[-1:]
                if repository.manifest(n).provenance.digest == digest
            ),
            0,
        )
    )
    deployment.up.said(rf"Tagging with model {number}\.")
    return number


def test_two_parse_workers_count_what_learn_counts(running, demo_dir):
    expected, found = Store.open(demo_dir).totals(), running.after_sample
    assert (found.documents, found.digest) == (len(DOCUMENTS), expected.digest)


def test_context_sent_before_the_first_model_waits_for_it(running):
    assert running.answers()["early"]["model"] >= 1


def test_worker_answers_as_tag_does(running):
    caught_up(running)
    contexts = [
        {"id": f"c{i}", "text": text, "meta": {"n": i}} for i, text in enumerate(TEXTS[:40])
    ]
    file = running.folder / "contexts.jsonl"
    file.write_text("\n".join(map(json.dumps, contexts)))
    running.run("produce", "contexts", file, "--wait")
    lines = running.run("consume", "annotations", "--no-follow").stdout.splitlines()
    answers = {answer["id"]: answer for answer in map(json.loads, lines)}
    tagged = list(
        map(json.loads, running.run("tag", "--input", file, "--json").stdout.splitlines())
    )
    assert [answers[context["id"]] for context in contexts] == tagged
    assert any(annotation["senses"] for annotation in tagged)
    assert len(running.run("consume", "annotations", "--max", 3).stdout.splitlines()) == 3


@pytest.mark.skipif(not shutil.which("kcat"), reason="kcat is not installed")
@pytest.mark.parametrize("codec", ["none", "gzip", "snappy", "lz4", "zstd"])
def test_kcat_sends_a_context_and_reads_its_annotation(running, codec):
    kcat = ["kcat", "-q", "-b", running.broker.address, "-X", "broker.address.family=v4", "-K|"]
    context = json.dumps({"id": codec, "meta": {"padding": "compress me " * 50}, **BASS})
    send = [*kcat, "-P", "-t", running.topics.name("contexts"), "-z", codec]
    subprocess.run(send, input=f"user-{codec}|{context}\n", text=True, check=True)
    running.drained("disambiguate", "contexts")
    read = [
        *kcat,
        "-C",
        "-e",
        "-X",
        "fetch.wait.max.ms=10",
        "-t",
        running.topics.name("annotations"),
    ]
    lines = subprocess.run(read, text=True, check=True, capture_output=True).stdout.splitlines()
    annotation = json.loads(dict(line.split("|", 1) for line in lines)[f"user-{codec}"])
    assert annotation["id"] == codec
    assert annotation["mentions"][0]["sense"].startswith("bass#")


def test_consume_takes_its_start_from_the_file_too(running, run, tmp_path):
    running.answers()
    where = ["--brokers", running.broker.address, "--topic-prefix", running.topics.topic_prefix]
    consume = ["consume", "annotations", "--no-follow", *where]
    (tmp_path / "sensestream.toml").write_text('from = "latest"\n')
    assert run(*consume).stdout == ""
    assert "early" in run(*consume, "--from", "earliest").stdout


def test_progress_is_logged_while_messages_pass(running):
    for kind, topic in INPUTS.items():
        running.up.said(rf"{kind} +Handled [\d,]+ more messages of \S+{topic}; [\d,]+ are waiting")


def test_what_both_clients_send_is_compressed(running):
    running.answers()
    for topic in ("documents", "annotations"):
        batches = running.broker.batches(running.topics.name(topic))
        assert batches and any(batch.compression_type == batch.CODEC_GZIP for batch in batches)


def test_new_model_is_announced_and_used_with_no_restart(running):
    before = caught_up(running)
    running.send("documents", {"id": "fresh", "text": "A bass swam under the boat."})
    after = caught_up(running)
    running.send("contexts", {"id": "later", **BASS})
    assert running.answers()["later"]["model"] == after > before
    until(lambda: after in [notice["model"] for notice in running.values("models")])
    assert "starts again" not in running.up.log


def test_replacement_and_tombstone_leave_the_counts_as_they_were(running):
    before = running.counted()
    running.send("documents", {"id": "t", "text": "One fish."}, {"id": "t", "text": "Two boats."})
    assert running.counted().documents == before.documents + 1
    running.send("documents", None, key="t")
    assert running.counted().digest == before.digest


def test_aborted_transaction_is_not_learnt_and_a_last_marker_is_passed(running):
    before = running.counted().documents
    for topic in ("documents", "contexts"):
        running.transact(topic, {"id": "kept", "text": "A boat."})
    assert running.counted().documents == before + 1 and "kept" in running.answers()
    for topic in ("documents", "contexts"):
        running.transact(topic, {"id": "aborted", "text": "A boat."}, commit=False)
    (running.folder / "none.jsonl").touch()
    running.run("produce", "documents", "none.jsonl", "--wait")
    assert running.counted().documents == before + 1 and "aborted" not in running.answers()


def test_forget_and_rebuild_work_beside_the_workers(running):
    before = running.counted().documents
    running.run("forget", DOCUMENTS[0]["id"])
    running.run("rebuild", "--seed", 5)
    status = json.loads(running.run("status", "--json").stdout)
    assert status["documents"] == before - 1
    until(lambda: status["model"] in [notice["model"] for notice in running.values("models")])


BAD = {
    b"plain words, secret-marker": "not-json",
    b'{"text": "caf\xe9"}': "not-utf8",
    b"\0\0\0\0\x07\x0aAvro": "binary",
    b'{"id": "typed", "text": 5}': "invalid",
    b'{"id": "lone", "text": "a \\ud800 b"}': "invalid",
    b"[" * 100_000: "not-json",
    b"": "not-json",
}


def test_bad_messages_go_to_dead_letters_and_hold_up_nothing(running):
    before = running.counted().documents
    outside = json.dumps({"id": "outside", "text": "bass", "span": [2, 9]}).encode()
    running.send("documents", *BAD, {"id": "good", "text": "A calm lake."}, key="same")
    running.send("contexts", *BAD, outside, {"id": "good", **BASS}, key="same")
    assert running.counted().documents == before + 1
    answers = running.answers()
    assert "error" not in answers["good"]
    assert all(answers[id]["error"] for id in ("typed", "lone", "outside"))

    letters = list(
        map(json.loads, running.run("dead-letters", "list", "--json").stdout.splitlines())
    )
    for topic, expected in [("documents", BAD), ("contexts", BAD | {outside: "invalid"})]:
        own = [letter for letter in letters if letter["topic"] == running.topics.name(topic)]
        assert {base64.b64decode(letter["value"]): letter["reason"] for letter in own} == expected
        sent = {
            (record.partition, record.offset): record.value for record in running.records(topic)
        }
        for letter in own:
            assert sent[letter["partition"], letter["offset"]] == base64.b64decode(letter["value"])
    assert "not-utf8" in running.run("dead-letters", "list").stdout
    assert "secret-marker" not in running.up.log


def test_dead_letter_too_large_for_its_topic_is_cut_but_replayed_whole(running):
    huge = b"x" * (LIMIT - 2000)
    running.send("documents", huge, key="huge")
    running.counted()
    letter = running.values("dead-letters")[-1]
    assert letter["truncated"] and huge.startswith(base64.b64decode(letter["value"]))
    running.run("dead-letters", "replay")
    assert [record.value for record in running.records("replays")].count(huge) == 1


def test_odd_and_long_texts_are_ordinary(running):

    chance = random.Random(0)
    noise = " ".join(chance.randbytes(5000).hex() for _ in range(200))
    texts = {"empty": "", "token": "x" * 100_000, "line": "bass and " * 20_000, "parts": noise}
    before = running.counted()
    running.send("documents", *({"id": id, "text": text} for id, text in texts.items()))
    running.send("contexts", *({"id": id, "text": text} for id, text in texts.items()))
    assert running.counted().documents == before.documents + len(texts)
    parts = [record for record in running.records("features") if record.key == id_key("parts")]
    assert len(parts) > 1 and all(len(part.value) < 1_000_000 for part in parts)
    answers = running.answers()
    assert not any("error" in answers[id] for id in ("empty", "token", "parts"))
    for id in texts:
        running.send("documents", None, key=id)
    assert running.counted().digest == before.digest


def test_annotation_too_large_for_its_topic_keeps_its_senses(running):
    text = "He caught a bass. " * 2000
    running.send(
        "contexts", {"id": "large", "text": text, "meta": {"pad": "p" * (LIMIT - 100_000)}}
    )
    answer = running.answers()["large"]
    assert answer["senses"] and answer["mentions"] == [] and "left out" in answer["error"]


def test_produce_refuses_what_the_topic_cannot_hold_and_sends_the_rest(running):
    before, file = running.counted().documents, running.folder / "mixed.jsonl"
    file.write_text(json.dumps({"text": "a" * LIMIT}) + '\n{"text": "A small one."}\n')
    result = running.run("produce", "documents", file, "--wait", status=1)
    assert "line 1" in result.stderr and "the topic holds" in result.stderr
    assert running.counted().documents == before + 1


@pytest.mark.parametrize("topic", ["annotations", "models", "dead-letters"])
def test_messages_fit_their_schema(running, topic):
    running.send("contexts", {"id": "fits", **BASS}, b"not JSON")
    running.answers()
    validator = jsonschema.Draft202012Validator(schema(topic))
    for value in until(lambda: running.values(topic)):
        validator.validate(value)


def test_produce_rejects_rows_that_share_an_id_unless_told_what_to_do(running):
    before, file = running.counted().documents, running.folder / "rounded.csv"
    file.write_text("id,text\n1.2E+15,The first boat.\n1.2E+15,The second boat.\n")
    assert "line 2 too" in running.run("produce", "documents", file, status=1).stderr
    assert running.counted().documents == before + 1
    running.run("produce", "documents", file, "--replace")
    assert running.counted().documents == before + 1
    running.run("produce", "documents", file, "--id-field", "")
    assert running.counted().documents == before + 3


def test_up_restarts_a_dead_worker_and_takes_all_with_it(running):
    """Last, since it ends the workers that the others share."""

    def workers():
        children = psutil.Process(running.up.process.pid).children()
        return [child for child in children if "spawn_main" in " ".join(child.cmdline())]

    workers()[1].kill()
    running.up.said("starts again")
    running.send("documents", {"id": "last", "text": "The last boat."})
    running.counted()
    until(lambda: len(workers()) == 5)
    left = workers()
    running.up.stop(signal.SIGKILL)
    until(lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in left), 30)
