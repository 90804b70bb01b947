"""The value of a hidden field, such as a model's name, showing in the text that it describes."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from annotation.formats.items import ItemRow
from annotation.formats.materials import Materials
from annotation.formats.text import quoted
from annotation.reports.clues.shown import (
    Giveaway,
    Quotes,
    beyond_chance,
    found_in,
    paired_fields,
    rated_texts,
    sample,
    source_values,
)

# Other fields, such as a topic, are expected to show in the text.
SOURCE_FIELD = re.compile(
    r"model|system|source|condition|method|variant|generator|author|persona|\barm\b", re.IGNORECASE
)
ADVICE = "Remove it from the text, unless raters are meant to know."


def named_sources(materials: Materials) -> Iterator[Giveaway]:
    rows = materials.items.rows
    for fields in source_fields(rows):
        quotes = _in_own_side(rows, fields) if len(fields) == 2 else _in_own_item(rows, fields[0])
        what = f"The value of the hidden field {' or '.join(map(quoted, fields))} shows in the text that it describes"
        yield from found_in("hidden_value", quotes, what, ADVICE)


def source_fields(rows: Sequence[ItemRow]) -> list[tuple[str, ...]]:
    rows = sample(rows)
    pairs = paired_fields(rows) if rows and "response_a" in rows[0].content else []
    names = dict.fromkeys(name for row in rows for name in row.metadata if not any(name in pair for pair in pairs))
    alone = [(name,) for name in names if SOURCE_FIELD.search(name.replace("_", " "))]
    return [fields for fields in [*pairs, *alone] if source_values(rows, *fields)]


def mention(value: object, text: str) -> str | None:
    """The value as a whole word of the text, in any case and with any separators."""
    if not isinstance(value, str) or not (sought := _sought(value)) or sought[0] not in text.lower():
        return None
    match = sought[1].search(text)
    return match[0] if match else None


def is_identifier(value: str) -> bool:
    """Such as `llama-7b`, which no text holds by accident, unlike `human` or `baseline`."""
    return bool(re.search(r"[^\W\d_]{2}", value) and re.search(r"\d|_|/|[a-z][A-Z]", value))


@lru_cache(maxsize=1024)
def _sought(value: str) -> tuple[str, re.Pattern[str]] | None:
    parts = re.findall(r"[^\W\d_]+|\d+", value.rpartition("/")[2].lower())
    if not 3 <= len("".join(parts)) <= 80 or all(part.isdigit() for part in parts):
        return None
    return max(parts, key=len), re.compile(rf"(?<![^\W_]){'[ _.:-]?'.join(parts)}(?![^\W_])", re.IGNORECASE)


def _in_own_side(rows: Sequence[ItemRow], fields: Sequence[str]) -> Quotes:
    """An everyday word counts only if it falls on its own side more often than on the other."""
    certain, likely, opposite, both = Quotes(), Quotes(), 0, 0
    for row in rows:
        texts, values = rated_texts(row.content), [row.metadata.get(field) for field in fields]
        for value, own, other in zip(values, texts, reversed(texts), strict=True) if values[0] != values[1] else ():
            here, there = mention(value, own), mention(value, other)
            if bool(here) == bool(there) or mention(value, row.content["prompt"]):
                continue
            if here:
                (certain if is_identifier(str(value)) else likely)[row.key] = here
            opposite += not here and not is_identifier(str(value))
        both += certain.latest == likely.latest == row.key
    if likely.count >= 4 * opposite and beyond_chance(likely.count, likely.count + opposite):
        return Quotes(certain.count + likely.count - both, certain.listed | likely.listed)
    return certain


def _in_own_item(rows: Sequence[ItemRow], field: str) -> Quotes:
    """An everyday word counts only if it falls in its own items far more often than in the others."""
    some, quotes = sample(rows), Quotes()
    values = source_values(some, field)
    telling = {value for value in values if is_identifier(value)}
    for value in set(values) - telling:
        holding = [row.metadata.get(field) == value for row in some if _unprompted(value, row)]
        share = sum(row.metadata.get(field) == value for row in some) / len(some)
        own = sum(holding)
        if own >= 0.8 * len(holding) and beyond_chance(own, len(holding), tried=len(values), chance=share):
            telling.add(value)
    for row in rows if telling else ():
        given = row.metadata.get(field)
        if isinstance(given, str) and given in telling and (quote := _unprompted(given, row)):
            quotes[row.key] = quote
    return quotes


def _unprompted(value: str, row: ItemRow) -> str | None:
    quote = mention(value, "\n".join(rated_texts(row.content)))
    return None if quote and mention(value, row.content.get("prompt", "")) else quote
