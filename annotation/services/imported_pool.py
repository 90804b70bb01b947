"""Writing imported ratings. They sit in a pool of their own, so they take no seat from the study's raters."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import polars as pl
from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from filelock import FileLock

from annotation.formats.earlier_ratings import Unfit
from annotation.formats.text import counted, listed
from annotation.models import Assignment, Rater, Rating, Study
from annotation.models.rater import IMPORTED
from annotation.services.bulk import (
    BATCH_ROWS,
    Row,
    delete_gently,
    insert_at_once,
    insert_gently,
    update_statistics,
    with_values,
)
from annotation.services.events import log
from annotation.services.people import new_pseudonyms
from annotation.services.progress import imported_ratings

COLUMNS = ("rater", "item_id", "order", "step", "choice", "label", "seconds")
SEAT = ["item_id", "rater_id"]
SEAT_COLUMNS = ("study_id", "pool", "state", "token", "block", "item_id", "rater_id", "seat", "order")
ITEMS_LIKE_A_RATER = 30  # so many neighbouring items share about as many index pages as one rater needs
DONE = Assignment.State.DONE.value
WAITING = "blindpanel_waiting"  # a table that only this connection sees, and that takes no lock from any other
CREATE = f"CREATE TEMPORARY TABLE {WAITING} (seat_id bigint, step integer, choice text, label text, seconds float)"
WAIT = f"""
    INSERT INTO {WAITING} SELECT seat.id, column3, column4, column5, CAST(column6 AS float)
    FROM {{given}} CROSS JOIN annotation_assignment seat WHERE item_id = column1 AND rater_id = column2
"""
# The seats of a person who was erased meanwhile are no longer done.
PUBLISH = f"""
    INSERT INTO annotation_rating (status, answered_at, detail, assignment_id, step, choice, label, seconds)
    SELECT %s, %s, '', seat_id, step, choice, label, seconds
    FROM {WAITING} CROSS JOIN annotation_assignment seat WHERE seat.id = seat_id AND state = '{DONE}'
"""


def store_imported(study: Study, names: Sequence[str], frames: Sequence[pl.DataFrame], *, expected: int) -> bool:
    """False, with no rating stored, unless the study has exactly the `expected` number of imported ratings.

    The frames have COLUMNS, and `names` are their raters. Seats are most of the work, and mean nothing without a
    rating, so on SQLite they go first, in short transactions. Then one statement stores every rating.
    """
    rater_ids = _register(study, names)
    with _only_import(study), connection.cursor() as cursor:
        if imported_ratings(study) != expected:
            return False
        _clear_empty_seats(study)
        insert_gently(Assignment, SEAT_COLUMNS, _seats(study, frames, rater_ids))
        update_statistics(Rater, Assignment)
        cursor.execute(f"DROP TABLE IF EXISTS {WAITING}")
        cursor.execute(CREATE)
        for rows in _in_order(frames, rater_ids):
            list(with_values(WAIT, rows.select(*SEAT, "step", "choice", "label", "seconds").iter_rows(), 6))
        _publish(study)
        cursor.execute(f"DROP TABLE {WAITING}")
    update_statistics(Rating)
    return True


@contextmanager
def _only_import(study: Study) -> Iterator[None]:
    if connection.vendor == "postgresql":
        with transaction.atomic():
            # Imports queue for a row that no request ever locks. Holding the study's would keep newcomers out.
            study.raters.filter(pool=IMPORTED).select_for_update(no_key=True).first()
            yield
        return
    with FileLock(settings.HOME / "import.lock"):
        try:
            yield
        except BaseException:
            _clear_empty_seats(study)
            raise


def _clear_empty_seats(study: Study) -> None:
    """What an import left that did not finish. The next file may give them another order."""
    delete_gently(study.assignments.filter(pool=IMPORTED, state=DONE, ratings=None))


@transaction.atomic
def _publish(study: Study) -> None:
    # An erasure closes only the seats that it finds. A later one waits for this lock, and then finds the ratings.
    list(study.raters.filter(pool=IMPORTED).select_for_update(no_key=True).values_list("pk"))
    Assignment.objects.filter(rater__in=_erased(study), state=DONE).update(state=Assignment.State.WITHDRAWN)
    with connection.cursor() as cursor:
        cursor.execute(PUBLISH, [Rating.Status.ANSWERED.value, _now()])
        log(study, None, "imported ratings", counted(cursor.rowcount, "rating"))


def pseudonyms(study: Study) -> dict[str, str]:
    """Of the imported raters, by the names that their files gave them."""
    named = study.raters.filter(pool=IMPORTED).exclude(ending=Rater.Ending.ERASED)
    return dict(named.order_by("pk").values_list("platform_id", "name"))


def refuse_erased(study: Study, names: Iterable[str]) -> None:
    gone = set(_erased(study).values_list("identity", flat=True))
    if gone and (erased := listed(name for name in names if _identity(name) in gone)):
        raise Unfit(f"These people were erased from the study: {erased}. Delete their rows.")


def _erased(study: Study) -> QuerySet[Rater]:
    return study.raters.filter(pool=IMPORTED, ending=Rater.Ending.ERASED)


@transaction.atomic
def _register(study: Study, names: Sequence[str]) -> dict[str, int]:
    """Raters whose import is then interrupted have no ratings, and so appear in no result."""
    study.lock()
    known = pseudonyms(study)
    refuse_erased(study, names)
    newcomers = zip((name for name in names if name not in known), new_pseudonyms(study), strict=False)
    common = (study.pk, Rater.Kind.HUMAN.value, IMPORTED, _now())
    blank: dict[str, str | int] = {"ending": "", "token_in_hand": "", "items_done": 0, "side_lean": 0, "cursor": 0}
    insert_at_once(
        Rater,
        ("study_id", "kind", "pool", "created_at", "name", "platform_id", "identity", *blank),
        ((*common, pseudonym, name, _identity(name), *blank.values()) for name, pseudonym in newcomers),
    )
    return dict(study.raters.filter(pool=IMPORTED).values_list("platform_id", "pk"))


def _now() -> str | None:
    return connection.ops.adapt_datetimefield_value(timezone.now())


def _identity(name: str) -> str:
    """A visitor's identity is all hexadecimal, so no link or cookie leads to one of these."""
    return f"{IMPORTED}:{hashlib.sha256(name.encode()).hexdigest()[:48]}"


def _in_order(frames: Sequence[pl.DataFrame], rater_ids: Mapping[str, int]) -> Iterator[pl.DataFrame]:
    """By item or by rater, whichever has a batch of seats change fewer pages: they are indexed by both."""
    people = pl.DataFrame({"rater": list(rater_ids), "rater_id": list(rater_ids.values())})
    for rows in frames:
        span = rows.select(pl.col("item_id").max() - pl.col("item_id").min()).item()
        by_rater = len(rows) > BATCH_ROWS and span < ITEMS_LIKE_A_RATER * rows["rater"].n_unique()
        yield rows.join(people, on="rater").sort(*(SEAT[::-1] if by_rater else SEAT), "step")


def _seats(study: Study, frames: Sequence[pl.DataFrame], rater_ids: Mapping[str, int]) -> Iterator[Row]:
    """A seat's number only has to differ between an item's raters, so it is the rater's.

    A row that adds a step to an item that its rater has already finds its seat taken, and is passed over.
    """
    common = (study.pk, IMPORTED, DONE, "", 0)
    for rows in _in_order(frames, rater_ids):
        seats = rows.unique(SEAT, keep="first", maintain_order=True).select(*SEAT, pl.col("order").fill_null(""))
        yield from ((*common, item, rater, rater, order) for item, rater, order in seats.iter_rows())
