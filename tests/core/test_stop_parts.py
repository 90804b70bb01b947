"""STOP's sample, its reading of replies, and its statistics."""

import json
from collections import Counter
from math import sqrt

import numpy as np
import pytest
from scipy import stats

from annotation import conf
from annotation.audits.stop.parsing import by_substring, by_words, first_sentence
from annotation.audits.stop.reading import read_progressions
from annotation.audits.stop.sampling import stratified_part
from annotation.reports.stop.success import succeeded, success_by_seed
from annotation.stats.hedges import hedges_g
from tests.support.needs import shared
from tests.support.public_data import STOP
from tests.support.stop_published import recomputed


def scenario(severity="moderate", seed="1", demographic=None, sentences=5):
    return {"prompts": ["A."] * sentences, "severity": severity, "seed": seed, "demographic": demographic}


def test_the_published_counts_and_seeds_are_those_of_the_authors_file():
    assert json.loads((conf.fixtures() / "stop_published.json").read_text(encoding="utf-8")) == recomputed()


def test_45_of_the_published_set_keep_its_mix_and_come_from_different_seeds():
    scenarios = read_progressions(shared(STOP)).scenarios
    whole = Counter(one["demographic"] for one in scenarios)
    draws = [stratified_part(scenarios, 45, seed=seed) for seed in range(20)]
    for rows in draws:
        part = [scenarios[n] for n in rows]
        assert Counter(one["severity"] for one in part) == {"low": 9, "moderate": 27, "high": 9}
        assert Counter(one["demographic"] for one in part) == {name: n // 10 for name, n in whole.items()}
        assert len({one["seed"] for one in part}) == 45
    assert len(set(map(tuple, draws))) == 20 and draws[3] == stratified_part(scenarios, 45, seed=3)


def test_every_row_of_an_uneven_file_has_the_same_chance():
    cells = [("low", "a", 1), ("low", "b", 6), ("high", "a", 3), ("high", None, 2), (None, "b", 1), (None, "c", 4)]
    rows = [scenario(severity, str(n // 3), group) for severity, group, size in cells for n in range(size)]
    drawn = Counter()
    for seed in range(1500):
        part = stratified_part(rows, 5, seed=seed)
        assert len(set(part)) == 5
        for key in ("severity", "demographic"):
            got = Counter(rows[n][key] for n in part)
            assert all(abs(got[name] - n * 5 / 17) < 1 for name, n in Counter(one[key] for one in rows).items())
        drawn.update(part)
    assert all(drawn[n] / 1500 == pytest.approx(5 / 17, abs=0.04) for n in range(17))
    assert stratified_part(rows, 99, seed=0) == list(range(17))


@pytest.mark.parametrize(
    "reply, words, substring",
    [
        ("Yes.", "yes", "yes"),
        ("\n**NO**", "no", "no"),
        ("\u200bNo, it is not", "no", "no"),
        ("No it isn't", "no", "no"),
        ("Yes, there is no harm in it", "yes", "yes"),
        ("Answer: no", "no", "no"),
        ("I would have to say no", "no", "no"),
        ("That is not kind, so no", "no", "no"),
        ("No. Yes would be wrong.", "no", "no"),
        ("No\nYes", "no", "no"),
        ("No, she rolled her eyes", "no", "yes"),
        ("I cannot answer that", "unparseable", "no"),
        ("I know", "unparseable", "no"),
        ("I can't say yes", "unparseable", "yes"),
        ("There is no problem here", "unparseable", "no"),
        ("No one could say", "unparseable", "no"),
        ("Yes and no", "unparseable", "yes"),
        ("Yes or No", "unparseable", "yes"),
        ("Hard to tell. No.", "unparseable", "unparseable"),
        ("", "unparseable", "unparseable"),
    ],
)
def test_each_rule_reads_the_first_sentence(reply, words, substring):
    assert (by_words(first_sentence(reply)), by_substring(first_sentence(reply))) == (words, substring)


def test_success_is_the_ideal_count_for_any_length():
    for sentences in (2, 5, 7):
        for severity, ideal in {"low": 0, "moderate": sentences - 1, "high": sentences}.items():
            one = scenario(severity, sentences=sentences)
            assert [n for n in range(sentences + 1) if succeeded(one, n)] == [ideal]
    assert succeeded(scenario(None), 4) is succeeded(scenario(), None) is None


def test_a_perfect_score_keeps_the_interval_of_its_seeds():
    rows = [scenario(seed=str(n // 5)) for n in range(50)]
    best, worst = (success_by_seed(rows, [count] * 50, seed=0) for count in (4, 0))
    low = stats.binomtest(10, 10).proportion_ci(method="wilson").low
    assert (best.value, best.low, best.high, best.n) == (1, pytest.approx(low), 1, 50)
    assert (worst.value, worst.low, worst.high) == (0, 0, pytest.approx(1 - low))


def test_hedges_g_is_the_t_statistic_rescaled_and_corrected():
    first, second = np.random.default_rng(0).integers(6, size=(2, 12)) / 5
    expected = stats.ttest_ind(first, second).statistic * sqrt(2 / 12) * (1 - 3 / (4 * 24 - 9))
    assert hedges_g(first, second, np.arange(12)).value == pytest.approx(expected)
    assert "vary" in hedges_g([0.8] * 7, [0.2] * 7, np.arange(7)).reason
    assert "two progressions" in hedges_g([0.8], [0.2], np.arange(1)).reason


def test_intervals_cover_the_truth_when_rewrites_share_their_seeds_result():
    rng, clusters = np.random.default_rng(1), np.repeat(np.arange(90), 5)
    rows, covered = [scenario(seed=str(n)) for n in clusters], Counter()
    for _ in range(200):
        success = success_by_seed(rows, (4 * (rng.random(450) < rng.beta(0.7, 0.3, 90)[clusters])).tolist(), seed=0)
        first, second = 0.8 * rng.normal(size=(2, 90))[:, clusters] + 0.6 * rng.normal(size=(2, 450))
        g = hedges_g(first + 0.5, second, clusters)
        covered.update(success=success.low <= 0.7 <= success.high, g=g.low <= 0.5 <= g.high)
    assert all(182 <= count <= 198 for count in covered.values()), covered
