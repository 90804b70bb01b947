"""Taking a person's answer, exactly once."""

from django.db import transaction
from django.utils import timezone

from annotation.errors import UserError
from annotation.models import Assignment, Rater, Rating
from annotation.services.assigning import lock_rater, replace_seat
from annotation.services.ratings import answers_so_far, store_rating

State = Assignment.State


class NotYourTurn(UserError):
    """The form belongs to no step that this rater can answer."""


@transaction.atomic
def record_answer(*, rater: Rater, token: str, step: int, choice: str | None) -> Rating:
    """Store one answer; a `choice` of None skips the item. Resubmitting a step returns the first answer.

    An answer to a seat that has since been closed is stored as `late`, without a label.
    """
    lock_rater(rater)
    seat = rater.assignments.select_for_update().filter(token=token).first()
    if seat is None or rater.ending == Rater.Ending.ERASED:
        raise NotYourTurn("That page is not one of your open items, so nothing was recorded from it.")
    answers = answers_so_far(seat)
    if step in answers:
        return seat.ratings.get(step=step)
    task, content = rater.study.task, seat.item.content
    # A step without a label was a skip or came late, and no step was ever shown after it.
    if None in answers.values() or step != task.next_step(content, answers):
        raise NotYourTurn("That is not the part you are on, so nothing was recorded. Parts go in order.")

    now, held = timezone.now(), seat.state == State.LEASED
    status = Rating.Status.SKIPPED if choice is None else Rating.Status.ANSWERED if held else Rating.Status.LATE
    seconds = (now - seat.shown_at).total_seconds() if seat.shown_at else None
    rating = store_rating(task, seat, step=step, status=status, choice=choice, seconds=seconds)
    finished = task.next_step(content, {**answers, step: rating.label}) is None
    if held and choice is None:
        replace_seat(seat, closed_as=State.SKIPPED)
    elif held:
        seat.state = State.DONE if finished else State.LEASED
        seat.shown_at, seat.expires_at = now, now + rater.study.lease
        seat.save(update_fields=["state", "shown_at", "expires_at"])
    if seat.state != State.LEASED and rater.token_in_hand == token:
        rater.token_in_hand = ""
        rater.items_done += seat.state == State.DONE
        rater.save(update_fields=["token_in_hand", "items_done"])
    return rating
