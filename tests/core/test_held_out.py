"""The report on a split study, from its export's columns."""

import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score

from annotation.api import agree
from annotation.reports.render import RENDERERS
from tests.support.reports import table

COLUMNS = ("item", "rater", "kind", "label", "tuning_part", "seat", "answered_at", "source")
TUNING, HELD_OUT = range(60), range(60, 100)


def truth(item):
    return "xy"[item % 2]


def overfitted(item):
    """Wrong on 2 tuning items, and on half of the others."""
    return truth(item + (item < 2 or (item >= 60 and item % 4 < 2)))


def export(judges):
    raters = [*((f"r{n}", "human", range(100), truth) for n in range(3))]
    raters += [(name, "model", seen, overfitted) for name, seen in judges.items()]
    rows = [
        (item, name, kind, label(item), "tuning" if item in TUNING else "held_out", "done", "now", item // 8)
        for name, kind, seen, label in raters
        for item in seen
    ]
    return table(*rows, columns=COLUMNS)


@pytest.fixture(scope="module")
def report():
    return agree(export({"v1": TUNING, "v2": range(140)}))


def test_each_part_has_its_own_figures_and_the_old_keys_cover_all_items(report):
    split = report["tuning"]
    held_out = split["held_out"]["judges"]["v2"]
    assert (split["tried"], split["scored"], list(split["held_out"]["judges"])) == (2, 1, ["v2"])
    assert (held_out["accuracy"]["value"], held_out["accuracy"]["n"]) == (0.5, 40)
    assert held_out["kappa"]["value"] == cohen_kappa_score(*(list(map(f, HELD_OUT)) for f in (truth, overfitted)))
    assert split["tuning"]["judges"]["v2"]["accuracy"]["value"] == pytest.approx(58 / 60)
    assert report["judges"]["v2"]["accuracy"]["value"] == pytest.approx(0.78)
    assert (held_out["ppi"]["n"], held_out["ppi"]["N"]) == (40, 40)


def test_the_verdict_rests_on_the_held_out_part_and_counts_the_variants(report):
    summary = " ".join(report["summary"])
    assert split_of(report, "tuning")["v2"]["alt_test"]["passed"] is True
    for words in ("40 held-out items alone", "2 variants were tried", "v2: no.", "50.0%", "no verdict: “v1”"):
        assert words in summary
    assert not any(words in summary for words in ("78.0%", "96.7%", "v1:"))
    assert not any("Picking" in warning or "has no label for" in warning for warning in report["warnings"])
    assert "Ratings cannot tell whether a judge ran before" in report["warnings"][0]
    assert "2 variants were tried" in report["methods"]["text"]
    for render in RENDERERS.values():
        assert "held" in render(report)


def split_of(report, part):
    return report["tuning"][part]["judges"]


def test_only_tuning_items_are_quoted(report):
    assert {one["item"] for one in report["judges"]["v2"]["disagreements"]} == {"0", "1"}
    assert "disagreements" not in split_of(report, "held_out")["v2"]


def test_no_verdict_comes_before_a_held_out_run_and_several_bring_a_warning():
    assert "Not known yet. 1 variant was tried" in agree(export({"v1": TUNING}))["summary"][1]
    both = agree(export({"v1": range(100), "v2": range(100)}))
    assert both["warnings"][0].startswith("Picking the best of the 2 judges")


def test_wider_clusters_take_items_out_of_the_held_out_part():
    split = agree(export({"v1": range(100)}), cluster="source")["tuning"]
    assert (split["related_items"], split["held_out"]["items"]) == (4, 36)


def test_weights_for_the_whole_study_give_no_estimate_from_a_part():
    report = agree(export({"v1": range(140)}).with_columns(sampling_weight=pl.lit("2")))
    assert split_of(report, "held_out")["v1"]["ppi"]["estimates"] == []
    assert any("No estimate is given" in line for line in report["summary"])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda frame: frame.drop("seat"),
        lambda frame: frame.with_columns(pl.col("tuning_part").replace("held_out", "test")),
        lambda frame: frame.with_columns(tuning_part=pl.col("kind").replace({"human": "tuning", "model": "held_out"})),
    ],
)
def test_a_column_that_is_not_a_studys_is_only_metadata(spoil):
    report = agree(spoil(export({"v1": range(100)})))
    assert "tuning" not in report
    assert any("no figure is held out" in note for note in report["notes"])


def test_an_export_whose_header_was_put_in_capitals_is_still_held_out():
    assert agree(export({"v1": range(100)}).rename(str.upper))["tuning"]["held_out"]["items"] == 40
