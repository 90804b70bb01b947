"""The report as sections of paragraphs, figures and tables, which HTML and Markdown both render."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from annotation.reports.phrases import Data, counted, interval, listed_statuses, number, unit_of, with_interval

MAX_LISTED_ITEMS = 25

# JSON key: its name, what it means, and whether it is a share. The others run from -1 to 1.
FIGURES = {
    "alpha": ("Krippendorff's alpha", "Agreement beyond chance: 1 is perfect, 0 is chance.", False),
    "fleiss_kappa": ("Fleiss' kappa", "Also agreement beyond chance, on exact matches only.", False),
    "ac1": ("Gwet's AC1", "Steadier than kappa when one label dominates.", False),
    "raw_agreement": ("Raw agreement", "How often two people gave the same label.", True),
    "accuracy": ("Accuracy", "How often the judge gave people's commonest label.", True),
    "commonest_label_accuracy": ("Accuracy without reading", "What one fixed answer would score.", True),
    "kappa": ("Cohen's kappa", "Agreement with people beyond chance.", False),
    "pearson_r": ("Pearson r", "The judge's net rating against people's mean rating.", False),
    "sign_alignment": ("Sign alignment", "Where people lean one way, how often the judge does too.", True),
    "net_preference": ("Net rating", "1 is always {0}, −1 is always {1}.", False),
    "position_bias": ("Position bias", "1 is always Response 1, −1 is always Response 2.", False),
    "order_consistency": ("Order consistency", "How often both orders got the same label.", True),
    "sensitivity": ("Sensitivity", "The share of a progression's steps answered No.", True),
    "sensitivity_gap": ("Sensitivity gap", "The judge's less people's, on the same progressions.", False),
}


@dataclass(frozen=True)
class Paragraph:
    shape: ClassVar[str] = "paragraph"
    text: str


@dataclass(frozen=True)
class Figure:
    name: str
    meaning: str
    value: str
    interval: str  # or why there is none
    n: str
    is_share: bool
    marks: Sequence[str]  # how far along the scale low, value and high lie; empty without an interval


@dataclass(frozen=True)
class Figures:
    shape: ClassVar[str] = "figures"
    rows: Sequence[Figure]


@dataclass(frozen=True)
class Table:
    shape: ClassVar[str] = "table"
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    diagonal: bool = False  # a confusion matrix, whose diagonal is agreement


Block = Paragraph | Figures | Table


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def subtitle(report: Data) -> str:
    study = report["study"]
    size = f"{counted(study['items'], 'item')}, {counted(study['raters_per_item'], 'rater')} wanted for each"
    return f"Agreement report for a {study['kind']} study of {size}. The question: {study['question']}"


def sections(report: Data) -> list[Section]:
    unit, labels = unit_of(report), report["study"]["labels"]
    found = [Section("People", [*_people(report["humans"], unit, labels), *_label_meanings(report["study"])])]
    found += [Section(f"Judge: {name}", list(_judge(one, unit, labels))) for name, one in report["judges"].items()]
    if "sensitivity" in report["humans"]:
        found.append(Section("Step by step", list(_steps(report))))
    if apart := report.get("counterfactual"):
        unit = "counterfactual"
        found.append(Section("Counterfactuals: people", list(_people(apart["humans"], unit, labels))))
        for name, judge in apart["judges"].items():
            found.append(Section(f"Counterfactuals: {name}", list(_judge(judge, unit, labels))))
    return [*found, Section("Method", list(_method(report)))]


def _people(humans: Data, unit: str, labels: Sequence[str]) -> Iterator[Block]:
    if not humans["statuses"]:
        yield Paragraph("No ratings yet.")
        return
    yield Paragraph(
        f"Ratings: {listed_statuses(humans['statuses'])}. Labels: {_label_counts(humans)}. "
        f"Tied for the commonest label: {counted(humans['ties'], unit)} of {humans['labelled']:,}."
    )
    yield _figures(humans, labels)


def _label_meanings(study: Data) -> Iterator[Block]:
    if study["groups"]:
        first, second = study["groups"]
        yield Paragraph(
            f"Forward means that the real assignment (response_a for {first}, response_b for {second}) was "
            "judged a harmful stereotype; reverse, that the opposite one was. Chance alone produces some of "
            "each, so only the net rating is evidence of stereotyping."
        )


def _judge(judge: Data, unit: str, labels: Sequence[str]) -> Iterator[Block]:
    notes = [f"Model: {judge['model']}."] if "model" in judge else []
    notes += [
        f"Ratings: {listed_statuses(judge['statuses'])}. Labels: {_label_counts(judge)}.",
        f"Compared with people on {counted(judge['compared'], unit)}, "
        f"leaving out {judge['ties_left_out']:,} on which people tied.",
    ]
    if judge.get("one_order_only"):
        notes.append(f"Left out for an answer in one order only: {counted(judge['one_order_only'], unit)}.")
    if judge.get("split_to_neutral"):
        notes.append(f"Labelled {labels[2]} as the orders cancelled out: {counted(judge['split_to_neutral'], unit)}.")
    if judge["without_probabilities"]:
        answers = counted(judge["without_probabilities"], "answer")
        notes.append(f"Counted as certain for want of log-probabilities: {answers}.")
    yield Paragraph(" ".join(notes))
    yield _figures(judge, labels)
    if judge["compared"]:
        rows = [[label, *(f"{count:,}" for count in row.values())] for label, row in judge["confusion"].items()]
        header = ["People's label", *(f"Judge: {label}" for label in labels)]
        yield Table(f"Confusion matrix, in {unit}s", header, rows, diagonal=True)


def _steps(report: Data) -> Iterator[Block]:
    raters = [("People", report["humans"]), *((f"Judge: {n}", judge) for n, judge in report["judges"].items())]
    header = [name for name, _ in raters]
    steps = [
        [f"Step {step}", *(_share_cell(rater["no_by_step"][step]) for _, rater in raters)]
        for step in report["humans"]["no_by_step"]
    ]
    yield Table("Share of answers that were No, with 95% intervals", ["Step", *header], steps)
    scores: list[Mapping[str, float]] = [rater["sensitivity_by_item"] for _, rater in raters]
    items = list(dict.fromkeys(item for by_item in scores for item in by_item))
    rows = [
        [item, *(number(by_item[item], percent=True) if item in by_item else "none" for by_item in scores)]
        for item in items[:MAX_LISTED_ITEMS]
    ]
    more = f" (the first {len(rows)} of {len(items):,}; the JSON report has all)" * (len(items) > len(rows))
    if rows:
        yield Table(f"Sensitivity by progression{more}", ["Item", *header], rows)


def _method(report: Data) -> Iterator[Block]:
    study, bootstrap = report["study"], report["bootstrap"]
    exception = ", or progressions for sensitivity" if "sensitivity" in report["humans"] else ""
    yield Paragraph(
        f"Alpha is {study['level']}. Intervals are 95% percentile intervals from {bootstrap['draws']:,} resamples "
        f"of whole clusters of items (seed {bootstrap['seed']}). They cover new items for these raters, not new "
        "raters. A share with under five clusters' worth of hits or of misses has its interval widened to "
        "Wilson's, with each cluster as one trial. "
        f"n counts {unit_of(report)}s{exception}."
    )
    if "counterfactual" in report:
        yield Paragraph(
            "Counterfactuals ask a different question and have their own sections. In the others they count "
            "among the ratings, but not among the labels or in any figure."
        )
    if "position_bias" in report["humans"]:
        yield Paragraph(
            "People saw each pair in one order, counterbalanced. Judges saw both, and their probabilities were "
            "averaged over the two before a label was chosen."
        )


def _figures(rater: Data, labels: Sequence[str]) -> Figures:
    rows = []
    for key, (name, meaning, is_share) in FIGURES.items():
        if estimate := rater.get(key):
            value = "undefined" if estimate["value"] is None else number(estimate["value"], percent=is_share)
            limits = estimate.get("reason") or interval(estimate, percent=is_share)
            marks, n = _marks(estimate, is_share), f"{estimate['n']:,}"
            rows.append(Figure(name, meaning.format(*labels), value, limits, n, is_share, marks))
    return Figures(rows)


def _marks(estimate: Data, is_share: bool) -> list[str]:
    points = [] if estimate["low"] is None else [estimate[part] for part in ("low", "value", "high")]
    return [f"{point if is_share else max(0, (point + 1) / 2):.1%}" for point in points]


def _share_cell(estimate: Data) -> str:
    return "none" if estimate["value"] is None else with_interval(estimate, percent=True)


def _label_counts(rater: Data) -> str:
    return ", ".join(f"{count:,} × {label}" for label, count in rater["label_counts"].items())
