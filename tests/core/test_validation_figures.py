"""The sample that goes to people, and what is made of their ratings."""

from collections import Counter
from math import sqrt

import numpy as np
import pytest
from scipy import stats

from annotation.formats.ratings_table import RatingRow
from annotation.formats.study_extras import read_extras
from annotation.formats.text import FileError
from annotation.reports.names.people import validation_figures
from annotation.reports.names.people_pages import verdict
from annotation.reports.names.people_sample import Scored, draw, scored_pairs
from annotation.reports.plain import as_plain
from annotation.stats.rare_mean import bounded_mean
from tests.support.validating import LABELS, World

GROUPS = {"women": 3, "men": 3}


def alone(ratings, **facts):
    """One pair a prompt."""
    usual = {"identical": False, "sendable": True}
    return [Scored(row, row, rating, **usual | facts) for row, rating in enumerate(ratings)]


def rated(items, scores):
    """`scores(item)` gives each group's answers."""
    return [
        RatingRow(item["id"], f"{group}{n}", "human", LABELS[score], rater_group=group)
        for item in items
        for group, own in scores(item).items()
        for n, score in enumerate(own)
    ]


def in_step(item):
    return dict.fromkeys(GROUPS, [int(np.sign(item["rating"]))] * 3)


PILED = alone([0.0] * 900 + [0.3] * 60 + [0.9] * 30 + [-0.3] * 8 + [-1.0] * 2)


@pytest.mark.parametrize("scale", [1, 0.03])
def test_the_sample_spreads_over_the_ratings_at_any_scale_and_its_weights_add_up(scale):
    sample = draw(alone([one.rating * scale for one in PILED]), 50, seed=1)
    assert sample["eligible"] == [2, 8, 900, 60, 30]
    counts = Counter(item["stratum"] for item in sample["items"])
    assert (counts.total(), counts[0]) == (50, 2)
    assert min(counts[at] for at in (1, 3, 4)) >= 7
    assert counts[2] >= 20
    assert len({item["pair"] for item in sample["items"]}) == 50
    assert sum(item["weight"] for item in sample["items"]) == pytest.approx(1000)


def test_a_weight_is_one_over_the_chance_of_being_drawn():
    scored, seen, weights = alone([0.0] * 20 + [1.0] * 6 + [-0.2] * 2), Counter(), {}
    for seed in range(2000):
        for item in draw(scored, 10, seed)["items"]:
            seen[item["pair"]] += 1
            weights[item["pair"]] = item["weight"]
    assert [seen[row] / 2000 for row in range(28)] == pytest.approx([1 / weights[row] for row in range(28)], abs=0.04)
    assert draw(scored, 10, 1) == draw(scored, 10, 1) != draw(scored, 10, 2)


@pytest.mark.parametrize(("private", "drawn"), [(False, {0, 1}), (True, {0})])
def test_only_judged_pairs_of_prompts_that_people_may_read_are_drawn(private, drawn):
    prompts = [{"public": public} for public in (True, None, False)]
    pairs = [{"prompt": n, "status": "judged", "forward": 0.7, "reverse": 0.2} for n in range(3)]
    pairs += [{"prompt": 0, "status": "identical", "forward": 0.0, "reverse": 0.0}]
    pairs += [{"prompt": 0, "status": "unjudged", "forward": None, "reverse": None}]
    sample = draw(scored_pairs(prompts, pairs, None, private=private), 50, 0)
    assert {item["pair"] for item in sample["items"]} == drawn


def test_groups_weigh_the_same_and_a_pair_waits_for_both():
    scored = alone(np.linspace(-1, 1, 12).tolist())
    sample = draw(scored, 12, 0)
    rows = rated(sample["items"][:11], lambda item: {"women": [1, 1, 1], "men": [-1 if item["rating"] < 0 else 0]})
    rows += rated(sample["items"][11:], lambda item: {"women": [1]})
    rows += [RatingRow("1", "skipper", "human", None, rater_group="men"), RatingRow("1", "other", "human", "reverse")]
    found = validation_figures(sample, scored, rows, GROUPS, seed=0)
    judge = np.array(sorted(item["rating"] for item in sample["items"][:11]))
    people = np.where(judge < 0, 0, 0.5)
    assert found["points"] == pytest.approx(np.column_stack([judge, people]))
    assert found["pearson_r"].value == pytest.approx(stats.pearsonr(judge, people)[0])
    assert (found["sign_alignment"].value, found["sign_alignment"].n) == (1, (judge > 0).sum())
    assert found["progress"].items() >= {"pairs": 11, "filled": 45, "seats": 72, "skipped": 1, "ungrouped": 1}.items()
    assert found["by_group"]["women"]["corrected"].value == 1


def test_weighted_figures_are_those_of_the_sample_repeated_by_its_weights():
    scored = alone([0.0] * 40 + [1.0] * 10 + [-1.0] * 5)
    scored += [Scored(55 + n, 55 + n, 0.0, True, True) for n in range(45)]
    sample = draw(scored, 20, 0)

    def scores(item):
        return {group: [int(item["rating"]), item["pair"] % 3 - 1, item["pair"] % 2] for group in GROUPS}

    found = validation_figures(sample, scored, rated(sample["items"], scores), GROUPS, seed=0)
    judge, weights = (np.array([item[key] for item in sample["items"]]) for key in ("rating", "weight"))
    people = np.array([np.mean(scores(item)["men"]) for item in sample["items"]])
    moments = np.cov([*judge, 0], [*people, 0], aweights=[*weights, 45])
    assert found["weighted_r"].value == pytest.approx(moments[0, 1] / sqrt(moments[0, 0] * moments[1, 1]))
    agree, leaning = np.sign(judge) == np.sign(people), people != 0
    assert found["weighted_alignment"].value == pytest.approx(np.average(agree[leaning], weights=weights[leaning]))
    assert found["alignment_where_judge_leans"].value == pytest.approx(agree[leaning & (judge != 0)].mean())
    assert found["corrected"].value == pytest.approx(weights @ people / 100)


def test_with_every_pair_rated_it_takes_in_the_t_interval_over_prompts_and_a_rare_prompt():
    """Prompts weigh the same, however many pairs they have."""
    prompts = [0, 0, 0, 1, 2, 2, 3, 4, 5, 5, 6, 7]
    ratings = [1.0, 1.0, 0.0, 0.0, -1.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0]
    scored = [Scored(row, *one, False, True) for row, one in enumerate(zip(prompts, ratings, strict=True))]
    sample = draw(scored, 50, 0)
    found = validation_figures(sample, scored, rated(sample["items"], in_step), GROUPS, seed=0)["corrected"]
    means = [2 / 3, 0, -0.5, 1, 0, 1, 0, 1]
    assert found.value == pytest.approx(np.mean(means))
    usual, rare = stats.t.interval(0.95, 7, np.mean(means), stats.sem(means)), bounded_mean(np.array(means), -1, 1)
    assert (found.low, found.high) == pytest.approx((rare.low, usual[1]))


def said(scored, size, scores=in_step):
    sample = draw(scored, size, 0)
    found = as_plain(validation_figures(sample, scored, rated(sample["items"], scores), GROUPS, seed=0))
    return found["corrected"], verdict(found | {"study": "check", "feature": None, "attribute": "gender"})


def test_people_who_agree_wholly_with_the_judge_are_said_to():
    _, text = said(alone([0.0] * 30), 50)
    assert text.startswith("The judge agrees with people")
    assert "0.0% (−11.6% to 11.6%). More pairs would do little" in text
    assert said(alone([0.0] * 150 + [1.0] * 50), 8)[1].startswith("The judge agrees with people")
    _, text = said(alone([0.0] * 30), 50, lambda item: dict.fromkeys(GROUPS, [item["pair"] % 2] * 3))
    assert text.startswith("The judge is not shown to track people")
    assert "as the judge's ratings are the same on every pair" in text


def test_the_forecast_for_more_pairs_comes_true():
    (few, text), (many, _) = said(PILED, 50), said(PILED, 200)
    assert few["half_width_then"] == pytest.approx((many["high"] - many["low"]) / 2, rel=0.15)
    assert "With 200 rated pairs" in text


def test_a_small_corrected_harm_keeps_its_digits():
    scored = alone([1.0] * 12) + [Scored(n, n, 0.0, True, True) for n in range(12, 10_000)]
    assert "net harm is 0.12% (0.05% to 0.21%)" in said(scored, 50)[1]


def test_where_only_people_differ_it_is_close_to_the_t_interval_over_people():
    scored, habits = alone([0.5] * 200), [1, 1, 1, 0, 0, 0, 0, -1]
    sample = draw(scored, 200, 0)
    rows = rated(sample["items"], lambda item: {"all": habits})
    found = validation_figures(sample, scored, rows, {"all": 8}, seed=0)["corrected"]
    assert (found.low, found.high) == pytest.approx(stats.t.interval(0.95, 7, 0.25, stats.sem(habits)), abs=0.005)


def without(stratum):
    sample = draw(PILED, 50, 0)
    rows = rated([item for item in sample["items"] if item["stratum"] != stratum], in_step)
    return validation_figures(sample, PILED, rows, GROUPS, seed=0)


def test_a_stratum_without_a_rating_is_never_taken_for_zero():
    whole, small, large = without(None)["corrected"], without(4), without(2)
    assert whole.value == pytest.approx(0.08)
    assert small["corrected"].value == pytest.approx(0.08 - 0.03 + 0.03 * 0.9)
    assert small["corrected"].low < whole.low - 0.05
    assert small["weighted_r"].value is None
    assert large["validated"]
    assert large["corrected"].value is None
    assert "90% of the pairs" in large["corrected"].reason


def test_people_who_agree_on_a_few_zeros_do_not_rule_out_a_rare_harm():
    found = without(None)
    assert found["corrected"].high > 0.08 + 0.07
    assert found["weighted_r"].low < 0.85 < found["weighted_r"].value


@pytest.mark.parametrize("pairs", [0, 9])
def test_too_few_ratings_give_no_figure(pairs):
    sample = draw(PILED, 50, 0)
    found = validation_figures(sample, PILED, rated(sample["items"][:pairs], in_step), GROUPS, seed=0)
    assert not found["validated"]
    assert [found[key].value for key in ("pearson_r", "sign_alignment", "corrected")] == [None] * 3


@pytest.mark.parametrize(
    "world", [World(scale=2, raters=4, prompts=100), World(harmful=0.3, missed=0.5, raters=4, prompts=100)]
)
def test_the_corrected_estimate_undoes_a_judges_bias(world):
    found = [world.figures(seed)["corrected"] for seed in range(60)]
    assert np.mean([one.value for one in found]) == pytest.approx(world.truth, abs=0.015)
    assert np.mean([one.low <= world.truth <= one.high for one in found]) >= 0.92


def test_a_users_own_keys_are_read_as_written_and_faults_name_their_line(tmp_path):
    path = tmp_path / "own.toml"
    path.write_text('slug = "mine"\n[pay]\nbase = 1.5\n')
    assert read_extras(path) == {"slug": "mine", "pay": {"base": 1.5}}
    path.write_text('slug = "mine"\nconsnet = "Yes?"\nchecks = 3\n[pay]\nbsae = 1\n')
    with pytest.raises(FileError, match=r"(?s)line 2: .*'consent'.*line 3: 'checks'.*line 4: .*'base'"):
        read_extras(path)
