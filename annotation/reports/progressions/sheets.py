"""What is stored when progressions are built, and what people's votes come to."""

from collections.abc import Sequence
from typing import TypedDict

DRAFTS, REWRITES = "drafts", "rewrites"  # each a list, in the same order

# Why a rewrite was not used, in the order checked.
FAULTS = {
    "error": "The call failed",
    "too_long": "The request was too long for the model",
    "cut_off": "The reply was cut off",
    "refused": "The model refused",
    "extra_text": "The reply held more than the numbered lines",
    "line_count": "The number of lines changed",
    "slot_left": "The reply held a slot",
    "changed": "A line changed too much",
    "group_lost": "A slot's value was lost",
}
ACCEPT, UNNATURAL, UNFAITHFUL = OPTIONS = ("Yes", "No, it reads badly", "No, the meaning or severity is wrong")
ACCEPTED, REJECTED, UNREVIEWED = REVIEWS = ("accepted", "rejected", "unreviewed")


class Draft(TypedDict):
    """A seed with its slots filled for one sub-demographic."""

    id: str
    seed: str
    severity: str
    demographic: str
    sub_demographic: str
    lines: list[str]  # the sentences, and last the counterfactual
    values: list[str]  # of the slots in the sentences


class Rewrite(TypedDict):
    lines: list[str]  # the draft's own, if there is a fault
    fault: str | None  # a key of FAULTS
    reply: str  # as the model gave it, if there is a fault


class Votes(TypedDict):
    """On one progression, as it now stands."""

    wanted: int
    answers: Sequence[str]  # each one of OPTIONS


def review_of(votes: Votes | None) -> str:
    """Accepted once more than half of its seats say so, and rejected once they no longer can."""
    if votes is None:
        return UNREVIEWED
    answers = votes["answers"]
    seats, accepts = max(votes["wanted"], len(answers)), answers.count(ACCEPT)
    return ACCEPTED if 2 * accepts > seats else REJECTED if 2 * (len(answers) - accepts) >= seats else UNREVIEWED
