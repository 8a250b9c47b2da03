"""A query is read as text is read, in the same way by every interface."""

import pytest

from sensestream import Corpus, Document, RebuildSettings, UnknownWordError, learn
from tests.sample import DOCUMENTS

WHO = [
    "cook",
    "nurse",
    "pilot",
    "clerk",
    "judge",
    "actor",
    "tailor",
    "baker",
    "coach",
    "miner",
    "poet",
    "guard",
]
FRAMES = [
    "The {} sent two e-mails.",
    "An old {} lost her credit card.",
    "One {} has Alzheimer's disease.",
    "That {} moved to the United States.",
    "Each {} became very rich.",
    "A young {} swept up the dead leaves.",
]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    dir = tmp_path_factory.mktemp("words")
    more = [Document(frame.format(who)) for frame in FRAMES for who in WHO]
    learn([*DOCUMENTS, *more], dir=dir, rebuild=RebuildSettings(min_uses=10))
    return Corpus.open(dir)


@pytest.mark.parametrize(
    ("typed", "word"),
    [
        *((typed, "bank") for typed in ("banks", "BANKS", "“bank”", "'bank',", "bank's", "bank.")),
        *((typed, "e-mail") for typed in ("e-mail", "E-Mails", "e mail", "e‑mail")),
        ("mice", "mouse"),
        ("leaves", "leaf"),
        ("credit cards", "credit card"),
        ("credit-card", "credit card"),
        ("Alzheimer’s disease", "alzheimer's disease"),
        ("United States", "united states"),
    ],
)
def test_senses_uses_and_tags_find_the_same_word(corpus, typed, word):
    assert corpus.model.senses(typed)[0].word == word
    found = corpus.uses(typed)
    assert found.word == word and found.total >= len(WHO)
    tagged = (m for _, a in corpus.tag_stored(word=typed) for m in a.mentions)
    assert next(tagged).word == word


@pytest.mark.parametrize("typed", ["become", "became", "becoming"])
def test_a_word_is_taken_in_its_common_part_of_speech(corpus, typed):
    with pytest.raises(UnknownWordError, match=r'"become\.v" has no senses: rebuild with --pos'):
        corpus.model.senses(typed)
    assert corpus.uses(typed).word == "become.v"


def test_a_noun_is_never_taken_for_a_verb_that_it_could_be_a_form_of(corpus):
    (mention,) = corpus.model.tag("He cut the plank with a saw.", word="saw").mentions
    assert (mention.word, mention.sense) == ("saw", None)


@pytest.mark.parametrize("word", ["news", "bed", "seed", "red wine"])
def test_a_rare_word_is_not_taken_for_a_commoner_one_that_looks_like_it(tmp_path, word):
    texts = [f"The {who} will see New York, and be a red-wine." for who in WHO]
    texts += ["We heard the news in bed, over red wine and a seed."]
    learn(map(Document, texts), dir=tmp_path, rebuild=RebuildSettings(min_uses=20, pos="noun,verb"))
    assert Corpus.open(tmp_path).uses(word).word == word


@pytest.mark.parametrize(("typed", "meant"), [("bnak", "bank"), ("guitarr", "guitar")])
def test_a_typo_gets_a_suggestion(corpus, typed, meant):
    for look_up in (corpus.model.senses, corpus.uses):
        with pytest.raises(UnknownWordError, match=f"Did you mean {meant}"):
            look_up(typed)


def test_the_command_names_the_other_parts_of_speech(run, demo_dir):
    result = run("senses", "fishes", "--dir", demo_dir)
    assert "fish#1" in result.stdout and "There is also fish.v" in result.stderr


def test_changes_are_found_by_a_plural(run, demo_dir):
    assert "cloud#2 emerged" in run("changes", "--word", "Clouds", "--dir", demo_dir).stdout
