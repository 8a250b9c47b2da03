"""Words as people write them: marked up, hyphenated, broken, in capitals or in the plural."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensestream.core.text.cleaning import split_passages
from sensestream.core.text.lemma_table import singular
from sensestream.core.text.packing import RECASED
from sensestream.core.text.parser import Parser
from sensestream.core.text.passages import Passages
from sensestream.core.text.words import NOUN
from tests.sample import DOCUMENTS


@pytest.fixture
def nouns(parser):
    """Each noun's lemma, and the text at its span."""

    def nouns(text):
        passages = Passages.unpack(parser.parse([text]))
        own = np.flatnonzero(passages.classes == NOUN)
        written = [text[start:end] for start, end in passages.spans(own, own)]
        return list(zip(passages.strings("lemma", own), written, strict=True))

    return nouns


MARKED = [
    *("{}[7]", "{}[1][22]", "{}[citation needed]", "{}[a]", "{}[3–5]", "{}²", "{}†", "{}[^1]"),
    *("**{}**", "*{}*", "_{}_", "__{}__", "`{}`", "~~{}~~", "|{}|", "[[{}]]", "[i]{}[/i]"),
    *("[{}](https://example.org/river_(water))", '[{}](/docs/bank "The bank")'),
    *("🐟{}", "{}❤️", "👨‍👩‍👧{}👍🏿", "{}™", "{} www.example.org/bank-news?q=plant"),
]


@pytest.mark.parametrize("marked", MARKED)
def test_a_marked_noun_is_the_same_noun_and_an_address_has_none(nouns, marked):
    text = f"The {marked.format('mouse')} ran under the table."
    assert nouns(text) == [("mouse", "mouse"), ("table", "table")]


@pytest.mark.parametrize("text", ["What a mouse!!so small", "We saw a mouse(the small one)"])
def test_punctuation_parts_words_that_have_no_space_between_them(nouns, text):
    assert ("mouse", "mouse") in nouns(text)


@pytest.mark.parametrize(
    ("text", "written", "lemma"),
    [
        ("I wrote two e-mails today.", "e-mails", "e-mail"),
        ("The X-ray showed a crack.", "X-ray", "x-ray"),
        ("He bought a red T-shirt.", "T-shirt", "t-shirt"),
        ("Sleep matters for our well-being.", "well-being", "well-being"),
        ("Both sisters-in-law arrived.", "sisters-in-law", "sister-in-law"),
        ("They invest in start-ups.", "start-ups", "start-up"),
        ("The model relies on self-attention.", "self-attention", "self-attention"),
        ("The bank-owned house was sold.", "bank", "bank"),
        ("We went to the bank-it was shut.", "bank", "bank"),
        ("We sold the old equip-\nment at once.", "equip-\nment", "equipment"),
        ("We sold the old equip-\r\nment at once.", "equip-\r\nment", "equipment"),
        ("We sold the old equip\xad\nment at once.", "equip\xad\nment", "equipment"),
        ("We sold the old equip- ment at once.", "equip- ment", "equipment"),
        ("We sold the old equip-ment at once.", "equip-ment", "equipment"),
        ("Sleep matters for our well-\nbeing.", "well-\nbeing", "well-being"),
        ("Dry leaves covered the path.", "leaves", "leaf"),
        ("Three species live there.", "species", "species"),
        ("The data are wrong.", "data", "data"),
        ("They pay high taxes.", "taxes", "tax"),
        ("She works for Allied Banks in town.", "Banks", "bank"),
        ("She moved to Wales last year.", "Wales", "wales"),
        ("She moved to Athens last year.", "Athens", "athens"),
        ("We show that LLMs can reason.", "LLMs", "llm"),
        ("We train three ViTs on it.", "ViTs", "vit"),
        ("The scene is a set of Gaussians.", "Gaussians", "gaussian"),
        ("She sold all her CDs.", "CDs", "cd"),
        ("He died of AIDS in 1990.", "AIDS", "aids"),
    ],
)
def test_a_noun_has_its_own_lemma_and_its_whole_span(nouns, text, written, lemma):
    assert [found for found in nouns(text) if found[1] in written] == [(lemma, written)]


def test_plurals_have_their_singular_and_look_alikes_stay():
    pairs = "eyes eye skies sky movies movie fixes fix caves cave lives life crises crisis "
    pairs += "heroes hero women woman germans german sales sale news news physics physics"
    plurals, singulars = pairs.split()[::2], pairs.split()[1::2]
    assert list(map(singular, plurals)) == singulars


@pytest.mark.parametrize("recase", [str.upper, str.title])
@pytest.mark.parametrize(
    "text", ["Old plants close as it gets cold in Wales.", "Why does my bank charge so much?"]
)
def test_capitals_and_headlines_read_as_sentence_case_does(parser, text, recase):
    recased, plain = (Passages.unpack(parser.parse([own])) for own in (recase(text), text))
    plain.tokens["flags"] |= RECASED
    assert (recased.tokens == plain.tokens).all() and (recased.lemmas == plain.lemmas).all()


@pytest.mark.parametrize(
    "text", ["The US EPA and the WHO met in DC.", "The Red River Bank (RRB) is in New York City."]
)
def test_names_and_abbreviations_in_a_sentence_keep_their_capitals(text):
    assert [passage.text for passage in split_passages(text)] == [text]


def test_repairs_leave_the_rest_of_a_parse_as_spacy_made_it(parser):
    def arcs(parser):
        own = Passages.unpack(parser.parse([document.text for document in DOCUMENTS]))
        hyphenated = np.array(["-" in form for form in own.strings("form", slice(None))])
        kept = np.flatnonzero(~np.isin(own.sentences, own.sentences[hyphenated]))
        columns = own.documents[kept], own.tokens["start"][kept], own.tokens["head"][kept]
        return set(zip(*columns, own.strings("tag", kept), own.strings("label", kept), strict=True))

    ours, stock = arcs(parser), arcs(Parser(repair=False))
    assert len(ours & stock) >= 0.999 * len(ours | stock) > 20_000


PIECES = [
    "e",
    "mail",
    "x",
    "ray",
    "well",
    "being",
    "the",
    "of",
    "ran",
    "bank",
    "-",
    "-",
    "-",
    ".",
    ",",
    "[1]",
    "*",
    "_",
    "🐟",
    "IT",
    "(",
    "\n",
] + [" "] * 6


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_mixture_gives_ordered_spans_and_a_tree(parser, text):
    passages = Passages.unpack(parser.parse([text]))
    starts, ends, heads = passages.tokens["start"], passages.tokens["end"], passages.heads
    assert (starts < ends).all() and (ends <= len(text)).all() and (np.diff(starts) >= 0).all()
    roots = np.arange(len(heads))
    for _ in heads:
        roots = heads[roots]
    assert (heads[roots] == roots).all()


def test_near_copies_are_one_sentence_and_other_sentences_are_not(parser):
    def distinct(texts):
        passages = Passages.unpack(parser.parse(texts))
        return len(set(passages.sentence_ids[passages.sentences[passages.document_bounds[1:] - 1]]))

    names = "Maria", "Peter Novak", "Chen"
    assert distinct([f"Thanks to {name}, your bank has paid you today." for name in names]) == 1
    assert distinct([f"@fan{n} your bank gives prizes away http://a.org/{n}" for n in (1, 22)]) == 1
    assert distinct([f"Your bank has sent you {n} new letters." for n in ("two", 40)]) == 1
    assert distinct([f"The {who} went to the bank today." for who in ("cook", "nurse")]) == 2
    assert distinct([f"{name} left." for name in names]) == 3
