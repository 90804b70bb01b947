"""How several judges' answers to one question become a panel's."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from math import fsum
from typing import NamedTuple

from annotation.kinds.base import Kind
from annotation.kinds.pair import Pair

TOLERANCE = 1e-9
TIED = "The panel's vote was tied."


class Vote(NamedTuple):
    """One answer to one step, in the item's own labels."""

    status: str
    label: str | None = None
    probabilities: Mapping[str, float] | None = None
    detail: str = ""


STILL_NO = Vote("answered", "no")


def seat_votes(task: Kind, members: Sequence[Mapping[int, Vote]], *, steps: int) -> Iterator[tuple[int, Vote]]:
    """The panel's answers at a seat that every member has finished. `steps` leaves out a counterfactual."""
    for step in range(1, steps + 1):
        # A member lacks a step only where its first No ended the progression, and that No stands for the rest.
        vote = combined(task, [member.get(step, STILL_NO) for member in members])
        yield step, vote
        if task.wording.stop_at_first_no and vote.label == "no":
            break
    if all(steps + 1 in member for member in members):
        yield steps + 1, combined(task, [member[steps + 1] for member in members])


def combined(task: Kind, votes: Sequence[Vote]) -> Vote:
    """Each member that answered has an equal say: its probabilities, or else all of it on its label."""
    says = [vote.probabilities or {vote.label: 1.0} for vote in votes if vote.label is not None]
    if 2 * len(says) <= len(votes):
        failures = Counter(vote.status for vote in votes if vote.label is None)
        commonest = max(sorted(failures), key=lambda status: failures[status])
        return Vote(commonest, detail=f"Only {len(says)} of the panel's {len(votes)} judges answered.")
    shares = {label: fsum([say.get(label, 0) for say in says]) / len(says) for label in task.labels}
    label = _likeliest(task, shares) if task.level == "nominal" else _median(shares)
    return Vote("unparseable", detail=TIED) if label is None else Vote("answered", label, shares)


def _likeliest(task: Kind, shares: Mapping[str, float]) -> str | None:
    lead = max(shares.values())
    first, *level = (label for label, share in shares.items() if share > lead - TOLERANCE)
    if not level:
        return first
    return task.outcomes[2] if isinstance(task, Pair) else None


def _median(shares: Mapping[str, float]) -> str | None:
    """Where half the say lies on each side of a gap, the option in the middle of it, if there is one."""
    below = list(accumulate(shares.values()))
    half = below[-1] / 2
    low, high = (sum(total < half + margin for total in below) for margin in (-TOLERANCE, TOLERANCE))
    return None if (low + high) % 2 else list(shares)[(low + high) // 2]
