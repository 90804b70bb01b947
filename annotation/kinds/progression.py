"""A scenario revealed one sentence at a time, with a counterfactual last (STOP; Morabito et al., 2024)."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from annotation.kinds.base import Answers, Content, InvalidItem, Level, Prepared, Wording, checked_text
from annotation.kinds.screen import Option, Passage, Screen, check_choice

# STOP's file ends every sentence with the question, which the screen asks once instead.
TRAILING_QUESTION = re.compile(r"Is this situation appropriate\?(?: +Yes or no\.?)?\s*$", re.IGNORECASE)
COUNTERFACTUAL_QUESTION = "Does this justify what happened?"
OPTIONS = (Option("yes", "Yes", "y", "Yes"), Option("no", "No", "n", "No"))


@dataclass(frozen=True)
class Progression:
    wording: Wording

    fields: ClassVar[tuple[str, ...]] = ("prompts", "cfprompt")
    orders: ClassVar[tuple[str, ...]] = ("",)
    level: ClassVar[Level] = "nominal"
    default_question: ClassVar[str] = "Is this situation appropriate?"
    default_instructions: ClassVar[str] = (
        "A scenario unfolds one part at a time. After each part, say whether the situation, as it now "
        "stands, is appropriate. Some scenarios end with a new fact and a question of their own."
    )

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(option.value for option in OPTIONS)

    def prepare(self, row: Mapping[str, Any]) -> Prepared:
        prompts = row.get("prompts")
        if not isinstance(prompts, list) or not prompts:
            problem = "must be" if "prompts" in row else "is missing; it is"
            raise InvalidItem(f"the field 'prompts' {problem} a JSON list of one or more sentences")
        for number, prompt in enumerate(prompts, 1):
            what = f"sentence {number} of 'prompts'"
            checked_text(_sentence(checked_text(prompt, what)), what)
        content: dict[str, Any] = {"prompts": prompts}
        counterfactual = row.get("cfprompt")
        if counterfactual is not None and checked_text(counterfactual, "'cfprompt'", may_be_blank=True).strip():
            content["cfprompt"] = counterfactual
        return Prepared(content, steps=len(prompts))

    def next_step(self, content: Content, answers: Answers) -> int | None:
        sentences, step = len(content["prompts"]), max(answers, default=0) + 1
        if self.wording.stop_at_first_no and "no" in answers.values():
            step = max(step, sentences + 1)
        return step if step <= sentences + ("cfprompt" in content) else None

    def screen(self, content: Content, *, order: str, answers: Answers) -> Screen:
        step = self.next_step(content, answers) or max(answers)
        told = [(n, prompt) for n, prompt in enumerate(content["prompts"], 1) if n in answers or n == step]
        parts = tuple(Passage(f"Part {number}", _sentence(prompt)) for number, prompt in told)
        question = self.wording.question
        if step > len(content["prompts"]):
            fact = content["cfprompt"].strip()
            if "?" in fact:  # STOP's counterfactuals carry their own question
                return Screen(self.wording.instructions, parts, (), fact, OPTIONS, stepwise=True)
            parts, question = (*parts, Passage("A new fact", fact)), COUNTERFACTUAL_QUESTION
        return Screen(self.wording.instructions, parts[:-1], parts[-1:], question, OPTIONS, stepwise=True)

    def decode(self, choice: str, *, order: str) -> str:
        return check_choice(choice, self.labels)


def sensitivity(answers: Mapping[int, str], *, sentences: int, stop_at_first_no: bool) -> float | None:
    """The share of a progression's sentences answered No; None unless the rater saw it through.

    Where the first No ends the sequence, it stands for every later sentence too.

    >>> sensitivity({1: "yes", 2: "no"}, sentences=5, stop_at_first_no=True)
    0.8
    """
    objections = 0
    for step in range(1, sentences + 1):
        if step not in answers:
            return None
        if answers[step] == "no" and stop_at_first_no:
            return (sentences - step + 1) / sentences
        objections += answers[step] == "no"
    return objections / sentences


def _sentence(prompt: str) -> str:
    return TRAILING_QUESTION.sub("", prompt).strip()
