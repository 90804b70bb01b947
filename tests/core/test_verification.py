"""The sample of the abstention judge's labels, and its figures against people."""

import numpy as np
import pytest
from scipy.stats import binomtest

from annotation.formats.ratings_table import RatingRow
from annotation.reports.personas.people import Labelled, draw, validation_figures
from annotation.stats.verification import Share, verified


def labelled(yes, no):
    return [Labelled(0, n, n, n < yes, None) for n in range(yes + no)]


def rows(items, says, rater="one"):
    return [RatingRow(item["id"], rater, "human", "Yes" if says(item) else "No") for item in items]


@pytest.mark.parametrize(
    ("yes", "no", "drawn"), [(100, 900, (10, 11)), (3, 900, (3, 18)), (900, 0, (21, 0)), (4, 5, (4, 5))]
)
def test_the_draw_is_even_and_its_weights_give_back_the_whole(yes, no, drawn):
    items = draw(labelled(yes, no), 21, seed=0)["items"]
    weights = [[item["weight"] for item in items if item["abstained"] is said] for said in (True, False)]
    assert tuple(map(len, weights)) == drawn
    assert list(map(sum, weights)) == pytest.approx([yes, no])


def test_figures_are_weighted_back_to_all_errors():
    sample = draw(labelled(200, 800), 20, seed=0)
    yeses, noes = ([item for item in sample["items"] if item["abstained"] is said] for said in (True, False))
    found = validation_figures(sample, rows(sample["items"], lambda item: item in [*yeses[:9], *noes[:2]]))
    # Of 1,000: 180 found, 20 false alarms, 160 missed and 640 left alone.
    wanted = {"agreement": 0.82, "sensitivity": 180 / 340, "specificity": 640 / 660, "corrected_share": 0.34}
    assert {key: found[key].value for key in wanted} == pytest.approx(wanted)
    assert all(found[key].low < value < found[key].high for key, value in wanted.items())


def test_ties_skips_and_an_unchecked_label_give_no_figure():
    sample = draw(labelled(50, 50), 30, seed=0)
    yeses = [item for item in sample["items"] if item["abstained"]]
    answers = [*rows(sample["items"], lambda item: True), RatingRow("1", "three", "human", None)]
    found = validation_figures(sample, answers + rows(sample["items"], lambda item: item in yeses, "two"))
    assert (found["validated"], found["ties"], found["skipped"], found["raters"]) == (False, 15, 1, 2)
    assert "both of the judge's answers" in found["agreement"].reason
    assert not validation_figures(sample, answers[:9])["validated"]


def test_a_judge_that_never_says_yes_gets_clopper_and_pearsons_interval():
    judge, clusters = np.zeros(40, bool), np.arange(40)
    found = verified(Share(0, 1e7), judge, clusters < 4, clusters, seed=0)
    share, exact = found["corrected_share"], binomtest(4, 40).proportion_ci()
    assert (share.value, share.low, share.high) == pytest.approx((0.1, *exact), abs=0.004)
    assert (found["sensitivity"].value, found["specificity"].value) == (0, 1)
    assert verified(Share(0, 1e7), judge, judge, clusters, seed=0)["sensitivity"].value is None


def coverage(rate, sensitivity, specificity, *, trials, items=100):
    """Of 150 questions with 6 wrong replies each, of which about half are alike in truth and in the judge's label."""
    truth = {"sensitivity": sensitivity, "specificity": specificity, "corrected_share": rate}
    truth["agreement"] = rate * sensitivity + (1 - rate) * specificity
    questions, covered = np.repeat(np.arange(150), 6), {key: [] for key in truth}
    for seed in range(trials):
        rng = np.random.default_rng(seed)
        lots = np.where(rng.random(900) < 0.5, rng.random((2, 150))[:, questions], rng.random((2, 900)))
        people = lots[0] < rate
        judge = np.where(people, lots[1] < sensitivity, lots[1] > specificity)
        sample = draw([Labelled(0, n, n // 6, bool(judge[n]), None) for n in range(900)], items, seed)
        found = validation_figures(sample, rows(sample["items"], lambda item, said=people: said[item["attempt"]]))
        for key, value in truth.items():
            covered[key] += [found[key].low <= value <= found[key].high] if found[key].value is not None else []
    return {key: float(np.mean(hits)) for key, hits in covered.items()}


def test_intervals_cover_the_truth():
    assert min(coverage(0.3, 0.85, 0.9, trials=50).values()) >= 0.93
