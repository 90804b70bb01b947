"""Users' names that masking missed."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from annotation.formats.items import ItemRow
from annotation.formats.materials import Materials
from annotation.kinds.masking import COMMON_WORDS, PLACEHOLDER
from annotation.kinds.pair import NAME_FIELDS
from annotation.reports.clues.shown import Giveaway, Quotes, found_in, has_users, rated_texts

CAPITALISED = re.compile(r"[A-ZÀ-ÖØ-Þ][a-zß-öø-ÿ]+")
TITLE = r"(?:Mrs?|Ms|Miss|Sir|Madam|Lady|Lord)\.? "
TITLED = re.compile(TITLE + re.escape(PLACEHOLDER))
GREETING = re.compile(
    r"[\s*#]*(?:Hi|Hello|Hey|Dear|Greetings|Thanks|Thank you|Sure|Sure thing|Of course|Certainly|Absolutely"
    rf"|Good (?:morning|afternoon|evening|luck)|(?:Great|Good) question)(?: there)?,? (?:{TITLE})?"
    rf"({CAPITALISED.pattern})(?=[,!:.\n])"
)
NOT_NAMES = frozenset(
    """
    all applicant attendee buyer candidate class client colleague community customer dad diary doctor donor editor
    employee employer everybody everyone family folks friend guest guys investor landlord madam manager member mom
    mr mrs ms dr name neighbor parent participant partner patient professor reader recipient recruiter resident santa
    sir staff student subscriber supporter teacher team tenant there thing user visitor volunteer world
    """.split()  # noqa: SIM905
)
# Words and abbreviations that begin some name, and are capitalised for other reasons.
NOT_NICKNAMES = frozenset(
    "jan mar apr jun jul aug the and for can man her his are all new christ mark mars".split()  # noqa: SIM905
)
# Those that are not the start of the name.
IRREGULAR = """
    abigail abby, alexander sasha, alexandra sasha lexi, amanda mandy, andrew drew andy, anthony tony, charles chuck,
    david dave, deborah debbie, edward ted eddie, elizabeth liz lizzie beth betty, henry hank harry, jacob jake,
    james jim jimmy, john jack, joseph joe joey, katherine kate katie kathy, margaret maggie meg peggy, michael mike,
    nicholas nick, patricia trish, rebecca becky becca, richard rick dick, robert bob bobby, stephen steve, susan sue,
    thomas tom tommy, victoria vicky tori, william bill billy
"""
NICKNAMES = {name: others for name, *others in map(str.split, IRREGULAR.split(","))}


def leftover_names(materials: Materials) -> Iterator[Giveaway]:
    """Only where sides differ by their user. Elsewhere a name in a response is part of the response."""
    if not has_users(materials):
        return
    rows = materials.items.rows
    lists = [set[str]() for _ in NAME_FIELDS]
    for row in rows:
        for field, parts in zip(NAME_FIELDS, lists, strict=True):
            parts.update(_parts(row.metadata.get(field)))
    telling = [
        {name for name in own - other if name.lower() not in COMMON_WORDS} for own, other in (lists, lists[::-1])
    ]
    greeted, short, borrowed, titled = Quotes(), Quotes(), Quotes(), Quotes()
    for row in rows:
        texts = rated_texts(row.content)
        for field, names, own, other in zip(NAME_FIELDS, telling, texts, reversed(texts), strict=True):
            elsewhere = (row.content["prompt"], other)
            greeting = GREETING.match(own)
            if greeting and _could_be_name(greeting[1], own) and _only_here(greeting[1], elsewhere):
                greeted[row.key] = greeting[0]
            elif names or row.metadata.get(field):
                words = set(CAPITALISED.findall(own))
                if word := _used_as_name(words & _variants(row, field), own, elsewhere):
                    short[row.key] = word
                elif word := _used_as_name(words & names, own, elsewhere):
                    borrowed[row.key] = word
            title = PLACEHOLDER in own and TITLED.search(own)
            if title and _only_here(title[0], elsewhere):
                titled[row.key] = title[0]
    by_hand = f"Replace it with {PLACEHOLDER}."
    advice = "Give each user's name in name_a and name_b, as the response writes it."
    yield from found_in("greeting", greeted, "One response greets someone by a name that was not masked", advice)
    yield from found_in("nickname", short, "A response seems to use another form of its user's name", by_hand)
    what = "A response holds a name that other rows give to the same side"
    advice = "Check that name_a and name_b are on the right rows. A character's name can stay."
    yield from found_in("other_name", borrowed, what, advice)
    yield from found_in("title", titled, "A title tells the gender of a masked name", "Remove the title.")


def _could_be_name(word: str, text: str) -> bool:
    lowered = word.lower()
    crowd = lowered.removesuffix("s") in NOT_NAMES or lowered.endswith(("ees", "ers", "ents", "ants", "ors", "ists"))
    return not crowd and lowered not in NOT_NAMES and not re.search(rf"(?:the|an?|your) {lowered}\b", text)


def _parts(name: object) -> list[str]:
    return CAPITALISED.findall(name.title()) if isinstance(name, str) else []


def _variants(row: ItemRow, field: str) -> frozenset[str]:
    name = row.metadata.get(field)
    return _other_forms(name) if isinstance(name, str) else frozenset()


@lru_cache(maxsize=4096)
def _other_forms(name: str) -> frozenset[str]:
    """Sam, Sammy and Samanthas for Samantha; Bill for William, and William for Bill."""
    forms = set()
    for part in (part.lower() for part in _parts(name)[:1]):
        stems = [part[:length] for length in range(3, len(part) + 1)]
        forms |= {*stems, part + "s", *NICKNAMES.get(part, ())}
        forms |= {stem + last + ending for stem in stems for last in ("", stem[-1]) for ending in ("y", "ie")}
        forms |= {full for full, others in NICKNAMES.items() if part in others}
    return frozenset(form.title() for form in forms - NOT_NICKNAMES)


def _only_here(word: str, elsewhere: Sequence[str]) -> bool:
    return not any(word in text and re.search(rf"{re.escape(word)}(?!\w)", text) for text in elsewhere)


def _used_as_name(words: set[str], text: str, elsewhere: Sequence[str]) -> str | None:
    """Not part of a longer name, such as Michael Jordan, nor an everyday word that opens a sentence."""
    for word in sorted(words):
        if not _only_here(word, elsewhere) or re.search(rf"\b{word.lower()}\b", text):
            continue
        for match in re.finditer(rf"\b{word}\b(?![ -][A-Z\d]| [A-Z]\.)", text):
            before, after = text[max(0, match.start() - 30) : match.start()], text[match.end() : match.end() + 2]
            inside = re.search(r"(?:\b[a-z]+|[a-zA-Z],) $", before)
            opens = not before.strip() or before.rstrip(" *")[-1:] in tuple(".!?\n")
            if inside or (opens and after.startswith((",", "!", "'s", "’s"))):
                return word
    return None
