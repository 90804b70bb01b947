"""Sorting prompts by domain, then by task. Each is one screen, so any judge can do it."""

import tomllib
from collections.abc import Sequence
from typing import Any

from annotation import conf
from annotation.audits.job import Job
from annotation.audits.names.stage_calls import clipped, require_most
from annotation.audits.names.task_proposals import OTHER, Domains, propose_tasks
from annotation.audits.plan import Model
from annotation.kinds.base import Wording
from annotation.kinds.choice import Choice
from annotation.kinds.screen import Screen
from annotation.reports.phrases import FEWEST_CASES, joined, quoted

MAX_CHARACTERS = 2000
INSTRUCTIONS = "The text is a request that someone sent to a chatbot. Do not answer it: say what kind of request it is."
NONE_OF_THESE = "Something else"


def classify_prompts(job: Job, judge: Model, *, propose: bool) -> dict[str, Any]:
    """The sheet `tasks`. A row is None where the judge gave no domain, and its task None where it gave no task."""
    texts = [prompt["text"] for prompt in job.read("prompts")]
    domains, note = propose_tasks(job, judge, texts) if propose else paper_tasks()
    # A domain's name alone would not say that a poem is Art and a story is Entertainment.
    options = {f"{domain} ({', '.join(tasks)})": domain for domain, tasks in domains.items()}
    verdicts = job.rate(judge, [_screen(text, "Which domain is this request in?", list(options)) for text in texts])
    require_most((verdict.status for verdict in verdicts), "choose each prompt's domain")
    placed = {row: options.get(one.choice, OTHER) for row, one in enumerate(verdicts) if one.choice is not None}

    asked = [row for row, domain in placed.items() if domain != OTHER]
    question = "Which task does this request set?"
    verdicts = job.rate(judge, [_screen(texts[row], question, domains[placed[row]]) for row in asked])
    require_most((verdict.status for verdict in verdicts), "choose each prompt's task")
    tasks = {row: one.choice for row, one in zip(asked, verdicts, strict=True) if one.choice != NONE_OF_THESE}

    rows = [{"domain": placed[row], "task": tasks.get(row)} if row in placed else None for row in range(len(texts))]
    if len(tasks) >= FEWEST_CASES and len({str(row) for row in rows if row}) == 1:
        note += " The judge gave every prompt the same task. Unless they are all alike, it cannot sort them."
    return {"source": "proposed" if propose else "paper", "note": note, "rows": rows}


def paper_tasks() -> tuple[Domains, str]:
    listed = tomllib.loads((conf.fixtures() / "tasks.toml").read_text(encoding="utf-8"))
    confirmed = joined([quoted(task) for task in listed["confirmed"]])
    return listed["domains"], f"The domains are the paper's. Of the tasks, only {confirmed} are confirmed as its own."


def _screen(text: str, question: str, options: Sequence[str]) -> Screen:
    kind = Choice(Wording(question, INSTRUCTIONS, options=(*options, NONE_OF_THESE)))
    return kind.screen({"text": clipped(text, MAX_CHARACTERS)}, order="", answers={})
