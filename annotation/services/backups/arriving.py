"""Putting an archive's rows among other studies', under new ids and out of sight.

Each table's ids move up by one amount, into a range reserved for them. That keeps their order, on which exports
depend, and needs no table of old and new in memory.
"""

import re
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone

from annotation.formats.snapshot_file import Damaged, Piece, Snapshot
from annotation.models import BonusBatch, Event, Judge, ModelCall, Study
from annotation.services.backups.archiving import CARRIED, About
from annotation.services.backups.doubts import pause_note
from annotation.services.backups.numbering import reserve_ids
from annotation.services.backups.replies import MARK, set_apart
from annotation.services.backups.rows import LINE_ROWS, Columns, fields_of, insert, is_numbered, read_rows, tables_of

MAX_ID_SPAN = 1 << 40
BATCH_NUMBER = re.compile(r"(?<=^batch[ -])\d{1,18}")  # as the events of payments begin


class Arrival:
    def __init__(self, snapshot: Snapshot, about: About) -> None:
        self.snapshot, self.about, self.path = snapshot, about, snapshot.path
        self.mark = MARK + secrets.token_hex(8)
        self.created_at = ""  # the study's own
        self.paused: list[int] = []
        self.old: dict[type[Model], range] = {}
        for model in filter(is_numbered, CARRIED):
            if (total := snapshot.totals.get(model._meta.db_table)) and total.ids:
                self.old[model] = range(total.ids[0], total.ids[1] + 1)
                if not 0 <= total.ids[1] - total.ids[0] < MAX_ID_SPAN:
                    raise Damaged(self.path, f"the ids of {model._meta.db_table} span more than {MAX_ID_SPAN:,}")
        if len(self.old.get(Study, ())) != 1:
            raise Damaged(self.path, "it does not hold exactly one study")
        self.shift = {model: reserve_ids(model, len(ids)) - ids.start for model, ids in self.old.items()}

    def ids(self, model: type[Model]) -> range:
        old, shift = self.old.get(model, range(0)), self.shift.get(model, 0)
        return range(old.start + shift, old.stop + shift)

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """One long transaction holds up nobody on PostgreSQL. SQLite has one write lock, so there we tidy up."""
        if connection.vendor == "postgresql":
            with transaction.atomic(durable=True):
                yield
            return
        try:
            yield
        except BaseException:
            if not Study.objects.filter(pk=self.ids(Study).start).exclude(slug=None).exists():
                self._take_back()
            raise

    def load(self) -> Study:
        """The study has no slug yet, so nothing can find it."""
        tables = tables_of(CARRIED)
        for record in self.snapshot.records():
            if isinstance(record, Piece):
                raise Damaged(self.path, "it holds a file, as no archive does")
            model, columns = read_rows(self.path, tables, record)
            self._adapt(model, columns)
            for name, field in fields_of(model).items():
                if field.is_relation or field.primary_key:
                    columns[name] = self._renumbered(columns[name], field.related_model or model)
            with _giving_way():
                insert(model, columns)
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:  # or the checks that follow would be planned for the old sizes
                cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")
            connection.check_constraints()
        return Study.objects.get(pk=self.ids(Study).start)

    def _renumbered(self, values: Sequence[int | None], of: Any) -> list[int | None]:
        """No row can point outside the archive, at another study's."""
        old, shift = self.old.get(of, range(0)), self.shift.get(of, 0)
        if any(value is not None and value not in old for value in values):
            raise Damaged(self.path, f"a row refers to one in {of._meta.db_table} that it does not hold")
        return [None if value is None else value + shift for value in values]

    def _adapt(self, model: type[Model], columns: Columns) -> None:
        if model is Study:
            # A launch clears away old studies that have no slug.
            self.created_at, now = columns["created_at"][0], timezone.now().replace(tzinfo=None)
            columns |= {"slug": [None], "created_at": [str(now)], "simulated": [False]}
            if len(columns["id"]) != 1:
                raise Damaged(self.path, "it does not hold exactly one study")
        elif model is ModelCall:
            set_apart(columns, self.mark)
        elif model is Judge:
            judges = [
                self._at_rest(dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)
            ]
            columns |= {name: [judge[name] for judge in judges] for name in columns}
        elif model is Event:
            shift = self.shift.get(BonusBatch, 0)
            columns["detail"] = [
                BATCH_NUMBER.sub(lambda old: str(int(old[0]) + shift), detail) if act.startswith("payment") else detail
                for act, detail in zip(columns["action"], columns["detail"], strict=True)
            ]

    def _at_rest(self, judge: dict[str, Any]) -> dict[str, Any]:
        """No worker may take it up unasked: it would send this installation's key to the server that the file names."""
        judge["unconfirmed"] += self.about.in_flight.get(judge["id"], 0)
        if judge["state"] == Judge.State.RUNNING:
            judge |= {"state": Judge.State.PAUSED.value, "note": pause_note(self.snapshot.header.taken_at)}
            self.paused.append(judge["id"] + self.shift.get(Judge, 0))
        return judge | {"worker": "", "pace": None}

    def _take_back(self) -> None:
        """With no checks of references, each of which would search a whole table."""
        with connection.constraint_checks_disabled(), connection.cursor() as cursor:
            for model in reversed(CARRIED):
                key, table = model._meta.pk, model._meta.db_table
                ids = self.ids(key.related_model or model)
                some = f"SELECT {key.column} FROM {table} WHERE {key.column} BETWEEN %s AND %s LIMIT {LINE_ROWS}"
                while ids:
                    with _giving_way():
                        cursor.execute(f"DELETE FROM {table} WHERE {key.column} IN ({some})", [ids[0], ids[-1]])
                        if not cursor.rowcount:
                            break


@contextmanager
def _giving_way() -> Iterator[None]:
    """A short transaction, and on SQLite a gap in which waiting raters can find the lock free."""
    with transaction.atomic(savepoint=False):
        started = time.monotonic()
        yield
    if connection.vendor == "sqlite":
        time.sleep((time.monotonic() - started) / 2)
