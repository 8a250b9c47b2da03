from math import sqrt

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from sensestream.core.errors import InputError
from sensestream.core.evaluate.credit import credit, read_sense_map
from sensestream.core.evaluate.measures import adjusted_rand_index, fuzzy_bcubed, fuzzy_nmi
from sensestream.core.evaluate.scoring import System, score
from sensestream.core.evaluate.similarity import score_similarity
from sensestream.core.messages import Neighbour
from sensestream.core.reading.labelled.instances import Instance
from sensestream.core.reading.labelled.pairs import RatedPair

graded = st.dictionaries(st.sampled_from("abc"), st.sampled_from([0.25, 0.5, 1.0]))


def hard(labels):
    return [{} if label == "-" else {label: 1.0} for label in labels]


def scored(gold, answers, **more):
    """`gold` and `answers` are strings of one letter a use, with a space between words."""
    instances = [
        Instance(f"word{word}", "", senses)
        for word, labels in enumerate(gold.split())
        for senses in hard(labels)
    ]
    return score(instances, System("test", hard(answers.replace(" ", "")), **more))[0]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_adjusted_rand_index_equals_scikit_learns(pairs):
    gold, predicted = zip(*pairs, strict=True)
    expected = adjusted_rand_score(gold, predicted)
    assert adjusted_rand_index(gold, predicted) == pytest.approx(expected)


def plain_bcubed(own, other):
    def agreement(a, b):
        return sum(1 - abs(a[s] / max(a.values()) - b[s] / max(b.values())) for s in a if s in b)

    total = 0
    for i in range(len(own)):
        pairs = [
            (agreement(own[i], own[j]), agreement(other[i], other[j]))
            for j in range(len(own))
            if j != i and own[i].keys() & own[j].keys()
        ]
        total += sum(min(pair) / pair[0] for pair in pairs) / max(len(pairs), 1)
    return total / len(own)


@given(st.lists(st.tuples(graded.filter(bool), graded), min_size=1))
def test_fuzzy_bcubed_equals_its_plain_twin(pairs):
    gold, predicted = zip(*pairs, strict=True)
    expected = plain_bcubed(gold, predicted), plain_bcubed(predicted, gold)
    assert fuzzy_bcubed(gold, predicted) == pytest.approx(expected)


@pytest.mark.parametrize(("answers", "expected"), [("xxyyzz", 1), ("xxxxxx", 0), ("------", 0)])
def test_fuzzy_nmi_is_one_for_a_renaming_and_zero_for_no_information(answers, expected):
    assert fuzzy_nmi(hard("aabbcc"), hard(answers)) == pytest.approx(expected)


def test_words_with_one_gold_sense_stay_out_of_the_adjusted_rand_index():
    assert scored("aabb aaaa", "xxyy xyxy").ari == 1
    assert scored("aaaa", "xyxy").ari is None


def test_abstentions_are_one_more_sense_and_lower_recall_but_not_precision():
    scores = scored("aaabbb", "xxx---")
    assert (scores.ari, scores.coverage) == (1, 0.5)
    assert (scores.mapped.precision, scores.mapped.recall) == (1, 0.5)


def test_a_sense_for_every_use_maps_no_better_than_one_sense():
    assert scored("aaaaaaabbb", "0123456789").mapped == scored("aaaaaaabbb", "x" * 10).mapped
    assert scored("aaaaaaabbb", "xxxxxxxyyy").mapped.f == 1


def test_recall_is_over_uses_and_also_by_word():
    scores = scored("aaab b", "aaab a", exact=True)
    assert (scores.fine.recall, scores.fine.recall_by_word) == (0.8, 0.5)


@pytest.mark.parametrize(
    ("answer", "gold", "expected"),
    [
        ({"1.1": 1}, ["1.1"], (1, 1, 1)),
        ({"1.1": 1}, ["1"], (0, 1, 1)),
        ({"1": 1}, ["1.1"], (0, 1 / 2, 1)),
        ({"1": 1}, ["1.1a"], (0, 1 / 6, 1)),
        ({"1": 1}, ["1.1", "1.1a"], (0, 1 / 2, 1)),
        ({"1": 1}, ["1.1", "1.2"], (0, 1, 1)),
        ({"1.2": 1}, ["1.1"], (0, 0, 1)),
        ({"2": 3, "1.1": 1}, ["1.1"], (0.25, 0.25, 0.25)),
        ({}, ["1"], (0, 0, 0)),
    ],
)
def test_a_sense_map_gives_partial_credit(tmp_path, answer, gold, expected):
    (tmp_path / "map").write_text("1.1 2 1\n1.2 2 1\n1.1a 3 1.1 2 1\n2\n")
    senses, grains = read_sense_map(tmp_path / "map"), ("fine", "mixed", "coarse")
    earned = [credit(answer, dict.fromkeys(gold, 1), grain, senses) for grain in grains]
    assert earned == pytest.approx(expected)


def test_a_malformed_sense_map_names_the_line(tmp_path):
    (tmp_path / "map").write_text("a\nb c\n")
    with pytest.raises(InputError, match="line 2"):
        read_sense_map(tmp_path / "map")


def test_similarity_is_over_known_pairs_and_strangers_score_nothing():
    near = {"cat": {"dog": 9, "cow": 4}, "dog": {"cat": 9}, "cow": {"ox": 1}, "tax": {"fee": 5}}
    rated = [("cat", "dog", 8), ("cow", "cat", 6), ("cat", "tax", 1), ("dog", "tax", 2)]
    report = score_similarity(
        [RatedPair(*pair) for pair in [*rated, ("cat", "unicorn", 5)]],
        lambda word: [Neighbour(*pair) for pair in near.get(word, {}).items()],
    )
    assert (report.pairs, report.known, report.linked) == (5, 4, 2)
    assert report.spearman == pytest.approx(sqrt(0.9))
