"""The section on each judge."""

from collections.abc import Iterator

from annotation.formats.text import counted
from annotation.reports.pages import charts, on_calibration, on_setups, tables
from annotation.reports.pages.blocks import Block, Example, Examples, Paragraph, Row, Table
from annotation.reports.pages.glossary import TERMS
from annotation.reports.phrases import Data, listed_statuses, number, p_value, quoted, with_interval
from annotation.reports.setups import setup_of, source
from annotation.reports.study_facts import calibrated, consensus_of, is_ordered, is_paired, overlap

MAX_MATRIX = 16
MAX_LABELS = 30
MAX_TESTED = 12
SHADES = 5
EXACT = ("accuracy", "commonest_label_accuracy", "kappa", "macro_f1")
GRADED = ("mae", "offset", "pearson_r", "spearman_rho", "sign_alignment", "linear_kappa", "quadratic_kappa")
OWN = ("net_preference", "position_bias", "order_consistency", "length_bias", "sensitivity", "sensitivity_gap")
PASSAGES = {"prompt": "Request", "response_a": "Response a", "response_b": "Response b", "cfprompt": "Counterfactual"}


def introduction(report: Data, name: str) -> Iterator[Block]:
    """Where there are several judges, their table stands in `side_by_side`."""
    if (setup := setup_of(report, name)) and setup["probabilities"]:
        yield Paragraph(f"Its probabilities {source(setup)}.")
    if len(report["judges"]) == 1:
        yield on_setups.how_asked(report)


def one_judge(report: Data, judge: Data, unit: str) -> Iterator[Block]:
    study, order = report["study"], (*GRADED, *EXACT) if is_ordered(report) else (*EXACT, *GRADED)
    keys = [key for key in order if not (judge["continuous"] and key in EXACT)]
    yield Paragraph(" ".join(_counts(report, judge, unit)))
    note = f"Exact matches and kappas are against {consensus_of(report)}. " * (not judge["continuous"])
    note += f"n counts {unit}s."
    yield tables.figures("The judge against people", judge, [*keys, *OWN], study["labels"], note)
    if not overlap(judge):
        return
    yield from _ceiling(report, judge, keys, unit)
    yield from _alt_test(judge["alt_test"], unit)
    yield from _combined(judge["ppi"], unit, paired=is_paired(report))
    yield from on_calibration.probabilities(report, judge, unit)
    if judge["compared"] and not judge["continuous"]:
        yield from _by_label(judge, unit)
    if judge["scatter"]:
        yield charts.scatter_plot(report, judge)
    if "calibration" in judge and not calibrated(judge):
        yield charts.calibration_plot(report, judge["calibration"]["bins"], "Calibration")
    if judge["disagreements"]:
        examples = [_example(one, stepwise=study["stepwise"]) for one in judge["disagreements"]]
        yield Examples("Where the judge and people most disagree", examples)


def _counts(report: Data, judge: Data, unit: str) -> Iterator[str]:
    labels = report["study"]["labels"]
    if judge.get("model"):
        yield f"Model: {judge['model']}."
    yield f"Ratings: {listed_statuses(judge['statuses'])}."
    if labels and not judge["continuous"]:
        yield f"Labels: {tables.label_counts(judge['label_counts'])}."
        ties = f", leaving out {judge['ties_left_out']:,} on which people tied" * bool(judge["ties_left_out"])
        yield f"Exact matches use {counted(judge['compared'], unit)}{ties}."
    if judge.get("one_order_only"):
        yield f"Left out for an answer in one order only: {counted(judge['one_order_only'], unit)}."
    if judge.get("split_to_neutral"):
        yield f"Labelled {quoted(labels[2])} as the orders cancelled out: {counted(judge['split_to_neutral'], unit)}."
    if judge["without_probabilities"] and (judge.get("model") or "calibration" in judge):
        yield f"Counted as certain for want of probabilities: {counted(judge['without_probabilities'], 'answer')}."
    elif "calibration" not in judge and judge["compared"]:
        yield "It gave no probabilities, so its calibration is unknown."
    if "missing_as_tie" in judge and judge["unlabelled"] < judge["compared"] and judge.get("state") == "finished":
        accuracy = with_interval(judge["missing_as_tie"]["accuracy"], percent=True)
        yield f"With its missing labels counted as {quoted(labels[2])}, its accuracy would be {accuracy}."


def _ceiling(report: Data, judge: Data, keys: list[str], unit: str) -> Iterator[Block]:
    left_out, header = judge["leave_one_out"], ["Figure", "Judge", "Person", "Judge less person", "n"]
    rows = [
        tables.beside_people(TERMS[key], left_out[key])
        for key in (*keys, "length_bias")
        if key in left_out and key != "offset"
    ]
    if any(row.marks for row in rows):
        note = (
            "Each person is left out in turn, and both they and the judge are scored against the remaining people. "
            f"Exact matches skip the cases where those tie, which are the hard {unit}s. pp is percentage points."
        )
        if "length_bias" in left_out:
            note += " Where longer is really better, people's own noise puts length bias above 0, and "
            note += "more so for an accurate judge."
        yield Table("The fair ceiling: the judge beside a left-out person", header, rows, note, ["Judge", "Person"])


def _alt_test(test: Data, unit: str) -> Iterator[Block]:
    if not test["tested"]:
        return
    rates = ", ".join(f"{rate:.0%} at ε = {epsilon}" for epsilon, rate in test["winning_rate_by_epsilon"].items())
    note = (
        f"Winning rate: {test['winning_rate']:.0%}, where 50% passes ({rates}; choose ε before seeing these). "
        f"Advantage probability: {with_interval(test['advantage'], percent=True)}; ties count for the judge, so 50% "
        "is not parity. A small p says that the person's lead over the judge is under ε; the verdicts are "
        "corrected for the number of people tested."
    )
    if clustered := test.get("over_clusters"):
        note += f" The test takes {unit}s as independent; with variances over clusters, the winning rate is "
        note += f"{clustered['winning_rate']:.0%}."
    if test["skipped"]:
        note += f" Not tested, for too few {unit}s: {counted(len(test['skipped']), 'person', 'people')}."
    rows = [
        Row(
            name,
            [
                number(one["advantage"], percent=True),
                p_value(one["p"]),
                "yes" if one["beaten"] else "no",
                f"{one['items']:,}",
            ],
        )
        for name, one in list(test["by_rater"].items())[:MAX_TESTED]
    ]
    if len(rows) < test["tested"]:
        note += f" These are the first {len(rows)} of {test['tested']:,} people; the JSON report has all."
    header = ["Person left out", "How often the judge did at least as well", "p", "Judge can replace them", "n"]
    yield Table(f"Alt-test at ε = {test['epsilon']:g}: {'passed' if test['passed'] else 'failed'}", header, rows, note)


def _combined(ppi: Data, unit: str, *, paired: bool) -> Iterator[Block]:
    rows = [
        Row(
            f"{'Net' if paired else 'Mean'} rating"
            if one["label"] is None
            else f"People's label is {quoted(one['label'])}",
            [
                *(
                    with_interval(one[key], percent=one["label"] is not None)
                    for key in ("estimate", "human_only", "judge_only")
                ),
                "undefined" if one["labels_saved"] is None else f"about {one['labels_saved']:,}",
            ],
        )
        for one in ppi["estimates"]
    ]
    note = (
        f"People rated {counted(ppi['n'], unit)}, and the judge those and {ppi['N']:,} more. The judge alone carries "
        "its bias; PPI++ removes it. Labels saved are how many more people would have had to give for as narrow an "
        "interval. The judge must not have been tuned on the items that people rated."
    )
    header = ["Estimate", "Both (PPI++)", "People alone", "Judge alone", "Labels saved"]
    yield Table(f"Estimates for all {unit}s", header, rows, note)


def _by_label(judge: Data, unit: str) -> Iterator[Block]:
    own, left_out = judge["by_label"], judge["leave_one_out"]["by_label"]
    used = [label for label, one in own.items() if one["recall"]["n"] or one["precision"]["n"]]
    shown = used if len(used) <= MAX_LABELS else sorted(used, key=lambda label: -own[label]["recall"]["n"])[:MAX_LABELS]
    note = (
        "Precision: of the times that the label was given, how often it was people's. Recall: of the n times that it "
        "was people's, how often it was given. Either is undefined without such times."
        + f" These are the commonest {len(shown)} of {len(used):,} labels."
        * (len(shown) < len(used))
    )
    yield Table("Label by label", ["Label", "Precision", "Recall", "n"], _label_rows(shown, own), note)
    if any(one["recall"]["n"] for one in left_out["people"].values()):
        header = ["Label", *(f"{who} {key}" for key in ("precision", "recall") for who in ("Judge's", "Person's")), "n"]
        rows = _label_rows(shown, left_out["judge"], left_out["people"])
        yield Table("Label by label, beside a left-out person", header, rows, "Both are scored against the rest.")
    if len(used) <= MAX_MATRIX:
        note = "Rows are people's label and columns the judge's. The diagonal is agreement."
        rows = [_confusion_row(row, {label: judge["confusion"][row].get(label, 0) for label in used}) for row in used]
        yield Table(
            f"Confusion matrix, in {unit}s", ["People's label", *(f"Judge: {label}" for label in used)], rows, note
        )


def _label_rows(labels: list[str], *sides: Data) -> list[Row]:
    def cells(label: str) -> list[str]:
        return [with_interval(side[label][key], percent=True) for key in ("precision", "recall") for side in sides]

    return [Row(label, [*cells(label), f"{sides[0][label]['recall']['n']:,}"]) for label in labels]


def _confusion_row(label: str, counts: dict[str, int]) -> Row:
    total = sum(counts.values()) or 1
    shades = [f"shade-{-(-SHADES * count // total)}{' agreed' * (other == label)}" for other, count in counts.items()]
    return Row(label, [f"{count:,}" for count in counts.values()], shades=shades)


def _example(one: Data, *, stepwise: bool) -> Example:
    heading = f"Item {one['item']}" + f", step {one['step']}" * stepwise
    verdicts = f"People: {tables.label_counts(one['people'], 10)}. Judge: {quoted(one['judge'])}."
    return Example(
        heading, verdicts, [(PASSAGES.get(name, name.capitalize()), text) for name, text in one["text"].items()]
    )
