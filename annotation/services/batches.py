"""Setting money aside and closing the account of it, for payments by API and by list alike.

Whatever is in a batch that is not cancelled is not owed, so no second batch can hold it. A state changes only
by an update that names the state before, so of two requests at once only one succeeds.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import timedelta
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import Count, F, QuerySet, Sum
from django.utils import timezone

from annotation.errors import UserError
from annotation.formats.recruiting_settings import money
from annotation.formats.text import counted
from annotation.models import Bonus, BonusBatch, Study
from annotation.prolific.account import MAX_BONUSES
from annotation.services.changing import lock_study
from annotation.services.events import Actor, log
from annotation.services.payroll import Earnings, chosen, payroll
from annotation.services.permissions import NotFound

State = BonusBatch.State
Key = TypeVar("Key", bound=Hashable)
# Prolific pays some minutes after it is asked, so until then a payment that is not there may still come.
SETTLING_TIME = timedelta(minutes=15)
STATE_WORDS = {
    State.PREPARED: "waiting for confirmation",
    State.UNKNOWN: "in doubt: it may have been paid",
    State.LISTED: "a list to be paid by hand",
    State.PAID: "paid",
    State.CANCELLED: "cancelled",
}


class WrongState(UserError):
    """The batch has moved on, perhaps by another click."""


def batches_of(study: Study) -> QuerySet[BonusBatch]:
    """Each with `people`, and the `cents` that they get."""
    cents = Sum(F("bonuses__cents") + F("bonuses__base_cents"))
    return study.bonus_batches.annotate(people=Count("bonuses"), cents=cents).order_by("-pk")


def batch_of(study: Study, batch_id: int) -> BonusBatch:
    batch = batches_of(study).filter(pk=batch_id).first()
    if batch is None:
        raise NotFound("This study has no such batch of payments.")
    return batch


def owed_in_parts(
    study: Study, names: Iterable[str] | None, part_of: Callable[[Earnings], Key | None]
) -> Iterator[tuple[Key, list[Earnings]]]:
    """Those who are owed anything, a batch at a time. Call it in the transaction that opens the batches."""
    lock_study(study)
    parts: dict[Key, list[Earnings]] = {}
    for person in chosen(payroll(study), names):
        if person.owed and (key := part_of(person)) is not None:
            parts.setdefault(key, []).append(person)
    for key, people in parts.items():
        for start in range(0, len(people), MAX_BONUSES):
            yield key, people[start : start + MAX_BONUSES]


def open_batch(
    study: Study, people: list[Earnings], state: State, *, group: str, currency: str, by: Actor
) -> BonusBatch:
    batch = study.bonus_batches.create(state=state, group=group, currency=currency)
    Bonus.objects.bulk_create(
        Bonus(batch=batch, rater=one.rater, number=one.payments, cents=one.bonus_owed, base_cents=one.base_owed)
        for one in people
    )
    total = money(sum(one.owed for one in people), currency)
    log(study, by, f"payment {state}", f"batch {batch.pk}: {total} to {counted(len(people), 'rater')}")
    return batch


@transaction.atomic
def move(batch: BonusBatch, before: State, after: State, *, by: Actor, why: str, **fields: Any) -> None:
    """`sent_at` is part of the condition, so that what was decided of one attempt is not applied to the next."""
    moved = BonusBatch.objects.filter(pk=batch.pk, state=before, sent_at=batch.sent_at).update(state=after, **fields)
    batch.refresh_from_db()
    if not moved:
        raise wrong_state(batch)
    log(batch.study, by, f"payment {'sent' if after == State.UNKNOWN else after}", f"batch {batch.pk}: {why}")


def wrong_state(batch: BonusBatch) -> WrongState:
    return WrongState(f"Nothing was done, as batch {batch.pk} is {STATE_WORDS[State(batch.state)]}.")


def mark_paid(batch: BonusBatch, *, by: Actor) -> None:
    """On the word of someone who has seen it on the platform."""
    before = State.UNKNOWN if batch.state == State.UNKNOWN else State.LISTED
    move(batch, before, State.PAID, by=by, why="marked as paid")


def cancel(batch: BonusBatch, *, checked: bool = False, by: Actor) -> None:
    """Its amounts are owed again. Unless it was only prepared, someone must have `checked` that it was not paid."""
    state = State(batch.state)
    if state in (State.PAID, State.CANCELLED):
        raise wrong_state(batch)
    if state != State.PREPARED and not checked:
        raise UserError("This batch may have been paid. Look on the platform, then confirm that it was not.")
    if state == State.UNKNOWN and batch.sent_at and timezone.now() < (due := batch.sent_at + SETTLING_TIME):
        raise UserError(f"Prolific may still be paying this batch. Look there again after {due:%H:%M} UTC.")
    move(batch, state, State.CANCELLED, by=by, why="never sent" if state == State.PREPARED else "marked as not paid")
