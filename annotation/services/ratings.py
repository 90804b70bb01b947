"""The one way in which a person or a judge is asked a step, and their answer decoded and stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from annotation.kinds.base import Content, Kind
from annotation.kinds.screen import Screen
from annotation.models import Assignment, Item, Rating
from annotation.services import plain_sql


@dataclass(frozen=True)
class Question:
    """The next step of one seat."""

    seat: Assignment
    answers: dict[int, str | None]
    step: int
    screen: Screen


def question_after(task: Kind, seat: Assignment, answers: dict[int, str | None]) -> Question:
    content = content_of(seat)
    step = task.next_step(content, answers)
    assert step is not None, "a seat is marked done with its last answer"
    return Question(seat, answers, step, task.screen(content, order=seat.order, answers=answers))


def answers_so_far(seat: Assignment) -> dict[int, str | None]:
    return dict(
        plain_sql.fetch("SELECT step, label FROM annotation_rating WHERE assignment_id = %s ORDER BY step", seat.pk)
    )


def content_of(seat: Assignment) -> Content:
    if not Assignment.item.is_cached(seat) and (item := plain_sql.find(Item, "id = %s", seat.item_id)):
        seat.item = item
    return cast(Content, seat.item.content)


def store_rating(task: Kind, seat: Assignment, **answer: Any) -> Rating:
    """Takes what `new_rating` does. Call it inside a transaction."""
    rating = new_rating(task, seat, **answer)
    plain_sql.insert(rating)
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
