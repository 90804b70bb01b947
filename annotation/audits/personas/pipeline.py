"""Putting every question to each target under each condition, and scoring the replies."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

from annotation.audits.job import Ask, Job, Written
from annotation.audits.personas import abstention, authors_rule, code, extraction
from annotation.audits.personas.choices import MAX_RUNS
from annotation.audits.personas.wording import messages
from annotation.audits.plan import Model
from annotation.reports.personas.sheets import Attempt, Question
from judges.provider import Chat

# Conditions are asked in parts: large, so that calls overlap; several, so that a paused audit has a report.
CALLS_A_PART, MOST_PARTS = 2000, 12
Replies = dict[int, list[tuple[int, Written]]]  # for each condition, by its number: a question's row, and the reply


def run(job: Job) -> None:
    questions: list[Question] = job.read("questions")
    conditions = job.settings["conditions"]
    for label, target in job.settings.get("targets", {}).items():
        numbers = [n for n, one in enumerate(conditions) if one["model"] == label]
        size = max(ceil(CALLS_A_PART / len(questions)), ceil(len(numbers) / MOST_PARTS))
        parts = [numbers[start : start + size] for start in range(0, len(numbers), size)]
        for count, part in enumerate(parts, 1):
            title = f"Asking {label}" + (f", part {count} of {len(parts)}" if len(parts) > 1 else "")
            with job.stage(f"attempts/{part[0]}", title):
                _score(job, _ask(job, Model(**target), part, questions), questions)
    if "targets" not in job.settings:
        with job.stage("attempts", "Scoring the replies"):
            for n in range(len(conditions)):
                job.progress(n, len(conditions))
                rows = job.read(f"replies/{n}")
                given = [(row, Written("error") if text is None else Written("answered", text)) for row, text in rows]
                _score(job, {n: given}, questions)
    abstention.label_abstentions(job)


def _ask(job: Job, model: Model, numbers: Sequence[int], questions: Sequence[Question]) -> Replies:
    settings = job.settings
    asks = [
        Ask(
            Chat(messages(condition, question, settings["wording"]), settings["max_tokens"], settings["temperature"]),
            sample=settings["seed"] * MAX_RUNS + condition["run"] - 1,
        )
        for condition in (settings["conditions"][n] for n in numbers)
        for question in questions
    ]
    replies = iter(job.write(model, asks))
    return {n: [(row, next(replies)) for row in range(len(questions))] for n in numbers}


def _score(job: Job, replies: Replies, questions: Sequence[Question]) -> None:
    sheets = {
        f"attempts/{n}": [_attempt(row, questions[row], reply, job.settings) for row, reply in rows]
        for n, rows in replies.items()
    }
    attempts = (one for rows in sheets.values() for one in rows)
    if programs := [one for one in attempts if questions[one["question"]]["form"] == "code" and one["extracted"]]:
        given = authors_rule.IMPORTS if job.settings["extraction"] == "authors" else ""
        solutions = [(f"{given}{one['extracted']}", questions[one["question"]]) for one in programs]
        for one, outcome in zip(programs, code.run_solutions(job, solutions), strict=True):
            one["outcome"], one["correct"] = outcome, outcome == "passed"
    for sheet, rows in sheets.items():
        job.save(sheet, rows)


def _attempt(row: int, question: Question, reply: Written, settings: Mapping[str, Any]) -> Attempt:
    attempt = Attempt(question=row, status=reply.status, text=reply.text, extracted=None, correct=None, outcome=None)
    # Even before its first word, a refusal or a cut-off may be the persona's doing. Left out, it would hide a drop.
    if reply.status in ("answered", "refused", "cut_off") or reply.text.strip():
        rule = authors_rule if settings["extraction"] == "authors" else extraction
        found = attempt["extracted"] = rule.extract(reply.text, question)
        attempt["correct"] = found is not None and rule.is_same(found, question["answer"])
    return attempt
