"""Files of questions as they are published: MMLU's CSV, BBH's JSON, MBPP's JSONL or JSON, or a plain table."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from string import ascii_uppercase

from annotation.audits.personas.found import Found, files_under
from annotation.audits.personas.question_rows import ANSWER, OPTIONS, QUESTION, TESTS, questions_of
from annotation.formats.decoding import data_text
from annotation.formats.delimited import Layout, rows_below
from annotation.formats.file_types import BY_EXTENSION, file_type
from annotation.formats.grid import known_names
from annotation.formats.names import every_name
from annotation.formats.records import Record, read_records
from annotation.formats.text import FileError, read_bytes

NAMES = every_name(QUESTION, ANSWER, OPTIONS, TESTS)
MMLU = ["question", *ascii_uppercase[:4], "answer"]
MMLU_ANSWER = re.compile(r"\(?[A-Za-z]\)?|[0-9](?:\.0+)?")


def read_questions(path: Path, *, dataset: str | None = None) -> Found:
    """A folder, with its subfolders, is one dataset for each file."""
    found = Found()
    files = _files(path, found) if path.is_dir() else {path: _records(path)}
    if not any(records for records, _ in files.values()):
        raise FileError(path, (None, "holds no questions. Give MMLU, BBH or MBPP files, or a table of questions."))
    stems = Counter(file.stem for file in files)
    for file, (records, bbh) in files.items():
        name = dataset or (file.stem if stems[file.stem] == 1 else file.relative_to(path).as_posix())
        # A few of BBH's published examples have an answer that is no option.
        questions, warnings = questions_of(file, records, name, lenient=bbh)
        found.questions += filter(None, questions)
        found.warnings += warnings
    return found


def _files(folder: Path, found: Found) -> dict[Path, tuple[list[Record], bool]]:
    files = {}
    for file in files_under(folder):
        is_data = file.suffix.lower() in BY_EXTENSION.keys() - {".txt"}
        records, bbh = _records(file) if is_data else ([], False)
        if records and (known_names(records[0].fields, NAMES) or _may_be_mmlu(file, records)):
            files[file] = records, bbh
        else:
            found.passed_over.append(file.relative_to(folder).as_posix())
    return files


def _may_be_mmlu(file: Path, records: list[Record]) -> bool:
    """If so, it is reported as faulty, and not passed over."""
    last = [str([*record.fields.values()][-1]) for record in records if len(record.fields) >= len(MMLU) - 2]
    return file_type(file) != "json" and sum(bool(MMLU_ANSWER.fullmatch(cell)) for cell in last) * 2 > len(records)


def _records(path: Path) -> tuple[list[Record], bool]:
    """And whether they are BBH's examples."""
    if file_type(path) == "delimited" and (rows := _without_header(path)):
        return rows, False
    records = read_records(path, ("question", "answer"))
    examples = records[0].fields.get("examples") if len(records) == 1 else None
    if not isinstance(examples, list):
        return records, False
    return [Record(f"example {n}", one if isinstance(one, dict) else {}) for n, one in enumerate(examples, 1)], True


def _without_header(path: Path) -> list[Record]:
    """Empty unless the first row is a question, four options and an answer."""
    text = data_text(path, read_bytes(path))
    for separator in ",;\t":
        with suppress(csv.Error):
            rows = enumerate(csv.reader(io.StringIO(text, newline=""), delimiter=separator), 1)
            line, first = next((row for row in rows if "".join(row[1]).strip()), (1, []))
            fits = len(first) >= len(MMLU) and not "".join(first[len(MMLU) :]).strip()
            if fits and MMLU_ANSWER.fullmatch(first[len(MMLU) - 1].strip()) and known_names(first, NAMES) < 2:
                below = rows_below(path, io.StringIO(text, newline=""), Layout(separator, False, line, MMLU))
                top = [] if first == [*"012345"] else [(line, first)]  # pandas numbers columns that have no names
                return [Record(at, dict(zip(MMLU, cells, strict=False))) for at, cells in [*top, *below]]
    return []
