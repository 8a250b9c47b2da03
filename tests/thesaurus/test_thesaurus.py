"""Each kernel against a plain twin."""

from collections import Counter
from itertools import groupby, pairwise
from math import log2, sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensestream.core.arrays import bounds_of
from sensestream.core.thesaurus.ego import ego_clusters, ego_network
from sensestream.core.thesaurus.lmi import Pairs, Profiles, salient_features
from sensestream.core.thesaurus.settings import ThesaurusSettings
from sensestream.core.thesaurus.similarity import build_thesaurus
from sensestream.core.thesaurus.whispers import MAX_ROUNDS, chinese_whispers

WORDS = 12
features = st.integers(0, 14).map(lambda number: number * (2**64 // 15))
tables = st.dictionaries(
    st.tuples(features, st.integers(0, WORDS - 1)), st.integers(1, 6), min_size=30
)
feature_sets = st.lists(st.sets(features), min_size=1, max_size=WORDS)


def block(rows):
    ids, words, counts = zip(*rows, strict=True)
    return Pairs(np.array(ids, np.uint64), np.array(words, np.int32), np.array(counts))


def profiles_of(sets):
    flat = np.array([feature for held in sets for feature in held], np.uint64)
    return Profiles(bounds_of([len(held) for held in sets]), flat, np.ones(len(flat), np.float32))


def rows_of(table):
    bounds, keys, values = table
    return [
        list(zip(keys[start:end].tolist(), values[start:end].tolist(), strict=True))
        for start, end in pairwise(bounds)
    ]


@given(tables, st.integers(1, 3), st.integers(1, 8), st.integers(1, 5), st.booleans())
def test_profiles_are_the_best_features_by_lmi_in_any_blocks(table, t, widest, p, split):
    of_word, of_feature, holders = Counter(), Counter(), Counter()
    for (feature, word), count in table.items():
        of_word[word] += count
        of_feature[feature] += count
        holders[feature] += count >= t
    total = sum(table.values())
    expected = [[] for _ in range(WORDS)]
    for (feature, word), count in table.items():
        lmi = count * log2(count * total / (of_word[word] * of_feature[feature]))
        if word != 3 and count >= t and holders[feature] <= widest and lmi >= 0:
            expected[word].append((-float(np.float32(lmi)), feature))

    rows = sorted((*pair, count) for pair, count in table.items())
    runs = [list(run) for _, run in groupby(rows, lambda row: row[0])]
    profiles = salient_features(
        map(block, runs[::-1] if split else [rows]),
        np.array([of_word[word] for word in range(WORDS)]),
        total,
        np.arange(WORDS) != 3,
        ThesaurusSettings(min_count=t, max_words_per_feature=widest, features_per_word=p),
    )
    for row, candidates in zip(rows_of(profiles), expected, strict=True):
        best = {feature: -score for score, feature in sorted(candidates)[:p]}
        assert dict(row) == pytest.approx(best)


@given(feature_sets, st.integers(1, 6), st.booleans())
def test_neighbours_are_the_words_sharing_most_features(sets, limit, by_class):
    classes = np.arange(len(sets)) % 2 if by_class else None
    thesaurus = build_thesaurus(profiles_of(sets), neighbours=limit, classes=classes)
    for word, row in enumerate(rows_of(thesaurus)):
        others = [
            (other, len(held & sets[word]))
            for other, held in enumerate(sets)
            if other != word and held & sets[word] and not (by_class and (other - word) % 2)
        ]
        assert row == sorted(others, key=lambda pair: -pair[1])[:limit]


@given(feature_sets)
def test_cosine_divides_the_overlap_by_the_profile_sizes(sets):
    thesaurus = build_thesaurus(profiles_of(sets), neighbours=WORDS, cosine=True)
    for word, row in enumerate(rows_of(thesaurus)):
        expected = {
            other: len(held & sets[word]) / sqrt(len(held) * len(sets[word]))
            for other, held in enumerate(sets)
            if other != word and held & sets[word]
        }
        assert dict(row) == pytest.approx(expected)
        assert row == sorted(row, key=lambda pair: -pair[1])


@given(feature_sets, st.integers(1, 10), st.integers(1, 6))
def test_ego_network_links_neighbours_that_either_has_among_its_nearest(sets, size, connectivity):
    thesaurus = build_thesaurus(profiles_of(sets), neighbours=WORDS)
    entries = rows_of(thesaurus)
    nodes = [word for word, _ in entries[0][:size]]
    expected = [{} for _ in nodes]
    for i, node in enumerate(nodes):
        for other, score in entries[node][:connectivity]:
            if other in nodes:
                expected[i][nodes.index(other)] = expected[nodes.index(other)][i] = score
    graph = ego_network(thesaurus, 0, size=size, connectivity=connectivity)
    assert [dict(row) for row in rows_of(graph)] == expected


def plain_whispers(links, state):
    def draw(choices):
        nonlocal state
        state = (state * 1664525 + 1013904223) % 2**32
        return state * choices // 2**32

    labels, order = list(range(len(links))), list(range(len(links)))
    for _ in range(MAX_ROUNDS):
        for i in range(len(links) - 1, 0, -1):
            j = draw(i + 1)
            order[i], order[j] = order[j], order[i]
        before = labels.copy()
        for node in order:
            votes = Counter()
            for other, weight in links[node]:
                votes[labels[other]] += weight
            if leaders := [label for label in votes if votes[label] == max(votes.values())]:
                labels[node] = leaders[draw(len(leaders)) if len(leaders) > 1 else 0]
        if labels == before:
            break
    by_size = [label for label, _ in Counter(labels).most_common()]
    return [by_size.index(label) for label in labels]


@given(feature_sets, st.integers(1, 4), st.integers(0, 1000))
def test_whispers_equals_its_plain_twin(sets, connectivity, seed):
    thesaurus = build_thesaurus(profiles_of(sets), neighbours=WORDS)
    graph = ego_network(thesaurus, 0, size=WORDS, connectivity=connectivity)
    assert chinese_whispers(graph, seed=seed).tolist() == plain_whispers(rows_of(graph), seed)


def test_a_word_with_two_meanings_has_two_clusters_the_larger_first():
    fish, music = {1, 2, 3}, {4, 5}
    sets = [fish | music, fish, fish, music, music, music]
    thesaurus = build_thesaurus(profiles_of(sets), neighbours=10)
    assert thesaurus.entry(0)[0].tolist() == [1, 2, 3, 4, 5]
    assert ego_clusters(thesaurus, 0, size=5, connectivity=5, seed=0).tolist() == [1, 1, 0, 0, 0]
