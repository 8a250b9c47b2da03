"""Each compiled loop against a plain twin."""

from itertools import permutations

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.stats import fisher_exact

from sensestream.core.arrays import unit
from sensestream.core.change.trends import faded_together, fisher_p, movement
from sensestream.core.evaluate.measures import adjusted_rand_index
from sensestream.core.methods.grounded import lemma_vectors, regression
from sensestream.core.methods.grounded.clustering import average_linkage
from sensestream.core.methods.grounded.contexts import NO_LEMMA
from sensestream.core.methods.grounded.factoring import positive_pmi, row_vectors
from sensestream.core.methods.grounded.hypernyms import hypernym_pairs
from sensestream.core.methods.grounded.kmeans import k_means
from sensestream.core.methods.grounded.lemma_vectors import Text
from sensestream.core.methods.grounded.sharpening import _PRIOR_USES, _PULL, sharpen
from sensestream.core.methods.grounded.vectors import UseVectors
from sensestream.core.tagging.discourse import share_discourse
from sensestream.core.text.collapse import collapse
from sensestream.core.text.passages import Passages


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def random_uses(rng, labels):
    """Vectors near their label's axis, and three cues each, the first of them the label."""
    vectors = unit(np.eye(16)[labels] + 0.2 * rng.standard_normal((len(labels), 16))).astype("f4")
    collocates = (
        np.column_stack([labels, rng.integers(3, 9, (len(labels), 2))]).astype("i4").ravel()
    )
    strengths = rng.uniform(0.3, 1, len(collocates)).astype("f4")
    return UseVectors(vectors, np.arange(len(labels) + 1) * 3, collocates, strengths, collocates)


def test_positive_pmi_follows_its_formula(rng):
    counts = rng.integers(0, 4, (6, 9)).astype(float)
    context = counts.sum(axis=0) ** 0.75
    ratio = counts / counts.sum(axis=1, keepdims=True) / (context / context.sum())
    expected = np.log(np.maximum(ratio, 1))
    assert positive_pmi(sparse.csr_array(counts)).toarray() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("shape", [(40, 90), (90, 40)])
def test_randomized_svd_matches_the_exact_one(rng, shape):
    matrix = (rng.random((shape[0], 6)) @ rng.standard_normal((6, shape[1]))).astype("f4")
    left, values, _ = np.linalg.svd(matrix)
    ours, exact = (
        row_vectors([sparse.csr_array(matrix)], 4, rng)[0],
        left[:, :4] * values[:4] ** 0.5,
    )
    assert ours @ ours.T == pytest.approx(exact @ exact.T, abs=1e-2)


def test_k_means_follows_lloyds_rounds(rng):
    points = random_uses(rng, rng.integers(0, 3, 90)).vectors
    centres = points[:3]
    for _ in range(10):
        labels = (points @ centres.T).argmax(axis=1)
        centres = unit(np.eye(3)[labels].T @ points)
    assert k_means(points, points[None, :3].copy()).argmax(axis=0).tolist() == labels.tolist()


def test_average_linkage_is_scipys(rng):
    points = unit(rng.standard_normal((30, 4))).astype("f4")
    expected = fcluster(linkage(points, "average", "cosine"), 0.7, "distance")
    assert (
        adjusted_rand_index(expected, average_linkage(points @ points.T, np.ones(30), 0.3, 0.0))
        == 1
    )


def test_sharpening_adds_the_other_uses_that_share_a_cue(rng):
    uses = random_uses(rng, rng.integers(0, 3, 40))
    shown = sparse.csr_array((uses.strengths, uses.collocates, uses.bounds)).toarray()
    kinship = shown / (shown.sum(axis=0) + _PRIOR_USES) @ shown.T
    np.fill_diagonal(kinship, 0)
    moved = uses.vectors + _PULL * kinship @ (uses.vectors - uses.vectors.mean(axis=0))
    assert sharpen(uses, 9) == pytest.approx(unit(moved), abs=1e-4)


def test_regression_learns_its_labels(rng):
    labels = rng.integers(0, 3, 200)
    uses = random_uses(rng, labels)
    weights = regression.fit(uses, np.eye(3, dtype="f4")[labels], 9, rng)
    shown = sparse.csr_array((uses.strengths, uses.collocates, uses.bounds))
    scores = uses.vectors @ weights.dense.T + shown @ weights.collocates + weights.biases
    assert (scores.argmax(axis=1) == labels).mean() > 0.97
    assert weights.collocates[:3].argmax(axis=1).tolist() == [0, 1, 2]


def test_fishers_test_is_scipys(rng):
    for a, b, c, d in rng.integers(0, 60, (30, 4)).tolist():
        expected = fisher_exact([[a, b], [c, d]], "greater").pvalue
        assert fisher_p(a, a + b, c, c + d) == pytest.approx(expected, rel=1e-6)


def test_small_senses_that_vanish_together_have_faded():
    documents = np.array([[232, 37, 25, 18], [45, 0, 0, 0]])
    assert not any(movement(own, documents.sum(axis=1)) for own in documents.T)
    assert faded_together(documents) == [1, 2, 3]
    assert faded_together(np.array([[232, 37, 25, 18], [45, 0, 4, 0]])) == []


def test_a_sure_mention_settles_an_unsure_one_in_its_own_text_only():
    probabilities = np.array([0.02, 0.98, 0.55, 0.45, 0.55, 0.45])
    groups, informed = np.array([7, 7, 8]), np.ones(3, bool)
    share_discourse(probabilities, np.arange(4) * 2, np.full(6, 0.5, "f4"), groups, informed)
    assert probabilities[1] > 0.95 and probabilities[3] > 0.8 and probabilities[4] == 0.55


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("They sell metals such as copper and zinc.", {("copper", "metal"), ("zinc", "metal")}),
        ("They hunt wolves and other animals.", {("wolf", "animal")}),
        ("The oak is a kind of tree.", {("oak", "tree")}),
        ("The violin is a small instrument.", {("violin", "instrument")}),
        ("The man works as a driver.", set()),
    ],
)
def test_patterns_say_what_is_a_kind_of_what(parser, text, pairs):
    passages = Passages.unpack(parser.parse([text]))
    lower, upper = (
        passages.strings("lemma", side) for side in hypernym_pairs(passages, collapse(passages))
    )
    assert set(zip(lower, upper, strict=True)) == pairs


@pytest.fixture
def text(rng):
    lemmas = rng.choice([*range(9), NO_LEMMA], 50).astype("u2")
    return Text(lemmas, np.array([20, 0, 5, 25]), np.array([25, 25]), np.array([8, 3], "u8"))


@pytest.mark.parametrize("at_once", [40, 10**6])
def test_lemmas_cooccur_within_five_places_of_a_passage(text, monkeypatch, at_once):
    monkeypatch.setattr(lemma_vectors, "_PAIRS_AT_ONCE", at_once)
    expected = np.zeros((9, 9))
    for passage in np.split(text.lemmas, [20, 25]):
        for (i, a), (j, b) in permutations(enumerate(passage), 2):
            if abs(i - j) <= 5 and a != b and NO_LEMMA not in (a, b):
                expected[a, b] += 1
    assert (lemma_vectors.cooccurrence(text, 9).toarray() == expected).all()


def test_long_segments_are_cut_into_even_sections_in_the_order_of_rank(text, monkeypatch):
    monkeypatch.setattr(lemma_vectors, "_SECTION", 20)
    cuts = [(25, 37), (37, 50), (0, 12), (12, 25)]
    expected = [np.bincount(text.lemmas[a:b], minlength=9)[:9] for a, b in cuts]
    assert pytest.approx(np.sqrt(expected)) == lemma_vectors.sections(text, 9).toarray().T
