"""Handing seats to people.

Every transaction that calls this first locks the rater's row, which puts one person's tabs
in a queue. Seats are then locked without waiting, so two raters never block each other. On SQLite,
which has no row locks, the transaction's write lock does both jobs.
"""

import hashlib
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotation.models import Assignment, Rater, Study
from annotation.models.rater import IMPORTED
from annotation.services import plain_sql

State = Assignment.State
LEAN = {"ab": 1, "ba": -1, "": 0}
MAX_LEAN = 1
# Of a rater's study and pool, the seats at items that they have not met. States are written out in these
# statements, as SQLite would plan one anew for each value that might suit a partial index.
UNSEEN = """annotation_assignment seat WHERE study_id = %s AND pool = %s AND NOT EXISTS
    (SELECT 1 FROM annotation_assignment seen WHERE seen.rater_id = %s AND seen.item_id = seat.item_id)"""
FIRST_OVERDUE_BLOCK = f"SELECT block FROM {UNSEEN} AND state = 'leased' AND expires_at <= %s ORDER BY block LIMIT 1"
FREE_IN_NEXT_BLOCK = f"""
    SELECT id, "order", (SELECT position FROM annotation_item item WHERE item.id = seat.item_id), seat.seat, block
    FROM {UNSEEN} AND state = 'free'
    AND block = (SELECT block FROM {UNSEEN} AND state = 'free' AND block >= %s ORDER BY block LIMIT 1)"""


class Candidate(NamedTuple):
    pk: int
    order: str
    position: int
    seat: int
    block: int


def lock_rater(rater: Rater) -> None:
    """And bring it up to date."""
    if (current := plain_sql.find(Rater, "id = %s", rater.pk, lock="FOR NO KEY UPDATE")) is None:
        raise Rater.DoesNotExist
    vars(rater).update({field.attname: vars(current)[field.attname] for field in Rater._meta.concrete_fields})


def held_seat(rater: Rater, *, lock: plain_sql.Lock = "FOR UPDATE") -> Assignment | None:
    return plain_sql.find(Assignment, "rater_id = %s AND state = 'leased'", rater.pk, lock=lock)


def renew_lease(rater: Rater, seat: Assignment) -> None:
    seat.expires_at = timezone.now() + rater.study.lease
    plain_sql.update(seat, "expires_at")


def has_worked(rater: Rater) -> bool:
    return rater.items_done > 0 or rater.judgments > 0 or rater.assignments.filter(ratings__isnull=False).exists()


def why_no_room(study: Study, pools: Sequence[str]) -> Rater.Ending | None:
    """Why a newcomer would get no seat now, so that they are told before reading the consent form."""
    seats = study.assignments.filter(pool__in=pools)
    return why_not_open(study) or (None if _any_open(seats) else _why_no_seat(seats))


def why_not_open(study: Study) -> Rater.Ending | None:
    return None if study.state == Study.State.OPEN else Rater.Ending(study.state)


def seat_is_open_to(rater: Rater) -> bool:
    return _any_open(_unseen(rater))


def why_no_seat_for(rater: Rater) -> Rater.Ending:
    return _why_no_seat(_unseen(rater))


def replace_seat(seat: Assignment, *, closed_as: Assignment.State) -> Assignment | None:
    """Close a seat, keeping its ratings, and offer its place again. None if a surplus rating takes the place."""
    seat.state = closed_as
    seat.save(update_fields=["state"])
    surplus = Assignment.objects.filter(item=seat.item_id, pool=seat.pool, state=State.SURPLUS)
    if spare := surplus.select_for_update(skip_locked=True).first():
        Assignment.objects.filter(pk=spare.pk).update(seat=seat.seat, state=State.DONE)
        return None
    same = {name: getattr(seat, name) for name in ("study_id", "item_id", "pool", "seat", "block", "order")}
    return Assignment.objects.create(**same)


def release_seats(rater: Rater, *, finished_as: Assignment.State, unfinished_as: Assignment.State) -> int:
    """Close all of a person's seats. Gives the number that are offered again."""
    seats = rater.assignments.filter(state__in=[State.LEASED, State.DONE, State.SURPLUS]).exclude(pool=IMPORTED)
    reopened = 0
    # Locked together, as another's release may be turning a surplus one into a done one.
    for seat in seats.select_for_update():
        if seat.state == State.SURPLUS:
            Assignment.objects.filter(pk=seat.pk).update(state=finished_as)
        elif replace_seat(seat, closed_as=finished_as if seat.state == State.DONE else unfinished_as):
            reopened += 1
    return reopened


def seat_surplus(among: QuerySet[Assignment]) -> None:
    """Each surplus rating takes a seat that nobody holds, with the same sides if there is one."""
    for spare in among.filter(state=State.SURPLUS).select_for_update(skip_locked=True):
        seats = Assignment.objects.filter(item=spare.item_id, pool=spare.pool, state=State.FREE)
        free = list(seats.select_for_update(skip_locked=True))
        if place := max(free, key=lambda seat: seat.order == spare.order, default=None):
            spare.seat, spare.state = place.seat, State.DONE
            place.delete()
            spare.save(update_fields=["seat", "state"])


def claim_seat(rater: Rater) -> Assignment | None:
    """Follow it with `save_progress`."""
    # Seats reopened behind the cursor go to newcomers first, and to this rater once the rest are gone.
    seat = _take_overdue(rater) or _take_free(rater, block=rater.cursor)
    if seat is None and rater.cursor:
        seat = _take_free(rater, block=0)
    if seat is None:
        return None
    seat.rater, seat.state, seat.token = rater, State.LEASED, secrets.token_hex(16)
    seat.shown_at = timezone.now()
    seat.expires_at = seat.shown_at + rater.study.lease
    plain_sql.update(seat, "rater", "state", "token", "shown_at", "expires_at")
    rater.side_lean += LEAN[seat.order]
    rater.token_in_hand = seat.token
    return seat


def save_progress(rater: Rater) -> None:
    plain_sql.update(rater, "token_in_hand", "items_done", "judgments", "side_lean", "cursor")


def _take_overdue(rater: Rater) -> Assignment | None:
    """A lease ends only when its seat is the next that needs filling; until then its holder may answer."""
    while first := plain_sql.fetch(FIRST_OVERDUE_BLOCK, rater.study_id, rater.pool, rater.pk, timezone.now()):
        [(block,)], unseen = first, _unseen(rater)
        if unseen.filter(state=State.FREE, block__lte=block).exists():
            break
        seat = _overdue(unseen).filter(block=block).select_for_update(skip_locked=True).first()
        if seat is None or (seat := replace_seat(seat, closed_as=State.EXPIRED)):
            return seat
    return None


def _take_free(rater: Rater, *, block: int) -> Assignment | None:
    """From this block, or the first later one that has a seat."""
    unseen = (rater.study_id, rater.pool, rater.pk)
    while rows := plain_sql.fetch(FREE_IN_NEXT_BLOCK, *unseen, *unseen, block):
        candidates = list(map(Candidate._make, rows))
        for best in _best_first(rater, candidates):
            if seat := plain_sql.find(Assignment, "id = %s AND state = 'free'", best.pk, lock="FOR UPDATE SKIP LOCKED"):
                rater.cursor = best.block
                return seat
        block = candidates[0].block + 1
    return None


def _best_first(rater: Rater, candidates: list[Candidate]) -> Iterator[Candidate]:
    """Keep the rater's sides even; take the emptiest item; otherwise follow their own seeded shuffle.

    Emptiest first, as an item left with several seats needs that many more people.
    """
    room = Counter(candidate.position for candidate in candidates)

    def merit(candidate: Candidate) -> tuple[bool, int, int]:
        lean = abs(rater.side_lean + LEAN[candidate.order])
        return lean > MAX_LEAN, -room[candidate.position], lean

    def draw(candidate: Candidate) -> bytes:
        lot = f"{rater.study.settings.seed}/{rater.name}/{candidate.position}/{candidate.seat}"
        return hashlib.blake2b(lot.encode(), digest_size=8).digest()

    for _, equals in groupby(sorted(candidates, key=merit), key=merit):
        yield from sorted(equals, key=draw)


def _unseen(rater: Rater) -> QuerySet[Assignment]:
    seen = Assignment.objects.filter(rater=rater, item=OuterRef("item"))
    return Assignment.objects.filter(~Exists(seen), study=rater.study, pool=rater.pool)


def _overdue(seats: QuerySet[Assignment]) -> QuerySet[Assignment]:
    return seats.filter(state=State.LEASED, expires_at__lte=timezone.now())


def _any_open(seats: QuerySet[Assignment]) -> bool:
    return seats.filter(state=State.FREE).exists() or _overdue(seats).exists()


def _why_no_seat(seats: QuerySet[Assignment]) -> Rater.Ending:
    # A free seat that could not be locked is being claimed at this moment.
    held = seats.filter(state__in=[State.FREE, State.LEASED]).exists()
    return Rater.Ending.BUSY if held else Rater.Ending.COMPLETE
