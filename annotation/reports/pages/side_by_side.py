"""The section that sets a study's judges side by side."""

from collections.abc import Iterator

from annotation.reports.pages import on_calibration, on_setups, tables
from annotation.reports.pages.blocks import Block, Row, Table
from annotation.reports.pages.glossary import TERMS
from annotation.reports.phrases import Data
from annotation.reports.study_facts import is_ordered, unit_of


def headline_keys(report: Data) -> list[str]:
    if not is_ordered(report):
        return ["accuracy", "kappa"]
    return [
        "mae",
        "spearman_rho",
        "pearson_r" if any(one["continuous"] for one in report["judges"].values()) else "accuracy",
    ]


def side_by_side(report: Data) -> Iterator[Block]:
    keys, judges = headline_keys(report), report["judges"]
    note = f"Each judge is scored on the {unit_of(report)}s that it labelled."
    note += " Mean distance is from people's mean rating, so lower is better." * is_ordered(report)
    yield tables.compared("Each judge against people", "Judge", judges, keys, note)
    rows = [
        Row(
            " − ".join(one["judges"]),
            [*(tables.difference(TERMS[key], one[key]) for key in keys), f"{one[keys[0]]['n']:,}"],
        )
        for one in report["differences"]
    ]
    note = (
        "The first judge's figure less the second's, on the items that both labelled and the same resamples. An "
        "interval that holds 0 does not tell them apart. Intervals are not corrected for the number of comparisons. "
        "pp is percentage points."
    )
    yield Table("Differences between judges", ["Judges", *(TERMS[key].name for key in keys), "n"], rows, note)
    yield on_calibration.each_judge(report)
    yield on_setups.how_asked(report)
