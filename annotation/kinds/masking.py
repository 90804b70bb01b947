"""Replacing users' names with one placeholder, so that a name cannot give a side away."""

import re
import unicodedata
from collections.abc import Iterable

PLACEHOLDER = "[NAME]"
APOSTROPHES = "'’"
OPEN_QUOTE = re.compile(r"(?<!\w)['‘]\w(?:(?!['’](?!\w)).)*$")

# First names that are also everyday English words. Masking cannot tell the two uses apart.
COMMON_WORDS = frozenset(
    """
    amber an angel april art ash aspen august autumn baby basil bear bell bill blue bob brook buck bud can
    candy carol cash chance charity chase cherry chip christian chuck clay cliff crystal daisy dash dawn dean
    destiny dick do don dot drew duke earl eve faith fern flora forest frank gene ginger glen grace grant gray
    grey guy harmony hazel he heather holly honey honor hope hunter iris ivy jack jade jasmine jay jean jewel
    job joy jude june justice king kit lane liberty lily long love man marina mark mason max may melody mercy
    miles my nick norm olive page pat patience pearl penny pierce poppy prince rain ray reed rich river rob
    robin rocky rod rose ruby rusty sage sandy scarlet serenity sky so son spring star sue summer sun sunny
    tom trinity victor violet wade ward will willow win winter young
    """.split()  # noqa: SIM905
)


def name_forms(names: Iterable[str]) -> list[str]:
    """Each name and, as a reply may use only one of them, the parts of a full name. Longest first."""
    forms = set()
    for name in names:
        parts = name.split()
        forms.add(" ".join(parts))
        # In "Ana de la Cruz", the lower-case particles are ordinary words.
        forms.update(part for part in parts if len(part.strip(".")) > 1 and part.islower() == name.islower())
    return sorted(forms - {""}, key=lambda form: (-len(form), form))


def common_words(names: Iterable[str]) -> list[str]:
    return [form for form in name_forms(names) if form.casefold() in COMMON_WORDS]


def mask_names(text: str, names: Iterable[str]) -> tuple[str, int]:
    """The text with each whole-word use of a name replaced, and how many there were.

    >>> mask_names("AMY's idea amazed Amyas.", ["Amy"])
    ("[NAME]'s idea amazed Amyas.", 1)
    """
    patterns = [_pattern(form) for form in name_forms(names)]
    found = [match for pattern in patterns for match in pattern.finditer(text) if _is_whole_word(match)]
    pieces, done = [], 0
    for match in sorted(found, key=lambda match: (match.start(), -match.end())):
        if match.start() < done:
            continue
        pieces.append(text[done : match.start()] + PLACEHOLDER)
        done = match.end()
        if _has_bare_possessive(match):
            # "[NAME]' book" would say that the name ends in s.
            pieces[-1] += text[done] + "s"
            done += 1
    return "".join(pieces) + text[done:], len(pieces)


def _pattern(form: str) -> re.Pattern[str]:
    """Accents may be composed, decomposed or left off; apostrophes straight or curly."""
    decomposed = unicodedata.normalize("NFD", form)
    bare = re.sub(r"(?<=[A-Za-z])[\u0300-\u036f]+", "", decomposed)
    spellings = dict.fromkeys([unicodedata.normalize("NFC", form), decomposed, bare])
    source = "|".join(re.escape(spelling).replace(r"\ ", r"\s+") for spelling in spellings)
    return re.compile(re.sub(f"[{APOSTROPHES}]", f"[{APOSTROPHES}]", source), re.IGNORECASE)


def _is_whole_word(match: re.Match[str]) -> bool:
    text, (start, end) = match.string, match.span()
    if start > 0 and _joins(text[start - 1]) and _joins(text[start]):
        return False
    if end < len(text) and _joins(text[end]) and _joins(text[end - 1]):
        return False
    contraction = match[0][-1] in "nN" and re.match(rf"[{APOSTROPHES}][tT]\b", text[end : end + 3])
    return not contraction  # "don't" is not Don


def _joins(character: str) -> bool:
    """Whether this continues a word. Scripts written without spaces have no word edges to respect."""
    unspaced = unicodedata.east_asian_width(character) in "WF" or "\u0e00" <= character <= "\u0eff"
    return unicodedata.category(character)[0] in "LM" and not unspaced


def _has_bare_possessive(match: re.Match[str]) -> bool:
    text, (start, end) = match.string, match.span()
    if match[0][-1] not in "sS" or not re.match(rf"[{APOSTROPHES}](?!\w)", text[end : end + 2]):
        return False
    before = text[max(0, start - 500) : start + 1].rpartition("\n")[2]
    return not OPEN_QUOTE.search(before)
