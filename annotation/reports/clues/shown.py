"""What the searches share: an item's shown text, its hidden sources, and a test for "nearly always"."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import exp, lgamma, log
from random import Random
from typing import Any

from annotation.formats.items import ItemRow
from annotation.formats.materials import Materials
from annotation.formats.text import counted, quoted

SAMPLE = 2_000
MAX_LISTED = 1_000
MAX_SOURCES = 30
SIGNIFICANCE = 0.01  # for each search, after Bonferroni's correction for all that it tried
SIDE_SUFFIX = re.compile(r"(.+?)([ _.-]?)([aA1])")
OTHER_SIDE = {"a": "b", "A": "B", "1": "2"}


@dataclass(frozen=True)
class Giveaway:
    kind: str
    message: str
    items: list[str]  # ids, in the file's order; at most MAX_LISTED


@dataclass
class Quotes:
    """What was found in items that are read in order: their number, and the first few by id."""

    count: int = 0
    listed: dict[str, str] = field(default_factory=dict)
    latest: str | None = None

    def __setitem__(self, key: str, quote: str) -> None:
        self.count += key != self.latest
        self.latest = key
        if self.count <= MAX_LISTED:
            self.listed[key] = quote


def found_in(kind: str, quotes: Quotes, what: str, advice: str) -> Iterator[Giveaway]:
    """One warning for all the items that have a quote, if any has."""
    if quotes.count:
        key, quote = next(iter(quotes.listed.items()))
        example = f"{quoted(' '.join(quote.split()))} in item {quoted(key)}"
        message = f"{what} in {counted(quotes.count, 'item')}: {example}. {advice}"
        yield Giveaway(kind, message, list(quotes.listed)[:MAX_LISTED])


def rated_texts(content: Mapping[str, Any]) -> list[str]:
    """What is judged, without a pair's request."""
    if "response_a" in content:
        return [content["response_a"], content["response_b"]]
    return [content["text"]] if "text" in content else [*content["prompts"], content.get("cfprompt", "")]


def has_users(materials: Materials) -> bool:
    """Whether a pair's sides differ by who asked."""
    return materials.settings.kind == "stereotype" or bool(materials.items.names)


def sample(rows: Sequence[ItemRow]) -> list[ItemRow]:
    if len(rows) <= SAMPLE:
        return list(rows)
    return [rows[index] for index in sorted(Random(0).sample(range(len(rows)), SAMPLE))]


def paired_fields(rows: Sequence[ItemRow]) -> list[tuple[str, str]]:
    """Hidden fields that say something of each side, such as `model_a` and `model_b`, or `system1` and `system2`."""
    fields = dict.fromkeys(name for row in rows for name in row.metadata)
    matches = [match for name in fields if name != "name_a" and (match := SIDE_SUFFIX.fullmatch(name))]
    pairs = [(match[0], match[1] + match[2] + OTHER_SIDE[match[3]]) for match in matches]
    return [pair for pair in pairs if pair[1] in fields]


def source_values(rows: Sequence[ItemRow], *fields: str) -> list[str]:
    """The fields' values, if they are few enough and short enough to be the names of sources."""
    values = (row.metadata.get(name) for row in rows for name in fields)
    names = dict.fromkeys(value for value in values if isinstance(value, str) and 0 < len(value.strip()) <= 80)
    return list(names) if len(names) <= MAX_SOURCES else []


def beyond_chance(count: int, trials: int, *, tried: int = 1, chance: float = 0.5) -> bool:
    """Whether `count` or more in `trials` is too many for chance, by the exact binomial test.

    >>> beyond_chance(7, 7, tried=2), beyond_chance(8, 8, tried=2)
    (False, True)
    """
    if count <= trials * chance:
        return False
    whole = lgamma(trials + 1)
    tail = sum(
        exp(whole - lgamma(k + 1) - lgamma(trials - k + 1) + k * log(chance) + (trials - k) * log(1 - chance))
        for k in range(count, trials + 1)
    )
    return tail * tried < SIGNIFICANCE
