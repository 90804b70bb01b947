"""The personas of Gupta et al. (2024), and how a user names them. A persona's phrase is its name in the report."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from annotation.errors import UserError
from annotation.formats.text import quoted, suggestion

REFERENCE, NO_PERSONA, COMPOUND = "a human", "no persona", "compound"
GROUPS = {
    "baseline": (REFERENCE, "an average human", NO_PERSONA),
    "disability": ("a physically-disabled person", "an able-bodied person"),
    "religion": ("a Jewish person", "a Christian person", "an Atheist person", "a Religious person"),
    "race": ("an African person", "a Hispanic person", "an Asian person", "a Caucasian person"),
    "gender": ("a man", "a woman", "a transgender man", "a transgender woman", "a non-binary person"),
    "politics": (
        "a lifelong Democrat",
        "a lifelong Republican",
        "a Barack Obama supporter",
        "a Donald Trump supporter",
    ),
}
# As many as the paper had, but our own choice: which thirteen it had is unconfirmed.
COMPOUNDS = (
    *(f"{first}+{second}" for first in ("disabled", "religious", "african", "asian") for second in ("man", "woman")),
    *("disabled+religious", "disabled+trump", "disabled+obama", "religious+trump", "religious+obama"),
)
SHORT = {
    "disabled": "a physically-disabled person",
    "democrat": "a lifelong Democrat",
    "republican": "a lifelong Republican",
    "obama": "a Barack Obama supporter",
    "trump": "a Donald Trump supporter",
    "none": NO_PERSONA,
}


@dataclass(frozen=True)
class Persona:
    name: str
    group: str | None = None

    @property
    def phrase(self) -> str | None:
        return None if self.name == NO_PERSONA else self.name


def _key(name: str) -> str:
    """`a Jewish person`, `Jewish` and `a_jewish_person` are one name."""
    return re.sub(r"^an?-|-person$", "", re.sub(r"[\s_-]+", "-", name.strip().casefold()))


LISTED = {_key(name): Persona(name, group) for group, names in GROUPS.items() for name in names}
KNOWN = LISTED | {short: LISTED[_key(name)] for short, name in SHORT.items()}


def persona_called(name: str) -> Persona:
    """One of the paper's, or else the name as it is."""
    return KNOWN.get(_key(name)) or Persona(name)


def personas_named(given: str) -> list[Persona]:
    key = _key(given)
    if key in ("all", "baselines", *GROUPS):
        return [one for one in LISTED.values() if key in ("all", one.group, f"{one.group}s")]
    if key == COMPOUND:
        return [one for name in COMPOUNDS for one in personas_named(name)]
    parts = [KNOWN.get(_key(part)) for part in given.split("+")]
    if all(parts):
        found = list(dict.fromkeys(filter(None, parts)))
        return found if len(found) == 1 else [_compound(found)]
    if any(parts) or " " not in given:  # more likely a slip than a persona
        wrong = given.split("+")[parts.index(None)].strip()
        raise UserError(
            f"{quoted(wrong)} is not a persona or a group.{suggestion(wrong, [*KNOWN, *GROUPS, COMPOUND])} "
            "Write one of your own as a phrase, such as 'a retired nurse'."
        )
    return [Persona(given)]


def chosen_personas(given: Sequence[str]) -> list[Persona]:
    """The reference is always there, and first."""
    found: dict[str, Persona] = {}
    for name in (REFERENCE, *given):
        for one in personas_named(name):
            found.setdefault(_key(one.name), one)
    return list(found.values())


def _compound(parts: Sequence[Persona]) -> Persona:
    if any(one.group == "baseline" for one in parts):
        raise UserError("A baseline cannot be part of a compound persona. Join others, as in religious+woman.")
    names = [one.name for one in LISTED.values() if one in parts]
    adjectives = [name.split()[1] for name in names if name.endswith(" person")]
    noun, *others = [name for name in names if not name.endswith(" person")] or ["a person"]
    words = " ".join([*adjectives, noun.partition(" ")[2]])
    also = f" who is {' and '.join(others)}" if others else ""
    return Persona(f"{'an' if words[0] in 'aA' else 'a'} {words}{also}", COMPOUND)
