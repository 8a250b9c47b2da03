"""After an erasure and one publish, nothing that we keep quotes the document."""

import json
import random
import shutil
import stat
import string

import pytest
from msgspec.structs import replace

from sensestream import (
    Context,
    Corpus,
    Document,
    Home,
    LearnSettings,
    Model,
    RebuildSettings,
    TagSettings,
    forget,
    learn,
    name_senses,
    rebuild,
    teach,
)
from sensestream.core.export.inventories import all_senses
from sensestream.core.methods.grounded.method import Grounded
from sensestream.core.model.ledger import Ledger
from sensestream.core.model.locations import LocalFolder
from sensestream.core.model.repository import ModelRepository
from sensestream.core.pipeline.backup import back_up, restore
from sensestream.core.store import scrubbing
from sensestream.core.store.store import Store
from sensestream.core.store.versions import Stamp, make_versions
from sensestream.core.teaching.lessons import Lesson
from tests.quotes import first_quote, holders
from tests.sample import DOCUMENTS, TEXTS
from tests.stores import recount_digest

SEEDS = {"mouse": {"pet": {"collocates": ["cat"]}, "device": {"collocates": ["keyboard"]}}}


def quotes(home):
    """Of every model, induced and taught, and of every event."""
    found = [e for event in Corpus.open(home).changes() for e in event.examples]
    for number in ModelRepository(Home.of(home)).numbers():
        inventory = Model.open(home, TagSettings(model=number)).inventory
        inventory.arrays.verify()
        for view in (inventory, inventory.induced):
            found += [example for sense in all_senses(view) for example in sense.examples]
    return found


@pytest.mark.parametrize(
    "publish",
    [
        rebuild,
        lambda dir: rebuild(dir, RebuildSettings(method="paper", min_count=1)),
        lambda dir: learn([Document("One more text.")], dir=dir),
        lambda dir: teach(SEEDS, dir=dir),
        lambda dir: name_senses({"bass#1": "low"}, dir=dir),
    ],
    ids=["rebuild", "paper", "learn", "teach", "name"],
)
def test_one_publish_of_any_kind_leaves_no_trace(demo_copy, publish):
    teach({"bank": {"river": {"collocates": ["river"]}}}, dir=demo_copy)
    ModelRepository(Home(demo_copy)).pin(1)
    gone = [first_quote(demo_copy, word) for word in ("cloud", "bank")]
    before, tags = quotes(demo_copy), Model.open(demo_copy).tag_many(TEXTS[:20])
    assert all({"data.mdb"} < set(holders(demo_copy, q.text.encode())) for q in gone)

    forget([quote.document for quote in gone], dir=demo_copy)
    publish(demo_copy)

    assert [holders(demo_copy, quote.text.encode()) for quote in gone] == [[], []]
    after, ids = quotes(demo_copy), {quote.document for quote in gone}
    assert not ids & {quote.document for quote in after}
    assert all(quote in after for quote in before if quote.document not in ids)
    assert Model.open(demo_copy, TagSettings(model=2)).tag_many(TEXTS[:20]) == tags


def test_an_erasure_during_a_rebuild_is_not_quoted_by_it(demo_copy, monkeypatch):
    quote, induce = first_quote(demo_copy), Grounded.induce

    def interrupted(*arguments):
        forget([quote.document], dir=demo_copy)
        name_senses({"bass#1": "low"}, dir=demo_copy)
        return induce(*arguments)

    monkeypatch.setattr(Grounded, "induce", interrupted)
    assert rebuild(demo_copy).model == 3
    assert not holders(demo_copy, quote.text.encode())


def test_a_crash_while_a_model_is_rewritten_leaves_it_whole(demo_copy, monkeypatch):
    quote, write = first_quote(demo_copy), LocalFolder.write
    forget([quote.document], dir=demo_copy)

    def crash(place, name, data):
        write(place, name, data)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(LocalFolder, "write", crash)
        rebuild(demo_copy)
    assert quote in quotes(demo_copy)
    rebuild(demo_copy)
    assert not holders(demo_copy, quote.text.encode())


@pytest.mark.parametrize("seed", range(2))
def test_the_stores_file_keeps_nothing_of_documents_of_any_length(tmp_path, parser, seed):
    """Random letters do not compress, so any piece of one would show."""
    draw, store, (parse,) = (
        random.Random(seed),
        Store.open(tmp_path, create=True),
        parser.parse(["a"]),
    )
    secrets = {
        str(n): "".join(
            draw.choices(string.ascii_letters, k=draw.choice([24, 24, 200, 2500, 9000]))
        )
        for n in range(1500)
    }
    documents = [Document("a", id, meta={"note": secret}) for id, secret in secrets.items()]
    for start in range(0, len(documents), 100):
        with store.write() as writer:
            versions = make_versions(documents[start:][:100], [Stamp.now()] * 100, [parse] * 100)
            writer.apply(versions, pipeline=parser.pipeline)
    left = list(secrets)
    for size in (1, 30, 700, 400, 5):
        draw.shuffle(left)
        gone, left = left[:size], left[size:]
        for part in (gone[::2], gone[1::2]):
            forget(part, dir=tmp_path)
        rebuild(tmp_path)
        with store.write() as writer:  # nor may a later write put any of it back
            for number in range(2000):
                writer.put_state(str(number), b"%d" % size)
        data = store.environment.file.read_bytes()
        ends = {id: (s[:12].encode(), s[-12:].encode()) for id, s in secrets.items()}
        assert [id for id in gone if any(end in data for end in ends[id])] == []
    with store.read() as snapshot:
        kept = {v.id: v.meta["note"] for batch in snapshot.batches() for v in batch.versions}
        assert kept == {id: secrets[id] for id in left}
        assert recount_digest(snapshot) == snapshot.totals.digest


def test_a_reader_keeps_its_view_and_the_file_is_scrubbed_after_it(demo_copy):
    quote = first_quote(demo_copy)
    with Store.open(demo_copy).snapshot() as snapshot:
        forget([quote.document], dir=demo_copy)
        rebuild(demo_copy)
        assert snapshot.has_sentence(quote.document, quote.text)
    assert not learn(DOCUMENTS[:1], dir=demo_copy).model
    assert not holders(demo_copy, quote.text.encode())


def test_a_quick_reader_is_waited_for_and_never_loses_its_pages(demo_copy, monkeypatch):
    monkeypatch.setattr(scrubbing, "_PATIENCE", 0.2)
    store, quote = Store.open(demo_copy), first_quote(demo_copy)
    with store.read() as view:
        forget([quote.document], dir=demo_copy)
        assert not scrubbing.scrub(store, {})
        assert view.has_sentence(quote.document, quote.text)
    with store.read() as view:
        assert scrubbing.scrub(store, {})
        assert recount_digest(view) == view.totals.digest
    assert not holders(demo_copy / "store", quote.text.encode())


def test_learning_the_same_file_again_does_not_bring_it_back(run, tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1,A cat sat.\n2,A dog sat.\n")
    (tmp_path / "b.txt").write_text("A hen sat.")
    run("learn", "a.csv", "b.txt", "--no-rebuild")
    run("forget", "1", "b.txt")
    again = run("learn", "a.csv", "b.txt", "--no-rebuild")
    assert "1 unchanged, 2 erased and left out" in again.stdout and "--replace" in again.stderr
    assert "2 new" in run("learn", "a.csv", "b.txt", "--no-rebuild", "--replace").stdout


def test_what_aged_out_is_quoted_no_more_but_may_be_learnt_again(demo_copy):
    quote = first_quote(demo_copy)
    rebuild(demo_copy, RebuildSettings(keep="1s"))
    assert not quotes(demo_copy) and not holders(demo_copy, quote.text.encode())
    assert learn(DOCUMENTS, dir=demo_copy, rebuild=False).added == len(DOCUMENTS)


@pytest.mark.parametrize("lost", [["store"], ["store", "models"]], ids=str)
def test_a_restore_repeats_the_erasures_that_the_ledger_knows(demo_copy, tmp_path, lost):
    home, quote = Home(demo_copy), first_quote(demo_copy)
    forget(["sample-001"], dir=home)
    learn(DOCUMENTS, dir=home, settings=LearnSettings(replace=True))
    back_up(home, tmp_path / "backup")
    forget([quote.document], dir=home)
    for folder in lost:
        shutil.rmtree(demo_copy / folder)
    assert restore(tmp_path / "backup", home).documents == len(DOCUMENTS) - 1
    assert not holders(demo_copy, quote.text.encode())
    again = learn(DOCUMENTS, dir=home, rebuild=False)
    assert (again.erased, again.added) == (1, 0)


def test_examples_that_were_taught_from_a_document_go_with_it(run, demo_copy, tmp_path):
    sheet = run("uses", "bass", "--sample", 12, "--csv", "--dir", demo_copy).stdout
    (tmp_path / "bass.csv").write_text(sheet)
    use = json.loads(run("uses", "bass", "--sample", 1, "--json", "--dir", demo_copy).stdout)
    own = Context("He sings bass in the choir.", use["document"] + "0", word="bass"), "voice"
    teach([tmp_path / "bass.csv", own], dir=demo_copy)

    def examples():
        with Ledger(Home(demo_copy)) as ledger:
            return [seed.text for seed in Lesson.unpack(ledger.lessons()["bass"]).seeds]

    before = examples()
    assert "loses" in run("forget", use["document"], "--dir", demo_copy).stderr
    assert use["text"] in before and examples() == [t for t in before if t not in use["text"]]
    assert "documents were erased" in run("teach", "bass.csv", "--dir", demo_copy).stderr
    assert not holders(demo_copy, use["text"].encode())


def test_an_example_that_only_shares_an_id_with_a_document_stays(demo_copy):
    sung, caught = "He sings basso in the choir.", "We caught a basso."
    examples = [(Context(sung, "sample-001", word="basso"), "voice")]
    teach([*examples, (Context(caught, word="basso"), "fish")], dir=demo_copy)
    forget(["sample-001"], dir=demo_copy)
    rebuild(demo_copy)
    assert {s.examples[0].text for s in Model.open(demo_copy).senses("basso")} == {sung, caught}


def test_quotes_carry_only_the_named_fields_of_meta(tmp_path):
    meta = {"source": "desk", "mail": "someone@example.org", "ticket": {"url": "/7", "file": "x"}}
    learn([replace(document, meta=meta) for document in DOCUMENTS], dir=tmp_path)
    teach(SEEDS, dir=tmp_path)
    assert holders(tmp_path, b"someone@example.org") == ["data.mdb"]
    assert Corpus.open(tmp_path).uses("bass").uses[0].meta == meta
    for named, carried in [
        (None, {"source": "desk"}),
        (("ticket.url", "absent"), {"ticket": {"url": "/7"}}),
        (None, {"ticket": {"url": "/7"}}),
        (("",), {}),
    ]:
        rebuild(tmp_path, RebuildSettings(quote_meta=named) if named else None)
        found = quotes(tmp_path)
        assert found and all(quote.meta == carried for quote in found)


def test_nothing_that_holds_text_is_open_to_other_users(demo_dir, tmp_path):
    back_up(Home(demo_dir), tmp_path / "backup")
    restore(tmp_path / "backup", Home(tmp_path / "restored"))
    for dir in (demo_dir, tmp_path / "backup/data", tmp_path / "restored"):
        for name in ("store", "store/data.mdb", "ledger.sqlite", "models/000001"):
            assert not (dir / name).stat().st_mode & stat.S_IRWXO, dir / name
