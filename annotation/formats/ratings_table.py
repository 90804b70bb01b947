"""The long table of ratings, one row each: what `export` writes and what reports are built from."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from math import isfinite
from typing import Any, TextIO

# A related item shares a cluster with a tuning item, but was not rated when the items were split.
PARTS = TUNING, HELD_OUT, RELATED = "tuning", "held_out", "related"
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
# Text that already starts with apostrophes gets one more, so that removing one always restores it.
FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


@dataclass(frozen=True, slots=True)
class RatingRow:
    item: str
    rater: str
    kind: str  # human or model
    label: str | None
    step: int = 1
    order: str | None = None
    choice: str | None = None
    status: str = "answered"
    seconds: float | None = None
    answered_at: datetime | None = None
    steps: int = 1  # the item's, not counting a counterfactual
    counterfactual: bool = False
    cluster: str | None = None
    seat: str | None = None
    probabilities: Mapping[str, float] | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    rater_group: str | None = None
    reason: str | None = None
    excluded: bool = False
    tuning_part: str | None = None  # the item's, in a study that is split


@dataclass(frozen=True)
class RatingsTable:
    labels: Sequence[str]  # one `p_` column each
    metadata_fields: Sequence[str]
    rows: Iterable[RatingRow]
    optional: Sequence[str] = ()  # those of OPTIONAL that this table has

    @property
    def plain(self) -> list[str]:
        return [*PLAIN, *self.optional]

    @property
    def columns(self) -> list[str]:
        return [*self.plain, *(f"p_{label}" for label in self.labels), *(f"meta_{n}" for n in self.metadata_fields)]

    def values(self, row: RatingRow) -> list[Any]:
        plain = (getattr(row, name) for name in self.plain)
        return [
            *(value.isoformat(timespec="milliseconds") if isinstance(value, datetime) else value for value in plain),
            *((row.probabilities or {}).get(label) for label in self.labels),
            *(row.metadata.get(name) for name in self.metadata_fields),
        ]


OPTIONAL = ("rater_group", "reason", "excluded", "tuning_part")
PLAIN = [name for name in RatingRow.__dataclass_fields__ if name not in ("probabilities", "metadata", *OPTIONAL)]


def write_csv(table: RatingsTable, output: TextIO) -> None:
    writer = csv.writer(output)
    writer.writerow(table.columns)
    writer.writerows([csv_cell(value) for value in table.values(row)] for row in table.rows)


def write_jsonl(table: RatingsTable, output: TextIO) -> None:
    columns = table.columns
    for row in table.rows:
        # ASCII only, as some readers take a raw U+2028 for the end of a line.
        output.write(json.dumps(dict(zip(columns, table.values(row), strict=True)), allow_nan=False) + "\n")


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    # As JSON writes them, in a tenth of its time.
    if isinstance(value, bool):
        return "true" if value else "false"
    if type(value) is int or (type(value) is float and isfinite(value)):
        return repr(value)
    return json.dumps(value, ensure_ascii=False)


def csv_cell(value: Any) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return as_text(value)
    return f"'{value}" if FORMULA.match(value) and not NUMBER.fullmatch(value) else value


WRITERS: dict[str, Callable[[RatingsTable, TextIO], None]] = {"csv": write_csv, "jsonl": write_jsonl}
