import json
import lzma
import unicodedata
from itertools import islice, product

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc

from sensestream.core.errors import UsageError
from sensestream.core.text import parser as parser_module
from sensestream.core.text.cleaning import MAX_PASSAGE, split_passages
from sensestream.core.text.packing import Lexicon
from sensestream.core.text.parser import Parser
from sensestream.core.text.passages import Passages
from sensestream.core.text.pipelines import find_pipeline
from sensestream.core.text.settings import DEFAULT_PIPELINE
from sensestream.core.text.shortcut import pipeline as shortcut
from sensestream.core.text.shortcut.lemmas import Lemmas
from sensestream.core.text.tokens import doc_tokens
from tests.sample import TEXTS

CLEAN = "The café's owner didn't say \"cooperate\", but his office closed.\nIt never reopened."


def column(passages, name):
    return passages.strings(name, np.arange(len(passages)))


def analysis(parser, text):
    passages = Passages.unpack(parser.parse([text]))
    strings = [column(passages, name) for name in ("form", "lemma", "tag", "label")]
    return strings, passages.tokens[["head", "pos", "flags"]].tolist()


@pytest.fixture(scope="module")
def stock():
    return spacy.load(find_pipeline(DEFAULT_PIPELINE), exclude=["ner", "senter"])


@pytest.fixture(scope="module")
def unrepaired():
    return Parser(repair=False)


def agreement(parser, nlp, texts):
    ours = Passages.unpack(parser.parse(texts))
    clean = [passage.text for text in texts for passage in split_passages(text)]
    stock = [(t.tag_, t.dep_, t.head.i - t.i) for doc in nlp.pipe(clean) for t in doc]
    own = zip(column(ours, "tag"), column(ours, "label"), ours.tokens["head"].tolist(), strict=True)
    return np.mean([a == b for a, b in zip(own, stock, strict=True)])


def test_shortcut_parses_as_spacy_does(unrepaired, stock):
    assert unrepaired.tuned
    assert agreement(unrepaired, stock, TEXTS) >= 0.999


def test_shortcut_parses_wikipedia_as_spacy_does(unrepaired, stock, shared):
    with lzma.open(shared / "corpus" / "part-006.jsonl.xz") as lines:
        texts = [json.loads(line)["text"] for line in islice(lines, 15)]
    assert agreement(unrepaired, stock, texts) >= 0.999


WORDS = "can't Mr. (U.S.) I'd gon na : ) :) e.g., 5km a-b zzz “so” it's. geTS nuthin' a.org/b"


@given(st.lists(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=8), max_size=4))
def test_tokens_are_spacys_whatever_stands_beside_them(unrepaired, stock, texts):
    spans = Passages.unpack(unrepaired.parse([" ".join(words) for words in texts])).tokens
    sizes = [len(token) for words in texts for word in words for token in stock.tokenizer(word)]
    assert (spans["end"] - spans["start"]).tolist() == sizes


def test_words_get_the_lemma_and_class_that_the_rules_give_them_alone(stock):
    words = ["geese", "Was", "nuthin'", "GETS", "that", "better", "Paris", "n't", "something"]
    lexicon = Lexicon()
    lemmas = Lemmas(stock, lexicon)
    pairs = list(product(words, range(len(lemmas.tags))))
    orths = np.array([stock.vocab[word].orth for word, _ in pairs], np.uint64)
    ours = lemmas.tokens(orths, np.array([tag for _, tag in pairs]))
    docs = (Doc(stock.vocab, words=[word], tags=[lemmas.tags[tag]]) for word, tag in pairs)
    ruled = doc_tokens(stock.pipe(docs, disable=["tok2vec", "tagger", "parser"]), lexicon)
    assert ours[["lemma", "pos"]].tolist() == ruled[["lemma", "pos"]].tolist()


def test_shortcut_steps_aside_for_a_rule_that_it_cannot_follow():
    nlp = spacy.load(find_pipeline(DEFAULT_PIPELINE), exclude=["ner", "senter"])
    nlp.get_pipe("attribute_ruler").add([[{"SHAPE": "XXXX"}]], {"POS": "PROPN"})
    assert shortcut.Shortcut.checked(nlp, Lexicon()) is None


def test_threads_change_no_byte(parser):
    assert parser.parse(TEXTS, threads=3) == parser.parse(TEXTS)


def test_batching_changes_no_byte(parser):
    assert parser.parse(TEXTS) == [parser.parse([text])[0] for text in TEXTS]


def test_shortcut_steps_aside_when_it_differs_from_spacy(parser, monkeypatch):
    monkeypatch.setattr(shortcut.Encoder, "encode", lambda self, vectors: None)
    slow = Parser()
    monkeypatch.undo()
    assert not slow.tuned
    assert analysis(slow, TEXTS[0])[0][3] == analysis(parser, TEXTS[0])[0][3]


def test_an_error_does_not_spoil_later_parses(parser, monkeypatch):
    own = Parser()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(shortcut.Encoder, "embed", lambda self, attributes: 1 / 0)
        own.parse(TEXTS[:1])
    assert own.parse(TEXTS[:1]) == parser.parse(TEXTS[:1])


def test_starting_afresh_bounds_memory_and_changes_nothing(parser, monkeypatch):
    own = Parser()
    own.parse([" ".join(f"novel{n}word" for n in range(3000))])
    grown = len(own.nlp.vocab.strings)
    monkeypatch.setattr(parser_module, "_MAX_STRINGS", grown - 1)
    assert own.parse(TEXTS[:5]) == parser.parse(TEXTS[:5])
    assert len(own.nlp.vocab.strings) < grown - 2000


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n\n"),
        unicodedata.normalize("NFD", CLEAN),
        CLEAN.replace("'", "’").replace('"c', "“c").replace('e"', "e”"),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace(" ", " \t "),
        CLEAN.replace("cooperate", "co\xadop\xaderate"),
        CLEAN.replace("office", "of\ufb01ce"),
        CLEAN.replace("his office", "his\noffice"),
        CLEAN.replace("owner", '<b class="x">owner</b>').replace('"c', "&quot;c"),
    ],
)
def test_text_gives_the_same_words_however_it_was_saved(parser, saved):
    assert analysis(parser, saved) == analysis(parser, CLEAN)


def test_spans_point_into_the_text_as_it_was_sent(parser):
    text = "\ufeff🎸  The\xa0cafe\u0301 co\xadop\r\n\r\n<i>plays</i>"
    tokens = Passages.unpack(parser.parse([text])).tokens
    spans = [text[token["start"] : token["end"]] for token in tokens]
    assert spans == ["The", "cafe\u0301", "co\xadop", "plays"]


@given(
    st.text(st.sampled_from("ab .,'\n\r\t\xa0\xad\u0301\0<>&;#🎸é\ufb01\u2028"), max_size=60)
    | st.text()
)
def test_any_text_gives_ordered_tokens_within_it(parser, text):
    passages = Passages.unpack(parser.parse([text]))
    starts, ends = passages.tokens["start"].astype(int), passages.tokens["end"].astype(int)
    assert (starts < ends).all() and (np.diff(starts) >= 0).all() and (ends <= len(text)).all()
    assert ((passages.heads >= 0) & (passages.heads < len(passages))).all()
    assert all(column(passages, "form"))


@pytest.mark.parametrize("text", ["x" * 100_000, "!" * 100_000, "word " * 20_000])
def test_endless_lines_are_cut_and_nothing_is_lost(parser, text):
    passages = Passages.unpack(parser.parse([text]))
    assert "".join(column(passages, "form")) == text.replace(" ", "")
    assert max(len(passage.text) for passage in split_passages(text)) <= MAX_PASSAGE


def test_urls_numbers_and_hashes_are_not_words_but_handles_are(parser):
    text = (
        "Blame @Shell and the #apple at https://example.org/a, 3fa9c2e1b7, 1984 or a@example.org."
    )
    passages = Passages.unpack(parser.parse([text]))
    words = passages.strings("lemma", np.flatnonzero(passages.classes))
    assert words == ["blame", "shell", "apple"]


def test_another_language_is_noticed(parser):
    german = "Der alte Richter las das Urteil vor, und niemand im Saal wagte zu widersprechen. "
    assert parser.is_foreign([german] * 10)
    assert not parser.is_foreign(TEXTS[:3])


def test_unknown_pipeline_is_named():
    with pytest.raises(UsageError, match='no spaCy pipeline "nonsense"'):
        Parser("nonsense")


def test_a_pipeline_that_needs_another_package_says_which(tmp_path):
    nlp = spacy.blank("ru")
    nlp.meta["requirements"] = ["pymorphy3>=1.0.0"]
    nlp.to_disk(tmp_path)
    config = (tmp_path / "config.cfg").read_text().replace("pipeline = []", 'pipeline = ["own"]')
    (tmp_path / "config.cfg").write_text(f'{config}\n[components.own]\nfactory = "lemmatizer"\n')
    with pytest.raises(UsageError, match=r"pip install 'pymorphy3>=1\.0\.0'"):
        Parser(str(tmp_path))
