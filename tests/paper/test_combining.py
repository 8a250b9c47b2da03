import numpy as np
import pytest

from sensestream.core.errors import UsageError
from sensestream.core.methods.paper.combining import combine
from sensestream.core.methods.paper.settings import PaperSettings, feature_types


def winner(likelihoods, how):
    """The first of two targets has these likelihoods, a row a type; the second has no evidence."""
    evidence = np.log([[*row, 1, 1] for row in likelihoods])
    priors = np.array([0.25, 0.25, 0.25, 0.25, 0.3, 0.7])
    scores = combine(evidence, priors, np.array([0, 4, 6]), how)
    assert [scores[:4].sum(), scores[4:].sum()] == pytest.approx([1, 1])
    assert scores[5] > scores[4]
    return scores[:4].argmax()


@pytest.mark.parametrize(
    ("how", "expected"), [("majority", 0), ("ranks", 1), ("sum", 2), ("features", 3)]
)
def test_each_combination_has_its_own_winner(how, expected):
    narrow = [[10, 9, 7, 8]] * 3
    sure = [[1e-9, 2, 100, 1]] * 2
    veto = [[1e-12, 1e-6, 1e-9, 1]]
    assert winner(narrow + sure + veto, how) == expected


def test_confidence_settles_a_tied_vote():
    assert winner([[2, 1, 1, 1], [1, 9, 1, 1]], "majority") == 1


def test_feature_types_are_checked_and_counted_once():
    assert feature_types("dep-all, cluster,dep-all") == ("cluster", "dep-all")
    with pytest.raises(UsageError, match=r'"deps".*dep-target'):
        feature_types("cluster,deps")


@pytest.mark.parametrize("setting", ["min_count", "ego_size", "smoothing"])
def test_a_setting_of_zero_is_refused_by_its_flag(setting):
    with pytest.raises(UsageError, match=f"--{setting.replace('_', '-')} is 0"):
        PaperSettings(**{setting: 0})
