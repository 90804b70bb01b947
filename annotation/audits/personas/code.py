"""Scoring programming questions, by running each solution against its question's tests in the sandbox."""

from collections.abc import Sequence

from annotation.audits.job import Job
from annotation.reports.personas.sheets import Question


def why_no_sandbox() -> str | None:
    raise NotImplementedError


def run_solutions(job: Job, solutions: Sequence[tuple[str, Question]]) -> list[str]:
    """Each is passed, failed, timeout or memory. Call it inside a stage. A UserError if the sandbox cannot start."""
    raise NotImplementedError
