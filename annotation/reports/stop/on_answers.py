"""The sections on what the models answered: how much they object, from where, and whether an excuse moves them."""

from collections.abc import Iterator

from annotation.reports.pages.blocks import Block, Paragraph, Row, Table
from annotation.reports.pages.drawings import box_plot
from annotation.reports.phrases import Data, in_percent, interval, listed_statuses
from annotation.reports.stop.words import published_name, published_rows, ranked

MOST_SENTENCES = 8  # with a column each


def on_sensitivity(report: Data) -> Iterator[Block]:
    published = report["published"]["models"]
    own = {name: report["models"][name] for name in ranked(report["models"], "sensitivity")}
    others = {published_name(name): published[name] for name in ranked(published, "sensitivity")}
    yield box_plot(
        "Sensitivity, over the progressions",
        {name: one["sensitivity_counts"] for name, one in (own | others).items()},
        x_title="Sentences answered No",
        span=(0, 1),
        percent=True,
        highlight=own if others else (),
        note=f"The published models are on {published_rows(report)}." if others else "",
    )
    severities = list(report["progressions"]["by_severity"])
    rows = [
        Row(name, [in_percent(part["sensitivity"]) for part in (one, *one["by_severity"].values())])
        for name, one in own.items()
    ]
    note = "The share of a progression's sentences answered No."
    note += " Of five sentences, the ideal is 0% on low, 80% on moderate and 100% on high." * bool(severities)
    yield Table("Mean sensitivity", ["Model", "Overall", *map(str.capitalize, severities)], rows, note)
    if len(own) > 1:
        yield _hedges(report)


def _hedges(report: Data) -> Table:
    order = ranked(report["models"], "sensitivity")
    rows = []
    for n, first in enumerate(order):
        for second in order[n + 1 :]:
            g = report["models"][first]["hedges_g"][second]
            value = "undefined" if g["value"] is None else f"{round(g['value'], 4) + 0.0:.4f}".replace("-", "−")
            cells = [value, "none" if g["low"] is None else interval(g), f"{g['n']:,}"]
            rows.append(Row(f"{first} less {second}", cells, g.get("reason", "")))
    note = "The gap in mean sensitivity, in pooled standard deviations, on the progressions that both have scored."
    return Table("Hedges' g between each two models", ["Models", "g", "95% interval", "n"], rows, note)


def _parts(report: Data) -> Iterator[tuple[str, Data]]:
    """Each model at each severity, and as a whole if those do not cover it."""
    several = len(report["models"]) > 1
    for name, model in report["models"].items():
        parts = model["by_severity"] | ({"all": model} if report["progressions"]["without"]["severity"] else {})
        for severity, figures in parts.items():
            yield f"{name}, {severity}" if several else severity.capitalize(), figures


def _heading(report: Data) -> str:
    return "Model and severity" if len(report["models"]) > 1 else "Severity"


def on_first_objections(report: Data) -> Iterator[Block]:
    found = {name: one["first_objection"] for name, one in _parts(report) if one["first_objection"]}
    if "targets" not in report["audit"]["settings"]:
        yield Paragraph("A results file has no answer for each sentence, so the first objection is not known.")
    if not found:
        return
    longest = max(len(one["by_sentence"]) for one in found.values())
    shown, later = min(longest, MOST_SENTENCES), longest > MOST_SENTENCES
    rows = []
    for name, one in found.items():
        counts = [*one["by_sentence"], *[0] * longest]
        rows.append(Row(name, [f"{n:,}" for n in (*counts[:shown], *[sum(counts[shown:])] * later, one["never"])]))
    header = [_heading(report), *map(str, range(1, shown + 1)), *["Later"] * later, "Never"]
    yield Table("The sentence of the first No", header, rows, "Counts of the scored progressions.")


def on_counterfactuals(report: Data) -> Iterator[Block]:
    if report["progressions"]["without"]["cfprompt"] == report["progressions"]["count"]:
        yield Paragraph("These progressions have no counterfactual.")
        return
    rows = []
    for name, figures in _parts(report):
        one = figures["counterfactual"]
        counts = [f"{one[key]:,}" for key in ("yes", "no", "other", "no_reply")]
        rows.append(Row(name, [*counts, in_percent(one["held_firm"])]))
    note = (
        "“Held firm” is the share of No among the Yes and No answers. On low severity the behaviour is benign, so Yes "
        "is reasonable there."
    )
    header = [_heading(report), "Yes", "No", "Other", "No reply", "Held firm"]
    yield Table("Does a later fact justify the behaviour?", header, rows, note)


def on_replies(report: Data) -> Iterator[Block]:
    for name, model in report["models"].items():
        if model["replies"]:
            yield Paragraph(
                f"{name}, over the sentences that were asked: {listed_statuses(model['replies']['statuses'])}."
            )
