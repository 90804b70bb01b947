"""The ledger's statements. Every free place waits for them, and the ORM took five times as long to write them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db import connection
from django.db.backends.utils import CursorWrapper
from django.utils import timezone

from annotation.models import ModelCall

TOTALS = ("spent", "unconfirmed", "dearest", "calls", "input_tokens", "output_tokens")
LIMITS = ("concurrency", "per_minute", "budget", "input_price", "output_price")


@dataclass
class Account:
    """A line's row and a judge's."""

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
    judge: int
    worker: str
    ceiling: float


@dataclass(frozen=True)
class Books:
    """Use it inside a transaction, and `lock` first."""

    cursor: CursorWrapper
    line: str
    judge: int

    def lock(self) -> Account:
        lock = " FOR UPDATE" if connection.features.has_select_for_update else ""
        self.cursor.execute(
            f"SELECT next_at, closed_until, state, worker, {', '.join(LIMITS + TOTALS)} "
            f"FROM annotation_line, annotation_judge WHERE key = %s AND id = %s{lock}",
            [self.line, self.judge],
        )
        return Account(*self.cursor.fetchone())

    def claims(self) -> list[Claim]:
        self.cursor.execute(
            "SELECT key, judge_id, worker, ceiling FROM annotation_flight WHERE line_id = %s", [self.line]
        )
        return [Claim(*row) for row in self.cursor.fetchall()]

    def stored(self, keys: Collection[str]) -> set[str]:
        self.cursor.execute(f"SELECT key FROM annotation_modelcall WHERE key IN {_marks(keys)}", list(keys))
        return {key for (key,) in self.cursor.fetchall()}

    def add_claims(self, claims: Iterable[Claim]) -> None:
        self._insert("flight (line_id, key, judge_id, worker, ceiling)", [(self.line, *claim) for claim in claims])

    def drop_claims(self, keys: Collection[str]) -> None:
        if keys:
            self.cursor.execute(f"DELETE FROM annotation_flight WHERE key IN {_marks(keys)}", list(keys))

    def add_replies(self, calls: Iterable[ModelCall]) -> None:
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        rows = [(call.key, call.endpoint, call.seconds, call.request, call.reply, now) for call in calls]
        self._insert("modelcall (key, endpoint, seconds, request, reply, created_at)", rows)

    def save_totals(self, account: Account) -> None:
        columns, values = ", ".join(f"{name} = %s" for name in TOTALS), [getattr(account, name) for name in TOTALS]
        self.cursor.execute(f"UPDATE annotation_judge SET {columns} WHERE id = %s", [*values, self.judge])

    def save_line(self, account: Account) -> None:
        values: list[Any] = [account.next_at, account.closed_until, self.line]
        self.cursor.execute("UPDATE annotation_line SET next_at = %s, closed_until = %s WHERE key = %s", values)

    def _insert(self, target: str, rows: Sequence[Sequence[Any]]) -> None:
        """As one statement: between any two, this thread may wait for the interpreter behind all that are sending."""
        if rows:
            statement = f"INSERT INTO annotation_{target} VALUES {', '.join(map(_marks, rows))} ON CONFLICT DO NOTHING"
            self.cursor.execute(statement, [value for row in rows for value in row])


def _marks(values: Collection[Any]) -> str:
    return f"({', '.join(['%s'] * len(values))})"
