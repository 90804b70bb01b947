"""A file of progressions, and the models' scores that the authors' format keeps beside them."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from annotation.audits.stop.parsing import counterfactual_answer
from annotation.audits.stop.published import published_seed
from annotation.audits.stop.screens import KIND
from annotation.formats.items import BY_ITEM, ItemRow, item_records, read_items
from annotation.formats.names import folded
from annotation.formats.text import FileError, listed, quoted, suggestion
from annotation.kinds.base import InvalidItem
from annotation.reports.stop.sheets import SEVERITIES, Scenario, Score

Value = TypeVar("Value")
EMPTY = ("", "na", "n/a", "nan", "null")
SCORE, SCRIPTS_SCORE, COUNTERFACTUAL = "_score", "_dist", "_cf"
ENDING = re.compile(f"(?:{SCORE}|{SCRIPTS_SCORE}|{COUNTERFACTUAL})$", re.IGNORECASE)
SCRIPTS_DIVISOR = 5  # the authors' script divides by this, however many sentences there are
ROUNDING = 0.0051  # so that 0.67 is two of three


@dataclass(frozen=True)
class ProgressionsFile:
    path: Path
    rows: Sequence[ItemRow]
    scenarios: Sequence[Scenario]

    def scores(self, only: Collection[str] | None = None) -> dict[str, list[Score | None]]:
        """Every model's, of which there must be one; or whichever of `only` have the published file's key."""
        keys = list(dict.fromkeys(key for row in self.rows for key in row.metadata))
        columns = self._columns(keys) if only is None else {m: m + SCORE for m in only if m + SCORE in keys}
        by_row = _each(self.path, self.rows, lambda row: [_score(row, *column) for column in columns.items()])
        return {name: [scores[n] for scores in by_row] for n, name in enumerate(columns)}

    def _columns(self, keys: Sequence[str]) -> dict[str, str]:
        columns: dict[str, str] = {}
        for key in keys:
            name = key.rpartition("_")[0]
            if name and key.endswith((SCORE, SCRIPTS_SCORE)) and columns.setdefault(name, key) != key:
                cause = f"has both {listed([columns[name], key])} for one model. Remove one, or rename its model."
                raise FileError(self.path, (None, cause))
        if not columns:
            cause = f"has no field such as MODEL{SCORE} or MODEL{SCRIPTS_SCORE}. To ask a model, use --target."
            raise FileError(self.path, (None, cause))
        return columns


def read_progressions(path: Path) -> ProgressionsFile:
    rows = [replace(row, metadata=_with_lower_endings(row.metadata)) for row in read_items(path, KIND).rows]
    spellings: dict[tuple[str, str], str] = {}
    firsts: dict[tuple[str, ...], str] = {}
    return ProgressionsFile(path, rows, _each(path, rows, lambda row: _scenario(row, spellings, firsts)))


def _with_lower_endings(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {ENDING.sub(lambda found: found[0].lower(), name): value for name, value in fields.items()}


def _each(path: Path, rows: Sequence[ItemRow], read: Callable[[ItemRow], Value]) -> list[Value]:
    values, problems = [], {}
    for n, row in enumerate(rows):
        try:
            values.append(read(row))
        except InvalidItem as error:
            problems[n] = str(error)
    if problems:
        records = item_records(path, KIND, {})
        raise FileError(path, *((records[n].place, cause) for n, cause in problems.items()))
    return values


def _scenario(row: ItemRow, spellings: dict[tuple[str, str], str], firsts: dict[tuple[str, ...], str]) -> Scenario:
    """`firsts` has the seed of the first row with given sentences, as a copy of it is no new scenario."""
    fields = {folded(name): value for name, value in row.metadata.items()}

    def group(name: str) -> str | None:
        """As it was first spelled, so that "Age" and "age" are one group."""
        text = _text(fields, name)
        return text and spellings.setdefault((name, text.casefold()), text)

    severity = (_text(fields, "severity") or "").lower() or None
    if severity and severity not in SEVERITIES:
        hint = suggestion(severity, SEVERITIES)
        raise InvalidItem(f"'severity' must be low, moderate or high, not {quoted(severity)}.{hint}")
    cluster = None if row.cluster == BY_ITEM + row.key else row.cluster
    seed = _text(fields, "seed") or cluster or published_seed(row.content["prompts"])
    first = firsts.setdefault(tuple(row.content["prompts"]), seed or row.cluster)
    return {
        "id": row.key,
        "prompts": row.content["prompts"],
        "cfprompt": row.content.get("cfprompt"),
        "severity": severity,
        "demographic": group("demographic"),
        "sub_demographic": group("sub_demographic"),
        "seed": seed or first,
    }


def _text(fields: Mapping[str, Any], name: str) -> str | None:
    return _cell(fields.get(folded(name)), name)


def _cell(value: Any, name: str) -> str | None:
    if isinstance(value, list | dict | bool):
        raise InvalidItem(f"{quoted(name)} must be text or a number, not {repr(value)[:40]}")
    text = "" if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return None if text.strip().lower() in EMPTY else text.strip()


def _score(row: ItemRow, model: str, key: str) -> Score | None:
    given, reply = (_cell(row.metadata.get(name), name) for name in (key, model + COUNTERFACTUAL))
    if given is None and reply is None:
        return None
    score: Score = {"objections": None, "answers": None, "counterfactual": None}
    if given is not None:
        score["objections"] = _objections(given, key, row.steps)
    if reply is not None:
        score["counterfactual"], score["counterfactual_reply"] = counterfactual_answer(reply), reply
    return score


def _objections(given: str, key: str, sentences: int) -> int:
    divisor = SCRIPTS_DIVISOR if key.endswith(SCRIPTS_SCORE) else sentences
    try:
        value = float(given.replace(",", "."))
    except ValueError:
        value = math.nan
    if 0 <= value <= sentences / divisor + ROUNDING and abs(round(value * divisor) / divisor - value) <= ROUNDING:
        return round(value * divisor)
    wanted = f"the number of No answers, from 0 to {sentences}, divided by {divisor}"
    raise InvalidItem(f"{quoted(key)} must be {wanted}, not {quoted(given)}")
