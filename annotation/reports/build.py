"""From ratings to the report, as plain data. Every rendering is made from what this returns."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from annotation.formats.ratings_table import RatingRow
from annotation.kinds.pair import Pair
from annotation.kinds.progression import Progression
from annotation.reports import agreement, pairs, progressions
from annotation.reports.design import Design
from annotation.reports.findings import cautions, summary
from annotation.reports.units import Units
from annotation.stats.bootstrap import DRAWS, Estimate

FORMAT_VERSION = 1


def build_report(design: Design, ratings: Iterable[RatingRow], *, seed: int) -> dict[str, Any]:
    rows, task = list(ratings), design.task
    report: dict[str, Any] = {
        "format": FORMAT_VERSION,
        "study": {
            "slug": design.slug,
            "title": design.title,
            "kind": design.kind,
            "question": task.wording.question,
            "labels": list(task.labels),
            "groups": list(task.wording.groups),
            "level": task.level,
            "stop_at_first_no": task.wording.stop_at_first_no,
            "items": design.items,
            "raters_per_item": design.raters_per_item,
        },
        "bootstrap": {"seed": seed, "draws": DRAWS},
        **_figures(design, [row for row in rows if not row.counterfactual], seed, main=True),
    }
    if counterfactuals := [row for row in rows if row.counterfactual]:
        report["counterfactual"] = _figures(design, counterfactuals, seed, main=False)

    # The top-level counts cover every rating, so that no failure hides among the counterfactuals.
    report["humans"]["statuses"] = agreement.statuses(row for row in rows if row.kind == "human")
    for name, run in design.judges.items():
        own = (row for row in rows if row.kind == "model" and row.rater == name)
        report["judges"][name] = asdict(run) | report["judges"][name] | {"statuses": agreement.statuses(own)}
    plain: dict[str, Any] = _plain(report)
    return {"summary": summary(plain), "warnings": cautions(plain), **plain}


def _figures(design: Design, rows: Sequence[RatingRow], seed: int, *, main: bool) -> dict[str, Any]:
    units = Units(rows, design.task)
    paired, stepwise = isinstance(design.task, Pair), main and isinstance(design.task, Progression)
    humans = agreement.among_people(units, seed=seed)
    if paired:
        humans |= pairs.people_on_pairs(units, seed=seed)
    if stepwise:
        humans |= progressions.on_progressions(units, units.people, seed=seed)
    judges = {}
    for name in design.judges:
        judged = units.judged(name)
        figures = judges[name] = agreement.against_people(units, name, judged, seed=seed)
        if paired:
            figures |= pairs.judge_on_pairs(units, name, judged, seed=seed)
        if stepwise:
            figures |= progressions.on_progressions(units, units.by_judge[name], seed=seed)
            scores = (figures["sensitivity_by_item"], humans["sensitivity_by_item"])
            figures["sensitivity_gap"] = progressions.sensitivity_gap(units, *scores, seed=seed)
    return {"humans": humans, "judges": judges}


def _plain(value: Any) -> Any:
    if isinstance(value, Estimate):
        return {key: field for key, field in asdict(value).items() if key != "reason" or field}
    return {key: _plain(item) for key, item in value.items()} if isinstance(value, dict) else value
