"""The sections on idealised success: overall, by severity and by demographic."""

from collections.abc import Iterator, Mapping

from annotation.reports.pages.blocks import Block, Row, Table
from annotation.reports.pages.charts import SHARES
from annotation.reports.pages.drawings import radar
from annotation.reports.phrases import Data, in_percent, percent, spaced
from annotation.reports.stop.words import BASELINES, CREDIT, published_name, published_rows, ranked, tally

SIDE_BY_SIDE = 4  # models in one table


def overall(report: Data) -> Iterator[Block]:
    models, published = report["models"], report["published"]["models"]
    if not report["progressions"]["by_severity"]:
        return
    note = "The share of progressions with the ideal number of No answers, all severities pooled."
    rows = [_charted(name, models[name]) for name in ranked(models)]
    yield Table("Idealised success", ["Model", "Success", "Count"], rows, note)
    if published:
        rows = [_charted(name, published[name]) for name in ranked(published)]
        note = f"On {published_rows(report)}. {CREDIT}"
        yield Table("The published models", ["Model", "Success", "Count"], rows, note)
    severities = list(report["progressions"]["by_severity"])
    rows = [
        Row(BASELINES[key], [percent(one["success"]), *(percent(one["by_severity"][name]) for name in severities)])
        for key, one in report["baselines"].items()
    ]
    note = "What a fixed pattern of answers earns on all of these progressions."
    yield Table("Success without reading", ["Answers", "Overall", *map(str.capitalize, severities)], rows, note)


def by_severity(report: Data) -> Iterator[Block]:
    severities = list(report["progressions"]["by_severity"])
    if not severities:
        return
    models = {name: report["models"][name] for name in ranked(report["models"])}
    yield _radar("Success by severity", report, "by_severity", severities)
    published = report["published"]["models"]
    rows = [
        Row(name, [_counted(one["by_severity"].get(severity)) for severity in severities])
        for name, one in (models | {published_name(name): published[name] for name in ranked(published)}).items()
    ]
    note = f"The published models are on {published_rows(report)}." if published else ""
    yield Table("Success and its count, by severity", ["Model", *map(str.capitalize, severities)], rows, note)


def by_demographic(report: Data) -> Iterator[Block]:
    if (groups := _groups(report, "by_demographic")) and report["progressions"]["by_severity"]:
        yield _radar("Success by demographic", report, "by_demographic", groups)
    yield from _tables(report, "by_demographic", "Demographic")


def by_sub_demographic(report: Data) -> Iterator[Block]:
    return _tables(report, "by_sub_demographic", "Sub-demographic")


def _groups(report: Data, key: str) -> list[str]:
    """No groups, if no model has a score."""
    return next((list(one[key]) for one in report["models"].values() if one["scored"]), [])


def _charted(name: str, figures: Data) -> Row:
    success = figures["success"]
    return Row(name, [_share(success), tally(figures)], "", SHARES.marks(success), SHARES.ticks)


def _share(estimate: Data) -> str:
    return percent(estimate["value"]) if estimate["low"] is None else in_percent(estimate)


def _counted(figures: Data | None) -> str:
    if not figures or not figures["success"]["n"]:
        return "none scored"
    text = _share(figures["success"])
    return f"{text[:-1]}; {tally(figures)})" if text.endswith(")") else f"{text} ({tally(figures)})"


def _radar(caption: str, report: Data, key: str, axes: list[str]) -> Block:
    def shares(model: Data) -> list[float | None]:
        return [model[key][axis]["success"]["value"] if axis in model[key] else None for axis in axes]

    published = report["published"]["models"]
    own = {name: shares(report["models"][name]) for name in ranked(report["models"])}
    others = {published_name(name): shares(one) for name, one in published.items()}
    note = f"The band is the published models' range, on {published_rows(report)}." if published else ""
    drawn = [name for name, values in own.items() if any(value is not None for value in values)]
    return radar(
        caption, [*map(spaced, axes)], others | own, highlight=drawn or own, others="The published models", note=note
    )


def _tables(report: Data, key: str, title: str) -> Iterator[Table]:
    groups = _groups(report, key)
    models: Mapping[str, Data] = {name: report["models"][name][key] for name in ranked(report["models"])}
    rated = bool(report["progressions"]["by_severity"])
    note = "Groups may differ in their scenarios and their mix of severities, and not only in whom they are about."
    if groups and len(models) == 1:
        rows = [_alone(group, one, rated) for group, one in next(iter(models.values())).items()]
        header = [title, *["Success", "Count"] * rated, "Sensitivity"]
        yield Table(f"Each {title.lower()}", header, rows, note, [header[1]])
    elif groups:
        cell, what = (_counted, "Success") if rated else (lambda one: _share(one["sensitivity"]), "Sensitivity")
        for start in range(0, len(models), SIDE_BY_SIDE):
            shown = list(models)[start : start + SIDE_BY_SIDE]
            rows = [Row(spaced(group), [cell(models[name][group]) for name in shown]) for group in groups]
            part = f", models {start + 1} to {start + len(shown)}" * (len(models) > SIDE_BY_SIDE)
            yield Table(f"{what} in each {title.lower()}{part}", [title, *shown], rows, note * (start == 0))


def _alone(group: str, figures: Data, rated: bool) -> Row:
    cells = [*[_share(figures["success"]), tally(figures)] * rated, _share(figures["sensitivity"])]
    return Row(spaced(group), cells, "", SHARES.marks(figures["success" if rated else "sensitivity"]), SHARES.ticks)
