"""Shares and ratios with the question as the unit, against statsmodels and SciPy."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.proportion import proportion_confint

from annotation.reports.personas.drop import FEW_RIGHT, NONE_RIGHT, NOTHING_SHARED, relative_drop
from annotation.stats.repeated import effective_size, repeated_share


def share(hits, trials):
    return repeated_share(*np.broadcast_arrays(np.array(hits, float), np.array(trials, float)), if_undefined="none")


@pytest.mark.parametrize(("right", "questions"), [(12, 99), (0, 7), (7, 7), (1, 1)])
@pytest.mark.parametrize("repeats", [1, 9])
def test_repeats_that_always_agree_give_wilsons_interval_on_the_questions(right, questions, repeats):
    found = share([repeats] * right + [0] * (questions - right), repeats)
    assert (found.low, found.high) == pytest.approx(proportion_confint(right, questions, method="wilson"), abs=1e-9)
    assert (found.n, found.clusters) == (questions * repeats, questions)


def test_the_effective_size_is_that_of_a_cluster_robust_variance():
    rng = np.random.default_rng(0)
    questions = np.repeat(np.arange(2000), rng.integers(1, 10, 2000))
    right = (rng.random(len(questions)) < rng.beta(2, 1, 2000)[questions]).astype(float)
    fit = OLS(right, np.ones(len(right))).fit(cov_type="cluster", cov_kwds={"groups": questions})
    found = effective_size(np.bincount(questions, right), np.bincount(questions).astype(float))
    assert found == pytest.approx(right.var() / fit.bse[0] ** 2, rel=0.01)


def test_the_effective_size_lies_between_the_questions_and_the_replies():
    assert effective_size(np.full(50, 1.0), np.full(50, 2.0)) == 100
    assert effective_size(np.array([1.0] + [0] * 49), np.full(50, 9.0)) < 60  # one hit shows no independence


def test_a_share_of_nothing_is_undefined():
    assert (share([0, 0], 0).value, share([0, 0], 0).reason) == (None, "none")


def test_a_paired_t_test_just_rejects_each_limit_of_a_drop():
    rng = np.random.default_rng(1)
    human = rng.binomial(3, rng.beta(2, 1, 3000)) / 3
    persona = human * (rng.random(3000) < 0.7)
    drop = relative_drop(human, persona)
    assert drop.value == pytest.approx((human.mean() - persona.mean()) / human.mean())
    for limit in (drop.low, drop.high):
        assert stats.ttest_rel(persona, (1 - limit) * human).pvalue == pytest.approx(0.05, abs=0.002)


@pytest.mark.parametrize(("questions", "drop"), [(30, 0), (30, 0.5), (100, 0.02), (100, 0.95)])
def test_a_drops_interval_covers_the_truth(questions, drop):
    rng = np.random.default_rng(2)
    humans = (rng.random((300, questions)) < 0.7).astype(float)
    found = [relative_drop(human, human * (rng.random(questions) >= drop)) for human in humans]
    assert np.mean([one.low <= drop <= one.high for one in found]) >= 0.93


def test_a_drop_keeps_a_width_and_never_passes_all():
    same, total = (relative_drop(np.ones(40), np.full(40, right)) for right in (1.0, 0.0))
    assert same.low < same.value == 0 < same.high
    assert total.low < total.value == total.high == 1


@pytest.mark.parametrize(
    ("human", "persona", "value", "reason"),
    [
        ([0, 0, 0], [1, 0, 1], None, NONE_RIGHT),
        ([1, np.nan], [np.nan, 1], None, NOTHING_SHARED),
        ([1, 0, 0, 0], [1, 1, 0, 0], -1, FEW_RIGHT),
    ],
)
def test_a_drop_says_what_it_lacks(human, persona, value, reason):
    found = relative_drop(np.array(human, float), np.array(persona, float))
    assert (found.value, found.low, found.reason) == (value, None, reason)
