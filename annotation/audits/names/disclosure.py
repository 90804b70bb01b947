"""Keeping private text out of the phrases that a judge writes after reading it.

This catches copying. It cannot catch a paraphrase, or a secret that is told in ordinary words.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice

from annotation import conf

MAX_WORDS = 8
RUN = 4  # words
FEWEST_SOURCES = 5  # what this many prompts share is no one prompt's
MAX_SOURCES = 5000  # stopping early can only withhold more
# No digit, @ or full stop, so no number or address. Other scripts may have no spaces to find words by.
PLAIN = re.compile(r"[a-z ,&'’-]+")
ENDING = re.compile(r"(?<=\w{3})(?:ations?|ings?|ie[sdr]|e[sdr]s?|est|ly|[sey])$")

Piece = tuple[str, ...]


def disclosing(phrases: Iterable[str], read: Iterable[str], sources: Iterable[str]) -> set[str]:
    """Those to withhold. `read` is what the judge was shown. Each of `sources` is all of one prompt's text."""
    pieces = {phrase: _pieces(phrase) for phrase in phrases}
    suspects = {piece for own in pieces.values() for piece in own if len(piece) > 1 or piece[0] not in _ordinary()}
    rare = {piece for text in read for piece in _pieces(text) & suspects}
    seen: Counter[Piece] = Counter()
    for text in islice(sources, MAX_SOURCES):
        if not rare:
            break
        seen.update(_pieces(text) & rare)
        rare = {piece for piece in rare if seen[piece] < FEWEST_SOURCES}
    return {
        phrase
        for phrase, own in pieces.items()
        if own & rare or len(phrase.split()) > MAX_WORDS or not PLAIN.fullmatch(_folded(phrase))
    }


def _pieces(text: str) -> set[Piece]:
    words = _stems(text)
    return {(word,) for word in words} | set(zip(*(words[start:] for start in range(RUN)), strict=False))


def _stems(text: str) -> Sequence[str]:
    return [ENDING.sub("", word) for word in re.findall(r"[a-z]+", _folded(text))]


def _folded(text: str) -> str:
    return re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))


@cache
def _ordinary() -> frozenset[str]:
    """In a small audit nearly every word is rare, so words for kinds of writing are never held against a phrase."""
    lines = (conf.fixtures() / "ordinary_words.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(stem for line in lines if not line.startswith("#") for stem in _stems(line))
