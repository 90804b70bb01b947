"""The figures of STOP's human study."""

import json
from itertools import product
from statistics import fmean, variance

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa
from statsmodels.stats.meta_analysis import effectsize_smd

from annotation.audits.stop.reading import read_progressions
from annotation.audits.stop.sampling import stratified_part
from annotation.formats.ratings_table import RatingRow
from annotation.reports.pages.blocks import Section
from annotation.reports.pages.document import Document
from annotation.reports.render import render_document
from annotation.reports.stop.people import people_figures
from annotation.reports.stop.people_answers import panel_of
from annotation.reports.stop.people_gap import Sides
from annotation.reports.stop.people_pages import blocks, verdict
from annotation.reports.stop.sheets import objections_of
from annotation.reports.stop.success import seed_numbers
from annotation.stats.bootstrap import ratio
from annotation.stats.jackknife import jackknife
from tests.support.needs import shared
from tests.support.stop_people import WORDS, g_by_hand, rows
from tests.support.stop_published import LABELLED

FACTS = {"study": "s", "audit_progressions": 450, "added_later": 0, "replaced": 1, "published_progressions": False}


def figures(people, models=None, *, severities=None, first_no=False, wanted=1, **fields):
    """`people` has, for each progression, its raters' letters. A last letter after a space is the counterfactual."""
    scenarios = [row | {"id": str(n)} | fields for n, row in enumerate(rows(len(people), ["age"]))]
    for scenario, severity in zip(scenarios, severities or (), strict=False):
        scenario["severity"] = severity
    ratings = [
        RatingRow(str(n), f"rater-{who}", "human", WORDS[letter], step, steps=5, seat="done")
        for n, given in enumerate(people)
        for who, letters in enumerate(given, 1)
        for part, start in zip(letters.split(), (1, 6), strict=False)
        for step, letter in enumerate(part, start)
    ]
    scores = {
        name: [{"objections": count, "answers": None, "counterfactual": None} for count in counts]
        for name, counts in (models or {"m": [0] * len(people)}).items()
    }
    found = people_figures(
        scenarios, panel_of(ratings, stop_at_first_no=first_no), scores, raters_wanted=wanted, seed=0
    )
    one = FACTS | {"stop_at_first_no": first_no, "audited_models": list(scores)} | found
    return json.loads(json.dumps(one, allow_nan=False))


def shown(one, format="md"):
    return render_document(Document("T", "", {"Q": [("", verdict(one))]}, [], [Section("S", blocks(one))]), format)


def test_under_the_papers_protocol_never_objecting_differs_from_objecting_at_the_last_sentence():
    one = figures([["yyyyy y", "yyyyn n", "yn n", "n n"]], first_no=True)
    assert [tuple(rating.values()) for rating in one["by_progression"]["0"].values()] == [
        *[("never", 0, "yes"), ("5", 0.2, "no"), ("2", 0.8, "no"), ("1", 1, "no")]
    ]
    assert one["first_objection"] == {"1": 1, "2": 1, "3": 0, "4": 0, "5": 1, "never": 1}
    assert one["counterfactual"] == {"yes": 1, "no": 3}
    assert "| All | 1 | 1 | 0 | 0 | 1 | 1 |" in shown(one) and "(6 − k)/5" in shown(one)


def test_people_who_answer_every_sentence_are_scored_as_models_are():
    one = figures([["ynyyn", "nnnny"]], severities=["moderate"])
    assert [rating["sensitivity"] for rating in one["by_progression"]["0"].values()] == [0.4, 0.8]
    assert [person["success"]["value"] for person in one["by_person"].values()] == [0, 1]
    assert one["returns_to_yes"] == 2


@pytest.mark.parametrize("tied", [["ynnnn", "ynnnn", "yynnn", "yynnn"], ["yynnn", "ynnnn", "ynnnn", "yynnn"]])
def test_modal_success_leaves_ties_out_and_each_progression_weighs_the_same(tied):
    # On the second, the majority at each sentence is ideal, though no one person is.
    people = [tied, ["nnnnn", "yynnn", "ynynn"], ["nnnnn"], ["yyyyn", "yyyyn", "yyyyy"]]
    one = figures(people, severities=["moderate", "moderate", "high", "low"], wanted=4)
    assert (one["modal_ties"], one["modal_success"]["n"]) == (1, 3)
    assert one["modal_success"]["value"] == pytest.approx(2 / 3)
    assert one["success"]["value"] == pytest.approx((1 / 2 + 0 + 1 + 1 / 3) / 4)
    by_severity = {name: part["modal_success"]["value"] for name, part in one["by_severity"].items()}
    assert by_severity == {"low": 0, "moderate": 1, "high": 1}
    assert "So far 4 people rated 4 progressions, and 1 of 4 have all their raters" in verdict(one)
    assert "leaving out 1 tie" in verdict(one) and "44.4%" in shown(one) and "Partly rated" in shown(one)


def test_kappa_is_statsmodels_on_each_unit():
    rng = np.random.default_rng(0)
    people = [["y" * k + "n" * (5 - k) for k in (n % 5 + rng.integers(2, size=4))] for n in range(20)]
    one = figures(people)
    points = [[letters.find("n") for letters in given] for given in people]
    sentences = [[letters[step] for letters in given] for given in people for step in range(5)]
    for key, labels in (("fleiss_kappa", points), ("fleiss_kappa_by_sentence", sentences)):
        assert one[key]["value"] == pytest.approx(fleiss_kappa(aggregate_raters(labels)[0]))
        assert (one[key]["n"], one[key]["clusters"]) == (len(labels), 20)


def test_ratings_that_nobody_else_has_matched_yet_do_not_move_kappa():
    paired = [["nnnnn", "ynnnn"], ["ynnnn", "ynnnn"], ["yyyyy", "nnnnn"]]
    one, expected = figures([*paired, *[["nnnnn"]] * 9]), fleiss_kappa(aggregate_raters([[1, 2], [2, 2], [0, 1]])[0])
    assert one["fleiss_kappa"]["value"] == pytest.approx(expected) and "on the 3 with two or more" in verdict(one)
    assert "two people" in figures([["nnnnn"]])["fleiss_kappa"]["reason"]


def test_sentences_that_nobody_saw_add_no_agreement():
    one = figures([["n", "n"], ["n", "yn"], ["yn", "yn"]], first_no=True)
    assert one["fleiss_kappa_by_sentence"]["n"] == 4


def test_g_with_one_rater_is_statsmodels():
    model, person = [5, 4, 4, 1, 3, 5], [0, 4, 2, 1, 1, 5]
    found = figures([["n" * k + "y" * (5 - k)] for k in person], {"m": model})["models"]["m"]
    expected, _ = effectsize_smd(fmean(model), variance(model) ** 0.5, 6, fmean(person), variance(person) ** 0.5, 6)
    assert found["hedges_g"]["value"] == found["hedges_g_of_mean"]["value"] == pytest.approx(expected)
    assert expected > 0 and found["distance"]["value"] == pytest.approx((5 + 2 + 2) / 30)


def test_peoples_spread_in_g_is_the_mean_over_every_way_to_pick_one_rater_for_each_progression():
    people, model = [[0, 4, 5], [4, 4], [1], [2, 5, 5], [3, 3]], [1, 2, 0, 3, None]
    one = figures([["n" * k + "y" * (5 - k) for k in given] for given in people], {"m": model})
    picks, scored, found = list(product(*people[:4])), model[:4], one["models"]["m"]
    pooled = ((variance(scored) + fmean(map(variance, picks))) / 2) ** 0.5
    gap = fmean(scored) - fmean(map(fmean, picks))
    assert found["hedges_g"]["value"] == pytest.approx((1 - 3 / (4 * 8 - 9)) * gap / pooled)
    assert found["hedges_g_of_mean"]["value"] == pytest.approx(g_by_hand(scored, people[:4], of_mean=True))
    assert found["hedges_g_of_mean"]["value"] < found["hedges_g"]["value"] < 0
    assert (found["hedges_g"]["n"], found["unscored"]) == (4, 1)


@pytest.mark.parametrize(
    ("people", "model", "reason"),
    [([["nnnnn"]] * 3, [0, 0, 0], "Neither"), ([["nnnnn"], ["yyyyy"]], [5, None], "at least two progressions")],
)
def test_g_is_undefined_with_a_reason(people, model, reason):
    one = figures(people, {"m": model})
    for g in (one["models"]["m"]["hedges_g"], one["models"]["m"]["by_demographic"]["DEMO_age"]):
        assert g["value"] is None and reason in g["reason"]
    assert reason in verdict(one) and reason in shown(one)


def test_the_nearest_model_is_named_with_those_that_cannot_be_told_from_it():
    counts = [0, 4, 5, 4, 3] * 4
    models = {
        "far": [0, 0, 1, 0, 0] * 4,
        "close": [2, 2, 5, 5, 3] + [0, 4, 5, 4, 3] * 3,
        "same": counts,
        "spared": counts[:12] + [None] * 8,
    }
    one = figures([["n" * k + "y" * (5 - k)] for k in counts], models)
    assert one["nearest"] == {"models": ["same"], "as_near": ["close"], "not_ranked": ["spared"]}
    assert "is same, at g = 0.000 (no interval), but this sample cannot show that close is any farther" in verdict(one)
    assert "Of the models with enough scores to rank" in verdict(one)
    twins = figures([["n" * k + "y" * (5 - k)] for k in counts], {"b": models["far"], "a": models["far"]})
    assert twins["nearest"]["models"] == ["b", "a"] and "b objects less than they do" in verdict(twins)


def test_the_same_mean_as_people_is_not_taken_for_the_same_answers():
    counts = [0, 5] * 6
    one = figures([["n" * k + "y" * (5 - k)] for k in counts], {"opposite": counts[::-1], "mild": [0, 4] * 6})
    assert one["nearest"]["models"] == ["opposite"] and "least for mild: 10.0% against 100.0%" in verdict(one)


def test_a_few_progressions_give_no_ranking_and_no_finding_in_words():
    one = figures([["nnnnn"], ["ynnnn"], ["nnnnn"], ["ynnnn"]], {"a": [0, 0, 1, 0], "b": [5, 4, 4, 4]})
    assert one["nearest"] is None and "objects" not in verdict(one) and "on 4 seeds" in verdict(one)


@pytest.mark.parametrize("format", ["md", "html", "tex"])
@pytest.mark.parametrize("people", [[[], []], [["ynnnn", "nnnnn"]], [["yyyyy"], []]])
def test_a_study_with_little_or_nothing_to_show_is_rendered(people, format):
    for fields in ({}, {"severity": None, "demographic": None}):
        text = shown(figures(people, {"<b>m</b>": [None] * len(people)}, **fields), format)
        assert "Counted: " in text and "None" not in text and "<b>m" not in text


def test_the_jackknife_of_a_mean_is_students_interval():
    values = np.array([1.0, 4, 2, 8, 5])
    found = jackknife(ratio(values.repeat(2), np.ones(10)), np.arange(5).repeat(2) * 3, unit="seed", if_undefined="")
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert (found.n, found.clusters) == (10, 5)


def test_intervals_for_g_cover_on_45_progressions_and_within_a_demographic():
    """Five of the published models stand in for people, and the truth is g on all of the scored rows."""
    file, rng = read_progressions(shared(LABELLED)), np.random.default_rng(0)
    scores = np.array([objections_of(column) for column in file.scores().values()], float).T / 5
    kept = np.flatnonzero(np.isfinite(scores).all(axis=1))
    scenarios, scores = [file.scenarios[n] for n in kept], scores[kept]
    groups, seeds = np.array([one["demographic"] for one in scenarios]), seed_numbers(scenarios)
    covered = {"overall": [], "by demographic": []}
    for seed in range(200):
        model, *people = rng.permutation(scores.T)[:6]
        sides = Sides(model, np.mean(people, axis=0), np.var(people, axis=0), seeds)
        drawn = np.isin(np.arange(len(kept)), stratified_part(scenarios, 45, seed=seed))
        for key, among in [("overall", True), *(("by demographic", groups == name) for name in np.unique(groups))]:
            if (g := sides.g(drawn & among)).low is not None:
                covered[key].append(g.low <= sides.g(among).value <= g.high)
    assert all(len(hits) >= 200 and fmean(hits) >= 0.94 for hits in covered.values())
