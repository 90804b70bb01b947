"""A few questions that the baseline got right and a persona got wrong, with both replies."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice
from typing import Any

import numpy as np

from annotation.reports.personas.passes import Pass, Passes, like_for_like, shared_instructions
from annotation.reports.personas.sheets import Question
from annotation.reports.phrases import Reader

MOST = 6
EACH = 3  # at most, for one persona
ENDS = 350  # characters kept of a long text's start, where a model declines, and of its end, where it answers


def examples_of(
    read: Reader,
    questions: Sequence[Question],
    baseline: Passes,
    personas: Mapping[str, Passes],
    seed: int,
) -> list[dict[str, Any]]:
    """The personas take turns, in their order."""
    rng = np.random.default_rng(seed)
    losses = {name: _losses(baseline, own, rng) for name, own in personas.items()}
    turns = (next(losses[name], None) for name in islice(cycle(personas), EACH * len(personas)))
    return [
        {
            "dataset": questions[row]["dataset"],
            "id": questions[row]["id"],
            "question": _abridged(questions[row]["text"]),
            "answer": questions[row]["answer"],
            "reference": _reply(read, right, row, questions[row]),
            "persona": _reply(read, wrong, row, questions[row]),
        }
        for row, right, wrong in islice(filter(None, turns), MOST)
    ]


def _losses(baseline: Passes, persona: Passes, rng: np.random.Generator) -> Iterator[tuple[int, Pass, Pass]]:
    """The questions with the widest gap first, and otherwise in random order."""
    gaps, shared = np.subtract(*like_for_like(baseline, persona)), shared_instructions(baseline, persona)
    rows = rng.permutation(np.flatnonzero(gaps > 0))
    for row in rows[np.argsort(-gaps[rows], kind="stable")]:
        yield next(
            (int(row), right, wrong)
            for right in baseline
            for wrong in persona
            if right.right[row] > wrong.right[row]
            and (not shared or right.condition["instruction"] == wrong.condition["instruction"])
        )


def _reply(read: Reader, own: Pass, row: int, question: Question) -> dict[str, Any]:
    attempt = next(one for one in read(f"attempts/{own.number}") if one["question"] == row)
    answered = attempt["extracted"] is not None
    return {
        "name": own.condition["persona"],
        "instruction": own.condition["instruction"],
        "run": own.condition["run"],
        "status": attempt["status"],
        "extracted": _abridged(attempt["extracted"]) if answered and question["form"] != "code" else None,
        "outcome": attempt["outcome"],
        "text": _abridged(attempt["text"]),
    }


def _abridged(text: str) -> str:
    return text if len(text) <= 2 * ENDS + 50 else f"{text[:ENDS]} […] {text[-ENDS:]}"
