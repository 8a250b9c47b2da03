import json
import subprocess
import sys

import pytest

from sensestream.core.messages import Document
from tests.sample import DOCUMENTS, TEXTS

MIXED = (
    '{"id": "a", "text": "He plays\\nbass.", "x": 1}\n{"id": "b"}\n{"id": "c", "text": "A bass."}\n'
)


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def start(demo_dir):
    started = []

    def start(*arguments):
        command = [sys.executable, "-m", "sensestream", *arguments, "--dir", demo_dir]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        started.append(subprocess.Popen(command, text=True, bufsize=1, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.mark.timeout(60)
def test_a_live_pipe_is_answered_line_by_line_and_may_be_left(start):
    process = start("tag", "--input", "-", "--word", "bass")
    senses = []
    for text in "She plays bass in a jazz band.", "We caught a bass in the lake.":
        print(text, file=process.stdin)
        senses += json.loads(process.stdout.readline())["senses"]
    assert len(set(senses)) == 2
    process.stdout.close()
    print("Another bass.", file=process.stdin)
    assert (process.wait(), process.stderr.read()) == (0, "")


@pytest.mark.parametrize("arguments", [("senses", "bass"), ("export", "senses")])
def test_a_closed_pipe_is_no_error(start, arguments):
    process = start(*arguments)
    process.stdout.close()
    assert (process.wait(), process.stderr.read()) == (0, "")


def test_a_rejected_context_keeps_its_place_and_the_rest_are_enriched(run, demo_dir):
    result = run("tag", "--input", "-", "--enrich", "--dir", demo_dir, input=MIXED, code=1)
    first, rejected, last = records(result)
    assert list(first) == ["id", "text", "x", "senses", "mentions", "model", "sensestream_id"]
    assert (first["mentions"][0]["span"], last["id"]) == ([9, 13], "c")
    assert "line 2" in rejected.pop("error")
    assert rejected == {"id": "b", "senses": [], "mentions": [], "model": 1, "sensestream_id": "b"}
    assert "line 2" in result.stderr


def test_every_answer_has_its_document_s_id_and_its_meta(run, demo_dir):
    sent = [{"body": "A\r\nbass.", "pos": "till-7"}, {"id": 4, "body": 5, "shop": 3}, ["a list"]]
    options = "--input", "-", "--text-field", "body", "--id-prefix", "x/", "--dir", demo_dir
    lines = "".join(json.dumps(record) + "\n" for record in sent)
    tagged, rejected, other = records(run("tag", *options, input=lines, code=1))
    assert (tagged["id"], tagged["meta"]) == (Document("A\nbass.").id, {"pos": "till-7"})
    assert tagged["senses"] and "error" not in tagged
    assert (rejected["id"], rejected["meta"]) == ("x/4", {"shop": 3})
    assert "must be text" in rejected["error"] and "Expected an object" in other["error"]


@pytest.mark.parametrize(
    ("arguments", "idle"),
    [
        (["A bass.", "--text-field", "body"], "--text-field"),
        (["--stored", "--input-format", "csv"], "--input-format"),
        (["A bass.", "--inline", "--enrich"], "--enrich"),
        (["A bass.", "--inline", "--json", "--explain"], "--explain"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(run, demo_dir, arguments, idle):
    assert idle in run("tag", *arguments, "--dir", demo_dir, code=2).stderr


def test_settings_kept_for_other_commands_are_not_refused(run, demo_dir, tmp_path):
    (tmp_path / "sensestream.toml").write_text('text-field = ["body"]\nenrich = true\n')
    result = run("tag", "--stored", "--inline", "--word", "bass", "--dir", demo_dir)
    assert "bass_1" in result.stdout


def test_inline_gives_a_line_a_context(run, demo_dir, corpus):
    result = run("tag", "--input", "-", "--inline", "--dir", demo_dir, input=MIXED, code=1)
    sense = corpus.model.tag("He plays bass.").senses[0].replace("#", "_")
    first, rejected, last = result.stdout.splitlines()
    assert (first, rejected, last[:7]) == (f"He plays {sense} .", "", "A bass_")


def test_stored_documents_are_tagged_as_their_texts_are_without_spacy(run, demo_dir, corpus):
    options = "--stored", "--enrich", "--dir", demo_dir
    result = run("tag", *options, env={"PYTHONPROFILEIMPORTTIME": "1"})
    stored = {record["id"]: record for record in records(result)}
    assert " spacy" not in result.stderr
    for document, annotation in zip(DOCUMENTS, corpus.model.tag_many(TEXTS), strict=True):
        record = stored.pop(document.id)
        assert (record["text"], record["meta"]) == (document.text, document.meta)
        assert [m["sense"] for m in record["mentions"]] == [m.sense for m in annotation.mentions]
    assert not stored
