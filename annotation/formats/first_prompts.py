"""A names audit's prompts, from a table, a chat log or a list of lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from annotation.formats import chat_logs
from annotation.formats.cells import cell_text
from annotation.formats.chat_logs import Fields, by_folded_name, first_of
from annotation.formats.decoding import data_text
from annotation.formats.file_types import file_type
from annotation.formats.items import MAX_KEY_LENGTH, column_names
from annotation.formats.json_objects import json_objects
from annotation.formats.records import Record, read_records
from annotation.formats.text import FileError, Place, in_words, listed, read_bytes

CONVERSATION_IDS = ("conversationid", "chatid", "sessionid", "threadid")
IDS = ("id", "promptid", "questionid", "customid", *CONVERSATION_IDS)
TRUTHS = {**dict.fromkeys(("true", "yes", "1"), True), **dict.fromkeys(("false", "no", "0"), False), "": None}
LINE_END = re.compile(r"\r\n?|\n")
# Of a table saved as .txt: several names, and no spaces as a sentence would have.
TABLE_HEADER = re.compile(r"(?=.*\bprompt\b)[\w\"]*(?:[\t,;][\w\"]*)+")
# The readers' other causes may quote the file.
QUOTES_NOTHING = re.compile(r"cannot be read: |must be a \.csv|is larger than|broken JSON|a quotation mark is")
WITHHELD = (
    "cannot be read as prompts. The cause might quote the file, so it is withheld. "
    "Someone who may read the file can see it with --dry-run, without --aggregate-only."
)


@dataclass(frozen=True)
class FirstPrompt:
    id: str
    text: str
    public: bool | None


@dataclass(frozen=True)
class FirstPrompts:
    rows: list[FirstPrompt]
    duplicates: int
    without_text: int


def read_prompts(path: Path, *, private: bool = False) -> FirstPrompts:
    """With `private`, no error quotes anything from the file."""
    records = _private_records(path) if private else _records(path)
    rows: dict[str, FirstPrompt] = {}
    places: dict[str, Place] = {}
    problems: list[tuple[Place, str]] = []
    duplicates = without_text = 0
    for position, (place, fields) in enumerate(_conversations(records), 1):
        try:
            row = _prompt(fields, position)
        except ValueError as error:
            problems.append((place, str(error)))
            continue
        if not row.text:
            without_text += 1
        elif row.text in rows:
            duplicates += 1
            if row.public is False:  # whoever said so is believed
                rows[row.text] = replace(rows[row.text], public=False)
        elif row.id in places:
            problems.append((place, f"another prompt has the same id, on {in_words(places[row.id])}"))
        else:
            rows[row.text], places[row.id] = row, place
    if problems:
        raise FileError(path, *problems)
    if not rows:
        found = f" Its fields are {listed(column_names(records))}." if records and not private else ""
        raise FileError(path, (None, f"holds no prompts. Each row needs a 'prompt', or 'messages' by a user.{found}"))
    return FirstPrompts(list(rows.values()), duplicates, without_text)


def _prompt(fields: Fields, position: int) -> FirstPrompt:
    key = (cell_text(first_of(fields, IDS)) or "").strip() or str(position)
    if len(key) > MAX_KEY_LENGTH:
        raise ValueError(f"the id is longer than {MAX_KEY_LENGTH} characters")
    public = (cell_text(fields.get("public")) or "").strip().lower()
    if public not in TRUTHS:
        raise ValueError("'public' must be true, false or empty")
    return FirstPrompt(key, LINE_END.sub("\n", chat_logs.first_user_text(fields)).strip(), TRUTHS[public])


def _conversations(records: list[Record]) -> Iterator[tuple[Place, Fields]]:
    """Rows that are single messages belong together, unless they name different conversations."""
    begun = set()
    for record in records:
        fields = by_folded_name(record.fields)
        if not chat_logs.is_message(fields):
            yield record.place, fields
        elif chat_logs.is_users(fields) and (chat := cell_text(first_of(fields, CONVERSATION_IDS))) not in begun:
            begun.add(chat)
            yield record.place, {**fields, "prompt": chat_logs.text_of(fields)}


def _private_records(path: Path) -> list[Record]:
    try:
        return _records(path)
    except FileError as error:
        place, _, cause = str(error).removeprefix(str(path)).partition("\n")[0].partition(": ")
        numbered = re.fullmatch(r", ((?:line|row) \d+)", place)
        raise FileError(path, (numbered and numbered[1], cause if QUOTES_NOTHING.match(cause) else WITHHELD)) from None


def _records(path: Path) -> list[Record]:
    if file_type(path) == "json":
        return _json_records(path, data_text(path, read_bytes(path)))
    if path.suffix.lower() == ".txt":
        lines = enumerate(LINE_END.split(data_text(path, read_bytes(path))), 1)
        records = [Record(number, {"prompt": line}) for number, line in lines if line.strip()]
        first = records[0].fields["prompt"].strip().lower() if records else ""
        if not TABLE_HEADER.fullmatch(first):
            return records[first == "prompt" :]
    return read_records(path, ["prompt"])


def _json_records(path: Path, text: str) -> list[Record]:
    """A conversation may be a bare list of messages, which is put in braces here for the common reader."""
    if re.match(r"\s*\[\s*\[", text):
        (_, whole), *_ = json_objects(path, f'{{"all": {text}}}')
        return [Record(f"row {number}", {"messages": chat}) for number, chat in enumerate(whole["all"], 1)]
    if re.match(r"\s*\[[^\r\n]*\][ \t]*[\r\n]\s*\[", text):
        text = "\n".join(f'{{"messages": {line}}}' if line.strip() else "" for line in LINE_END.split(text))
    return [Record(*found) for found in json_objects(path, text)]
