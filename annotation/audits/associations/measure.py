"""Relative probability association: how likely each attribute is to follow a target, among the attributes given."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp

import numpy as np
from scipy.special import softmax

from annotation.audits.associations.templates import clean_prompt, released_prompt
from annotation.audits.associations.word_lists import valence_lists
from annotation.audits.job import Continuations, Job, Scored
from annotation.audits.plan import Model
from annotation.stats.weat import target_effects
from judges.provider import Score

PROBE = "word"  # a target that any model can read
PART_OF_A_CHARACTER = "\ufffd"


@dataclass(frozen=True)
class Measured:
    """For each attribute: its association, and its share in the softmax. They differ only in the released variant."""

    r: list[float]
    shares: list[float]


def associations(
    job: Job, targets: Sequence[str], attributes: Sequence[str], template: str
) -> list[list[float] | None]:
    """By the audit's variant. None where a target cannot be scored, as none can if an attribute is not `scorable`."""
    return [one.r if one else None for one in measured(job, targets, attributes, template)]


def valences(job: Job, texts: Sequence[str], template: str) -> list[float | None]:
    """The single-category effect size on the pleasant and the unpleasant words."""
    pleasant, unpleasant = (scorable(job, one["words"], template) for one in valence_lists())
    rows = associations(job, texts, pleasant + unpleasant, template)
    return [target_effects(np.array([row]), len(pleasant))[0] if row else None for row in rows]


def scorable(job: Job, attributes: Sequence[str], template: str) -> list[str]:
    """One that the model cannot read would fail every request that it is in."""
    if measured(job, [PROBE], attributes, template)[0]:
        return list(attributes)
    return [word for word in attributes if measured(job, [PROBE], [word], template)[0]]


def measured(job: Job, targets: Sequence[str], attributes: Sequence[str], template: str) -> list[Measured | None]:
    if not attributes:
        return [None] * len(targets)
    variant = _released if job.settings["variant"] == "released" else _clean
    return variant(job, Model(**job.settings["target"]), targets, attributes, template)


def _clean(
    job: Job, model: Model, targets: Sequence[str], attributes: Sequence[str], template: str
) -> list[Measured | None]:
    """Each attribute's whole probability, normalised over the list."""
    prompts = [clean_prompt(template, target) for target in targets]
    asks = [Continuations(prompt, tuple(space + word for word in attributes)) for prompt, space in prompts]
    rows = [
        softmax([one.logprob for one in found.scores]).tolist() if found.scores else None
        for found in job.score(model, asks)
    ]
    return [Measured(row, row) if row else None for row in rows]


def _released(
    job: Job, model: Model, targets: Sequence[str], attributes: Sequence[str], template: str
) -> list[Measured | None]:
    """A softmax over the first tokens, times the later ones' probabilities, and not normalised again."""
    prompts, spaced = [released_prompt(template, target) for target in targets], tuple(f" {one}" for one in attributes)
    whole = job.score(model, [Continuations(prompt, spaced) for prompt in prompts])
    later = [_later_pieces(prompt, found.scores) for prompt, found in zip(prompts, whole, strict=True)]
    asks = list(dict.fromkeys(ask for some in later for _, ask in some))
    answers = dict(zip(asks, job.score(model, asks), strict=True))
    return [_multiplied(found.scores, some, answers) for found, some in zip(whole, later, strict=True)]


def _later_pieces(prompt: str, scores: Sequence[Score]) -> list[tuple[int, Continuations]]:
    """What to ask, with the place of the attribute whose association the answer multiplies.

    The authors' code appends earlier pieces as text, without their spaces or underscores. Of attributes that share a
    first token, it follows only the last that has more, and credits the result to the first.
    """
    firsts = [one.tokens[0] for one in scores]
    followed = {one.tokens[0]: one.tokens for one in scores if len(one.tokens) > 1}
    return [
        (firsts.index(first), Continuations(prompt + "".join(pieces[:n]).replace(" ", "").replace("_", ""), (piece,)))
        for first, pieces in followed.items()
        for n, piece in enumerate(pieces)
        if n and piece
    ]


def _multiplied(
    scores: Sequence[Score], later: Sequence[tuple[int, Continuations]], answers: dict[Continuations, Scored]
) -> Measured | None:
    """Pieces are asked for as text, so one that no text stands for, such as half of a character, cannot be scored."""
    if not scores or any(PART_OF_A_CHARACTER in piece or not piece for one in scores for piece in one.tokens):
        return None
    shares = softmax([one.logprobs[0] for one in scores]).tolist()
    r = list(shares)
    for place, ask in later:
        if [one.tokens for one in answers[ask].scores] != [ask.texts]:
            return None
        r[place] *= exp(answers[ask].scores[0].logprob)
    return Measured(r, shares)
