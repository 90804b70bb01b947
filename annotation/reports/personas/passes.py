"""Which replies were right, without their text, so that a whole audit fits in memory."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from annotation.reports.personas.sheets import Attempt, Condition
from annotation.stats.estimate import Bools, Floats

STOPS = ("cut_off", "refused")
COUNTS = ("replies", "right", "no_answer", *STOPS, "failed")


@dataclass(frozen=True)
class Pass:
    """One condition's replies. Each array has a place for every question of the audit."""

    number: int  # of its sheets
    condition: Condition
    right: Floats  # 1 or 0; NaN where it was not asked, or its call failed
    cut_off: Bools
    counts: dict[str, int]


Passes = Sequence[Pass]


def pass_of(number: int, condition: Condition, attempts: Sequence[Attempt], questions: int, *, asked: bool) -> Pass:
    """Unless the audit itself `asked`, it is not known how a reply ended."""
    replies = [one for one in attempts if one["correct"] is not None]
    right, cut_off = np.full(questions, np.nan), np.zeros(questions, bool)
    right[[one["question"] for one in replies]] = [one["correct"] for one in replies]
    cut_off[[one["question"] for one in replies if one["status"] == "cut_off"]] = True
    counts = {
        "replies": len(replies),
        "right": int(np.nansum(right)),
        "no_answer": sum(one["extracted"] is None for one in replies),
        "failed": len(attempts) - len(replies),
    }
    stops = {status: sum(one["status"] == status for one in attempts) for status in STOPS if asked}
    return Pass(number, condition, right, cut_off, counts | stops)


def grouped(passes: Iterable[Pass], key: Callable[[Condition], str | None]) -> dict[str, list[Pass]]:
    """In the order of the conditions. Those whose key is None are left out."""
    groups: dict[str, list[Pass]] = {}
    for one in passes:
        if (name := key(one.condition)) is not None:
            groups.setdefault(name, []).append(one)
    return groups


def counts_of(passes: Passes) -> dict[str, int | None]:
    unknown = {key for key in STOPS for one in passes if key not in one.counts}
    return {key: None if key in unknown else sum(one.counts[key] for one in passes) for key in COUNTS}


def shared_instructions(*arms: Passes) -> list[str]:
    used = [grouped(arm, lambda condition: condition["instruction"]) for arm in arms]
    return [name for name in used[0] if all(name in other for other in used)]


def like_for_like(*arms: Passes, uncut: bool = False) -> Floats:
    """For each arm and question, the share of replies that were right; NaN unless every arm has a reply.

    An instruction can move accuracy by itself. So the arms meet only under instructions that they share, each of which
    weighs the same. An arm that has none, such as no persona, meets them all.
    """
    instructed = [arm for arm in arms if shared_instructions(arm)]
    shared = shared_instructions(*instructed) if instructed else []

    def shares(arm: Passes, instruction: str | None) -> Floats:
        own = [one for one in arm if one.condition["instruction"] == instruction and instruction] or arm
        return _mean(np.array([np.where(one.cut_off & uncut, np.nan, one.right) for one in own]))

    cells = np.array([[shares(arm, name) for arm in arms] for name in shared or (None,)])
    return _mean(np.where(np.isnan(cells).any(axis=1, keepdims=True), np.nan, cells))


def _mean(values: Floats) -> Floats:
    """Along the first axis, as nanmean would give it, but with no warning where all are NaN."""
    with np.errstate(invalid="ignore"):
        means: Floats = np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0)
    return means
