"""Taking a person's answer, exactly once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.utils import timezone

from annotation.errors import UserError
from annotation.kinds.base import Content
from annotation.models import Assignment, Rater, Rating, Trial
from annotation.services import plain_sql
from annotation.services.assigning import lock_rater, replace_seat, save_progress
from annotation.services.checking import labels_so_far, store_check_answer
from annotation.services.group_commit import sharing_a_commit
from annotation.services.ratings import answers_so_far, content_of, store_rating
from annotation.services.turns import deal_next

State = Assignment.State


class NotYourTurn(UserError):
    """The form belongs to no step that this rater can answer."""


@dataclass(frozen=True)
class Answer:
    token: str
    step: int
    choice: str | None  # None skips the item
    reason: str = ""
    signals: Sequence[str] = ()


@dataclass(frozen=True)
class Receipt:
    """What is on record for the step, which is an earlier answer if there was one."""

    choice: str | None
    late: bool = False


@sharing_a_commit
def record_answer(rater: Rater, answer: Answer) -> Receipt:
    """An answer to a seat that has since been closed is stored as `late`, without a label."""
    lock_rater(rater)
    if rater.ending != Rater.Ending.ERASED:
        if seat := plain_sql.find(
            Assignment, "rater_id = %s AND token = %s", rater.pk, answer.token, lock="FOR UPDATE"
        ):
            rating = _at_seat(rater, seat, answer)
            return Receipt(rating.choice, late=rating.status == Rating.Status.LATE)
        if trial := rater.trials.filter(token=answer.token).first():
            return _at_check(rater, trial, answer)
    raise NotYourTurn("That page is not one of your open items, so nothing was recorded from it.")


def _at_seat(rater: Rater, seat: Assignment, answer: Answer) -> Rating:
    answers, step, choice = answers_so_far(seat), answer.step, answer.choice
    if step in answers:
        return seat.ratings.get(step=step)
    task, content = rater.study.task, content_of(seat)
    _check_step(rater, content, answers, step)

    now, held = timezone.now(), seat.state == State.LEASED
    status = Rating.Status.SKIPPED if choice is None else Rating.Status.ANSWERED if held else Rating.Status.LATE
    seconds = (now - seat.shown_at).total_seconds() if seat.shown_at else None
    rating = store_rating(
        task,
        seat,
        step=step,
        status=status,
        choice=choice,
        seconds=seconds,
        reason=answer.reason,
        signals=answer.signals,
    )
    finished = task.next_step(content, {**answers, step: rating.label}) is None
    if held and choice is None:
        replace_seat(seat, closed_as=State.SKIPPED)
    elif held:
        seat.state = State.DONE if finished else State.LEASED
        seat.shown_at, seat.expires_at = now, now + rater.study.lease
        plain_sql.update(seat, "state", "shown_at", "expires_at")
    if seat.state != State.LEASED and rater.token_in_hand == answer.token:
        rater.token_in_hand = ""
        rater.items_done += seat.state == State.DONE
    rater.judgments += choice is not None
    if held and seat.state != State.LEASED:
        deal_next(rater)
    save_progress(rater)
    return rating


def _at_check(rater: Rater, trial: Trial, answer: Answer) -> Receipt:
    if earlier := [given for given in trial.answers if given["step"] == answer.step]:
        return Receipt(earlier[0]["choice"])
    _check_step(rater, trial.item.content, labels_so_far(trial), answer.step)
    store_check_answer(
        rater, trial, step=answer.step, choice=answer.choice, reason=answer.reason, signals=answer.signals
    )
    return Receipt(answer.choice)


def _check_step(rater: Rater, content: Content, answers: Mapping[int, str | None], step: int) -> None:
    # A step without a label was a skip or came late, and no step was ever shown after it.
    if None in answers.values() or step != rater.study.task.next_step(content, answers):
        raise NotYourTurn("That is not the part you are on, so nothing was recorded. Parts go in order.")
