"""A judge's probabilities, raw and calibrated."""

from collections.abc import Iterator

from annotation.reports.pages import charts, tables
from annotation.reports.pages.blocks import Block, Paragraph, Row, Table
from annotation.reports.pages.glossary import TERMS
from annotation.reports.phrases import Data, with_interval
from annotation.reports.study_facts import calibrated, consensus_of
from annotation.stats import BINS

FIGURES = ("accuracy", "kappa", "brier", "expected_error", "overconfidence")
SCORES = ("accuracy", "brier")
HINDSIGHT = "As found in all the folds. Cross-fitting understates a rule where labels are about equally common."


def probabilities(report: Data, judge: Data, unit: str) -> Iterator[Block]:
    if found := calibrated(judge):
        yield _before_and_after(report, found, unit, compared=judge["compared"])
        yield _baselines(found)
        yield _reliability(judge["calibration"]["bins"], found["fitted"]["bins"], unit)
        yield charts.calibration_plot(report, judge["calibration"]["bins"], "Reliability, raw")
        yield charts.calibration_plot(report, found["fitted"]["bins"], "Reliability, calibrated")
    elif "calibration" in judge:
        yield tables.figures("The judge's probabilities", judge["calibration"], TERMS)
        if "calibrated" in judge:
            yield Paragraph(f"No calibrated figures are given. {judge['calibrated']['reason']}")


def each_judge(report: Data) -> Table:
    rows = [
        Row(
            name,
            [
                *(_cell(key, found[side][key]) for key in SCORES for side in ("raw", "fitted")),
                f"{found['raw']['accuracy']['n']:,}",
            ],
        )
        for name, judge in report["judges"].items()
        if (found := calibrated(judge))
    ]
    header = ["Judge", *(f"{TERMS[key].name}, {side}" for key in SCORES for side in ("raw", "calibrated")), "n"]
    note = (
        "Only judges with enough probabilities to calibrate are listed, each on its own n. A lower Brier score is "
        "better. Calibration can lift a judge that knows nothing, so see the rules in each judge's section."
    )
    return Table("Each judge, raw and calibrated", header, rows, note)


def _cell(key: str, estimate: Data) -> str:
    return with_interval(estimate, percent=TERMS[key].percent)


def _before_and_after(report: Data, found: Data, unit: str, *, compared: int) -> Table:
    def row(key: str) -> Row:
        term, raw, fitted = TERMS[key], found["raw"][key], found["fitted"][key]
        change = tables.difference(term, found["change"][key]) if key in found["change"] else ""
        axis, cells = charts.axis_for(term, [raw, fitted]), [_cell(key, raw), _cell(key, fitted), change]
        return Row(term.name, [*cells, f"{raw['n']:,}"], term.meaning, axis.marks(fitted, raw), axis.ticks)

    note = (
        f"Calibrated: the judge's probabilities are rescaled to fit {consensus_of(report)}, and the likeliest label is "
        f"taken. Each {unit} is scored by a fit that saw neither it nor its cluster ({found['folds']} folds). "
        "Intervals hold those fits fixed. Figures not called calibrated are raw. pp is percentage points."
    )
    if (count := found["raw"]["accuracy"]["n"]) < compared:
        note += f" Both columns are of the {count:,} of {compared:,} {unit}s that have its probabilities."
    if found["scaling"]["slope"] < 0:
        note += " The fit's slope is below 0, so it turns the judge round."
    header = ["Figure", "Raw", "Calibrated", "Change", "n"]
    return Table("The judge, raw and calibrated", header, list(map(row, FIGURES)), note, ["Calibrated", "Raw"])


def _baselines(found: Data) -> Table:
    def cells(one: Data) -> list[str]:
        pairs = ((_cell(key, one[key]), tables.difference(TERMS[key], one["lead"][key])) for key in SCORES)
        return [cell for pair in pairs for cell in pair]

    rows = []
    for name, one in found["baselines"].items():
        rows.append(Row(TERMS[name].name, cells(one), TERMS[name].meaning))
        if (best := one["hindsight"])["accuracy"]["value"] > one["accuracy"]["value"]:
            hits = [_cell("accuracy", best["accuracy"]), tables.difference(TERMS["accuracy"], best["lead"])]
            rows.append(Row("The same, in hindsight", [*hits, "", ""], HINDSIGHT))
    header = ["Rule", *(text for key in SCORES for text in (TERMS[key].name, "Calibrated judge less rule"))]
    note = (
        "Calibration also learns which labels are common, so it can lift a judge that knows nothing up to these "
        "rules. Only a lead over every row, with a lower Brier score too, shows that it reads."
    )
    return Table("The calibrated judge beside rules that read nothing", header, rows, note)


def _reliability(raw: list[Data], fitted: list[Data], unit: str) -> Table:
    sides = [
        {min(int(round(one["confidence"] * BINS, 9)), BINS - 1): one["accuracy"] for one in side}
        for side in (raw, fitted)
    ]

    def cells(hits: Data | None) -> list[str]:
        return [with_interval(hits, percent=True), f"{hits['n']:,}"] if hits else ["", "0"]

    rows = [
        Row(f"{n / BINS:.0%} to {(n + 1) / BINS:.0%}", [cell for side in sides for cell in cells(side.get(n))])
        for n in sorted({*sides[0], *sides[1]})
    ]
    header = ["Its probability for its label", "Right, raw", "n", "Right, calibrated", "n"]
    note = f"Right is how often its label was people's, among the n {unit}s. It should be within the row's range."
    return Table("Reliability, bin by bin", header, rows, note)
