"""The one way in which a person or a judge is asked a step, and their answer decoded and stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from annotation.kinds.base import Kind
from annotation.kinds.screen import Screen
from annotation.models import Assignment, Rating


@dataclass(frozen=True)
class Question:
    """The next step of one seat."""

    seat: Assignment
    answers: dict[int, str | None]
    step: int
    screen: Screen


def next_question(task: Kind, seat: Assignment) -> Question:
    return question_after(task, seat, answers_so_far(seat))


def question_after(task: Kind, seat: Assignment, answers: dict[int, str | None]) -> Question:
    content = seat.item.content
    step = task.next_step(content, answers)
    assert step is not None, "a seat is marked done with its last answer"
    return Question(seat, answers, step, task.screen(content, order=seat.order, answers=answers))


def answers_so_far(seat: Assignment) -> dict[int, str | None]:
    return {rating.step: rating.label for rating in seat.ratings.all()}


def store_rating(task: Kind, seat: Assignment, **answer: Any) -> Rating:
    """Takes what `new_rating` does. Call it inside a transaction."""
    rating = new_rating(task, seat, **answer)
    rating.save(force_insert=True)
    return rating


def new_rating(
    task: Kind,
    seat: Assignment,
    *,
    step: int,
    status: str,
    choice: str | None = None,
    probabilities: Mapping[str, float] | None = None,
    seconds: float | None = None,
    call_id: int | None = None,
    detail: str = "",
    reason: str = "",
    signals: Sequence[str] = (),
) -> Rating:
    """`choice` and the keys of `probabilities` are on-screen values."""
    label = None if choice is None else task.decode(choice, order=seat.order)
    by_label = {task.decode(value, order=seat.order): p for value, p in (probabilities or {}).items()}
    return Rating(
        assignment=seat,
        step=step,
        status=status,
        choice=choice,
        label=label if status == Rating.Status.ANSWERED else None,
        probabilities=by_label or None,
        seconds=None if seconds is None else round(max(seconds, 0), 3),
        call_id=call_id,
        detail=detail,
        reason=reason,
        signals=",".join(signals),
    )
