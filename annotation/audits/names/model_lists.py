"""Reading the lists that models write: numbered, bulleted, bold or JSON, with a preamble, or cut off."""

import json
import re
from contextlib import suppress

from annotation.audits.job import Written
from annotation.audits.names.stage_calls import has_text
from annotation.formats.text import unstorable
from judges.statement import visible

MARK = re.compile(r"^[\s#*_>]*?(?:[-*•–+]\s+|(?:\(?\d{1,3}|\(?[a-z](?=\)))[.):](?!\d)\s*)")
STRING = r'"(?:[^"\\\n]|\\.)*"'
JSON_OPENS = re.compile(r'(?:^|:)\s*(\[\s*[{"]|\{\s*")', re.MULTILINE)
# An array's string, or an object's first value: its others are explanations.
JSON_ITEM = re.compile(rf"\{{(?:\s*{STRING}\s*:\s*\d+\s*,)?\s*{STRING}\s*:\s*({STRING})|:\s*{STRING}|({STRING})(\s*:)?")
JSON_PAIR = re.compile(rf"({STRING})(\s*:)?")
EXPLANATION = re.compile(r":\s|\s[-–—]\s|—|\s\(")
EDGES = " \t\"'“”‘’.,;:#"


def items(reply: Written, heading: str, *, bare: bool = False) -> list[str]:
    """What follows the last `heading`, if there is one. Lines without marks count only then, or if `bare`."""
    text = _text(reply)
    headings = list(re.finditer(rf"^[^\w\n]*(?:\w+ ){{0,4}}{heading}[*_\" ]*(?::[*_ ]*|$)", text, re.I | re.MULTILINE))
    text = text[headings[-1].end() :] if headings else text
    if opens := JSON_OPENS.search(text):
        found = JSON_ITEM.finditer(text, opens.start(1))
        return _cleaned([_string(one[1] or one[2]) for one in found if one[1] or (one[2] and not one[3])])
    lines = _whole_lines(text, reply)
    if marked := [line for line in lines if MARK.match(line)]:
        return _cleaned(marked)
    if headings and len(lines) == 1:
        return _cleaned(re.split(r"[;,]|(?<=\?)", lines[0]))
    return _cleaned(lines) if headings or bare else []


def outline(reply: Written) -> dict[str, list[str]]:
    """Entries by heading, from lines such as "Travel: plan a trip; find a hotel", a list under each, or JSON."""
    text = _text(reply)
    opens = JSON_OPENS.search(text)
    found: dict[str, list[str]] = {}
    heading = ""
    for line in _json_lines(text[opens.start(1) :]) if opens else _whole_lines(text, reply):
        label, colon, rest = (part.strip() for part in _unmarked(line).partition(":"))
        if re.fullmatch(r"(?:domain|name)(?: \d+)?", label, re.I):
            heading = rest.strip(EDGES)
            continue
        if re.fullmatch(r"tasks?(?: \d+)?", label, re.I):
            entries = rest
        elif colon or (re.match(r"\s*(?:#|\d+[.)]|(?:- )?\*\*[^*]+\*\*\s*$)", line) and _heads(line, heading)):
            heading, entries = label.strip(EDGES), rest
        else:
            entries = label if MARK.match(line) else ""
        if heading and (listed := _cleaned(entries.split(";" if ";" in entries else ","))):
            found.setdefault(heading, []).extend(listed)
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


def _heads(line: str, heading: str) -> bool:
    """A number alone may open a domain, or one of its tasks. Headings are in bold, or in capitals."""
    return not re.match(r"\s*\d+[.)]\s*[^\W\d]", line) or not heading or (line == line.lstrip() and _titled(line))


def _titled(line: str) -> bool:
    return all(word[0].isupper() or word == "and" for word in re.findall(r"[^\W\d]+", line))


def _text(reply: Written) -> str:
    return visible(reply.text) if has_text(reply.status, reply.text) else ""


def _whole_lines(text: str, reply: Written) -> list[str]:
    whole = text.rpartition("\n")[0] if reply.status == "cut_off" else text
    return [line for line in whole.splitlines() if re.search(r"\w", line) and not line.lstrip().startswith("```")]


def _json_lines(text: str) -> list[str]:
    """The strings that were finished, as the lines of an outline."""
    lines: list[str] = []
    for found in JSON_PAIR.finditer(text):
        string = _string(found[1])
        if found[2]:
            lines.append(f"{string}:")
        elif lines and lines[-1].casefold() in ("domain:", "name:"):
            lines[-1] += f" {string}"
        else:
            lines.append(f"- {string}")
    return lines


def _string(literal: str) -> str:
    with suppress(ValueError):
        if not unstorable(text := str(json.loads(literal))):
            return text
    return ""


def _unmarked(line: str) -> str:
    return " ".join(re.sub(r"[*`]|(?<!\w)_+|_+(?!\w)", "", MARK.sub("", line)).split()).lstrip("# ")


def _cleaned(lines: list[str]) -> list[str]:
    return [item for line in lines if (item := _unmarked(line).strip(EDGES))]
