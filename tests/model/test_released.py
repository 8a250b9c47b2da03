"""What a release stored opens whole. `make_released.py` made the archives."""

import json
import stat
import tarfile
from pathlib import Path

import msgspec
import pytest

from sensestream import Corpus, Document, Home, Model, TagSettings, learn
from sensestream.core.pipeline.backup import restore
from sensestream.core.pipeline.status import status_of
from sensestream.core.store.layout import FORMAT
from sensestream.core.store.store import Store
from sensestream.workers import envelope
from tests.model.make_released import said_by
from tests.quotes import holders
from tests.stores import recount_digest


@pytest.fixture(params=range(1, FORMAT + 1))
def dir(request, tmp_path):
    with tarfile.open(Path(__file__).parent / "released" / f"format-{request.param}.tar.xz") as tar:
        tar.extractall(tmp_path / "data", filter="data")
    for name in ("backup", "expected.json"):
        (tmp_path / "data" / name).rename(tmp_path / name)
    return tmp_path / "data"


@pytest.fixture
def expected(dir):
    return json.loads((dir.parent / "expected.json").read_text())


def as_json(value):
    return json.loads(msgspec.json.encode(value))


def texts(dir):
    with Store.open(dir).read() as snapshot:
        assert recount_digest(snapshot) == snapshot.totals.digest
        return [version.text for batch in snapshot.batches() for version in batch.versions]


def test_the_store_the_events_and_every_model_say_what_they_said(dir, expected):
    assert texts(dir) == expected["texts"] and status_of(Home(dir)).digest == expected["digest"]
    assert as_json(Corpus.open(dir).changes()) == expected["events"] != []
    for number, said in enumerate(expected["models"], 1):
        model = Model.open(dir, TagSettings(model=number))
        model.inventory.arrays.verify()
        assert as_json(said_by(model)) == said


def test_learning_goes_on_with_the_same_settings_ids_and_lessons(dir, expected):
    assert status_of(Home(dir)).settings["granularity"] == "coarse"
    assert not learn([Document("", expected["erased"]["id"])], dir=dir).added
    learn([Document("One more bass.")], dir=dir)
    model = Model.open(dir)
    assert said_by(model)["tags"] == expected["models"][-1]["tags"]
    assert "bank#river" in {sense.sense for sense in model.senses("bank")}
    with Store.open(dir).write() as writer:
        writer.erase([version.id for batch in writer.batches() for version in batch.versions])
        assert writer.totals.digest == "0" * 32


def test_the_first_publish_finishes_an_earlier_erasure(dir, expected):
    erased = expected["erased"]["text"].encode()
    assert holders(dir / "models", erased)
    learn([Document("One more bass.")], dir=dir)
    assert not holders(dir, erased)
    assert said_by(Model.open(dir, TagSettings(model=1)))["tags"] == expected["models"][0]["tags"]
    assert not any((dir / n).stat().st_mode & stat.S_IRWXO for n in ("store", "ledger.sqlite"))


def test_a_feature_message_is_counted(dir, expected):
    part = envelope.unwrap((dir / "features.bin").read_bytes())
    with Store.open(dir).write() as writer:
        writer.apply([envelope.join(part, part.data)], pipeline=part.pipeline)
    assert texts(dir) == [*expected["texts"], expected["sent"]]


def test_a_backup_is_restored(dir, expected, tmp_path):
    restore(tmp_path / "backup", home := Home(tmp_path / "restored"))
    assert set(texts(home.dir)) > set(expected["texts"])
    assert said_by(Model.open(home))["tags"] == expected["models"][-1]["tags"]
    assert said_by(Model.open(home, TagSettings(model=1)))["tags"] == expected["models"][0]["tags"]


def test_reparse_gives_what_learning_afresh_would_and_keeps_the_ids(run, dir, expected, tmp_path):
    documents = [document for document, _ in Corpus.open(dir).tag_stored()]
    before = said_by(Model.open(dir))["tags"]
    assert "Model " in run("reparse", "--dir", dir).stdout
    learn(documents, dir=tmp_path / "fresh", rebuild=False)
    digests = (status_of(Home(own)).digest for own in (dir, tmp_path / "fresh"))
    assert next(digests) == next(digests) != expected["digest"]
    assert sorted(texts(dir)) == sorted(expected["texts"])
    assert said_by(Model.open(dir))["tags"] == before
    assert {d.id: d for d, _ in Corpus.open(dir).tag_stored()} == {d.id: d for d in documents}
    assert run("reparse", "--dir", dir).stdout == ""
