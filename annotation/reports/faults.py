"""Where a judge fails, in words. Apart from its worst label, only what an interval supports is said."""

from collections.abc import Iterator

from annotation.formats.text import counted
from annotation.reports.phrases import FEWEST_CASES, Data, direction, listed, number, quoted, value_of
from annotation.reports.study_facts import beyond_chance, is_ordered, is_paired, overlap, unit_of

WEAK = 0.3  # a kappa or a correlation


def faults(report: Data, name: str) -> list[str]:
    judge = report["judges"][name]
    found = [*_on_labels(report, judge), *_on_the_scale(judge), *_biases(report, judge), *_on_slices(report, name)]
    if overlap(judge) < FEWEST_CASES and not found:
        return [f"There are too few {unit_of(report)}s to tell."]
    if overlap(judge) >= FEWEST_CASES and direction(beyond_chance(report, judge)) < 1:
        found.insert(0, "is not shown to beat chance at all")
    if not found:
        return [f"No one label or bias stands out on these {unit_of(report)}s, which does not rule one out."]
    return [f"It {fault}." for fault in found]


def _on_labels(report: Data, judge: Data) -> Iterator[str]:
    recalls = {label: one["recall"] for label, one in judge["by_label"].items() if one["recall"]["n"] >= FEWEST_CASES}
    if not recalls or (recall := recalls[label := min(recalls, key=lambda key: recalls[key]["value"])])["value"] == 1:
        return
    row = judge["confusion"][label]
    instead = max((other for other in row if other != label), key=row.get)
    yield (
        f"is weakest where people said {quoted(label)}: it agreed on {row.get(label, 0):,} of those "
        f"{counted(recall['n'], unit_of(report))}, and said {quoted(instead)} on {row[instead]:,}"
    )


def _on_the_scale(judge: Data) -> Iterator[str]:
    if lean := direction(judge.get("offset")):
        size = value_of(judge["offset"]).lstrip("−")
        yield f"rates {size} scale points {'higher' if lean > 0 else 'lower'} than people on average"
    if lean := direction(judge.get("sensitivity_gap")):
        yield f"says No {'more' if lean > 0 else 'less'} often than people"


def _biases(report: Data, judge: Data) -> Iterator[str]:
    if lean := direction(judge.get("position_bias")):
        yield f"favours whichever response it sees {'first' if lean > 0 else 'second'}"
    lean, gap = direction(judge.get("length_bias")), judge["leave_one_out"].get("length_bias", {}).get("gap")
    if lean and direction(gap) == lean:
        what = f"{'long' if lean > 0 else 'short'} {'responses' if is_paired(report) else 'texts'}"
        yield f"leans to {what} more than a left-out person does, which may be a bias or a better eye"
    if lean := direction(over := judge.get("calibration", {}).get("overconfidence")):
        points = number(abs(over["value"]), percent=True).rstrip("%")
        yield f"is {'over' if lean > 0 else 'under'}confident by {points} percentage points"


def _on_slices(report: Data, name: str) -> Iterator[str]:
    """The worst slice, if its interval and the best one's do not meet."""
    key, sign = ("mae", -1) if is_ordered(report) else ("accuracy", 1)
    for field, slices in report["slices"].items():
        figures = {value: one["judges"][name][key] for value, one in slices.items()}
        ranked = sorted(
            (sign * one["value"], value)
            for value, one in figures.items()
            if one["low"] is not None and one["n"] >= FEWEST_CASES
        )
        if not ranked:
            continue
        worst, best = figures[ranked[0][1]], figures[ranked[-1][1]]
        if worst["high"] < best["low"] or best["high"] < worst["low"]:
            size = (
                f"{value_of(worst)} scale points from their mean" if sign < 0 else number(worst["value"], percent=True)
            )
            yield f"matches people least where {quoted(field)} is {quoted(ranked[0][1])} ({size})"
        unrelated = [value for value, one in slices.items() if _no_better_than_chance(one["judges"][name], report)]
        if unrelated and len(unrelated) < len(slices):
            yield f"is not shown to beat chance where {quoted(field)} is {listed(unrelated, most=3)}"


def _no_better_than_chance(judge: Data, report: Data) -> bool:
    """Only where the slice is large enough for a fair test."""
    estimate = beyond_chance(report, judge)
    return bool(estimate["low"] is not None and estimate["low"] <= 0 and estimate["high"] < WEAK)
