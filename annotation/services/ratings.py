"""The one way in which an answer, a person's or a judge's, is decoded and stored."""

from collections.abc import Mapping

from annotation.kinds.base import Kind
from annotation.models import Assignment, ModelCall, Rating


def answers_so_far(seat: Assignment) -> dict[int, str | None]:
    return {rating.step: rating.label for rating in seat.ratings.all()}


def store_rating(
    task: Kind,
    seat: Assignment,
    *,
    step: int,
    status: str,
    choice: str | None = None,
    probabilities: Mapping[str, float] | None = None,
    seconds: float | None = None,
    call: ModelCall | None = None,
    detail: str = "",
) -> Rating:
    """`choice` and the keys of `probabilities` are on-screen values. Call it inside a transaction."""
    label = None if choice is None else task.decode(choice, order=seat.order)
    by_label = {task.decode(value, order=seat.order): p for value, p in (probabilities or {}).items()}
    return seat.ratings.create(
        step=step,
        status=status,
        choice=choice,
        label=label if status == Rating.Status.ANSWERED else None,
        probabilities=by_label or None,
        seconds=None if seconds is None else round(max(seconds, 0), 3),
        call=call,
        detail=detail,
    )
