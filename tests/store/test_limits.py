"""The store under a limit on address space, among many others, read-only, and with deep `meta`."""

import json
import os
import subprocess
import sys

import pytest

from sensestream import Context, Corpus, Document, SenseStreamError, forget, learn, rebuild
from sensestream.core.nesting import MAX_DEPTH
from sensestream.core.store import environment
from sensestream.core.store.store import Store
from sensestream.core.store.versions import Stamp, make_versions
from tests.sample import DOCUMENTS

COMMAND = [sys.executable, "-m", "sensestream"]


def nested(depth):
    return '{"a":' * depth + '"x]"' + "}" * depth


def test_a_process_opens_many_stores(tmp_path):
    stores = [Store.open(tmp_path / str(n), create=True) for n in range(100)]
    assert [store.totals().documents for store in stores] == [0] * 100


def test_learning_works_under_a_limit_on_address_space(demo_copy):
    limited = ["bash", "-c", 'ulimit -v 8000000 && exec "$@"', "-", *COMMAND]
    result = subprocess.run(
        [*limited, "learn", "-", "--dir", demo_copy], input=b"One more text.", capture_output=True
    )
    assert result.returncode == 0 and b"Model 2" in result.stdout, result.stderr


def test_the_map_follows_the_file_whoever_makes_it_grow(tmp_path, monkeypatch):
    monkeypatch.setattr(environment, "_HEADROOM", 1 << 20)
    store = Store.open(tmp_path, create=True)
    for number in range(40):
        with store.write() as writer:
            writer.put_state(str(number), bytes(100_000))
    grow = "with Store.open(sys.argv[1]).write() as w: w.put_state('other', bytes(9_000_000))"
    script = f"import sys\nfrom {Store.__module__} import Store\n{grow}"
    subprocess.run([sys.executable, "-P", "-c", script, tmp_path], check=True)
    assert len(store.state("other")) == 9_000_000 and len(store.state("39")) == 100_000


def test_a_read_only_folder_can_be_read_and_backed_up(demo_copy, tmp_path, run):
    for path in (demo_copy, *demo_copy.rglob("*")):
        path.chmod(path.stat().st_mode & ~0o222)
    ordinary = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def read_only(*arguments):
        command = [*ordinary, *COMMAND, *arguments, "--dir", demo_copy]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)

    for arguments in (["status"], ["uses", "bass"], ["changes"], ["backup", "saved"]):
        assert (result := read_only(*arguments)).returncode == 0, result.stderr
    for arguments in (["forget", "sample-001"], ["rebuild"], ["teach", "--name", "bass#1=low"]):
        refusal = read_only(*arguments)
        assert refusal.returncode == 1 and "read-only" in refusal.stderr, refusal.stderr
        assert "full" not in refusal.stderr
    assert "467 documents" in run("restore", "saved").stdout


def test_meta_past_the_limit_is_refused_at_the_door(tmp_path):
    depths = MAX_DEPTH, MAX_DEPTH + 1, 900
    lines = [f'{{"text": "Text {depth}.", "meta": {nested(depth)}}}\n' for depth in depths]
    (tmp_path / "a.jsonl").write_text("".join(lines))
    learnt = learn(tmp_path / "a.jsonl", dir=tmp_path / "data", rebuild=False)
    assert (learnt.added, learnt.rejected) == (1, 2) and "100 deep" in learnt.problems[0]
    for kind in (Document, Context):
        with pytest.raises(SenseStreamError, match="nested more than"):
            kind("A text.", meta=json.loads(nested(MAX_DEPTH + 1)))


def test_a_store_that_holds_deeper_meta_works_and_loses_none_of_it(demo_copy, parser):
    texts = [document.text for document in DOCUMENTS if "bass" in document.text][:2]
    documents = [Document(f"{text} A bass.", f"deep{n}") for n, text in enumerate(texts)]
    versions = make_versions(
        documents, [Stamp.now()] * 2, parser.parse([d.text for d in documents])
    )
    for version in versions:
        version.meta_json = f'{{"source":{nested(2000)}}}'.encode()
    with Store.open(demo_copy).write() as writer:
        writer.apply(versions)
    rebuild(demo_copy)
    corpus = Corpus.open(demo_copy)
    value = next(u for u in corpus.uses("bass", limit=None).uses if u.document == "deep0").meta
    for _ in range(MAX_DEPTH):
        (value,) = value.values()
    assert value == nested(2001 - MAX_DEPTH)
    assert len(list(corpus.tag_stored())) == len(DOCUMENTS) + 2
    assert forget(["deep0"], dir=demo_copy) == []
