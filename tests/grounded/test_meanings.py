"""What is no meaning gets no sense of its own, and what is shown of a sense is its own."""

import itertools

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.sparse import csr_array

from sensestream import Corpus, Model, RebuildSettings, learn, rebuild, teach
from sensestream.core.methods.grounded import merging, naming, staleness
from sensestream.core.methods.grounded.clustering import Hints
from sensestream.core.text.collocations import phrases_around
from sensestream.core.text.passages import Passages
from tests.sample import DOCUMENTS, TOPICS, UNDATED, about

PLACES = "Street", "Hotel", "Festival", "Records", "Valley", "College"


def with_sentences(sentence, *topics):
    """The sample, with a sentence of its own words added to each document of these topics."""
    chosen = {document.id for document in about(*topics)}
    return [
        replace(d, text=f"{d.text} {sentence(at, d.text.lower().replace('.', '').split())}")
        if d.id in chosen
        else d
        for at, d in enumerate(UNDATED)
    ]


def test_uses_in_names_make_one_marked_sense(tmp_path):
    def sentence(at, words):
        return f"At the Bass {PLACES[at % len(PLACES)]} they said {' '.join(words[-5:])}."

    learn(with_sentences(sentence, "weather", "finance"), dir=tmp_path)
    model = Model.open(tmp_path)
    (names,) = [sense for sense in model.senses("bass") if sense.in_names]
    assert len(model.senses("bass")) == 3 and names.label.startswith("in names: bass ")
    assert {TOPICS[example.document] for example in names.examples} <= {"weather", "finance"}


def test_a_name_that_stands_alone_is_a_meaning():
    labels, capitals = np.repeat([0, 1, 2], 20), np.ones(60, np.bool_)
    in_names = np.arange(60) % 20 < np.repeat([11, 18, 18], 20)
    hints = Hints(labels, labels, capitals, in_names, np.zeros((60, 2), np.uint32), 60)
    assert merging.join_names(labels, hints).tolist() == [0] * 20 + [1] * 40


def test_the_word_before_a_hyphen_is_no_sense(tmp_path):
    endings = itertools.cycle(["based", "like", "based", "free"])

    def sentence(at, words):
        return f"A plant-{next(endings)} approach helps {' '.join(words[-5:])}."

    learn(with_sentences(sentence, "gardening"), dir=tmp_path)
    assert len(Model.open(tmp_path).senses("plant")) == 2


def test_an_older_models_ids_pass_to_the_merged_senses(tmp_path, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(staleness, "_SAMPLING", 0)
        older.setattr("sensestream.core.methods.grounded.clustering.LINK_ABOVE", 2.0)
        older.setattr("sensestream.core.methods.grounded.clustering.TWINS_ABOVE", 2.0)
        older.setattr(merging, "_ONE_MEANING", 9)
        learn(UNDATED, dir=tmp_path)
    old = {sense.sense for sense in Model.open(tmp_path).senses("bass")}
    rebuild(tmp_path)
    model = Model.open(tmp_path)
    new = {sense.sense for sense in model.senses("bass")}
    assert len(new) == 2 and new < old
    assert all(model.fate(id).into and set(model.fate(id).into) <= new for id in old - new)


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ("We walked along the river bank.", "bank", ["river bank"]),
        ("Each attention head is pruned.", "attention", ["attention head"]),
        ("It writes a chain of thought.", "chain", ["chain of thought"]),
        ("Please pay attention.", "attention", ["pay attention"]),
        ("It was a bank. Loans were cheap.", "bank", []),
    ],
)
def test_the_phrases_around_a_use(parser, text, word, expected):
    passages = Passages.unpack(parser.parse([text]))
    at = np.array([passages.strings("form", slice(None)).index(word)])
    (left, right), (start, end) = (
        phrases_around(passages, at, at, abs)["reach"][0].tolist(),
        passages.spans(at, at)[0].tolist(),
    )
    assert [text[start - left : end]] * bool(left) + [text[start : end + right]] * bool(
        right
    ) == expected


def test_every_kind_of_sense_and_event_has_its_own_phrases(tmp_path, run):
    def stored(d):
        is_new = d.meta["topic"] == "computing"
        return replace(d, text=d.text.replace("the cloud", "cloud storage", 1)) if is_new else d

    learn(list(map(stored, DOCUMENTS)), dir=tmp_path, rebuild=RebuildSettings(phrases=False))

    def phrases(word):
        return [set(sense.phrases) for sense in Model.open(tmp_path).senses(word)]

    first, second = phrases("cloud")
    assert first and second and not first & second
    (event,) = [e for e in Corpus.open(tmp_path).changes(word="cloud") if e.event == "emerged"]
    assert set(event.phrases) in (first, second)
    for command in (["senses", "cloud"], ["changes", "--word", "cloud"]):
        assert f"as in: {event.phrases[0]}" in run(*command, "--dir", tmp_path).stdout
    teach(
        {"cloud": {"sky": {"collocates": ["rain"]}, "it": {"collocates": ["server"]}}},
        dir=tmp_path,
    )
    assert any(event.phrases[0] in own for own in phrases("cloud"))
    rebuild(tmp_path, RebuildSettings(method="paper", min_count=1))
    assert any(phrases("plant") + phrases("bass") + phrases("mouse"))


def test_a_kind_is_named_only_if_the_text_often_says_it_of_the_word_itself():
    def kinds(film, animal):
        """Rows 0 to 9 are a word and its related ones; column 10 is film, and 11 animal."""
        said = np.zeros((12, 12))
        said[1:10, 10:], said[0, 10:] = 5, (film, animal)
        return naming._Kinds(csr_array(said), 12).vote(0, np.arange(1, 10))[0].tolist()

    assert (kinds(0, 0), kinds(1, 2), kinds(2, 9), kinds(3, 3)) == ([], [11], [11], [10, 11])
