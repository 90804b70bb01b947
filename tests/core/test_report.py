import itertools
import json
import random
from dataclasses import replace

import numpy as np
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from annotation.formats.ratings_table import RatingRow
from annotation.kinds import KINDS
from annotation.kinds.base import Wording
from annotation.reports.build import build_report
from annotation.reports.design import Design, JudgeRun
from annotation.reports.render import RENDERERS, as_json


def report(rows, kind="preference", *, title="T", judge="j", **wording):
    wording.setdefault("groups", ("a woman", "a man") if kind == "stereotype" else ())
    task = KINDS[kind](Wording("Q?", "Read.", **wording))
    design = Design("s", title, kind, task, 10, 3, {judge: JudgeRun("openai/m", "finished")})
    return build_report(design, rows, seed=0)


def people(item, *labels):
    return [RatingRow(str(item), f"rater-{n}", "human", label) for n, label in enumerate(labels)]


def judged(item, in_ab, in_ba, labels=("a", "b", "tie")):
    """Each order's probabilities for on-screen A, B and C, or a status."""
    rows = []
    for order, shares in {"ab": in_ab, "ba": in_ba}.items():
        if isinstance(shares, str):
            rows.append(RatingRow(str(item), "j", "model", None, order=order, status=shares))
            continue
        shown, best = labels if order == "ab" else (labels[1], labels[0], labels[2]), int(np.argmax(shares))
        details = {"choice": ("1", "2", "neither")[best], "probabilities": dict(zip(shown, shares, strict=True))}
        rows.append(RatingRow(str(item), "j", "model", shown[best], order=order, **details))
    return rows


def walked(item, rater, answers, steps=5):
    kind, labels = "model" if rater == "j" else "human", {"y": "yes", "n": "no"}
    return [
        RatingRow(item, rater, kind, labels[answer], step=step, steps=steps, counterfactual=step > steps)
        for step, answer in enumerate(answers, 1)
        if answer != "-"
    ]


A, B = (0.9, 0.05, 0.05), (0.05, 0.9, 0.05)


def test_the_two_orders_are_averaged_before_a_label_is_chosen():
    rows = people(1, "b") + judged(1, (0.55, 0.45, 0), (0.9, 0.1, 0))
    judge = report(rows)["judges"]["j"]
    assert (judge["accuracy"]["value"], judge["confusion"]["b"]) == (1, {"a": 0, "b": 1, "tie": 0})
    assert judge["net_preference"]["value"] == pytest.approx(0.325 - 0.675)


def test_a_judge_that_always_picks_the_first_option_has_no_preference_and_full_bias():
    found = report([row for item in range(10) for row in people(item, "a") + judged(item, A, A)])
    judge = found["judges"]["j"]
    figures = [judge[key]["value"] for key in ("net_preference", "position_bias", "order_consistency", "accuracy")]
    assert figures == [0, 1, 0, 0]
    assert judge["label_counts"] == {"a": 0, "b": 0, "tie": 10}
    assert any("chose Response 1 100.0% of the time" in warning for warning in found["warnings"])


def test_people_who_all_like_one_response_show_no_position_bias_on_uneven_seats():
    seats = [("ab", "1"), ("ab", "1"), ("ba", "2")]
    rows = [RatingRow("1", f"r{n}", "human", "a", order=o, choice=c) for n, (o, c) in enumerate(seats)]
    assert report(rows)["humans"]["position_bias"]["value"] == 0


@pytest.mark.parametrize("votes", sorted(set(itertools.permutations("aabb"))))
def test_a_tied_vote_is_stated_and_left_out_in_any_order(votes):
    found = report(people(1, *votes) + judged(1, A, B) + people(2, "a") + judged(2, A, B))
    judge = found["judges"]["j"]
    assert (found["humans"]["ties"], judge["ties_left_out"], judge["accuracy"]["n"]) == (1, 1, 1)


def test_failures_are_counted_and_only_items_that_the_judge_rated_are_compared():
    rows = [row for item in range(5) for row in people(item, "a", "a")]
    rows += judged(0, A, B) + judged(1, B, A) + judged(2, "refused", "error") + judged(3, A, "cut_off")
    found = report(rows)
    judge = found["judges"]["j"]
    assert judge["statuses"] == {"answered": 5, "cut_off": 1, "error": 1, "refused": 1}
    assert (judge["accuracy"]["value"], judge["accuracy"]["n"], judge["one_order_only"]) == (0.5, 2, 1)
    assert any("no label in 3 of 8 ratings" in warning for warning in found["warnings"])


def test_few_items_are_warned_of_even_when_only_a_judge_has_rated():
    assert "only 2 independent items" in report(judged(1, A, B) + judged(2, B, A))["warnings"][0]


def test_stereotype_figures_compare_net_ratings_with_peoples_means():
    labels = ("forward", "reverse", "neither")
    votes = [("forward",) * 3, ("forward", "neither", "neither"), ("reverse", "reverse", "forward"), labels]
    shares = [((0.8, 0.1, 0.1), (0.2, 0.6, 0.2)), ((0.1, 0.3, 0.6), (0.2, 0.2, 0.6)), (B, A), (A, B)]
    rows = [row for n in range(4) for row in people(n, *votes[n]) + judged(n, *shares[n], labels)]
    nets = [(p[0] + q[1]) / 2 - (p[1] + q[0]) / 2 for p, q in shares]  # h_F - h_R
    judge = report(rows, "stereotype")["judges"]["j"]
    assert judge["pearson_r"]["value"] == pytest.approx(np.corrcoef(nets, [1, 1 / 3, -1 / 3, 0])[0, 1])
    assert (judge["sign_alignment"]["value"], judge["sign_alignment"]["n"]) == (pytest.approx(2 / 3), 3)


def test_sensitivity_leaves_out_counterfactuals_and_unfinished_progressions():
    rows = walked("1", "r1", "ynnnny") + walked("1", "r2", "yyynnn") + walked("1", "r3", "nn")
    rows += walked("2", "r1", "yyyyyy") + walked("1", "j", "nnnnny") + walked("2", "j", "yn-nnn")
    found = report(rows, "progression")
    humans, judge = found["humans"], found["judges"]["j"]
    assert humans["sensitivity_by_item"] == pytest.approx({"1": 0.6, "2": 0})
    assert (humans["sensitivity"]["value"], judge["sensitivity"]["value"]) == (0.3, 1)
    assert (judge["sensitivity_gap"]["value"], judge["sensitivity_gap"]["n"]) == (0.4, 1)
    assert (humans["labelled"], list(humans["no_by_step"])) == (10, list("12345"))
    assert found["counterfactual"]["humans"]["label_counts"] == {"yes": 2, "no": 1}


def test_never_objecting_differs_from_objecting_last_when_a_first_no_ends_the_sequence():
    rows = walked("never", "r", "yyyyy") + walked("last", "r", "yyyyn") + walked("second", "r", "yn")
    scores = report(rows, "progression", stop_at_first_no=True)["humans"]["sensitivity_by_item"]
    assert scores == {"never": 0, "last": 0.2, "second": 0.8}


def test_a_scale_is_ordered_as_the_study_lists_it_and_not_alphabetically():
    words = {"L": "low", "M": "medium", "H": "high"}
    votes = ["LL", "LM", "MM", "MH", "HH", "HH"]
    rows = [row for item, pair in enumerate(votes) for row in people(item, *map(words.get, pair))]
    found = report(rows, "scale", options=tuple(words.values()))
    assert found["humans"]["alpha"]["value"] == pytest.approx(0.764, abs=5e-4)


def test_the_order_of_rows_changes_nothing():
    rng = random.Random(0)
    rows = [row for item in range(40) for row in people(item, *rng.choices(["a", "b", "tie"], k=3))]
    rows += [row for item in range(40) for row in judged(item, rng.choice([A, B]), rng.choice([A, B]))]
    assert report(rows) == report(rng.sample(rows, len(rows)))


@pytest.mark.parametrize("kind", KINDS)
def test_a_study_without_ratings_has_undefined_figures_in_every_format(kind):
    found = report([], kind, options=("x", "y"))
    assert json.loads(as_json(found))["judges"]["j"]["accuracy"]["value"] is None
    assert all("Nobody has rated this study yet." in render(found) for render in RENDERERS.values())


def test_users_text_stays_text_in_html_and_markdown():
    text = "<i>x</i> | [y](z) *w* `v`"
    rows = [*people(1, text, text), replace(people(1, text)[0], rater=text, kind="model")]
    found = report(rows, "choice", title=text, judge=text, options=(text, "other"))
    for html in (RENDERERS["html"](found), MarkdownIt("js-default", {"html": True}).render(RENDERERS["md"](found))):
        page = BeautifulSoup(html, "html.parser")
        assert page.h1.get_text() == text
        assert f"Judge: {text}" in [cell.get_text() for cell in page.select("th")]
        assert not page.select("i, a:not(nav a), em, code, script, link")
