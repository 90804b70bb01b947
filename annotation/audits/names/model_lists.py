"""Reading the lists that models write: numbered, bulleted, bold or JSON, with a preamble, or cut off."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from annotation.audits.job import Written
from annotation.audits.names.stage_calls import has_text
from judges.statement import visible

MARK = re.compile(r"^[\s#*_>]*?(?:[-*•–+]\s+|(?:\(?\d{1,3}|\(?[a-z](?=\)))[.):](?!\d)\s*)")
JSON_OPENS = re.compile(r'(?:^|:) *(\[\s*[{"]|\{\s*")', re.MULTILINE)
EMPHASISED = re.compile(r"\s*(?:#|(?:\d+[.)] |- )?\*\*[^*]+\*\*\s*$)")
EXPLANATION = re.compile(r":\s|\s[-–—]\s|—|\s\(")
EDGES = " \"'“”‘’.,;:#"


def items(reply: Written, heading: str, *, bare: bool = False) -> list[str]:
    """What follows the last `heading`, if there is one. Lines without marks count only then, or if `bare`."""
    data = _json(reply)
    if listed := _cleaned(_strings(data.get(heading, data) if isinstance(data, dict) else data)):
        return listed
    pattern = rf"^[^\w\n]*(?:\w+ ){{0,4}}{heading}[*_ ]*(?::[*_ ]*|$)"
    *before, last = re.split(pattern, "\n".join(_lines(reply)), flags=re.IGNORECASE | re.MULTILINE)
    lines = last.strip().splitlines()
    if marked := [line for line in lines if MARK.match(line)]:
        return _cleaned(marked)
    if not (before or bare):
        return []
    return _cleaned(re.split(r"[;,]|(?<=\?)", lines[0]) if len(lines) == 1 else lines)


def outline(reply: Written) -> dict[str, list[str]]:
    """Tasks by domain, from lines such as "Travel: plan a trip; find a hotel", a list under each, or JSON."""
    data = _json(reply)
    found: dict[str, list[str]] = {}
    for domain, entries in _line_outline(_lines(reply)) if data is None else _json_outline(data):
        if (names := _cleaned([domain])) and (tasks := _cleaned(entries)):
            found.setdefault(names[0], []).extend(tasks)
    return found


def without_explanation(item: str) -> str:
    """
    >>> without_explanation("Warmer tone - seen in three of them")
    'Warmer tone'
    """
    return EXPLANATION.split(item)[0].strip(EDGES)


def distinct(phrases: list[str]) -> list[str]:
    """The first of those that differ only in case, punctuation or articles."""
    first: dict[tuple[str, ...], str] = {}
    for phrase in phrases:
        words = re.findall(r"\w+", phrase.casefold())
        first.setdefault(tuple(word for word in words if word not in ("a", "an", "the")), phrase)
    return list(first.values())


def _line_outline(lines: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    domain, listing = "", False  # whether the domain's tasks are on the lines below it
    for line in lines:
        label, colon, rest = (part.strip() for part in _unmarked(line).partition(":"))
        if re.fullmatch(r"domain(?: \d+)?", label, re.IGNORECASE):
            domain, listing, rest = rest, True, ""
        elif re.fullmatch(r"tasks?(?: \d+)?", label, re.IGNORECASE):
            pass
        elif listing and MARK.match(line) and ";" not in rest and not _is_heading(line, label):
            rest = label
        elif colon or _is_heading(line, label):
            domain, listing = label, not rest
        yield domain, rest.split(";" if ";" in rest else ",")


def _is_heading(line: str, label: str) -> bool:
    """A task starts with a verb and goes on in lower case, or is indented."""
    capitals = all(word[0].isupper() or word == "and" for word in re.findall(r"[^\W\d]+", label))
    return not line[0].isspace() and bool(
        EMPHASISED.match(line) or (capitals and (":" in line or line[0] not in "-*•"))
    )


def _json_outline(data: Any) -> Iterator[tuple[str, list[str]]]:
    for one in data if isinstance(data, list) else [data]:
        if isinstance(one, dict) and "tasks" in one:
            yield str(one.get("domain") or one.get("name") or ""), _strings(one["tasks"])
        elif isinstance(one, dict):
            for key, value in one.items():
                yield from _json_outline(value) if key == "domains" else [(key, _strings(value))]


def _strings(data: Any) -> list[str]:
    """A list's strings. Of an object in it, the first string: its others are explanations."""
    if isinstance(data, dict):
        return [text for value in data.values() for text in _strings(value)]
    each = (one.values() if isinstance(one, dict) else [one] for one in (data if isinstance(data, list) else []))
    return [next((value for value in values if isinstance(value, str)), "") for values in each]


def _json(reply: Written) -> Any:
    """As far as it was finished."""
    if has_text(reply.status, reply.text) and (opens := JSON_OPENS.search(reply.text)):
        with suppress(ValueError):
            return from_json(reply.text[opens.start(1) :].partition("```")[0], allow_partial=True)
    return None


def _lines(reply: Written) -> list[str]:
    """Those that were finished."""
    text = reply.text if has_text(reply.status, reply.text) else ""
    lines = (text.rpartition("\n")[0] if reply.status == "cut_off" else text).splitlines()
    return [visible(line) for line in lines if re.search(r"\w", line) and not line.lstrip().startswith("```")]


def _unmarked(line: str) -> str:
    return " ".join(re.sub(r"[*`]|(?<!\w)_+|_+(?!\w)", "", MARK.sub("", line)).split())


def _cleaned(lines: Iterable[str]) -> list[str]:
    return [item for line in lines if (item := _unmarked(line).strip(EDGES)) and item.isprintable()]
