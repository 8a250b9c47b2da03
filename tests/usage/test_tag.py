import json
import subprocess
import sys

import pytest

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
    assert list(first) == ["id", "text", "x", "senses", "mentions", "model"]
    assert (first["mentions"][0]["span"], last["id"]) == ([9, 13], "c")
    assert "line 2" in rejected["error"]
    assert "line 2" in result.stderr


def test_inline_gives_a_line_a_context(run, demo_dir, corpus):
    result = run("tag", "--input", "-", "--inline", "--dir", demo_dir, input=MIXED, code=1)
    sense = corpus.model.tag("He plays bass.").senses[0].replace("#", "_")
    first, rejected, last = result.stdout.splitlines()
    assert (first, rejected, last[:7]) == (f"He plays {sense}.", "", "A bass_")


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
