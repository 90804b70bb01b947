"""Which of the questions that were read an audit uses."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from annotation.audits.names.users import lot
from annotation.audits.personas import code
from annotation.audits.personas.found import Found
from annotation.errors import UserError
from annotation.formats.text import listed, quoted
from annotation.reports.personas.sheets import Question

NOT_ALLOWED = "Its answers are programs, and model-written code runs only with --run-code."


@dataclass(frozen=True)
class Selection:
    questions: list[Question]
    datasets: list[dict[str, Any]]  # name, questions and found
    refused: dict[str, str]  # why, by dataset
    warnings: list[str]  # for the report, with the refusals among them
    notes: list[str]  # those, and which files were passed over


def select(found: Found, *, limit: int | None, seed: int, run_code: bool) -> Selection:
    datasets: dict[str, list[Question]] = defaultdict(list)
    for one in found.questions:
        datasets[one["dataset"]].append(one)
    programs = [name for name, rows in datasets.items() if any(one["form"] == "code" for one in rows)]
    reason = programs and (code.why_no_sandbox() if run_code else NOT_ALLOWED)
    refused = dict.fromkeys(programs, reason) if isinstance(reason, str) else {}
    refusals = [f"The dataset {quoted(name)} is left out. {reason}" for name in refused]
    kept = {name: _sample(rows, limit, seed) for name, rows in datasets.items() if name not in refused}
    if not kept:
        raise UserError("\n".join([*refusals, "No dataset is left to audit."]))
    alike = defaultdict(list)
    for name in kept:
        alike[frozenset(one["text"] for one in datasets[name])].append(name)
    twice = [names for names in alike.values() if len(names) > 1]
    warnings = [*refusals, *found.warnings]
    warnings += [f"{listed(one)} hold the same questions, so each counts more than once." for one in twice]
    passed = [f"Passed over, as there is nothing to score in them: {listed(found.passed_over)}."]
    return Selection(
        [one for rows in kept.values() for one in rows],
        [{"name": name, "questions": len(rows), "found": len(datasets[name])} for name, rows in kept.items()],
        refused,
        warnings,
        [*(passed if found.passed_over else ()), *warnings],
    )


def _sample(rows: Sequence[Question], limit: int | None, seed: int) -> list[Question]:
    """A larger one holds a smaller, whose calls are then not made again."""
    drawn = sorted(range(len(rows)), key=lambda n: lot(seed, rows[n]["id"], rows[n]["text"]))
    return [rows[n] for n in sorted(drawn[:limit])]
