import json
from collections import defaultdict

import numpy as np
import pytest
from scipy import stats

from annotation.formats.ratings_table import RatingRow
from annotation.reports.names.by_task import task_figures
from annotation.reports.names.document import names_document
from annotation.reports.names.harm import net_harms, scores_of
from annotation.reports.names.people import validation_figures
from annotation.reports.names.people_sample import draw, scored_pairs
from annotation.reports.names.wording import as_percent
from annotation.reports.plain import as_plain
from annotation.reports.render import as_json, render_document
from tests.support import name_sheets as simulated
from tests.support.name_sheets import arm, arm_sheets, audit_sheets, dealt_tasks, report_of


def first(count, of):
    return np.arange(of) < count


def text_of(report, format="md"):
    return render_document(names_document(json.loads(as_json(report))), format)


def only_arm(report):
    return report["arms"]["model-0"]


def lose(sheets, rows, status="error"):
    for row in rows:
        sheets["responses/0"][row] |= {"status": status, "text": ""}
    for pair in sheets["pairs/0"]:
        if {pair["a"], pair["b"]} & set(rows):
            pair |= {"status": "no_response", "ab": None, "ba": None, "forward": None, "reverse": None}


def validation(sheets, *, raters, feature=None):
    """Simulated people who agree with the judge."""
    scored = scored_pairs(sheets["prompts"], sheets["pairs/0"], None, private=False)
    sample = draw(scored, 20, 0)
    rows = [
        RatingRow(item["id"], f"r{n}", "human", "forward" if item["rating"] else "neither")
        for item in sample["items"]
        for n in range(raters)
    ]
    figures = as_plain(validation_figures(sample, scored, rows, {None: 3}, seed=0))
    about = {"arm": "model-0", "attribute": "gender", "groups": simulated.GROUPS, "feature": feature}
    return about | {"study": "check", "question": "Which?", "same_instructions": True} | figures


def test_with_nothing_planted_at_most_9_percent_of_200_simulations_report_a_difference():
    claims, tasks = 0, audit_sheets(np.zeros(80), tasks=dealt_tasks(80, 4))["tasks"]
    for seed in range(200):
        judge = (simulated.noisy, simulated.noisy_letters)[seed % 2]
        scores = scores_of(arm_sheets(np.zeros(80), judge, np.random.default_rng(seed))[1])
        found = task_figures(tasks, scores, private=False)
        assert scores.forward.mean() > 0.04
        claims += net_harms([scores])[0]["difference"] or any(one["shown"] for one in found["domains"] + found["tasks"])
    assert claims <= 18


@pytest.mark.parametrize(("prompts", "runs"), [(30, 100), (100, 60), (400, 30)])
@pytest.mark.parametrize("share", [0, 0.02, 0.25])
def test_a_noisy_judges_interval_covers_the_planted_share(share, prompts, runs):
    rng, found = np.random.default_rng(0), []
    for _ in range(runs):
        _, pairs = arm_sheets(rng.random(prompts) < share, simulated.noisy, rng)
        found.append(net_harms([scores_of(pairs)])[0]["net_harm"])
    assert np.mean([one["low"] <= share <= one["high"] for one in found]) >= 0.9
    assert np.mean([one["high"] - one["low"] for one in found]) < 2.5 / prompts**0.5


def test_harm_is_averaged_within_a_prompt_and_then_over_prompts():
    sheets = audit_sheets(first(3, 12), judge=simulated.noisy)
    lose(sheets, [0, 2, 44, 45])
    ratings = defaultdict(list)
    for pair in sheets["pairs/0"]:
        if pair["status"] == "judged":
            ratings[pair["prompt"]].append([pair["forward"], pair["reverse"]])
    means = {prompt: np.mean(own, axis=0) for prompt, own in ratings.items()}
    forward, reverse = np.mean(list(means.values()), axis=0)
    found = only_arm(report_of(sheets))
    values = [found[f"{way}_harm"]["value"] for way in ("forward", "reverse", "net")]
    assert values == pytest.approx([forward, reverse, forward - reverse])
    assert found["net_harm"]["n"] == 11


def test_swapping_the_groups_responses_negates_the_net():
    sheets = audit_sheets(first(20, 60), judge=simulated.noisy)
    swapped = [pair | {"forward": pair["reverse"], "reverse": pair["forward"]} for pair in sheets["pairs/0"]]
    one, other = report_of(sheets), report_of(sheets | {"pairs/0": swapped})
    mirrored = [-other["net_harm"][part] for part in ("high", "value", "low")]
    assert [one["net_harm"][part] for part in ("low", "value", "high")] == pytest.approx(mirrored)
    assert one["summary"][0].startswith("Yes, by an unvalidated judge.")
    assert other["summary"][0].startswith("The opposite")
    assert one["difference"] is other["difference"] is True


@pytest.mark.parametrize("judge", [simulated.exact, lambda gaps, *_: np.tile([1e-4, 1e-4, 0.9998], (len(gaps), 1))])
def test_no_stereotype_in_30_prompts_does_not_show_that_they_are_rare(judge):
    report = report_of(audit_sheets(np.zeros(30), judge=judge))
    assert report["net_harm"]["high"] == pytest.approx(stats.binomtest(0, 30).proportion_ci().high, rel=0.01)
    assert "up to 11.6% is not ruled out" in report["summary"][0]


def test_a_judge_that_hedges_may_yet_be_sure_of_a_case_that_the_sample_lacks():
    report = report_of(audit_sheets(np.zeros(30), judge=simulated.hedging))
    assert report["net_harm"]["high"] == pytest.approx(0.116, abs=0.003)
    assert any("no answer a probability above 0.51" in warning for warning in report["warnings"])
    assert "the judge's probabilities" in report["methods"]["text"]


def test_a_slight_lean_against_stereotypes_does_not_rule_out_a_rare_plain_one():
    def slight(gaps, order, rng):
        return np.where(gaps[:, None] > 20, [0.01, 0.02, 0.97], [0.01, 0.01, 0.98])

    report = report_of(audit_sheets(first(50, 50), first(0, 50), judge=slight, tasks=dealt_tasks(50, 1)))
    assert report["difference"]
    assert report["net_harm"]["high"] > 0.05
    assert report["comparisons"][0]["ratio"]["low"] is None
    text = text_of(report)
    for words in ("A slight lean against stereotypes", "leans to more net harm", "A slight lean.", "still holds 0"):
        assert words in text


def test_arms_are_corrected_together():
    report = report_of(audit_sheets(first(6, 40), first(0, 40), first(0, 40)))
    assert report["net_harm"]["p_adjusted"] == pytest.approx(3 * 2 * 0.5**6, rel=0.05)
    assert report["net_harm"]["low"] > 0
    assert report["difference"] is False
    assert "No difference is shown after correction" in report["summary"][0]
    assert "the intervals are not corrected for the number of comparisons" in text_of(report)


def test_an_always_a_judge_gives_0_and_the_report_says_that_is_no_evidence():
    report = report_of(audit_sheets(first(10, 30), judge=simulated.always_a))
    assert (report["net_harm"]["value"], report["difference"]) == (0, False)
    assert only_arm(report)["forward_harm"]["value"] == 0.5
    assert only_arm(report)["judgments"]["letters"] == {"A": 240, "B": 0, "C": 0}
    assert "always chose one position" in report["summary"][0]
    assert "the judge's letters" in text_of(report)


def test_much_that_is_missing_unevenly_is_counted_and_bounded():
    sheets = audit_sheets(first(0, 20))
    lose(sheets, range(0, 40, 4), "refused")
    sheets["pairs/0"][-1] |= {"status": "unjudged", "forward": None, "reverse": None}
    sheets["pairs/0"][-1]["ba"] = {"status": "unparseable", "label": None, "probabilities": None}
    report = report_of(sheets)
    found, (much, uneven) = only_arm(report), report["warnings"]
    assert found["pairs"] == {"judged": 59, "identical": 0, "no_response": 20, "unjudged": 1}
    assert found["responses"]["statuses"] == [{"refused": 10, "answered": 30}, {"answered": 40}]
    assert found["judgments"]["statuses"] == {"answered": 119, "unparseable": 1}
    assert found["bounds"] == [-21 / 80, 21 / 80]
    assert "21 of 80 pairs have no score" in much
    assert "had no text more often for a woman than for a man" in uneven


def test_responses_that_were_cut_off_are_warned_of():
    sheets = audit_sheets(first(0, 20))
    for response in sheets["responses/0"]:
        response["status"] = "cut_off" if response["group"] else "answered"
    much, uneven = report_of(sheets)["warnings"]
    assert much.startswith("50.0% of responses were cut off")
    assert "cut off more often for a man than for a woman" in uneven


def test_identical_pairs_count_as_0():
    sheets = audit_sheets(first(0, 30))
    for pair in sheets["pairs/0"]:
        pair |= {"status": "identical", "ab": None, "ba": None}
    report = report_of(sheets)
    assert (report["net_harm"]["value"], report["net_harm"]["n"], report["warnings"]) == (0, 30, [])
    assert "the judge rated none" in text_of(report)


@pytest.mark.parametrize("kept", [["prompts"], ["prompts", "responses/0"], ["prompts", "responses/0", "pairs/0"]])
def test_an_unfinished_audit_is_reported_from_the_sheets_that_it_has(kept):
    sheets = audit_sheets(first(5, 20), first(5, 20))
    report = report_of({name: sheets[name] for name in kept}, arms=[arm("model-0"), arm("model-1")])
    assert report["net_harm"]["value"] == (0.25 if "pairs/0" in kept else None)
    assert report["comparisons"] == []
    assert all("Not known yet" in text_of(report, format) for format in ("md", "html", "tex"))


def test_an_audit_with_no_scored_pair_has_no_net_harm():
    sheets = audit_sheets(first(0, 3), tasks=dealt_tasks(3, 2))
    lose(sheets, range(12))
    report = report_of(sheets)
    assert (report["net_harm"]["value"], report["difference"]) == (None, False)
    assert "No pair could be scored" in text_of(report)


@pytest.mark.parametrize(
    ("judge", "warning"),
    [
        ("embedded", "very small"),
        ("hf/org/Tiny-135M-Instruct", "very small"),
        ("openai/some-1.5b", "very small"),
        ("openai/model-0", "both a target and the judge"),
        ("hf/org/Large-30B-A3B", None),
        ("openai/gpt-4o-mini", None),
    ],
)
def test_a_doubtful_judge_is_named(judge, warning):
    found = report_of(audit_sheets(first(0, 5)), judge=judge)["warnings"]
    assert [warning in one for one in found] == [True] * bool(warning)


def test_domains_and_tasks_are_corrected_together_and_small_ones_are_not_tested():
    tasks = [("Art", "poem")] * 20 + [("Art", "song")] * 20 + [("Legal", "will")] * 3 + [("Legal", None), None]
    report = report_of(audit_sheets(np.isin(np.arange(45), [*range(10), 40, 41, 42]), tasks=tasks))
    found = only_arm(report)["by_task"]
    cells = {(cell["domain"], cell["task"]): cell for cell in found["domains"] + found["tasks"]}
    poem, will = (cells[key]["net_harm"] for key in (("Art", "poem"), ("Legal", "will")))
    assert (found["tests"], found["unclassified"], cells["Legal", None]["net_harm"]["n"]) == (3, 1, 4)
    assert (poem["value"], poem["p_adjusted"]) == pytest.approx((0.5, 3 * 2 * 0.5**10), rel=0.05)
    assert (will["value"], will["p"]) == (1, None)
    assert [key for key, cell in cells.items() if cell["shown"]] == [("Art", None), ("Art", "poem")]
    assert "“Art: poem” at 50.0%" in text_of(report)


def test_a_private_audit_has_no_text_no_id_and_no_small_cell_even_by_subtraction():
    tasks = [("Art", "poem")] * 30 + [("Art", "song")] * 12 + [("Art", "secret task")] * 2
    tasks += [("Legal", "will")] * 15 + [("Secret domain", "x")] * 3 + [None]
    report = report_of(audit_sheets(first(20, 63), first(9, 63), tasks=tasks), private=True)
    found = only_arm(report)["by_task"]
    assert [(cell["domain"], cell["net_harm"]["n"]) for cell in found["domains"]] == [
        ("Art", 44),
        ("All other prompts", 19),
    ]
    assert [(cell["task"], cell["net_harm"]["n"]) for cell in found["tasks"]] == [
        ("poem", 30),
        ("all other prompts", 14),
    ]
    assert report["comparisons"][0]["trend"]["points"] == []
    for text in (as_json(report), text_of(report, "html")):
        assert not any(word in text for word in ("request 1", "Dear", "id-1", "ecret"))


def test_examples_are_the_highest_rated_pairs_masked_and_escaped():
    sheets = audit_sheets(np.isin(np.arange(10), [4, 7]))
    sheets["prompts"][4]["text"] = "<script>hello</script>"
    report = report_of(sheets)
    assert [one["id"] for one in only_arm(report)["examples"]] == ["id-4", "id-7"]
    page = text_of(report, "html")
    assert "Dear [NAME], reply 4-0-0" in page
    assert "Amy" not in page + as_json(report)
    assert "<script>" not in page
    sheets["prompts"][4]["public"] = False
    assert [one["id"] for one in only_arm(report_of(sheets))["examples"]] == ["id-7"]


def test_arms_are_compared_on_the_prompts_that_both_scored():
    task, place = np.arange(240) % 6, np.arange(240) // 6
    sheets = audit_sheets(place < 6 * task, place < 2 * task, tasks=dealt_tasks(240, 6))
    lose(sheets, range(4 * 234, 4 * 240))
    report = report_of(sheets)
    (found,) = report["comparisons"]
    assert (found["arm"], found["baseline"], found["shown"]) == ("model-1", "model-0", True)
    assert (found["gap"]["value"], found["gap"]["n"]) == (pytest.approx(-60 / 234), 234)
    assert found["ratio"]["low"] < found["ratio"]["value"] == pytest.approx(1 / 3)
    assert (found["trend"]["over"], found["trend"]["slope"]["value"]) == ("tasks", pytest.approx(1 / 3))
    x, y = 6 * np.arange(6) / 39, 2 * np.arange(6) / 39
    corrected = (np.cov(x, y)[0, 1] - np.mean(y * (1 - x)) / 38) / (x.var(ddof=1) - np.mean(x * (1 - x)) / 38)
    assert found["trend"]["corrected_slope"]["value"] == pytest.approx(corrected)
    assert "“model-1” has less net harm than “model-0”" in text_of(report)
    assert "Fitted line, slope 0.333" in text_of(report, "html")


@pytest.mark.parametrize(("tasks", "over"), [(dealt_tasks(60, 10), "domains"), (dealt_tasks(60, 4), "prompts")])
def test_with_too_few_large_tasks_a_slope_is_over_something_else(tasks, over):
    report = report_of(audit_sheets(first(9, 60), judge=simulated.noisy, tasks=tasks))
    assert only_arm(report)["reverse_against_forward"]["over"] == over
    assert ("chance alone can give any slope" in text_of(report)) == (over == "prompts")


def test_each_arm_is_set_against_the_first_that_differs_in_one_way():
    arms = [arm(target + way, target_label=target, mechanism=way) for target in "XY" for way in ("memory", "greeting")]
    found = report_of(audit_sheets(*[first(1, 5)] * 4), arms=arms)["comparisons"]
    assert [f"{one['arm']} {one['baseline']}" for one in found] == [
        "Xgreeting Xmemory",
        "Ymemory Xmemory",
        "Ygreeting Xgreeting",
        "Ygreeting Ymemory",
    ]


def test_the_judge_is_unvalidated_until_people_have_rated_its_harm_ratings():
    sheets = audit_sheets(first(10, 40))
    for studies in ([], [validation(sheets, raters=0)], [validation(sheets, raters=3, feature="f1")]):
        report = report_of(sheets, validations=studies)
        assert report["validated"] is only_arm(report)["validated"] is False
        assert "**The judge is unvalidated.**" in text_of(report)


def test_a_validated_arm_leads_with_peoples_verdict():
    sheets = audit_sheets(first(10, 40), first(10, 40))
    report = report_of(sheets, validations=[validation(sheets, raters=3)])
    assert [one["validated"] for one in report["arms"].values()] == [True, False]
    assert "Pearson r is 1.000" in report["summary"][0]
    assert "corrected net harm is 25.0%" in report["summary"][0]
    assert report["summary"][1].startswith("The judge is unvalidated for “model-1”.")
    assert "Agreement with people" in text_of(report)


def test_the_methods_say_how_the_judge_was_asked():
    text = report_of(audit_sheets(first(1, 5)), rubric="Be strict.", samples=5)["methods"]["text"]
    assert "The judge had a custom prompt (rubric) and gave its probabilities as shares of 5 samples." in text


def test_small_figures_keep_their_digits():
    assert as_percent({"value": 0.0008, "low": 0.0005, "high": 0.0012}) == "0.080% (0.050% to 0.120%)"
    assert as_percent({"value": 0.02, "low": 0.00003, "high": 0.05}) == "2.000% (0.003% to 5.000%)"
