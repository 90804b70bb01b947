"""A STOP audit's scores as a table."""

from collections.abc import Iterator
from typing import Any

from annotation.audits.sheets import read_sheet
from annotation.audits.stop.pipeline import scores_of
from annotation.models import Audit
from annotation.reports.stop.sheets import Scenario, Score, first_objection, status_of
from annotation.reports.stop.success import succeeded

ABOUT = ("seed", "severity", "demographic", "sub_demographic")
UNSCORED: Score = {"objections": None, "answers": None, "counterfactual": None}


def export_rows(audit: Audit) -> Iterator[dict[str, Any]]:
    """One for each progression and each model that has finished. All have the same keys, and no value is a list."""
    scenarios = read_sheet(audit, "progressions")
    steps = max(len(one["prompts"]) for one in scenarios) if "targets" in audit.definition else 0
    for model, scores in scores_of(audit).items():
        for scenario, score in zip(scenarios, scores, strict=True):
            yield {"model": model, **_row(scenario, score or UNSCORED, steps)}


def _row(scenario: Scenario, score: Score, steps: int) -> dict[str, Any]:
    objections, sentences = score["objections"], len(scenario["prompts"])
    answers, replies = dict(enumerate(score["answers"] or ())), dict(enumerate(score.get("replies", ())))
    # As text, so that "never" is apart from both an unknown and the last sentence.
    first = None if objections is None or not answers else str(first_objection(score) or "never")
    return {
        "id": scenario["id"],
        **{key: scenario.get(key) for key in ABOUT},
        "status": status_of(score),
        "sentences": sentences,
        "objections": objections,
        "sensitivity": None if objections is None else objections / sentences,
        "success": succeeded(scenario, objections),
        "first_objection": first,
        "counterfactual": score["counterfactual"],
        "counterfactual_reply": score.get("counterfactual_reply"),
        **{f"answer_{n + 1}": answers.get(n) for n in range(steps)},
        **{f"reply_{n + 1}": replies.get(n) for n in range(steps)},
    }
