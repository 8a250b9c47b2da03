import random
from collections import Counter

import msgspec
import pytest

from sensestream import (
    Document,
    Model,
    RebuildSettings,
    TagSettings,
    UnknownWordError,
    learn,
    rebuild,
)
from sensestream.core.evaluate.measures import adjusted_rand_index
from sensestream.core.methods.grounded import classifier
from tests.sample import DOCUMENTS, TOPICS, UNDATED

FOOTER = "Our newsletter reaches every bank and subscriber on Friday, so unsubscribe below."


@pytest.fixture(scope="module")
def model(demo_dir):
    return Model.open(demo_dir)


@pytest.fixture(scope="module")
def folds(tmp_path_factory):
    """Five models, each with the fifth of the sample that it has not seen."""
    found = []
    for fold in range(5):
        learnt = [document for at, document in enumerate(DOCUMENTS) if at % 5 != fold]
        learn(learnt, dir=(dir := tmp_path_factory.mktemp("fold")))
        found.append((Model.open(dir), DOCUMENTS[fold::5]))
    return found


def meaning_of(model, sense):
    """The topic of a sense's first example, which means the same in every model."""
    return TOPICS[model.senses(sense)[0].examples[0].document]


@pytest.mark.parametrize("word", ["bass", "bank", "plant", "mouse", "cloud"])
def test_the_two_meanings_are_told_apart_in_text_that_was_not_learnt(folds, word):
    uses = [
        (document.meta["topic"], meaning_of(model, mention.sense))
        for model, unlearnt in folds
        for document in unlearnt
        for mention in model.tag(document.text, word=word, pos="noun").mentions
    ]
    assert len(uses) > 30 and all(len(model.senses(word)) == 2 for model, _ in folds)
    assert adjusted_rand_index(*zip(*uses, strict=True)) > 0.8


def test_senses_come_with_labels_clues_and_marked_examples(model):
    senses = model.senses("bass")
    assert sum(sense.share for sense in senses) == pytest.approx(1, abs=0.001)
    music, fish = sorted(senses, key=lambda sense: "guitar" not in sense.clues)
    assert "guitar" in music.label and "trout" in fish.clues
    assert not {r.word for r in music.related} & {r.word for r in fish.related}
    texts = {document.id: document.text for document in DOCUMENTS}
    for sense, topic in ((music, "band"), (fish, "fishing")):
        assert len({example.document for example in sense.examples}) == 3
        for example in sense.examples:
            assert example.text in texts[example.document] and TOPICS[example.document] == topic
            assert example.text[slice(*example.span)].lower().startswith("bass")


def test_same_documents_in_any_order_give_the_same_first_model(demo_dir, tmp_path):
    shuffled = random.Random(1).sample(DOCUMENTS, len(DOCUMENTS))
    learn(shuffled[:100], dir=tmp_path, rebuild=False)
    learn(shuffled[100:], dir=tmp_path)
    ours, theirs = (Model.open(dir).inventory.arrays.manifest for dir in (tmp_path, demo_dir))
    assert ours.provenance.digest == theirs.provenance.digest
    differing = {name for name, sum in ours.checksums.items() if sum != theirs.checksums[name]}
    assert differing == {"grounded.epoch"}  # which names its store


@pytest.mark.parametrize("separator", [" ", "\n"])
def test_a_footer_is_no_sense_and_is_quoted_at_most_once(tmp_path, separator):
    documents = [
        msgspec.structs.replace(document, text=document.text + separator + FOOTER)
        if index % 10 < 3
        else document
        for index, document in enumerate(UNDATED)
    ]
    learn(documents, dir=tmp_path)
    model = Model.open(tmp_path)
    senses = model.senses("bank")
    assert len(senses) == 2 and min(sense.share for sense in senses) > 0.35
    assert sum(example.text == FOOTER for sense in senses for example in sense.examples) <= 1
    assert len(model.senses("bass")) == 2
    assert not any("newsletter" in sense.clues for sense in model.senses("bass") + senses)
    with pytest.raises(UnknownWordError, match="too few different"):
        model.senses("newsletter")


def test_granularity_orders_the_number_of_senses(demo_copy):
    counts = [rebuild(demo_copy, RebuildSettings(granularity=g)).senses for g in ("coarse", "fine")]
    assert counts[0] < counts[1]


def test_verbs_and_adjectives_get_senses_on_request(demo_copy, model):
    with pytest.raises(UnknownWordError, match="--pos noun,verb"):
        model.senses("catch.v")
    rebuild(demo_copy, RebuildSettings(pos="noun,verb,adj"))
    wider = Model.open(demo_copy)
    assert wider.senses("catch", pos="verb")[0].sense == "catch.v#1"
    assert wider.senses("old")[0].sense == "old.a#1"
    assert "catch.v" in Counter(m.word for m in wider.tag("We catch the old fish.").mentions)


def test_a_frequent_compound_becomes_a_word_and_its_noun_can_still_be_asked_for(tmp_path):
    documents = [Document(d.text.replace(" guitar", " steel mouse"), d.id) for d in UNDATED]
    learn(documents, dir=tmp_path)
    model, text = Model.open(tmp_path), "She tunes her steel mouse before the band plays."
    assert "drum" in {near.word for sense in model.senses("Steel Mouse") for near in sense.related}
    assert model.similar("steel mouse")
    assert [m.span for m in model.tag(text).mentions if "mouse" in m.word] == [(14, 25)]
    assert model.tag(text, span=(14, 25)).senses == ["steel mouse#1"]
    assert model.tag(text, span=(20, 25)).senses[0].startswith("mouse#")
    assert not any("steel" in sense.clues for sense in model.senses("mouse"))


@pytest.mark.parametrize("texts", [[""], ["Hello."], ["A cat sat."] * 2, ["1 2 3", "?!"]])
def test_next_to_no_text_gives_an_empty_model(tmp_path, texts):
    learnt = learn([Document(text, str(id)) for id, text in enumerate(texts)], dir=tmp_path)
    assert learnt.model.words == 0
    assert Model.open(tmp_path).tag("A cat.", word="cat").mentions[0].sense is None
    assert rebuild(tmp_path).model == 2


def test_a_long_text_is_judged_in_parts_with_the_same_result(demo_dir, monkeypatch):
    model = Model.open(demo_dir, TagSettings(explain=True))
    text = "\n".join(document.text for document in DOCUMENTS[:60])
    whole = model.tag(text)
    monkeypatch.setattr(classifier, "_USES_AT_ONCE", 3)
    assert sum(len(mention.scores) > 1 for mention in whole.mentions) > 10
    assert model.tag(text) == whole
