import json
import shutil
import sqlite3

import pytest

from sensestream import Document, Home, Model, RebuildSettings, forget, learn, name_senses, rebuild
from sensestream.core.errors import ModelError, StoreError
from sensestream.core.model.ledger import Ledger
from sensestream.core.model.repository import ModelRepository
from sensestream.core.pipeline.backup import back_up, restore
from sensestream.core.pipeline.status import status_of
from sensestream.core.store.store import Store
from tests.sample import DOCUMENTS, about, not_about


def test_a_model_needs_no_store(demo_dir, tmp_path):
    shutil.copytree(demo_dir / "models", tmp_path / "models")
    assert Model.open(tmp_path).tag("He plays bass.").senses
    assert status_of(Home(tmp_path)).model == 1


@pytest.mark.parametrize("harm", ["flip", "cut", "delete", "manifest"])
def test_a_damaged_model_is_refused_and_the_next_starts_from_the_last_good_one(demo_copy, harm):
    ids = [sense.sense for sense in Model.open(demo_copy).senses("bass")]
    rebuild(demo_copy)
    file = (
        demo_copy
        / "models/000002"
        / ("manifest.json" if harm == "manifest" else "words.entries.npy")
    )
    data = file.read_bytes()
    file.unlink()
    if harm != "delete":
        file.write_bytes(data[:-1] + bytes([data[-1] ^ 1]) if harm == "flip" else data[:200])
    with pytest.raises(ModelError, match="damaged"):
        Model.open(demo_copy).senses("bass")
    assert rebuild(demo_copy).model == 3
    assert [sense.sense for sense in Model.open(demo_copy).senses("bass")] == ids


def test_unknown_formats_are_refused_by_name(demo_copy):
    manifest = demo_copy / "models/000001/manifest.json"
    manifest.write_text(json.dumps({"format": 99}))
    with pytest.raises(ModelError, match="has format 99"):
        Model.open(demo_copy)
    sqlite3.connect(demo_copy / "ledger.sqlite").execute(
        "PRAGMA user_version = 99"
    ).connection.close()
    with pytest.raises(StoreError, match="has format 99"), Ledger(Home(demo_copy)):
        pass


@pytest.mark.parametrize("published", [False, True])
def test_events_count_exactly_when_their_model_got_published(tmp_path, monkeypatch, published):
    publish = ModelRepository.publish

    def crash(repository, notice, provenance, parts):
        publish(repository, notice, provenance, parts)
        if not published:
            (tmp_path / "models/000001/manifest.json").unlink()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ModelRepository, "publish", crash)
        learn(DOCUMENTS, dir=tmp_path)
    assert rebuild(tmp_path).model == 1 + published
    with Ledger(Home(tmp_path)) as ledger:
        unsent = ledger.unsent()
        assert len(ledger.events("emerged", word="cloud")) == 1
        assert sum(message.topic == "models" for message in unsent) == 1 + published
        ledger.mark_sent(unsent[0].number)
        assert ledger.unsent() == unsent[1:]
    assert {sense.sense for sense in Model.open(tmp_path).senses("bass")} == {"bass#1", "bass#2"}


def test_pruning_spares_the_newest_the_pinned_and_whatever_is_open(demo_copy):
    repository, settings = ModelRepository(Home(demo_copy)), RebuildSettings(keep_models=1)
    repository.pin(1)
    rebuild(demo_copy, settings)
    opened = Model.open(demo_copy)
    rebuild(demo_copy, settings)
    assert repository.numbers() == [1, 3]
    assert opened.number == 2 and opened.tag("He plays bass.").senses


def test_nothing_quotes_a_forgotten_document(demo_copy):
    with Ledger(Home(demo_copy)) as ledger:
        (event,) = ledger.events("emerged", word="cloud").values()
    quoted = event.examples[0]
    assert forget([quoted.document, "nobody"], dir=demo_copy) == ["nobody"]
    assert quoted.text.encode() not in (demo_copy / "ledger.sqlite").read_bytes()
    rebuild(demo_copy)
    senses = Model.open(demo_copy).senses("cloud")
    assert quoted.document not in {e.document for sense in senses for e in sense.examples}


@pytest.mark.parametrize("lost", ["everything", "the store"])
def test_no_id_is_given_twice_after_a_restore(tmp_path, lost):
    home = Home(tmp_path / "data")
    learn(not_about("band", "finance"), dir=home)
    saved = status_of(home)
    with Store.open(home.dir).snapshot():
        back_up(home, tmp_path / "backup")
    learn(about("band"), dir=home)
    assert {sense.sense for sense in Model.open(home).senses("bass")} == {"bass#1", "bass#2"}
    with pytest.raises(StoreError, match="which a restore would lose"):
        restore(tmp_path / "backup", home)
    shutil.rmtree(home.dir if lost == "everything" else home.dir / "store")
    restore(tmp_path / "backup", home)
    assert status_of(home).digest == saved.digest
    money = [Document(d.text.replace("bank", "bass"), d.id) for d in about("finance")]
    assert learn(money, dir=home).model.model > 2
    model = Model.open(home)
    assert model.tag("We caught a bass and a trout.", word="bass").senses == ["bass#1"]
    (new,) = model.tag("The bass approved a loan and a mortgage.", word="bass").senses
    assert new not in ("bass#1", "bass#2")


def test_a_restore_never_gives_up_its_lessons_for_another_ledger(demo_copy, tmp_path):
    name_senses({"bass#1": "low"}, dir=demo_copy)
    back_up(Home(demo_copy), tmp_path / "backup")
    used, unused = Home(tmp_path / "used"), Home(tmp_path / "unused")
    learn([Document("Another installation.")], dir=used)
    shutil.rmtree(used.dir / "store")
    with pytest.raises(StoreError, match="lessons would be lost"):
        restore(tmp_path / "backup", used)
    with Ledger(unused):
        pass
    restore(tmp_path / "backup", unused)
    rebuild(unused)
    assert "bass#low" in [sense.sense for sense in Model.open(unused).senses("bass")]
