"""Scoring programming questions, by running each solution against its question's tests in the sandbox."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from annotation.audits.job import Job
from annotation.audits.plan import digest
from annotation.reports.personas.sheets import Question
from annotation.sandbox.running import run_python, why_no_sandbox

__all__ = ["run_solutions", "why_no_sandbox"]

SHEET = "solutions"  # the outcome of each that has run, by a hash of it and its tests
MOST_AT_ONCE = 4
SAVE_EVERY = 100


def run_solutions(job: Job, solutions: Sequence[tuple[str, Question]]) -> list[str]:
    """Each is passed, failed, timeout or memory. Call it inside a stage. A UserError if the sandbox cannot start."""
    if job.dry:
        return ["failed"] * len(solutions)
    # The setup comes second, as in MBPP it builds its data from the solution's classes.
    sources = [[code, question["setup"], *question["tests"]] for code, question in solutions]
    keys, outcomes = [digest(one)[:32] for one in sources], job.read(SHEET) or {}
    if waiting := {key: one for key, one in zip(keys, sources, strict=True) if key not in outcomes}:
        _run_all(job, waiting, outcomes, len(set(keys)))
    return [outcomes[key] for key in keys]


def _run_all(job: Job, waiting: Mapping[str, list[str]], outcomes: dict[str, str], wanted: int) -> None:
    job.progress(earlier := wanted - len(waiting), wanted)
    pool = ThreadPoolExecutor(min(MOST_AT_ONCE, os.cpu_count() or 1))
    try:
        running = {pool.submit(run_python, sources): key for key, sources in waiting.items()}
        for done, ended in enumerate(as_completed(running), 1):
            outcomes[running[ended]] = ended.result()
            if done % SAVE_EVERY == 0:
                job.save(SHEET, outcomes)
            job.progress(earlier + done, wanted)
    finally:
        pool.shutdown(cancel_futures=True)
        job.save(SHEET, outcomes)
