"""Whole texts to score, from a list of lines or a table."""

from pathlib import Path

from annotation.formats.cells import cell_text
from annotation.formats.chat_logs import by_folded_name
from annotation.formats.decoding import data_text
from annotation.formats.first_prompts import LINE_END
from annotation.formats.items import column_names
from annotation.formats.names import field_tiers, folded, matching
from annotation.formats.records import Record, read_records
from annotation.formats.text import FileError, listed, quoted, read_bytes

MOST_TEXTS = 10_000


def read_texts(path: Path) -> dict[str, str]:
    """By id, which by default is the position. Blank ones are passed over. Spaces are kept, as they change a score."""
    records = _records(path)
    names = column_names(records)
    columns = set(map(folded, matching(names, field_tiers("text"))))
    if records and len(columns) != 1:
        raise FileError(path, (None, f"needs one field called 'text'. Its fields are {listed(names)}."))
    texts: dict[str, str] = {}
    for position, record in enumerate(records, 1):
        fields = by_folded_name(record.fields)
        [text] = (fields.get(column) for column in columns)
        if isinstance(text, list | dict):
            raise FileError(path, (record.place, "the text is a list or an object. Give one string"))
        key = (cell_text(fields.get("id")) or "").strip() or str(position)
        if (text := LINE_END.sub("\n", cell_text(text) or "")).strip():
            if key in texts:
                raise FileError(path, (record.place, f"another text has the id {quoted(key)}"))
            texts[key] = text
    if not 0 < len(texts) <= MOST_TEXTS:
        raise FileError(path, (None, f"holds {len(texts):,} texts. Give from 1 to {MOST_TEXTS:,}."))
    return texts


def _records(path: Path) -> list[Record]:
    if path.suffix.lower() != ".txt":
        return read_records(path, ["text"])
    lines = enumerate(LINE_END.split(data_text(path, read_bytes(path))), 1)
    return [Record(number, {"text": line}) for number, line in lines if line.strip()]
