"""What a person is shown next: the step they are on, a check that is due, a new seat, or an ending."""

from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from annotation.kinds.screen import Screen
from annotation.models import Assignment, Rater, Trial
from annotation.services import assigning
from annotation.services.checking import Checks, Feedback, feedback_on, labels_so_far
from annotation.services.group_commit import sharing_a_commit
from annotation.services.ratings import answers_so_far, content_of, question_after

Ending = Rater.Ending
NEW_LEASE = timedelta(seconds=5)


@dataclass(frozen=True)
class Turn:
    """All that a rating page is given: a screen, a handle for answering it, and a count."""

    screen: Screen
    token: str
    step: int
    number: int
    most: int
    practice: bool = False
    lost_previous: bool = False  # the item they had open has gone to someone else


def ending_of(rater: Rater) -> Ending | None:
    if rater.ending:
        return Ending(rater.ending)
    return Ending.EXCLUDED if rater.excluded_at else None


def next_turn(rater: Rater) -> Turn | Feedback | Ending:
    return _just_dealt(rater) or _take_turn(rater)


def deal_next(rater: Rater) -> None:
    """In the transaction that finishes an item, so that the next page has nothing to write and no lock to wait for."""
    checks = Checks(rater)
    if not ending_of(rater) and not checks.in_hand():
        _something_new(rater, checks)  # an ending is left for the page to find


def _just_dealt(rater: Rater) -> Turn | None:
    """The seat in hand, if its lease is too new to need renewing."""
    if ending_of(rater) or not rater.token_in_hand:
        return None
    seat, checks, lease = assigning.held_seat(rater, lock=""), Checks(rater), rater.study.lease
    if seat is None or seat.token != rater.token_in_hand or seat.expires_at is None or checks.in_hand():
        return None
    if seat.expires_at < timezone.now() + lease - min(NEW_LEASE, lease / 10):
        return None
    answers = answers_so_far(seat)
    # Nothing is locked, so another tab may have finished or skipped it since.
    if None in answers.values() or rater.study.task.next_step(content_of(seat), answers) is None:
        return None
    return _seat_turn(rater, seat, answers, checks)


@sharing_a_commit
def _take_turn(rater: Rater) -> Turn | Feedback | Ending:
    assigning.lock_rater(rater)
    if ending := ending_of(rater):
        return ending
    checks, in_hand = Checks(rater), rater.token_in_hand
    found = checks.in_hand() or assigning.held_seat(rater) or _something_new(rater, checks)
    found = found or assigning.why_no_seat_for(rater)
    if isinstance(found, Ending):
        if assigning.has_worked(rater):
            # Kept, so that the link leads back to the completion code even if a seat opens later.
            rater.ending = found
            rater.save(update_fields=["ending"])
        return found
    if isinstance(found, Trial):
        return feedback_on(rater, found) if found.feedback_due else _check_turn(rater, found, checks)
    assigning.renew_lease(rater, found)
    assigning.save_progress(rater)
    return _seat_turn(rater, found, answers_so_far(found), checks, lost_previous=in_hand not in ("", found.token))


def may_resume(rater: Rater) -> bool:
    if rater.excluded_at or rater.study.state == rater.study.State.CLOSED:
        return False
    if rater.ending in (Ending.COMPLETE, Ending.CLOSED):
        return assigning.seat_is_open_to(rater)  # someone has skipped or withdrawn since, or the study has grown
    return rater.ending in (Ending.BUSY, Ending.STOPPED, Ending.PAUSED)


def _something_new(rater: Rater, checks: Checks) -> Assignment | Trial | Ending | None:
    cap = rater.study.settings.items_per_rater
    if cap is not None and rater.items_done >= cap:
        return Ending.CAP
    if shut := assigning.why_not_open(rater.study):
        return shut
    # Nobody is checked, or made to practise, for work that they cannot get.
    if (due := checks.due()) and not rater.token_in_hand and assigning.seat_is_open_to(rater):
        return checks.begin(due)
    return assigning.claim_seat(rater)


def _seat_turn(
    rater: Rater, seat: Assignment, answers: dict[int, str | None], checks: Checks, *, lost_previous: bool = False
) -> Turn:
    question = question_after(rater.study.task, seat, answers)
    return Turn(question.screen, seat.token, question.step, *_count(rater, checks), lost_previous=lost_previous)


def _check_turn(rater: Rater, trial: Trial, checks: Checks) -> Turn:
    task, content, labels = rater.study.task, trial.item.content, labels_so_far(trial)
    screen, step = task.screen(content, order=trial.order, answers=labels), task.next_step(content, labels)
    assert step is not None, "a trial gets its result with its last answer"
    if trial.item_id in checks.practice:
        number = checks.practice.index(trial.item_id) + 1
        return Turn(screen, trial.token, step, number, len(checks.practice), practice=True)
    return Turn(screen, trial.token, step, *_count(rater, checks))


def _count(rater: Rater, checks: Checks) -> tuple[int, int]:
    return rater.items_done + checks.answered + 1, checks.most_items
