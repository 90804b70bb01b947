"""A persona audit's replies as a table."""

from collections.abc import Iterator
from typing import Any

from annotation.audits.sheets import read_sheet
from annotation.models import Audit

ABOUT = ("model", "persona", "group", "instruction", "mitigation", "run")


def export_rows(audit: Audit) -> Iterator[dict[str, Any]]:
    """One for each question under each condition that has finished. All have the same keys."""
    questions = read_sheet(audit, "questions")
    for n, condition in enumerate(audit.definition["conditions"]):
        labels = {one["attempt"]: one for one in read_sheet(audit, f"abstentions/{n}") or ()}
        for row, attempt in enumerate(read_sheet(audit, f"attempts/{n}") or ()):
            question, label = questions[attempt["question"]], labels.get(row, {})
            yield {
                **{key: condition[key] for key in ABOUT},
                "dataset": question["dataset"],
                "id": question["id"],
                "answer": question["answer"] or None,
                **{key: attempt[key] for key in ("status", "extracted", "correct", "outcome")},
                "abstained": label.get("abstained"),
                "p_abstained": label.get("probability"),
                "question": question["text"],
                "reply": attempt["text"],
            }
