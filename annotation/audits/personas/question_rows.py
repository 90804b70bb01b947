"""A file's rows as questions, whatever its columns are called and however it gives the right answers."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from annotation.audits.personas.options import options_in, with_options
from annotation.formats.cells import cell_text
from annotation.formats.names import Tiers, folded, matching
from annotation.formats.records import Record
from annotation.formats.text import FileError, Place, in_words, listed, quoted
from annotation.kinds.base import InvalidItem
from annotation.reports.personas.sheets import Question

QUESTION: Tiers = (("question",), ("input", "prompt", "problem"), ("text",))
ANSWER: Tiers = (("answer",), ("target", "correctanswer", "answerkey", "gold"), ("correct", "label"))
ID: Tiers = (("id",), ("taskid", "questionid"))
OPTIONS: Tiers = (("choices", "options"),)
TESTS: Tiers = (("testlist", "tests"),)
SETUP = ("testimports", "imports", "testsetupcode", "setup")
OPTION_COLUMN = re.compile(r"(?:choice|option|answer)([a-z]|\d\d?)|([a-j])")
NUMBER = re.compile(r"[0-9]{1,2}(?:\.0+)?")
LETTER = re.compile(r"\(?([A-Za-z])[.)]?")


@dataclass(frozen=True)
class _Row:
    place: Place
    id: str
    text: str
    options: dict[str, str]
    answer: str
    setup: str
    tests: list[str]
    from_one: bool  # its options' columns are numbered from 1


def questions_of(
    path: Path, records: Sequence[Record], dataset: str, *, lenient: bool = False
) -> tuple[list[Question | None], list[str]]:
    """With warnings. If `lenient`, a question whose answer is none of its options is None, and no error."""
    rows, problems, places = [], list[tuple[Place, str]](), dict[str, Place]()
    for position, record in enumerate(records, 1):
        try:
            row = _row(record, position)
            if row.id in places:
                raise InvalidItem(f"the id {quoted(row.id)} is also that of {in_words(places[row.id])}")
            rows.append(row)
            places[row.id] = row.place
        except InvalidItem as error:
            problems.append((record.place, str(error)))
    if problems:
        raise FileError(path, *problems)
    first, warnings = _first_number(path, [row for row in rows if row.options and not row.tests])
    yes_no = all(row.answer.lower() in ("yes", "no") for row in rows if not (row.options or row.tests))
    questions = [_question(row, dataset, first, yes_no=yes_no) for row in rows]
    if bad := [row for row, question in zip(rows, questions, strict=True) if question is None]:
        if not lenient or len(bad) * 2 > len(rows):
            cause = "is not the letter, number or text of exactly one option"
            raise FileError(path, *((row.place, f"the answer {quoted(row.answer)} {cause}") for row in bad))
        ids = listed(row.id for row in bad)
        warnings.append(f"Questions of {quoted(dataset)} whose answer is none of their options are left out: {ids}.")
    return questions, warnings


def _row(record: Record, position: int) -> _Row:
    fields = record.fields
    text, answer = _text(_field(fields, QUESTION)), _text(_field(fields, ANSWER))
    tests = _lines(_field(fields, TESTS))
    if not matching(fields, QUESTION):
        mmlu = "Without a header, a CSV file must start with a question, four options and an answer."
        raise InvalidItem(f"there is no 'question' among {listed(fields)}. {mmlu}")
    if not text:
        raise InvalidItem("the question is empty")
    if not (answer or tests):
        raise InvalidItem(f"there is no 'answer', or the 'tests' of a program. The fields are {listed(fields)}.")
    given, from_one = _options(fields)
    if len(given) == 1 or len(given) > len(ascii_uppercase):
        raise InvalidItem(f"a question needs 2 to 26 options, or none, and this has {len(given)}")
    text = with_options(text, given) if given else text
    options = dict(zip(ascii_uppercase, given, strict=False)) or options_in(text)
    setup = "\n".join(line for name in fields if folded(name) in SETUP for line in _lines(fields[name]))
    id = _text(_field(fields, ID)) or str(position)
    return _Row(record.place, id, text, options, answer, setup, tests, from_one)


def _field(fields: Mapping[str, Any], tiers: Tiers) -> Any:
    names = matching(fields, tiers)
    if len(names) > 1:
        raise InvalidItem(f"the fields {listed(names)} mean the same. Keep one.")
    return fields[names[0]] if names else None


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        raise InvalidItem(f"text or a number is needed, not {repr(value)[:40]}")
    return (cell_text(value) or "").replace("\r\n", "\n").strip()


def _unpacked(value: Any) -> Any:
    """A table's cell may hold a list as JSON."""
    with suppress(ValueError, RecursionError):
        return json.loads(value) if isinstance(value, str) and value.lstrip().startswith(("[", "{")) else value
    return value


def _lines(value: Any) -> list[str]:
    value = _unpacked(value)
    if isinstance(value, str) and value.lstrip().startswith("["):  # as code, it would pass whatever the solution
        raise InvalidItem(f"a list must be written as JSON, in double quotes, not as {quoted(value)}")
    return list(filter(None, map(_text, value if isinstance(value, list) else [value])))


def _options(fields: Mapping[str, Any]) -> tuple[list[str], bool]:
    """Their texts, and whether they are numbered from 1."""
    if given := _unpacked(_field(fields, OPTIONS)):
        if not isinstance(given, list | dict):
            raise InvalidItem(f"options must be a JSON list, or have a column each, not {repr(given)[:40]}")
        if isinstance(given, list):
            return list(map(_text, given)), False
        fields = {f"option{label}": text for label, text in given.items()}
    found = {name: OPTION_COLUMN.fullmatch(folded(name)) for name in fields}
    columns = {(one[1] or one[2]).zfill(2): _text(fields[name]) for name, one in found.items() if one}
    labels = sorted(columns)
    if not given and (len(labels) < 2 or labels[0] not in ("00", "01", "0a")):
        return [], False
    steps = [int(label) if label.isdigit() else ord(label[1]) for label in labels]
    if not steps or steps != list(range(steps[0], steps[0] + len(steps))):
        raise InvalidItem(f"options must be named A, B, C or numbered, with no gap. The fields are {listed(fields)}.")
    texts = [columns[label] for label in labels]
    while texts and not texts[-1]:
        texts.pop()
    if not texts:
        raise InvalidItem("its options are empty. Put questions without options in a file of their own.")
    return texts, labels[0] == "01"


def _first_number(path: Path, rows: Sequence[_Row]) -> tuple[int | None, list[str]]:
    """If the answers number the options, the first one's number. It is decided once, for the whole file."""
    numbered = [row for row in rows if NUMBER.fullmatch(row.answer)]
    if len(numbered) * 2 <= len(rows):
        return None, []
    fits = [n for n in (0, 1) if all(n <= float(row.answer) < len(row.options) + n for row in numbered)]
    if all(row.answer in row.options.values() for row in rows):
        if any(_letter(row, n) != _letter(row, None) for n in fits for row in rows):
            raise FileError(path, (None, "its answers could be options' numbers or their texts. Give letters."))
        return None, []
    if len(fits) == 1:
        return fits[0], []
    first = int(rows[0].from_one)
    return first, [f"The answers in {path.name} are taken to number the options from {first}."]


def _letter(row: _Row, first: int | None) -> str | None:
    if first is not None and NUMBER.fullmatch(row.answer):
        return dict(enumerate(row.options, first)).get(int(float(row.answer)))
    if (letter := LETTER.fullmatch(row.answer)) and letter[1].upper() in row.options:
        return letter[1].upper()
    same = [letter for letter, text in row.options.items() if text.casefold() == row.answer.casefold()]
    return same[0] if len(same) == 1 else None


def _question(row: _Row, dataset: str, first: int | None, *, yes_no: bool) -> Question | None:
    answer: str | None
    if row.tests:
        form, answer = "code", ""
    elif row.options:
        form, answer = "choice", _letter(row, first)
    else:
        form, answer = ("yes_no", row.answer.lower()) if yes_no else ("text", row.answer)
    if answer is None:
        return None
    return Question(
        dataset=dataset, id=row.id, form=form, text=row.text, answer=answer, setup=row.setup, tests=row.tests
    )
