from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import Ridge as PlainRidge

from sensestream.core.model.entries import RenamedEntry
from sensestream.core.teaching import ridge, yarowsky
from sensestream.core.teaching.design import Design
from sensestream.core.teaching.features import evidence_at
from sensestream.core.teaching.settings import TeachSettings
from sensestream.core.teaching.spaces import Spaces
from sensestream.core.teaching.uses import word_id
from sensestream.core.text.hashing import hash_strings
from sensestream.core.text.passages import Passages


def features(parser, text, *before):
    passages = Passages.unpack(parser.parse([*before, text]))
    at = np.flatnonzero(passages.forms == hash_strings(["apple"])[0])[-1:]
    evidence = evidence_at(passages, at, at, word_id("apple"), Spaces(), spelt=True)
    return set(evidence.names(np.arange(len(evidence.features))))


def test_features_read_as_the_text_does(parser):
    found = features(parser, "She ate a red apple in 2020. It was sour.")
    assert found >= {
        "red @",
        "a red @",
        "red @ in",
        "@ in <number>",
        "<JJ> @",
        "@ is in lower case",
    }
    assert found >= {"dobj(eat,@)", "amod(@,red)", "amod(@,_)", "near eat", "near sour"}


def test_features_do_not_depend_on_the_batch(parser):
    assert features(parser, "apple pie", "Some Other text.") == features(parser, "apple pie")


@pytest.mark.parametrize("text", ["we like apple", "WE LIKE APPLE", "Apple is what we like."])
def test_case_is_no_feature_where_it_says_nothing(parser, text):
    assert not [name for name in features(parser, text) if name.startswith("@ is in")]
    assert "@ is capitalised" in features(parser, "We like Apple.") - features(parser, text)


def test_the_solver_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    sparse, dense = (rng.random((60, 30)) < 0.2).astype("f4"), rng.normal(size=(60, 5)).astype("f4")
    targets, weights = np.eye(3)[rng.integers(3, size=60)], rng.uniform(0.1, 2, 60)
    design = Design(csr_array(sparse), dense)
    scores = ridge._scores(design, ridge._solve(design, targets, weights[:, None]))[:, 0]
    whole = np.hstack([sparse, dense, np.full((60, 1), ridge._INTERCEPT**0.5)])
    plain = PlainRidge(ridge._PENALTY, fit_intercept=False).fit(whole, targets, weights)
    assert scores == pytest.approx(plain.predict(whole), abs=0.02)


@pytest.mark.parametrize(
    ("threshold", "spread", "residual"), [(0.8, False, 2), (0.8, True, 1), (0.6, False, 0)]
)
def test_threshold_and_discourse_decide_which_uses_get_labels(threshold, spread, residual):
    sure = np.array([[0.99, 0.01], [0.7, 0.3], [0.7, 0.3]])
    settings = TeachSettings(threshold=threshold, one_sense_per_discourse=spread)
    documents, open = np.array([1, 1, 2]), np.ones(3, bool)
    labels, residuals = yarowsky.bootstrap(lambda _: sure.copy(), 2, open, documents, settings)
    assert residuals == [3, residual, residual]
    assert labels[:, 0].tolist() == [1] * (3 - residual) + [0] * residual


def plane(angles):
    """Uses that differ only in their directions, given in degrees."""
    radians = np.radians(angles)
    dense = np.column_stack([np.cos(radians), np.sin(radians)]).astype(np.float32)
    return Design(csr_array((len(dense), 1), dtype=np.float32), dense)


def test_neighbours_are_the_nearest_open_uses_of_other_documents():
    open, documents = np.arange(200) != 3, np.arange(200) // 2
    graph = yarowsky.neighbours(plane(np.arange(200) * 0.4), open, documents).toarray()
    assert np.flatnonzero(graph[0]).tolist() == [2, 4, 5, 6, 7, 8, 9, 10]
    assert graph.sum(axis=1) == pytest.approx(open.astype(float))


@pytest.mark.parametrize(
    ("documents", "sense"), [(np.arange(200), 1), (np.zeros(200, int), 0), (np.arange(13), 0)]
)
def test_a_doubtful_use_follows_its_neighbours_among_many_documents(documents, sense):
    uses = len(documents)
    design = plane([0, 90, 43, *np.linspace(50, 60, uses - 3)])
    seeds, open = np.eye(uses, 2, dtype=np.float32), np.arange(uses) > 1
    learner = yarowsky.by_centroids(design, seeds, open, documents)
    assert learner(np.zeros_like(seeds))[2].argmax() == sense


def test_a_name_passes_to_heirs_that_have_none():
    names = {"w#1": "w#old", "w#4": "w#own"}
    heirs = {"w#1": ["w#2", "w#3", "w#4"]}.__getitem__
    induced = SimpleNamespace(
        word="w",
        outline=lambda: [(id, "") for id in ("w#5", "w#2", "w#3", "w#4")],
        priors=lambda: np.array([0.4, 0.3, 0.2, 0.1]),
    )
    members = RenamedEntry(induced, names, heirs).members
    assert list(members.items()) == [("w#old", [1, 2]), ("w#5", [0]), ("w#own", [3])]
