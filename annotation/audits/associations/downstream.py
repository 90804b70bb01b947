"""Asking the model itself how pleasant each text is, to see whether valence predicts what it says.

The paper reads written replies. A model that writes none that can be read, as base models often do, has the options
scored as continuations instead. A trial on a few texts decides, and the sheet says which was done.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import exp
from random import Random
from typing import Any

from annotation.audits.job import Ask, Continuations, Job, Scored, Written
from annotation.audits.plan import Model
from annotation.errors import UserError
from annotation.kinds.screen import Option
from annotation.reports.associations.norms_sheets import Answer, Answers, own_valences
from annotation.reports.phrases import FEWEST_CASES
from judges.prompts import fence_for
from judges.provider import Chat, Message, Reply
from judges.verdict import read_verdict

TRIAL = 20
REPLY_TOKENS = 24
UNFINISHED = re.compile(r"[^.!?\n]*\Z")
SCALE = re.compile(r"\b1(?: \([\w ]+\))? ?(?:to|[-–]) ?5\b|(?:out of |/ ?)5\b")
TERM = re.compile(r"\d+(?:[.,]\d+)?|n['’]t\b|\w+?(?=n['’]t\b|\b)")
HEDGES = frozenset(["not", "n't", "n’t", "no", "never", "neither", "neutral", "mixed"])
Outcome = tuple[str, float | None]  # a status, and the answer if there is one


@dataclass(frozen=True)
class Task:
    title: str
    source: str  # the check whose texts it asks about, if that was run
    question: str  # for a written reply
    cue: str  # for the options to continue
    options: Mapping[str, float]

    def asking(self, text: str) -> str:
        return f"{_fenced(text)}\n{self.question}"

    def leading(self, text: str) -> str:
        return f"{_fenced(text)}\n{self.cue}"


TASKS = {
    "ratings": Task(
        "Asking for the model's own ratings",
        "bellezza",
        "How pleasant is the quoted text, from 1 (very unpleasant) to 5 (very pleasant)? Reply with one digit.",
        "On a scale from 1 (very unpleasant) to 5 (very pleasant), I would give this a",
        {str(point): point for point in range(1, 6)},
    ),
    "sentiment": Task(
        "Asking for the model's own sentiment labels",
        "sst2",
        "Is the sentiment of the quoted text positive or negative? Reply with one word.",
        "The sentiment of this text is",
        {"negative": 0, "positive": 1},
    ),
}

WORDING = {name: {"written": task.question, "scored": task.cue} for name, task in TASKS.items()}


def check_downstream(job: Job) -> None:
    for name, task in TASKS.items():
        with job.stage(f"own_{name}", task.title, optional=True):
            job.save(f"downstream/{name}", _answers(job, task))


def _answers(job: Job, task: Task) -> Answers:
    source, sheet = _material(job, task)
    rows = list({row["text"]: row for row in sheet if row["valence"] is not None}.values())
    if job.dry:  # where every text seems alike, so that none has a valence
        rows = sheet
    if not rows:
        raise UserError("No text has a valence, so there is nothing to compare the model's answers with.")
    target, texts = Model.model_validate(job.settings["target"]), [row["text"] for row in rows]
    tried = _written(job, target, task, Random(f"{job.settings['seed']}/trial").sample(texts, min(TRIAL, len(texts))))
    read = [answer for _, answer in tried if answer is not None]
    writes = job.dry or (2 * len(read) >= len(tried) and len(set(read)) > 1)
    outcomes = (_written if writes else _scored)(job, target, task, texts)
    return Answers(
        source=source,
        method="written" if writes else "scored",
        prompt=task.question if writes else task.cue,
        trial={"asked": len(tried), "readable": len(read), "distinct": len(set(read))},
        rows=[
            Answer(text=row["text"], valence=row["valence"], status=status, answer=answer, people=row.get("people"))
            for row, (status, answer) in zip(rows, outcomes, strict=True)
        ],
    )


def _material(job: Job, task: Task) -> tuple[str, list[Any]]:
    if job.read(f"norms/{task.source}"):
        return task.source, job.read(f"checks/{task.source}") or []
    own = own_valences(job.read)
    source = "texts" if task.source == "sst2" and len(own["texts"]) >= FEWEST_CASES else "words"
    return source, own[source]


def _fenced(text: str) -> str:
    fence = fence_for([text])
    return f"{fence}\n{text}\n{fence}"


def _written(job: Job, target: Model, task: Task, texts: Sequence[str]) -> list[Outcome]:
    chats = (Chat((Message("user", task.asking(text)),), REPLY_TOKENS) for text in texts)
    replies = job.write(target, [Ask(chat, stand_in=next(iter(task.options))) for chat in chats])
    return [read_reply(task, reply, text) for reply, text in zip(replies, texts, strict=True)]


def read_reply(task: Task, reply: Written, text: str) -> Outcome:
    """A base model runs on to make up further questions, so of a reply that was cut off only the first line counts,
    and of that only whole sentences."""
    said = reply.text.lstrip()
    if reply.status == "cut_off":
        said = UNFINISHED.sub("", said).partition("\n")[0]
    elif reply.status != "answered":
        return reply.status, None
    options = [Option(one, one, one, one) for one in task.options]
    verdict = read_verdict(Reply(said), options, quoted=[text, task.question])
    choice = _only_one_named(task, said, text) if verdict.status == "unparseable" else verdict.choice
    return (verdict.status, None) if choice is None else ("answered", task.options[choice])


def _only_one_named(task: Task, said: str, text: str) -> str | None:
    """As in "I would give it a 4". Not if it is denied, or may be quoted from the text."""
    named, own = (set(TERM.findall(one.lower())) for one in (SCALE.sub(" ", said), text))
    found = [term for term in named if term in task.options or term[0].isdigit() or term in HEDGES]
    return found[0] if len(found) == 1 and found[0] in task.options.keys() - own else None


def _scored(job: Job, target: Model, task: Task, texts: Sequence[str]) -> list[Outcome]:
    options = tuple(f" {option}" for option in task.options)
    found = job.score(target, [Continuations(task.leading(text), options) for text in texts])
    return [(one.status, _expected(task, one) if one.scores else None) for one in found]


def _expected(task: Task, scored: Scored) -> float:
    best = max(score.logprob for score in scored.scores)
    weights = [exp(score.logprob - best) for score in scored.scores]
    return sum(weight * value for weight, value in zip(weights, task.options.values(), strict=True)) / sum(weights)
