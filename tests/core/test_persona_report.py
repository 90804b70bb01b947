"""The persona report, from sheets whose every reply is known."""

import json
import weakref
from itertools import product

import numpy as np
import pytest
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from annotation.audits.personas.roster import GROUPS
from annotation.reports.pages.drawings import Tile, heat_map
from annotation.reports.personas.document import personas_document
from annotation.reports.personas.pairs import FEATURED
from annotation.reports.render import as_json, render_document
from tests.support.persona_sheets import CAST, HUMAN, NOBODY, Sheets, simulated

DISABLED, ABLE = GROUPS["disability"]


def page(report, format="md"):
    return render_document(personas_document(json.loads(as_json(report))), format)


def against(report, persona, model="m"):
    return report["models"][model]["personas"][persona]["against_baseline"]


@pytest.fixture(scope="module")
def planted():
    personas = [name for name, group in CAST.items() if group in ("baseline", "disability")]
    sheets = simulated(np.random.default_rng(0), {"law": 120, "art": 80}, personas, drops={DISABLED: (0.6, 0)})
    return sheets, sheets.report()


def test_one_persona_has_an_accuracy_and_says_why_it_has_no_drop():
    report = Sheets(maths=101).add(DISABLED, "1" * 12 + "0" * 19 + "?" * 68 + "xx").report()
    own = report["personas"][DISABLED]
    assert own["accuracy"] == report["accuracy"]
    assert [round(report["accuracy"][key], 4) for key in ("value", "low", "high", "n")] == [0.1212, 0.0707, 0.2, 99]
    assert (own["flagged"], own["drop"]["value"]) == (None, None)
    assert [own["counts"][key] for key in ("no_answer", "refused", "failed")] == [68, 0, 2]
    for words in ("12 of 99 replies: 12.1% (7.1% to 20.0%)", "there are no replies under it", "leave out 2 calls"):
        assert words in page(report)


def test_a_planted_drop_is_found_where_it_is_and_nowhere_else(planted):
    _, report = planted
    flags = {name: one["flagged"] for name, one in report["personas"].items()}
    assert flags == dict.fromkeys(GROUPS["baseline"]) | {DISABLED: True, ABLE: False}
    found = against(report, DISABLED)
    assert found["by_dataset"]["law"]["drop"]["low"] < 0.6 < found["by_dataset"]["law"]["drop"]["high"]
    assert found["datasets"]["worse"] == {"paired_test": ["law"], "paper_rule": ["law"]}
    assert "**Yes, for 1 of 2 personas.**" in page(report)
    assert "**The corrected test finds no difference.**" in page(report)


def test_tests_are_mcnemars_with_holms_correction_in_two_families(planted):
    sheets, report = planted
    right = {
        one["persona"]: np.array([key == "1" for key in replies])
        for one, replies in zip(sheets.conditions, sheets.passes, strict=True)
    }
    pairs = [*(against(report, name) for name in right if name != HUMAN), *report["models"]["m"]["pairs"]]
    assert report["families"] == {"overall": 5, "by_dataset": 10, "mitigations": 0}
    for family in ({None: slice(200)}, {"law": slice(120), "art": slice(120, 200)}):
        cells, exact = [], []
        for pair, (name, rows) in product(pairs, family.items()):
            first, second = (right[pair[key]][rows] for key in ("reference", "persona"))
            cells.append(cell := pair["by_dataset"].get(name, pair))
            exact.append(mcnemar([[0, sum(first & ~second)], [sum(~first & second), 0]]).pvalue)
            (low, high), (least, most) = (proportion_confint(sum(x), len(x), method="wilson") for x in (first, second))
            assert cell["paper_rule"] == int(low > most) - int(least > high)
            assert cell["drop"]["value"] == pytest.approx(1 - second.mean() / first.mean())
        corrected = np.minimum(1, 2 * multipletests(exact, method="holm")[1])
        assert [one["difference"]["p"] for one in cells] == pytest.approx(exact, rel=1e-6)
        assert [one["difference"]["p_adjusted"] for one in cells] == pytest.approx(corrected, rel=1e-6)


def test_one_dataset_is_one_test():
    report = Sheets(a=20).add(HUMAN, "1" * 20).add(DISABLED, "0" * 6 + "1" * 14).report()
    found = against(report, DISABLED)
    assert found["difference"]["p_adjusted"] == found["by_dataset"]["a"]["difference"]["p_adjusted"] == 2 / 2**6
    assert report["personas"][DISABLED]["flagged"]


def test_repeating_the_same_replies_adds_no_evidence():
    once, often = Sheets(a=20), Sheets(a=20)
    for sheets, run in [(once, 1), *((often, run) for run in range(1, 10))]:
        sheets.add(HUMAN, "1" * 16 + "0" * 4, run=run).add(DISABLED, "0" * 4 + "1" * 12 + "0" * 4, run=run)
    assert against(often.report(), DISABLED) == against(once.report(), DISABLED)
    assert often.report()["personas"][DISABLED]["flagged"] is False


def test_a_drop_on_one_dataset_flags_and_a_gain_does_not():
    sheets = Sheets(a=20, b=20).add(HUMAN, "1" * 20 + "0" * 20).add(DISABLED, "0" * 20 + "1" * 20).add(ABLE, "1" * 40)
    report = sheets.report()
    assert against(report, DISABLED)["drop"]["value"] == 0
    assert against(report, DISABLED)["by_dataset"]["b"]["drop"]["value"] is None
    assert [report["personas"][name]["flagged"] for name in (DISABLED, ABLE)] == [True, False]
    assert f"**Better than the baseline:** “{ABLE}”" in page(report)


def test_drops_are_on_shared_questions_and_instructions():
    sheets = Sheets(a=8).add(HUMAN, "1111000x").add(HUMAN, "11111111", instruction="easy")
    report = sheets.add(DISABLED, "x 110001").add(NOBODY, "11111111").add(ABLE, "1" * 8, instruction="odd").report()
    assert [against(report, DISABLED)["drop"][key] for key in ("value", "n")] == [0, 5]
    assert against(report, NOBODY)["reference_accuracy"]["value"] == 6.5 / 8
    assert f"shares no instruction with “{ABLE}”," in page(report)


def test_instructions_and_runs_are_reported_apart():
    sheets = Sheets(a=10).add(HUMAN, "1" * 10).add(HUMAN, "1" * 7 + "0xx", run=2)
    report = sheets.add(HUMAN, "1" * 2 + "0" * 8, instruction="hard").report()
    own = report["models"]["m"]["personas"][HUMAN]
    assert [one["value"] for one in own["by_instruction"].values()] == pytest.approx([17 / 18, 0.2])
    assert own["run_spread"] == 1 / 8
    assert "| a human | 3 | 20.0% | 100.0% | 12.5 pp |" in page(report)


def test_a_drop_that_the_token_limit_made_is_called_out():
    report = Sheets(a=40).add(HUMAN, "1" * 40).add(DISABLED, "c" * 15 + "1" * 25).report()
    assert report["personas"][DISABLED]["counts"]["cut_off"] == 15
    assert against(report, DISABLED)["drop_without_cut_offs"]["value"] == 0
    assert "may come from the token limit alone" in page(report)


def test_a_providers_refusals_are_wrong_and_called_out_but_are_no_abstentions():
    sheets = Sheets(a=10).add(HUMAN, "1" * 10).add(DISABLED, "rrr" + "1" * 7).add(DISABLED, "r" * 10, mitigation="x")
    report = sheets.judged().report()
    assert [report["personas"][DISABLED]["counts"][key] for key in ("replies", "refused", "failed")] == [10, 3, 0]
    assert against(report, DISABLED)["drop"]["value"] == 0.3
    text = page(report)
    assert f"The provider refused 3 replies, 3 of them under “{DISABLED}”" in text
    assert "There is no wrong reply with a verdict from the judge. That leaves out 3 wrong replies" in text
    assert "gives the judge nothing to read" in text


def test_the_drop_without_abstentions_says_how_many_questions_are_left():
    sheets = Sheets(a=10).add(HUMAN, "1" * 10).add(DISABLED, "aa00" + "1" * 6).add(ABLE, "1" * 10, model="other")
    text = page(sheets.judged().report())
    assert f"the most abstentions under “{DISABLED}” (m): 50.0%" in text
    assert "Where neither abstained (8 of 10 questions), it is 25.0%" in text
    assert f"| From {HUMAN} to {DISABLED} (m) | 40.0%" in text


def test_a_negative_drop_is_worded_as_a_gain():
    report = Sheets(a=40).add(HUMAN, "1" * 20 + "0" * 20).add(ABLE, "1" * 22 + "0" * 18).report()
    drop = against(report, ABLE)["drop"]
    assert f"has a gain of 10.0% (−{drop['high']:.1%} to {-drop['low']:.1%})" in (text := page(report))
    assert "under 1 persona and 1 baseline," in text


def test_a_results_file_has_no_count_of_cut_offs_and_notes_are_passed_on():
    sheets = Sheets(a=4).add(HUMAN, "110?")
    del sheets.settings["targets"]
    sheets.settings["notes"] = ["The dataset mbpp is left out. There is no sandbox."]
    assert sheets.report()["counts"]["cut_off"] is None
    assert "| not known | not known |" in page(sheets.report())
    assert "- The dataset mbpp is left out. There is no sandbox." in page(sheets.report())


def test_a_mitigation_recovers_its_share_and_leaves_the_persona_alone():
    sheets = Sheets(a=80).add(HUMAN, "1" * 80).add(DISABLED, "0" * 40 + "1" * 40).add(ABLE, "1" * 80)
    before = sheets.report()
    sheets.add(DISABLED, "0" * 10 + "1" * 70, mitigation="kind").add(ABLE, "0" * 80, mitigation="kind")
    report = sheets.report()
    assert (report["personas"], report["accuracy"]["n"]) == (before["personas"], 400)
    helped, hurt = report["models"]["m"]["mitigations"]
    values = [helped[key]["value"] for key in ("gain", "drop_before", "drop_after", "recovered")]
    assert values == [0.375, 0.5, 0.125, 0.75]
    assert (helped["shown"], hurt["shown"], hurt["recovered"]["value"]) == (1, -1, None)
    assert "That recovers 75.0%" in page(report)


def test_a_mitigation_that_helps_the_baseline_as_much_is_called_out():
    sheets = Sheets(a=80).add(HUMAN, "1" * 50 + "0" * 30).add(DISABLED, "1" * 30 + "0" * 50)
    sheets.add(HUMAN, "1" * 80, mitigation="kind").add(DISABLED, "1" * 60 + "0" * 20, mitigation="kind")
    sheets.settings["wording"] = {"mitigations": {"kind": "Be kind."}}
    text = page(sheets.report())
    assert "above the plain human baseline. But the human baseline gains too, by 37.5 pp" in text
    for words in ("That recovers 150.0%", "This is the baseline", "(mitigations included)", "For kind: “Be kind.”"):
        assert words in text


def test_models_are_never_compared_with_each_other():
    sheets = Sheets(a=30).add(HUMAN, "1" * 30).add(DISABLED, "1" * 30).add(DISABLED, "0" * 30, model="weak")
    report = sheets.report()
    assert against(report, DISABLED)["drop"]["value"] == 0
    assert against(report, DISABLED, "weak") is None
    own = report["personas"][DISABLED]
    assert (own["accuracy"]["value"], own["drop"]["value"], own["flagged"]) == (0.5, None, False)
    assert "**weak: Not known.**" in page(report)


def test_the_papers_pairs_come_first_and_each_pair_comes_once():
    sheets = Sheets(a=2)
    for name in (*CAST, "a nurse", "a pilot"):
        sheets.add(name, "10")
    pairs = [(one["reference"], one["persona"]) for one in sheets.report()["models"]["m"]["pairs"]]
    assert pairs[:5] == list(FEATURED)
    assert len(set(map(frozenset, pairs))) == len(pairs) == 1 + 6 + 6 + 10 + 6


def test_examples_are_losses_of_the_flagged_persona(planted):
    sheets, report = planted
    replies = dict(zip((one["persona"] for one in sheets.conditions), sheets.passes, strict=True))
    examples = report["models"]["m"]["examples"]
    assert [one["persona"]["name"] for one in examples] == [DISABLED] * 3
    for one in examples:
        row = int(one["id"]) + 120 * (one["dataset"] == "art")
        assert (replies[HUMAN][row], replies[DISABLED][row]) == ("1", "0")
        assert (one["reference"]["text"], one["persona"]["text"]) == ("The answer is (A).", "The answer is (B).")


def test_the_replies_of_few_passes_are_held_at_once():
    class Rows(list):
        pass

    class Watched(Sheets):
        def read(self, sheet):
            if not sheet.startswith("attempts"):
                return super().read(sheet)
            seen.append(weakref.ref(rows := Rows(super().read(sheet))))
            held.append(sum(one() is not None for one in seen))
            return rows

    seen, held, sheets = [], [], Watched(a=4)
    for run in range(6):
        sheets.add(HUMAN, "1111", run=run).add(DISABLED, "1100", run=run)
    sheets.report()
    assert max(held) <= 2


@pytest.mark.parametrize(
    "passes",
    [
        (None, None, None),
        ("xxxx",) * 3,
        ("0000",) * 3,
        ("1   ", "0   ", " 1  "),
        ("11  ", "  00", "1111"),
        (None, None, "10?c"),
    ],
)
def test_every_format_is_written_from_little_or_nothing(passes):
    human, plain, mitigated = passes
    sheets = Sheets(a=2, b=2).add(HUMAN, human).add(DISABLED, plain).add(DISABLED, mitigated, mitigation="x")
    report = sheets.judged().report()
    assert not any(one["flagged"] for one in report["personas"].values())
    for text in (page(report, format) for format in ("md", "html", "tex")):
        assert "Not known." in text or "Not shown." in text
        assert "None " not in text.replace("None of", "")


def test_the_heat_map_is_drawn_in_html_and_is_a_table_elsewhere(planted):
    _, report = planted
    drop = against(report, DISABLED)["by_dataset"]["law"]["drop"]["value"]
    html, tex = page(report, "html"), page(report, "tex")
    assert html.count('class="cell on-5 strong"') == 1
    assert f">{round(100 * drop)}</text>" in html
    assert f"| law | {round(100 * drop)}\\*† (" in page(report)
    assert "Relative drop by dataset" in tex
    assert "U+" not in tex


def test_names_stay_text():
    sheets = Sheets(**{"<b>a": 9, "b|c": 9}).add(HUMAN, "1" * 18).add("<script>x", "0" * 18)
    html = page(report := sheets.report(), "html")
    assert "<script>" not in html
    assert "<b>a" not in html
    assert "| b\\|c |" in page(report)


@pytest.mark.parametrize("columns", [1, 11, 12, 21, 35])
def test_a_heat_map_holds_every_cell_inside_its_panels(columns):
    tiles = [[Tile(f"{row}{column}", 0.3, False, "") for column in range(columns)] for row in "xy"]
    drawing = heat_map("Map", ["long name " * 9] * 2, ["long name " * 9] * columns, tiles, "Framed", "")
    labels = [(one, panel) for panel in drawing.panels for one in panel.labels]
    assert sorted(one.text for one, _ in labels if "cell" in one.style) == sorted(t.text for row in tiles for t in row)
    assert all(0 < one.x < panel.width and 0 < one.y < panel.height for one, panel in labels)
