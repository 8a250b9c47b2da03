import numpy as np
import pytest

from sensestream.core.arrays import find
from sensestream.core.text.features import (
    dependency_features,
    dependency_names,
    trigram_features,
    trigram_names,
)
from sensestream.core.text.hashing import hash_strings
from sensestream.core.text.index import Index
from sensestream.core.text.packing import TOKEN, Lexicon
from sensestream.core.text.passages import Passages
from sensestream.core.text.tokens import mark_starts, token_row
from tests.sample import TEXTS


def tree(written):
    """Tokens as form/POS/label/head, with heads counted from 1."""
    lexicon, rows = Lexicon(), []
    for index, token in enumerate(written.split()):
        form, pos, label, head = token.split("/")
        offset = int(head) - 1 - index if int(head) else 0
        rows.append(token_row(lexicon, form, form, pos, pos, (label, index, index + 1, offset)))
    tokens = np.array(rows, TOKEN)
    mark_starts(tokens, [0])
    return Passages.unpack(lexicon.pack(tokens, np.array([0, len(tokens)])))


def features_of(passages, word):
    owners = passages.strings("lemma", dependency_features(passages).tokens)
    return {
        name
        for owner, name in zip(owners, dependency_names(passages), strict=True)
        if owner == word
    }


@pytest.mark.parametrize(
    "written",
    [
        # ClearNLP
        "the/DET/det/2 bass/NOUN/ROOT/0 for/ADP/prep/2 dinner/NOUN/pobj/3 ,/PUNCT/punct/2 "
        "pike/NOUN/conj/2 and/CCONJ/cc/6 eel/NOUN/conj/6",
        # Universal Dependencies
        "the/DET/det/2 bass/NOUN/root/0 for/ADP/case/4 dinner/NOUN/nmod/2 ,/PUNCT/punct/6 "
        "pike/NOUN/conj/2 and/CCONJ/cc/8 eel/NOUN/conj/2",
        # TIGER
        "the/DET/nk/2 bass/NOUN/ROOT/0 for/ADP/mnr/2 dinner/NOUN/nk/3 ,/PUNCT/punct/2 "
        "pike/NOUN/cj/2 and/CCONJ/cd/6 eel/NOUN/cj/7",
    ],
)
def test_each_scheme_collapses_prepositions_and_conjunctions(written):
    passages = tree(written)
    assert features_of(passages, "bass") - {"conj_and(@,eel)"} == {
        "prep_for(@,dinner)",
        "conj_and(@,pike)",
    }
    assert features_of(passages, "dinner") == {"prep_for(bass,@)"}
    assert features_of(passages, "eel") in ({"conj_and(pike,@)"}, {"conj_and(bass,@)"})


def test_real_parse_gives_the_papers_features(parser):
    passages = Passages.unpack(parser.parse(["The old fish swims in 2 lakes."]))
    assert features_of(passages, "fish") == {"amod(@,old)", "nsubj(swim,@)"}
    assert list(trigram_names(passages)) == [
        "the_@_fish",
        "old_@_swims",
        "fish_@_in",
        "<number>_@_.",
    ]


@pytest.mark.parametrize(
    ("features", "names"),
    [(dependency_features, dependency_names), (trigram_features, trigram_names)],
)
def test_features_have_one_id_exactly_when_they_have_one_name(parser, features, names):
    passages = Passages.unpack(parser.parse(TEXTS))
    pairs = set(zip(features(passages).ids.tolist(), names(passages), strict=True))
    assert len(pairs) == len({id for id, _ in pairs}) == len({name for _, name in pairs}) > 5000


def test_ids_are_the_ones_that_stores_hold():
    assert hash_strings(["bass", "", "überlanges wort"]).tolist() == [
        8985215937356741996,
        5627194300713089401,
        13287288619552745645,
    ]


def test_index_finds_what_a_dictionary_finds():
    ids = hash_strings(map(str, range(3000)))
    table = np.sort(ids[:1000])
    rows = {id: row for row, id in enumerate(table.tolist())}
    assert Index(table).find(ids).tolist() == [rows.get(id, -1) for id in ids.tolist()]
    assert Index(table[:0]).find(ids[:2]).tolist() == [-1, -1]


@pytest.mark.parametrize("dtype", ["u4", "u8"])
@pytest.mark.parametrize("size", [0, 1, 500])
def test_an_index_finds_what_a_search_does(dtype, size):
    rng, top = np.random.default_rng(0), np.iinfo(dtype).max
    wanted = np.append(rng.integers(top, size=900, dtype=dtype), np.array([0, top], dtype))
    for ids in np.unique(wanted[:size]), np.unique(wanted[len(wanted) - size :]):
        assert Index(ids).find(wanted).tolist() == find(ids, wanted).tolist()
