"""Calibration: the fit against other software, and that nothing is scored by a fit that saw it."""

import json
import re

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import accuracy_score, brier_score_loss, cohen_kappa_score

from annotation.api import agree, render
from annotation.stats import platt
from annotation.stats.calibration import squared_errors
from tests.support.reports import leaves, pairs_in_both_orders, with_probabilities


def drawn(size, labels, seed=0):
    """People's labels, and a judge that knows something but is too sure and too fond of the first label."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(size, labels))
    due = (1.5 * scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    return softmax(3 * scores + 4 * (np.arange(labels) == 0), axis=1), due


def calibrated(*arguments, seed=0, **how):
    return agree(with_probabilities(*arguments, **how), seed=seed)["judges"]["j"]["calibrated"]


class LogOdds(ClassifierMixin, BaseEstimator):
    def fit(self, _, due):
        self.classes_ = np.unique(due)
        return self

    def decision_function(self, probabilities):
        return np.log(probabilities[:, 1] / probabilities[:, 0])

    def predict(self, probabilities):
        return probabilities.argmax(axis=1)


def test_two_labels_match_scikit_learns_platt_scaling_fold_by_fold():
    (probabilities, due), clusters = drawn(300, 2), np.arange(300) // 3
    folds, expected = platt.folds_of(clusters, 5), np.empty((300, 2))
    for own in (folds == fold for fold in range(10)):
        oracle = CalibratedClassifierCV(FrozenEstimator(LogOdds().fit(None, due)), method="sigmoid")
        expected[own] = oracle.fit(probabilities[~own], due[~own]).predict_proba(probabilities[own])
    found = calibrated(probabilities, due, clusters, seed=5)
    for side, shares in (("raw", probabilities), ("fitted", expected)):
        assert [found[side][key]["value"] for key in ("accuracy", "kappa", "brier")] == pytest.approx(
            [
                accuracy_score(due, shares.argmax(axis=1)),
                cohen_kappa_score(due, shares.argmax(axis=1)),
                brier_score_loss(due, shares, scale_by_half=False),
            ],
            abs=1e-5,
        )
    for key, change in found["change"].items():
        assert change["value"] == pytest.approx(found["fitted"][key]["value"] - found["raw"][key]["value"])
    assert found["change"]["accuracy"]["low"] > 0 > found["change"]["brier"]["high"]


def test_several_labels_match_a_general_optimiser():
    probabilities, due = drawn(200, 4)
    doubt = 1 / (np.bincount(due)[due, None] + 2)
    targets = np.where(np.eye(4)[due], 1 - doubt, doubt / 3)
    loss = lambda x: -(targets * np.log(softmax(x[0] * np.log(probabilities) + x[1:], axis=1))).sum()  # noqa: E731
    slope, *offsets = minimize(loss, np.zeros(5)).x
    scaling = calibrated(probabilities, due)["scaling"]
    assert [scaling["slope"], *scaling["offsets"].values()] == pytest.approx(
        [slope, *(offsets - np.mean(offsets))], abs=1e-4
    )


@pytest.mark.parametrize("most", [platt.MAX_FITTED, 50])
def test_a_clusters_labels_never_change_its_own_predictions(most, monkeypatch):
    monkeypatch.setattr(platt, "MAX_FITTED", most)
    (probabilities, due), clusters = drawn(90, 3), np.arange(90) % 30
    folds = platt.folds_of(clusters, 0)

    def predicted(labels):
        fitted = platt.cross_fitted(np.log(probabilities), labels, folds, offset_of=np.arange(3), seed=0)
        return np.hstack([fitted, platt.usual_shares(labels, 3, folds, np.arange(90) // 30)])

    before = predicted(due)
    for own in (clusters == cluster for cluster in range(0, 30, 3)):
        after = predicted(np.where(own, (due + 1) % 3, due))
        assert (after[own] == before[own]).all()
        assert (after[~own] != before[~own]).any()


def test_a_judge_of_pure_noise_gains_nothing_though_it_tells_clusters_apart():
    """Each cluster's five items are alike. With folds of single items, it would lead on both scores."""
    rng, leads = np.random.default_rng(0), []
    for seed in range(60):
        logs = np.log(rng.dirichlet(np.ones(3), 20)).repeat(5, axis=0)
        due, folds = rng.choice(3, 20, p=[0.7, 0.15, 0.15]).repeat(5), platt.folds_of(np.arange(100) // 5, seed)
        judge = platt.cross_fitted(logs, due, folds, offset_of=np.arange(3), seed=seed)
        rule = platt.usual_shares(due, 3, folds, np.zeros(100, int))
        scores = [[np.mean(one.argmax(axis=1) == due), -squared_errors(one, due).mean()] for one in (judge, rule)]
        leads.append(np.subtract(*scores))
    assert (np.mean(leads, axis=0) < 0).all()


def test_a_noisy_judge_is_lifted_to_the_baseline_and_the_summary_says_no_more():
    rng = np.random.default_rng(0)
    report = agree(with_probabilities(rng.dirichlet([1, 1], 400), (np.arange(400) % 5 > 0).astype(int)))
    found = report["judges"]["j"]["calibrated"]
    assert found["fitted"]["accuracy"]["value"] == found["baselines"]["commonest"]["accuracy"]["value"] == 0.8
    assert "which is not shown to beat the 80.0% that can be had without reading" in " ".join(report["summary"])


def test_a_rule_that_cross_fitting_puts_below_chance_is_also_scored_in_hindsight():
    due = np.arange(40) % 2
    report = agree(with_probabilities(np.where(np.eye(2)[due], 0.3, 0.7), due))
    rule, summary = report["judges"]["j"]["calibrated"]["baselines"]["commonest"], " ".join(report["summary"])
    assert rule["accuracy"]["value"] < rule["hindsight"]["accuracy"]["value"] == 0.5
    assert rule["hindsight"]["lead"]["value"] == 0.5
    assert "beats the 50.0% that can be had without reading. That fit turns the judge round" in summary
    assert "The same, in hindsight" in render(report)


def test_it_says_when_only_some_items_have_probabilities():
    due = np.arange(100) % 2
    ratings = with_probabilities(np.where(np.eye(2)[due], 0.3, 0.7), due)
    text = render(agree(ratings.with_columns(pl.when(pl.col("item").cast(int) < 30).then(pl.col("p_c0", "p_c1")))))
    assert "its accuracy on the 30 that have its probabilities (0.0% raw) is 100.0%" in text
    assert "Both columns are of the 30 of 100 items" in text


AWKWARD = {
    "separated": (np.array([[0.51, 0.49], [0.49, 0.51]] * 20), [0, 1] * 20, 1),
    "certain": (np.array([[1.0, 0], [0, 1]] * 20), [0, 1] * 20, 1),
    "backwards": (np.array([[1e-300, 1], [1, 1e-300]] * 20), [0, 1] * 20, 1),
    "constant": (np.array([[0.9, 0.1]] * 40), [1, 1, 1, 0] * 10, 0.75),
    "even": (np.array([[0.5, 0.5]] * 40), [1, 1, 1, 0] * 10, 0.75),
    "a label seen once": (np.array([[0.6, 0.4, 0]] * 40), [0] * 39 + [2], 0.975),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_probabilities_give_a_finite_fit_that_is_never_certain(case):
    probabilities, due, accuracy = AWKWARD[case]
    found = calibrated(probabilities, np.array(due))
    json.dumps(found, allow_nan=False)
    assert found["fitted"]["accuracy"]["value"] == accuracy
    assert max(one["confidence"] for one in found["fitted"]["bins"]) < 0.98


def test_shares_of_five_samples_are_calibrated_though_many_are_zero():
    rng = np.random.default_rng(0)
    truth = rng.beta(0.7, 0.7, 2000)
    votes = rng.binomial(5, truth) / 5
    found = calibrated(np.column_stack([1 - votes, votes]), rng.binomial(1, truth))
    assert found["scaling"]["floor"] == pytest.approx(0.1)
    assert found["fitted"]["expected_error"]["value"] < 0.03 < found["raw"]["expected_error"]["value"]


@pytest.mark.parametrize(
    ("clusters", "due", "why"),
    [(np.arange(60) % 19, np.arange(60) % 2, "needs 20 .* and has 19"), (None, np.zeros(60, int), "always the same")],
)
def test_it_says_why_it_is_not_given(clusters, due, why):
    report = agree(with_probabilities(drawn(60, 2)[0], due, clusters))
    assert list(report["judges"]["j"]["calibrated"]) == ["reason"]
    assert re.search(f"No calibrated figures are given. .*{why}", render(report))
    assert "Platt" not in report["methods"]["text"]


def test_the_order_of_rows_and_the_labels_names_change_nothing():
    probabilities, due = drawn(60, 3)
    found = calibrated(probabilities, due)
    shuffled = with_probabilities(probabilities, due).sample(fraction=1, shuffle=True, seed=0)
    assert agree(shuffled)["judges"]["j"]["calibrated"] == found
    renamed = calibrated(probabilities[:, ::-1], 2 - due)
    assert leaves(renamed | {"scaling": 0}) == pytest.approx(leaves(found | {"scaling": 0}), abs=1e-9)
    assert calibrated(probabilities, due, seed=1)["fitted"]["brier"]["value"] != found["fitted"]["brier"]["value"]


def test_calling_the_other_response_a_in_some_pairs_changes_no_accuracy_or_score():
    ratings, _ = pairs_in_both_orders(0, 80)
    mirror, some = {"a": "b", "b": "a", "ab": "ba", "ba": "ab"}, pl.col("item").cast(int) % 3 == 0
    swapped = ratings.filter(some).with_columns(pl.col("label", "order").replace(mirror), p_a="p_b", p_b="p_a")
    before, after = (
        agree(one)["judges"]["j"]["calibrated"]["fitted"] | {"kappa": 0}
        for one in (ratings, pl.concat([ratings.filter(~some), swapped]))
    )
    assert leaves(after) == pytest.approx(leaves(before), abs=1e-9)


def test_steps_get_a_baseline_of_their_own_and_the_fit_is_not_told_them():
    steps = np.arange(150) % 5 + 1
    ratings = with_probabilities(np.array([[0.4, 0.6]] * 150), (steps > 1).astype(int))
    number = pl.col("item").cast(int)
    found = agree(ratings.with_columns(item=number // 5, step=number % 5 + 1))["judges"]["j"]["calibrated"]
    rules = {name: one["accuracy"]["value"] for name, one in found["baselines"].items()}
    assert (found["fitted"]["accuracy"]["value"], rules) == (0.8, {"commonest": 0.8, "commonest_by_step": 1})


def test_every_format_shows_raw_and_calibrated_together():
    report = agree(with_probabilities(*drawn(200, 3)))
    judge = report["judges"]["j"]
    assert judge["calibrated"]["raw"]["accuracy"] == judge["accuracy"]
    figures = [f"{100 * judge['calibrated'][side]['accuracy']['value']:.1f}" for side in ("raw", "fitted")]
    for format in ("md", "html", "tex"):
        table = render(report, format).partition("The judge, raw and calibrated")[2].partition("Reliability, bin")[0]
        assert all(text in table for text in (*figures, "The commonest label")), format
    assert "which beats the" in " ".join(report["summary"])
    assert "Reliability, calibrated" in render(report, "html")
    assert any(entry.startswith("Platt") for entry in report["methods"]["references"])
