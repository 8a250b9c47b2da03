import json
import random
import re
import shutil
import sqlite3
from collections import Counter

import pytest
import spacy
from msgspec.structs import replace

from sensestream import (
    Context,
    Corpus,
    Document,
    Home,
    Model,
    RebuildSettings,
    TagSettings,
    forget,
    learn,
    rebuild,
    teach,
)
from sensestream.core.encoding import runtime
from sensestream.core.errors import EncoderError, UsageError
from sensestream.core.methods.contextual import vectors
from sensestream.core.methods.grounded import staleness
from sensestream.core.pipeline import choosing
from sensestream.core.pipeline.backup import back_up, restore
from sensestream.core.pipeline.status import status_of
from sensestream.core.progress import Progress
from sensestream.core.store.encodings import FILE
from sensestream.core.text.pipelines import find_pipeline
from sensestream.core.text.settings import DEFAULT_PIPELINE
from tests.quotes import holders
from tests.sample import DOCUMENTS, TEXTS, TOPICS, UNDATED, about

UNSEEN = {
    "bass": {"band": "The bass was too loud in the mix.", "fishing": "He grilled a fat bass."},
    "mouse": {"computing": "Unplug the wireless mouse.", "wildlife": "An owl swallowed the mouse."},
}
NEW = Document("The keeper weighed a bass beside the aquarium.", "new")


class Said(Progress):
    def __init__(self):
        self.lines = []
        self.note = self.warn = self.lines.append


def contextual(dir):
    return status_of(Home(dir)).contextual


def tags(dir, texts=TEXTS[::5], word=None):
    annotations = Model.open(dir).tag_many(Context(text, word=word) for text in texts)
    return [mention.sense for annotation in annotations for mention in annotation.mentions]


def checksums(dir):
    found = Model.open(dir).inventory.arrays.manifest.checksums
    return {name: sum for name, sum in found.items() if name != "grounded.epoch"}


def stored_windows(dir):
    with sqlite3.connect(dir / "store" / FILE) as db:
        return dict(db.execute("SELECT id, vectors FROM windows"))


@pytest.fixture
def watch(tmp_path):
    def watch(*words):
        (file := tmp_path / "watch.txt").write_text("\r\n".join(words), encoding="utf-8-sig")
        return str(file)

    return watch


@pytest.mark.parametrize("word", ["bass", "bank", "plant", "mouse", "cloud"])
def test_a_word_gets_its_two_meanings(contextual_dir, word):
    senses = Model.open(contextual_dir).senses(word)
    assert len(senses) == 2 and all(sense.contextual for sense in senses)
    first, second = ({TOPICS[e.document] for e in sense.examples} for sense in senses)
    assert not first & second


@pytest.mark.parametrize("word", UNSEEN)
def test_uses_are_tagged_by_words_that_the_store_never_had(contextual_dir, word):
    model = Model.open(contextual_dir, TagSettings(explain=True))
    for topic, text in UNSEEN[word].items():
        (mention,) = model.tag(text, word=word).mentions
        assert TOPICS[model.senses(mention.sense)[0].examples[0].document] == topic
        assert mention.reason is None
    assert model.tag("The bass.", word="bass").mentions[0].reason == "no evidence"
    assert "trout" in model.tag("He caught a trout and a bass.", word="bass").mentions[0].clues


@pytest.mark.parametrize("word", ["bass", "mouse"])
def test_thirty_sentences_with_few_other_words_give_two_meanings(tmp_path, word):
    chosen = [
        Document(sentence, f"{number} {TOPICS[document.id]} {document.id}")
        for document in DOCUMENTS
        for number, sentence in enumerate(re.split(r"(?<=\.) ", document.text))
        if re.search(rf"\b{word}\b", sentence)
    ]
    learn(chosen[:30], dir=tmp_path, rebuild=RebuildSettings(method="contextual"))
    senses = Model.open(tmp_path).senses(word)
    first, second = ({e.document.split()[1] for e in sense.examples} for sense in senses)
    assert not first & second


def test_a_sense_emerges_and_the_stored_text_is_read_with_no_encoding(contextual_dir, encoded):
    corpus = Corpus.open(contextual_dir)
    (event,) = [event for event in corpus.changes(word="cloud") if event.event == "emerged"]
    lines = corpus.uses(event.sense, limit=None).uses
    assert Counter(TOPICS[line.document] for line in lines).most_common(1)[0][0] == "computing"
    first, *_, last = corpus.history(event.sense, "quarter").periods
    assert first.senses[0].count == 0 and last.senses[0].share > 0.5
    assert len(encoded) < 5  # those past three a document, in a sentence of no other noun


def test_a_small_store_chooses_it_says_so_and_remembers(tmp_path, monkeypatch):
    monkeypatch.setattr(choosing, "SMALL_WORDS", 1000)
    said = Said()
    assert learn(UNDATED[:5], dir=tmp_path / "a", progress=said).model.method == "contextual"
    assert "Method: contextual" in said.lines[0] and "It takes about" in said.lines[0]
    assert learn(UNDATED[5:40], dir=tmp_path / "a", progress=said).model.method == "contextual"
    learn(UNDATED[:5], dir=tmp_path / "b", rebuild=False)
    assert learn(UNDATED[5:40], dir=tmp_path / "b", progress=said).model.method == "grounded"
    assert [line[:16] for line in said.lines] == ["Method: contextu", "Method: grounded"]


def test_watched_words_come_first_and_the_others_stay_grounded(demo_copy, watch, encoded):
    said, before = Said(), tags(demo_copy, word="bank")
    words = watch("Mice", "", "catch.v", "zebra")
    rebuild(
        demo_copy, RebuildSettings(method="contextual", watch=words, budget="0s"), progress=said
    )
    assert sorted(contextual(demo_copy)) == ["catch.v", "mouse"]
    assert said.lines == ["Watched, but used too seldom to have senses: zebra."]
    assert tags(demo_copy, word="bank") == before
    assert not any(sense.contextual for sense in Model.open(demo_copy).senses("bank"))
    assert len(encoded) == len(set(encoded)) > 50

    encoded.clear()
    assert tags(demo_copy, ["The bank raised its rate."]) and not encoded
    watch("mice", "bass")
    assert learn(DOCUMENTS[:1], dir=demo_copy).model  # the list alone has changed
    assert {"bass", "mouse"} <= set(contextual(demo_copy))
    (demo_copy.parent / "watch.txt").unlink()
    assert rebuild(demo_copy).method == "contextual"
    with pytest.raises(UsageError, match="no such file"):
        learn([NEW], dir=demo_copy.parent / "other", rebuild=RebuildSettings(watch=words))


@pytest.mark.parametrize("incremental", [False, True])
def test_later_rebuilds_go_on_where_the_budget_ended(demo_copy, encoded, monkeypatch, incremental):
    if incremental:
        monkeypatch.setattr(staleness, "_SMALL", 0)
    rebuild(demo_copy, RebuildSettings(method="contextual", budget="0.1s"))
    (first,) = contextual(demo_copy)
    senses = [sense.sense for sense in Model.open(demo_copy).senses(first)]
    learn([NEW], dir=demo_copy)
    assert first in contextual(demo_copy) and len(contextual(demo_copy)) > 1
    done, count = contextual(demo_copy), len(encoded)
    rebuild(demo_copy, RebuildSettings(budget="0s"))
    assert contextual(demo_copy) == done and len(encoded) == len(set(encoded)) == count
    assert [sense.sense for sense in Model.open(demo_copy).senses(first)] == senses
    assert len(set(tags(demo_copy, UNSEEN["bass"].values(), "bass"))) == 2


def test_an_interrupted_rebuild_keeps_its_work_and_gives_the_same_model(
    tmp_path, encoded, monkeypatch
):
    settings = RebuildSettings(method="contextual", budget="1s")
    learn(DOCUMENTS, dir=tmp_path / "whole", rebuild=settings)
    needed = len(encoded)
    learn(random.Random(0).sample(DOCUMENTS, len(DOCUMENTS)), dir=tmp_path / "cut", rebuild=False)
    encode = runtime.Runtime.encode

    def interrupted(self, windows):
        yield from list(encode(self, windows[:50]))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(vectors, "_SAVED_AT_ONCE", 25)
        patch.setattr(runtime.Runtime, "encode", interrupted)
        rebuild(tmp_path / "cut", settings)
    rebuild(tmp_path / "cut", settings)
    assert len(encoded) == 2 * needed
    assert checksums(tmp_path / "cut") == checksums(tmp_path / "whole")


def test_ids_pass_from_one_method_to_the_other_and_back(copy):
    texts = [d.text for d in about("band", "fishing")[::4]]
    first = tags(copy, texts, "bass")
    for method in ("grounded", "contextual"):
        assert rebuild(copy, RebuildSettings(method=method, keep_models=1)).method == method
        same = [a == b for a, b in zip(first, tags(copy, texts, "bass"), strict=True)]
        assert sum(same) > 0.9 * len(same) and len(set(first)) == 2
    assert len(list((copy / "models").iterdir())) == 1


def test_a_little_new_text_changes_no_sense_and_only_it_is_encoded(copy, encoded):
    before, events = tags(copy), len(Corpus.open(copy).changes())
    encoded.clear()
    learn([NEW, replace(DOCUMENTS[0], meta={"edited": True})], dir=copy)
    assert encoded == [NEW.text]
    same = [a == b for a, b in zip(before, tags(copy), strict=True)]
    assert sum(same) > 0.98 * len(same) and len(Corpus.open(copy).changes()) == events


def test_an_erased_documents_vectors_leave_the_file_and_a_restored_backup(copy, tmp_path, encoded):
    before = stored_windows(copy)
    learn([NEW], dir=copy)
    (own,) = (data[8:200] for id, data in stored_windows(copy).items() if id not in before)
    back_up(Home(copy), tmp_path / "saved")
    assert holders(copy, own) == holders(tmp_path / "saved", own) == [FILE]
    assert (copy / "store" / FILE).stat().st_mode & 0o077 == 0
    forget([NEW.id], dir=copy)
    teach({"bank": {"money": {"collocates": ["loan"]}}}, dir=copy)  # any publish will do
    assert not holders(copy, own) and stored_windows(copy) == before

    shutil.rmtree(copy / "store")
    restore(tmp_path / "saved", Home(copy))
    encoded.clear()
    assert not holders(copy, own) and rebuild(copy).method == "contextual" and len(encoded) < 5


def test_the_spacy_component_and_the_commands_agree_with_python(contextual_dir, run):
    texts = list(UNSEEN["bass"].values())
    expected = tags(contextual_dir, texts, "bass")
    nlp = spacy.load(find_pipeline(DEFAULT_PIPELINE), exclude=["ner"])
    nlp.add_pipe("sensestream", config={"dir": str(contextual_dir)})
    assert [t._.sense for doc in nlp.pipe(texts) for t in doc if t.text == "bass"] == expected
    where = "--dir", contextual_dir
    answers = run("tag", "--input", "-", "--word", "bass", *where, input="\n".join(texts)).stdout
    assert [json.loads(line)["senses"][0] for line in answers.splitlines()] == expected
    assert "This word is contextual" in run("senses", "bass", *where).stderr
    assert "of the words: " in run("status", *where).stdout


def test_a_missing_gpu_is_named(contextual_dir):
    if runtime.ctranslate2.get_cuda_device_count():
        pytest.skip("there is a GPU")
    with pytest.raises(EncoderError, match="no GPU"):
        Model.open(contextual_dir, TagSettings(device="cuda")).tag("A bass swam off.")


def test_three_examples_teach_with_no_store_and_an_unlike_use_is_in_doubt(tmp_path, monkeypatch):
    monkeypatch.setattr(choosing, "SMALL_WORDS", 1000)
    examples = {
        "money": ["The bank refused a loan.", "She works at a bank.", "Banks raised their fees."],
        "land": ["We sat on the river bank.", "The bank was muddy.", "Reeds line both banks."],
    }
    teach({"bank": {name: {"examples": own} for name, own in examples.items()}}, dir=tmp_path)
    texts = "His bank froze the account.", "Otters dig into the bank.", "Don't bank on my help."
    money, land, neither = (Model.open(tmp_path).tag(t, word="bank").mentions[0] for t in texts)
    assert (money.sense, land.sense) == ("bank#money", "bank#land")
    assert min(money.confidence, land.confidence) > 0.8 and neither.confidence < 0.7
    with pytest.raises(UsageError, match="with no model"):
        teach({"bank": {"money": {"examples": examples["money"]}}}, dir=tmp_path, encoder="none")


def test_a_word_whose_contexts_are_changing_takes_its_turn_first(demo_copy):
    rebuild(demo_copy, RebuildSettings(method="contextual", budget="0.1s"))
    assert contextual(demo_copy) == ["cloud"]
