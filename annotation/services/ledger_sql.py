"""The ledger's statements. Every free place waits for them, and the ORM took several times as long to write them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper
from django.utils import timezone

from annotation.models import Caller, Judge, ModelCall

TOTALS = ("spent", "unconfirmed", "dearest", "calls", "input_tokens", "output_tokens")
OWN = ", ".join(f"payer.{name}" for name in ("input_price", "output_price", *TOTALS))
ACCOUNT = "SELECT next_at, closed_until, state, worker, concurrency, per_minute"
OF_A_JUDGE = f"{ACCOUNT}, budget, {OWN} FROM annotation_line line, annotation_judge payer"
# A caller's budget is what the audit's other callers have left of it.
OF_A_CALLER = (
    f"{ACCOUNT}, budget - (SELECT COALESCE(SUM(spent + unconfirmed), 0) FROM annotation_caller other "
    f"WHERE other.audit_id = audit.id AND other.id <> payer.id), {OWN} "
    "FROM annotation_line line, annotation_caller payer JOIN annotation_audit audit ON audit.id = payer.audit_id"
)


@dataclass
class Account:
    """A line's row and a payer's, with its run's limits."""

    next_at: float
    closed_until: float
    state: str
    worker: str
    concurrency: int
    per_minute: float | None
    budget: float | None
    input_price: float | None
    output_price: float | None
    spent: float
    unconfirmed: float
    dearest: float
    calls: int
    input_tokens: int
    output_tokens: int


class Claim(NamedTuple):
    key: str
    judge: int | None
    caller: int | None
    worker: str
    ceiling: float


@contextmanager
def open_books(line: str, payer: Judge | Caller) -> Iterator["Books"]:
    """One transaction, whose writes are made at its end. `lock` first."""
    with transaction.atomic(), connection.cursor() as cursor:
        books = Books(cursor, line, payer)
        yield books
        writes = books.writes
        if writes and connection.vendor == "postgresql":  # which takes them all in one round trip
            writes = [("; ".join(statement for statement, _ in writes), [one for _, some in writes for one in some])]
        for statement, values in writes:
            cursor.execute(statement, values)


@dataclass(frozen=True)
class Books:
    """Statements are few: after each, this thread may wait for the interpreter behind all that are sending."""

    cursor: CursorWrapper
    line: str
    payer: Judge | Caller
    writes: list[tuple[str, list[Any]]] = field(default_factory=list)

    def lock(self) -> Account:
        lock = " FOR UPDATE OF line, payer" if connection.features.has_select_for_update else ""
        select = OF_A_JUDGE if isinstance(self.payer, Judge) else OF_A_CALLER
        self.cursor.execute(f"{select} WHERE line.key = %s AND payer.id = %s{lock}", [self.line, self.payer.pk])
        return Account(*self.cursor.fetchone())

    def claims_and_stored(self, keys: Collection[str]) -> tuple[list[Claim], set[str]]:
        """All claims on the line, and which of these keys have a reply."""
        statement = "SELECT key, judge_id, caller_id, worker, ceiling FROM annotation_flight WHERE line_id = %s"
        if keys:
            statement += (
                f" UNION ALL SELECT key, NULL, NULL, NULL, NULL FROM annotation_modelcall WHERE key IN {_marks(keys)}"
            )
        self.cursor.execute(statement, [self.line, *keys])
        rows = self.cursor.fetchall()
        return [Claim(*row) for row in rows if row[3] is not None], {row[0] for row in rows if row[3] is None}

    def add_claims(self, claims: Iterable[Claim]) -> None:
        rows = [(self.line, *claim) for claim in claims]
        self._insert("flight (line_id, key, judge_id, caller_id, worker, ceiling)", rows)

    def drop_claims(self, keys: Collection[str]) -> None:
        if keys:
            self.writes.append((f"DELETE FROM annotation_flight WHERE key IN {_marks(keys)}", list(keys)))

    def add_replies(self, calls: Iterable[ModelCall]) -> None:
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        rows = [(call.key, call.endpoint, call.seconds, call.request, call.reply, now) for call in calls]
        self._insert("modelcall (key, endpoint, seconds, request, reply, created_at)", rows)

    def save_totals(self, account: Account) -> None:
        columns, values = ", ".join(f"{name} = %s" for name in TOTALS), [getattr(account, name) for name in TOTALS]
        table = self.payer._meta.db_table
        self.writes.append((f"UPDATE {table} SET {columns} WHERE id = %s", [*values, self.payer.pk]))

    def save_line(self, account: Account) -> None:
        values: list[Any] = [account.next_at, account.closed_until, self.line]
        self.writes.append(("UPDATE annotation_line SET next_at = %s, closed_until = %s WHERE key = %s", values))

    def _insert(self, target: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            statement = f"INSERT INTO annotation_{target} VALUES {', '.join(map(_marks, rows))} ON CONFLICT DO NOTHING"
            self.writes.append((statement, [value for row in rows for value in row]))


def _marks(values: Collection[Any]) -> str:
    return f"({', '.join(['%s'] * len(values))})"
