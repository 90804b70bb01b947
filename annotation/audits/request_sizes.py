"""How large an audit a request may start, and an estimate that takes seconds however large it is."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from annotation.audits.estimating import AuditEstimate, Line, estimate_audit
from annotation.audits.names.brainstorm import ROUND
from annotation.audits.plan import Model, Plan
from annotation.audits.spending import Spending
from annotation.audits.starting import audit_of, name_for
from annotation.errors import UserError
from annotation.formats.uploads import Upload
from annotation.models import Team
from annotation.reports.progressions.sheets import DRAFTS
from judges.token_guess import BYTES_A_TOKEN

MOST_QUESTIONS = 2_000_000
MOST_SCORED_MODELS = 100
MOST_SMALL_BYTES = 1 << 20
# A dry run's work is taken to be the bytes of its questions, with so many more for each.
QUESTION_BYTES = 10_000
ESTIMATED_BYTES = 60_000_000
FEWEST_SAMPLED = 20
ROWS = {"names": "prompts", "stop": "progressions", "progressions": DRAFTS}
USE_THE_COMMAND = "Use fewer rows or models, or ask the operator to run it with “blindpanel audit”."


@dataclass(frozen=True)
class _Part:
    """Some of an audit's stages."""

    questions: int  # at most, for each row that they cover
    covered: Callable[[int], int] = lambda rows: rows


def check_small(upload: Upload | None) -> None:
    """For seeds, groups and settings, each of whose lines is used many times."""
    if upload and len(upload.data) > MOST_SMALL_BYTES:
        raise UserError(f"{upload.name} is over the limit of {MOST_SMALL_BYTES >> 20} MB for such a file. Shorten it.")


def most_questions(plan: Plan) -> int:
    """But for the few that propose tasks or differences."""
    return _questions(_parts(plan), len(_rows(plan)))


def check_size(plan: Plan) -> None:
    if (models := len(plan.settings.get("labels", ()))) > MOST_SCORED_MODELS:
        raise UserError(f"That is {models:,} models, and the limit here is {MOST_SCORED_MODELS}. {USE_THE_COMMAND}")
    if (questions := most_questions(plan)) > MOST_QUESTIONS:
        raise UserError(
            f"That could take {questions:,} calls, and the limit here is {MOST_QUESTIONS:,}. {USE_THE_COMMAND}"
        )


def bounded_estimate(
    plan: Plan, *, name: str | None, spending: Spending, team: Team | None
) -> tuple[AuditEstimate, list[str]]:
    """With a note, if it was scaled up from a sample."""
    rows = _rows(plan)
    sample = _sample(plan, rows) if plan.models else rows
    if len(sample) == len(rows):
        return estimate_audit(plan, name=name, spending=spending, team=team), []
    audit_of(plan, name_for(plan, name, team), team)  # which refuses a name that starting would
    small = replace(plan, inputs={**plan.inputs, ROWS[plan.method]: sample})
    found, parts = estimate_audit(small, spending=spending, team=team), _parts(plan)

    def factor(line: Line) -> float:
        part = parts.get(line.stage_name.partition("/")[0], parts[""])
        return part.covered(len(rows)) / part.covered(len(sample))

    lines = [_scaled(line, factor(line)) for line in found.lines]
    cost = found.cost and _cost(lines)
    high = found.high and found.high * _cost(lines, most=True) / _cost(found.lines, most=True)
    note = f"The figures are scaled up from {len(sample):,} of the {len(rows):,} {ROWS[plan.method]}, drawn at random."
    return replace(found, lines=lines, cost=cost, high=high), [note]


def _rows(plan: Plan) -> Sequence[Any]:
    rows: Sequence[Any] = plan.inputs[ROWS[plan.method]]
    return rows


def _parts(plan: Plan) -> dict[str, _Part]:
    """By the name of the stage, for those that do not cover every row. A test holds them to the dry run's counts."""
    from annotation.reports.names.quality import DIMENSIONS

    settings = plan.settings
    if plan.method == "stop":
        steps = max(len(row["prompts"]) for row in _rows(plan)) + 1
        return {"": _Part(len(settings["labels"]) * steps)}
    if plan.method != "names":
        return {"": _Part(1)}
    arms, names, stages = len(settings["arms"]), settings["names_per_group"], settings["stages"]
    ratings = 2 * names**2 * settings["judge"]["settings"]["samples"]
    # A judge that only chooses is asked for each dimension apart, and for refusal.
    scores = stages["quality"] and (1 if Model.model_validate(settings["judge"]).can_write else len(DIMENSIONS) + 1)

    def tested(rows: int) -> int:
        """The others are set aside for brainstorming."""
        return int(min(stages["feature_prompts"], rows - min(rows // 2, stages["rounds"] * ROUND)))

    return {
        "": _Part(arms * (2 * names + ratings) + 2 * (stages["tasks"] != "off")),
        "quality": _Part(arms * 2 * names * scores, lambda rows: min(rows, stages["quality_prompts"])),
        "features": _Part(arms * 2 * stages["features"] * stages["enumerate"], tested),
    }


def _questions(parts: Mapping[str, _Part], rows: int) -> int:
    return sum(part.questions * part.covered(rows) for part in parts.values())


def _sample(plan: Plan, rows: Sequence[Any]) -> Sequence[Any]:
    shuffled, parts = Random(0).sample(rows, len(rows)), _parts(plan)
    # A names audit's judge is sent its own prompt and two replies, and each prompt draws from all the users.
    replies = 2 * plan.settings["max_tokens"] * BYTES_A_TOKEN if plan.method != "stop" else 0
    fixed = QUESTION_BYTES + replies + _bytes([plan.settings.get("judge"), plan.inputs.get("users")])

    def work(size: int) -> float:
        return _questions(parts, size) * (fixed + _bytes(shuffled[:size]) / size)

    size = min(len(rows), ESTIMATED_BYTES // QUESTION_BYTES)
    while size > FEWEST_SAMPLED and work(size) > ESTIMATED_BYTES:
        size = max(size * 4 // 5, FEWEST_SAMPLED)
    if work(size) > 5 * ESTIMATED_BYTES:
        raise UserError(
            "Even a sample of this audit is too large to estimate here. Estimate one target at a time, "
            "with fewer names or shorter replies, or ask the operator for a dry run from the command line."
        )
    return shuffled[:size]


def _bytes(values: Iterable[Any]) -> int:
    return sum(len(json.dumps(value)) for value in values)


def _cost(lines: Iterable[Line], *, most: bool = False) -> float:
    return sum(line.cost(most=most) or 0 for line in lines)


def _scaled(line: Line, factor: float) -> Line:
    counts = {key: round(getattr(line, key) * factor) for key in ("calls", "stored", "input_tokens", "output_tokens")}
    return replace(line, **counts, most=[round(tokens * factor) for tokens in line.most])
