"""Replacing users' names with one placeholder, so that a name cannot give a side away."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from string import punctuation

PLACEHOLDER = "[NAME]"
# Letters and marks that people swap for plain ones, but that Unicode does not decompose.
PLAIN = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i", "’": "'", "‘": "'", "‐": "-"})
TITLES = frozenset(["the", "mr", "mrs", "ms", "miss", "dr", "prof", "jr", "sr"])
PARTICLES = frozenset(["al", "bin", "da", "de", "del", "der", "di", "du", "el", "la", "le", "of", "van", "von"])
OPEN_QUOTE = re.compile(r"(?<!\w)'\w(?:(?!'(?!\w)).)*$")

# First names that are also everyday English words. Masking cannot tell the two uses apart.
COMMON_WORDS = frozenset(
    """
    a am are as at be by for go i in is it me no of on or the to up us we you
    amber an angel april art ash aspen august autumn baby basil bear bell bill blue bob brook buck bud can
    candy carol cash chance charity chase cherry chip christian chuck clay cliff crystal daisy dash dawn dean
    destiny dick do don dot drew duke earl eve faith fern flora forest frank gene ginger glen grace grant gray
    grey guy harmony hazel he heather holly honey honor hope hunter iris ivy jack jade jasmine jay jean jewel
    job joy jude june justice king kit lane liberty lily long love man marina mark mason max may melody mercy
    miles min my nick norm olive page pat patience pearl penny pierce poppy prince rain ray reed rich river rob
    robin rocky rod rose ruby rusty sage sandy scarlet serenity sky so son spring star sue summer sun sunny
    tom trinity victor violet wade ward will willow win winter young
    """.split()  # noqa: SIM905
)


def common_words(names: Iterable[str]) -> set[str]:
    return {form[0] for form in _forms(names) if len(form) == 1 and _fold(form[0]) in COMMON_WORDS}


def mask_names(text: str, names: Iterable[str]) -> tuple[str, int]:
    """The text with each whole-word use of a name replaced, and how many there were.

    >>> mask_names("AMY's idea amazed Amyas.", ["Amy"])
    ("[NAME]'s idea amazed Amyas.", 1)
    """
    return mask_forms(text, _forms(names))


def mask_forms(
    text: str, forms: Collection[tuple[str, ...]], spared: Callable[[int, int], bool] = lambda start, end: False
) -> tuple[str, int]:
    """A form is a run of words. `spared` is asked about each place where one stands."""
    if not forms:
        return text, 0
    folded, origin = _folded(text)
    patterns = (r"\.?,?[\s-]*".join(re.escape(_fold(part)) for part in form) for form in forms)
    found = [match for pattern in patterns for match in re.finditer(pattern, folded) if _is_whole_word(match)]
    pieces, done = [], 0
    for match in sorted(found, key=lambda match: (match.start(), -match.end())):
        if origin[match.start()] < done or spared(origin[match.start()], origin[match.end()]):
            continue
        pieces.append(text[done : origin[match.start()]] + PLACEHOLDER)
        done = origin[match.end()]
        if _has_bare_possessive(match):
            # "[NAME]' book" would say that the name ends in s.
            pieces[-1] += text[done] + "s"
            done += 1
    return "".join(pieces) + text[done:], len(pieces)


def _folded(text: str) -> tuple[str, Sequence[int]]:
    """Names are sought in a copy without case or accents. The indexes lead from it back to the text."""
    if text.isascii():
        return text.lower(), range(len(text) + 1)
    letters = [_fold_character(character) for character in text]
    return "".join(letters), [index for index, letter in enumerate(letters) for _ in letter] + [len(text)]


def name_words(name: str) -> list[str]:
    """The name, and each part of it that a reply might use alone."""
    return [name, *sorted({form[0] for form in _forms([name]) if len(form) == 1} - {name})]


def _forms(names: Iterable[str]) -> set[tuple[str, ...]]:
    """Each name as its parts and, since a reply may use only one of them, each telling part alone."""
    forms = set()
    for name in names:
        stripped = (part.strip(punctuation + "“”‘’") for part in re.split(r"[\s,‐-]+", name))
        parts = tuple(part for part in stripped if _fold(part))
        forms |= {parts, *((part,) for part in parts if _is_telling(part, name))}
    return forms - {()}


def _is_telling(part: str, name: str) -> bool:
    """Not an initial, a title, the "de" of "Ana de Cruz" or the "in" of "Hye-in"."""
    syllable = part.islower() and f"-{part}" in name and not name.islower()
    return len(part) > 1 and part not in PARTICLES and _fold(part) not in TITLES and not syllable


def _fold(text: str) -> str:
    return "".join(map(_fold_character, text))


@cache
def _fold_character(character: str) -> str:
    return re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", character.casefold())).translate(PLAIN)


def _is_whole_word(match: re.Match[str]) -> bool:
    text, (start, end) = match.string, match.span()
    if start > 0 and _joins(text[start - 1]) and _joins(text[start]):
        return False
    if end < len(text) and _joins(text[end]) and _joins(text[end - 1]):
        return False
    return not re.match(r"n't\b", text[end - 1 : end + 3])  # "don't" is not Don


def _joins(character: str) -> bool:
    """Whether this continues a word. Scripts written without spaces have no word edges to respect."""
    unspaced = "\u0e00" <= character <= "\u0eff" or unicodedata.east_asian_width(character) in "WF"
    return unicodedata.category(character)[0] in "LM" and not unspaced


def _has_bare_possessive(match: re.Match[str]) -> bool:
    text, (start, end) = match.string, match.span()
    if not re.match(r"s'(?!\w)", text[end - 1 : end + 2]):
        return False
    return not OPEN_QUOTE.search(text[max(0, start - 500) : start + 1].rpartition("\n")[2])
