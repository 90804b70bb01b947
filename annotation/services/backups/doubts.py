"""A copy knows nothing of what was paid or spent after it was taken. These keep that from being paid again."""

from datetime import UTC, datetime

from annotation.formats.text import counted
from annotation.models import BonusBatch, Study
from annotation.services.batches import open_batch, owed_in_parts
from annotation.services.events import log
from annotation.services.payroll import Earnings, pay_of
from annotation.services.recruiting import by_group

State = BonusBatch.State


def when(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def pause_note(taken_at: datetime) -> str:
    return (
        f"It was running when this copy was taken, at {when(taken_at)}. Calls made since are not in its books, "
        "and would be paid for again. Check its budget, then resume it."
    )


def doubt_payments(study: Study, taken_at: datetime) -> list[str]:
    """Inside a transaction. All that was owed or waiting goes into batches that nothing sends or lists again.

    An owner then marks each as paid, or confirms that it was not, as after a reply that Prolific lost.
    """

    def part_of(person: Earnings) -> str | None:
        return None if person.nameless else (person.rater.group or "") if by_group(study) else ""

    count = study.bonus_batches.filter(state__in=[State.PREPARED, State.LISTED]).update(state=State.UNKNOWN)
    for group, people in owed_in_parts(study, None, part_of):
        open_batch(study, people, State.UNKNOWN, group=group, currency=pay_of(study).currency, by=None)
        count += 1
    if not count:
        return []
    doubt = f"{counted(count, 'batch', 'batches')} of payments may have been paid after {when(taken_at)}"
    log(study, None, "payments in doubt", doubt)
    return [f"{study.slug}: {doubt}. Look on the platform, then mark each as paid or not paid on the Payments page."]
