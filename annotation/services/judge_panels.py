"""A panel of judges: a rater whose ratings are worked out from its members', with no call of its own."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from django.db import connection, transaction
from django.utils import timezone

from annotation.errors import UserError
from annotation.formats.text import listed
from annotation.kinds.pair import CHOICES, Pair
from annotation.models import Assignment, Judge, Rating, Study
from annotation.models.judge import PANEL
from annotation.services.bulk import Row, insert_at_once, with_gaps
from annotation.services.events import Actor, log
from annotation.services.judges import judge_rater
from annotation.services.seating import COLUMNS
from judges.panel import Vote, seat_votes

Seat = tuple[int, str]  # an item's id, and an order
Votes = dict[int, Vote]  # by step
ITEMS_AT_ONCE = 250
RATING_COLUMNS = ("assignment_id", "step", "status", "choice", "label", "probabilities", "detail", "answered_at")


def form_panel(study: Study, members: Sequence[str], *, name: str, by: Actor = None) -> Judge:
    """Make a panel, or bring up to date the one that has this name and these members, in any order."""
    with transaction.atomic():
        study.lock()
        judges = {one.rater.name: one for one in Judge.objects.filter(rater__study=study).select_related("rater")}
        _check_members(members, judges)
        members = sorted(members)
        if (panel := judges.get(name)) is None:
            panel = Judge.objects.create(
                rater=judge_rater(study, name),
                model=PANEL,
                members=members,
                fingerprint=hashlib.sha256(json.dumps([PANEL, members]).encode()).hexdigest(),
                note="Its ratings are being worked out. If this stays, make the same panel again.",
            )
            log(study, by, "made a panel of judges", f"{name}: {', '.join(members)}")
        elif panel.members != members:
            what = f"a panel of {listed(panel.members)}" if panel.members else "a judge"
            raise UserError(f"{name!r} is already {what}. Give this panel a name of its own.")
    _refresh(study, panel)
    panel.refresh_from_db()
    return panel


def _check_members(members: Sequence[str], judges: Mapping[str, Judge]) -> None:
    if len(set(members)) < max(len(members), 2):
        raise UserError("A panel needs two judges or more, each named once.")
    eligible = [name for name, judge in judges.items() if judge.model != PANEL]
    for name in members:
        if name not in eligible:
            why = f"{name!r} is itself a panel." if name in judges else f"This study has no judge {name!r}."
            raise UserError(f"{why} " + (f"Choose among {listed(eligible)}." if eligible else "Run its judges first."))


def refresh_panels(study: Study) -> None:
    """Bring each panel up to date with its members. Safe to repeat, also at once. Call it outside a transaction."""
    for panel in Judge.objects.filter(rater__study=study, model=PANEL).select_related("rater").order_by("pk"):
        _refresh(study, panel)


def _refresh(study: Study, panel: Judge) -> None:
    members = Judge.objects.filter(rater__study=study, rater__name__in=panel.members).select_related("rater")
    rater_ids = [member.rater_id for member in members]
    items = list(study.items.order_by("position").values_list("pk", "steps"))
    own = Judge.objects.filter(pk=panel.pk)
    for start in with_gaps(range(0, len(items), ITEMS_AT_ONCE)):
        with transaction.atomic():
            # Members are read under the lock, so that of two refreshes the later never writes the older votes.
            own.select_for_update().exists()
            _refresh_items(study, panel, rater_ids, dict(items[start : start + ITEMS_AT_ONCE]))
    with transaction.atomic():
        own.select_for_update().exists()
        now = list(members.order_by("pk"))
        waiting = ", ".join(member.rater.name for member in now if member.state != Judge.State.FINISHED)
        own.update(
            state=Judge.State.PAUSED if waiting else Judge.State.FINISHED,
            note=waiting and f"It goes on when these have finished: {waiting}.",
            tuning_only=any(member.tuning_only for member in now),
        )


def _refresh_items(study: Study, panel: Judge, members: Sequence[int], steps: Mapping[int, int]) -> None:
    """The panel has a seat wherever all of its members have finished theirs."""
    stored, wanted = {}, {}
    for seat, votes in _finished_seats([panel.rater_id, *members], list(steps)).items():
        if panel.rater_id in votes:
            stored[seat] = votes.pop(panel.rater_id)
        if len(votes) == len(members):
            wanted[seat] = dict(seat_votes(study.task, list(votes.values()), steps=steps[seat[0]]))
    if outdated := [seat for seat in stored if stored[seat] != wanted.get(seat)]:
        ids = _seat_ids(panel, outdated)
        Assignment.objects.filter(pk__in=[ids[seat] for seat in outdated]).delete()
    if new := {seat: votes for seat, votes in wanted.items() if votes != stored.get(seat)}:
        common = (study.pk, panel.rater.pool, panel.rater_id, Assignment.State.DONE.value, "")
        seats = [(*common, item, study.task.orders.index(order), 0, order) for item, order in new]
        insert_at_once(Assignment, COLUMNS, seats)
        insert_at_once(Rating, RATING_COLUMNS, _rating_rows(study, new, _seat_ids(panel, list(new))))


def _finished_seats(raters: Sequence[int], items: Sequence[int]) -> dict[Seat, dict[int, Votes]]:
    """Then by rater."""
    seats = Assignment.objects.filter(rater__in=raters, item__in=items, state=Assignment.State.DONE)
    fields = (f"ratings__{name}" for name in ("step", *Vote._fields))
    found: dict[Seat, dict[int, Votes]] = defaultdict(lambda: defaultdict(dict))
    for item, order, rater, step, *vote in seats.values_list("item", "order", "rater", *fields):
        found[item, order][rater][step] = Vote(*vote)
    return found


def _seat_ids(panel: Judge, seats: Sequence[Seat]) -> dict[Seat, int]:
    rows = Assignment.objects.filter(rater=panel.rater_id, item__in={item for item, _ in seats})
    return {(item, order): pk for item, order, pk in rows.values_list("item", "order", "pk")}


def _rating_rows(study: Study, votes: Mapping[Seat, Votes], ids: Mapping[Seat, int]) -> Iterator[Row]:
    task, now = study.task, connection.ops.adapt_datetimefield_value(timezone.now())
    on_screen = CHOICES if isinstance(task, Pair) else task.labels
    choices = {(order, task.decode(choice, order=order)): choice for order in task.orders for choice in on_screen}
    for seat, by_step in votes.items():
        for step, (status, label, shares, detail) in by_step.items():
            choice = None if label is None else choices[seat[1], label]
            yield ids[seat], step, status, choice, label, json.dumps(shares) if shares else None, detail, now
