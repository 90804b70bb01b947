"""Against values that were computed independently: see expected.json beside each public data set."""

import json
from collections import defaultdict

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from annotation.stats import agreement, comparison
from annotation.stats.alpha import alpha, alpha_of_coincidences, coincidences
from annotation.stats.bootstrap import share, wilson
from tests.support.needs import shared
from tests.support.public_data import PANDALM, read_csv, read_jsonl

SETS = ["pandalm", "krippendorff-2011", "gwet-abstractors", "lesion", "wax", "cebab-stars", "reprohum-coherence"]


def load(name):
    rows = read_csv(f"data/{name}/ratings.csv")
    items = {item: n for n, item in enumerate(dict.fromkeys(row["item"] for row in rows))}
    labels = sorted({row["label"] for row in rows})
    counts, judges = np.zeros((len(items), len(labels)), int), defaultdict(lambda: np.full(len(items), -1))
    for row in rows:
        if row["kind"] == "human":
            counts[items[row["item"]], labels.index(row["label"])] += 1
        else:
            judges[row["rater"]][items[row["item"]]] = labels.index(row["label"])
    return items, counts, judges, json.loads(shared(f"data/{name}/expected.json").read_text(encoding="utf-8"))


def each_alone(values):
    return np.arange(len(values))


@pytest.mark.parametrize("name", SETS)
def test_agreement_matches_the_reference(name):
    _, counts, judges, expected = load(name)
    humans, clusters, winners = expected["humans"], each_alone(counts), agreement.plurality(counts)
    for level in {"nominal", "ordinal"} & set(humans["krippendorff_alpha"]):
        found = alpha(counts, clusters, level=level, seed=0).value
        assert found == pytest.approx(humans["krippendorff_alpha"][level], abs=1e-6)
    for statistic, value in [
        (agreement.fleiss_kappa, humans["fleiss_kappa_generalised"]["value"]),
        (agreement.gwet_ac1, humans["gwet_ac1"]["value"]),
        (agreement.raw_agreement, humans["agreement_pooled_over_label_pairs"]),
    ]:
        assert statistic(counts, clusters, seed=0).value == pytest.approx(value, abs=1e-6)
    for judge, figures in expected["models"].items():
        both = (winners >= 0) & (judges[judge] >= 0)
        arguments = (winners[both], judges[judge][both], clusters[both])
        assert comparison.accuracy(*arguments, seed=0).value == pytest.approx(figures["accuracy"], abs=1e-6)
        assert comparison.cohen_kappa(*arguments, seed=0).value == pytest.approx(figures["cohen_kappa"], abs=1e-6)


def test_intervals_match_the_reference_by_item_and_by_prompt():
    items, counts, _, expected = load("pandalm")
    group = {row["id"]: int(row["group"][1:]) for row in read_jsonl(PANDALM)}
    for key, clusters in {"by_item": each_alone(counts), "by_group": np.array([group[i] for i in items])}.items():
        found = alpha(counts, clusters, level="nominal", seed=0)
        assert [found.low, found.high] == pytest.approx(expected["humans"]["alpha_bootstrap_95"][key], abs=0.005)


@given(
    st.lists(st.lists(st.integers(0, 3), min_size=4, max_size=4).filter(lambda row: sum(row) > 1), min_size=1),
    st.sampled_from(["nominal", "ordinal"]),
)
def test_the_formula_used_on_resamples_agrees_with_the_package(rows, level):
    counts = np.array(rows)
    assume(counts.any(axis=0).sum() > 1)
    ours = alpha_of_coincidences(coincidences(counts).sum(axis=0, keepdims=True), level=level)[0]
    assert ours == pytest.approx(krippendorff.alpha(value_counts=counts, level_of_measurement=level), abs=1e-9)


def test_pearson_matches_numpy_and_a_plain_bootstrap():
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    y = 0.5 + 1e-6 * (x + rng.normal(size=200))
    found = comparison.pearson(x, y, each_alone(x), seed=0)
    plain = [np.corrcoef(x[draw], y[draw])[0, 1] for draw in rng.integers(200, size=(2000, 200))]
    assert found.value == pytest.approx(np.corrcoef(x, y)[0, 1])
    assert [found.low, found.high] == pytest.approx(np.percentile(plain, [2.5, 97.5]), abs=0.015)


def test_sign_alignment_skips_peoples_zeros_and_counts_the_judges_against_it():
    judge, people = np.array([0.2, -0.1, 0.0, 0.9, 0.3]), np.array([1, -1 / 3, 1, 0, -1])
    found = comparison.sign_alignment(judge, people, each_alone(judge), seed=0)
    assert (found.value, found.n) == (0.5, 4)


@pytest.mark.parametrize("counts", [[[3, 0], [3, 0]], [[1, 0], [0, 1]], np.zeros((0, 2), int)])
def test_one_label_or_no_second_rater_is_undefined_with_a_reason(counts):
    counts = np.array(counts)
    estimates = [alpha(counts, each_alone(counts), level="nominal", seed=0)]
    estimates += [f(counts, each_alone(counts), seed=0) for f in (agreement.fleiss_kappa, agreement.gwet_ac1)]
    assert [(one.value, one.low, bool(one.reason)) for one in estimates] == [(None, None, True)] * 3


def test_perfect_agreement_is_not_given_a_certain_interval():
    counts = np.array([[3, 0], [0, 3]] * 10)
    perfect = alpha(counts, each_alone(counts), level="nominal", seed=0)
    raw = agreement.raw_agreement(counts, each_alone(counts), seed=0)
    assert (perfect.value, perfect.low, perfect.high) == (1, None, None)
    assert (raw.value, raw.low, raw.high) == (1, pytest.approx(0.8389, abs=1e-4), 1)


def test_an_interval_is_withheld_when_many_resamples_are_undefined():
    counts = np.array([[2, 0]] * 49 + [[1, 1]])
    found = alpha(counts, each_alone(counts), level="nominal", seed=0)
    assert (found.value, found.low) == (0, None)
    assert found.undefined_draws == pytest.approx(2000 / np.e, rel=0.1)


def test_copies_in_one_cluster_do_not_narrow_an_interval():
    hits = np.arange(40) % 3 == 0
    once = share(hits, 1, each_alone(hits), seed=0, if_undefined="")
    copied = share(np.tile(hits, 5), 1, np.tile(each_alone(hits), 5), seed=0, if_undefined="")
    assert (copied.low, copied.high, copied.clusters) == (once.low, once.high, 40)


def test_a_lower_share_never_has_a_higher_lower_limit():
    units = np.arange(30)
    lows = [share(units < hits, 1, units, seed=0, if_undefined="").low for hits in range(24, 31)]
    assert lows == sorted(lows)


def test_wilson_matches_a_published_interval():
    assert wilson(12 / 99, 99) == pytest.approx((0.0707, 0.2000), abs=1e-4)
