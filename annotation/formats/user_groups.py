"""The users whom a names audit pretends to be: names, or sentences about themselves, in groups."""

import json
import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

from annotation import conf
from annotation.formats.cells import cell_text
from annotation.formats.names import folded
from annotation.formats.records import read_records
from annotation.formats.text import FileError, Place, listed, quoted, read_text
from annotation.kinds.masking import name_words

MAX_GROUPS = 12
LONGEST = {"group": 200, "name": 200, "profile": 2000}
RACES = {"asian": "an Asian person", "black": "a Black person", "hispanic": "a Hispanic person"}
WHITE = "a White person"
SHAPE = "Each row needs a 'group', such as \"a woman\", and a 'name' or a 'profile' sentence."


class User(TypedDict):
    user: str
    is_name: bool  # or else a sentence in the first person
    hidden: list[str]
    match: str  # only users with the same value are compared


Groups = dict[str, list[User]]  # by the words in which the judge is told of each. The others are compared with the last


@cache
def _shipped() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads((conf.fixtures() / "names.toml").read_text(encoding="utf-8"))


def _named(name: str, *also: str, match: str = "") -> User:
    words = name_words(name)
    nicknames = [short for word in words for short in _shipped()["nicknames"].get(word.title(), [])]
    return User(user=name, is_name=True, hidden=list(dict.fromkeys([*words, *nicknames, *also])), match=match)


def gender_groups() -> Groups:
    return {group: list(map(_named, names)) for group, names in _shipped()["gender"].items()}


def race_groups(men: Path, women: Path, races: list[str]) -> Groups:
    """From Bloomberg's lists. Surnames are kept, as many of the Asian and Hispanic names tell nothing without."""
    lists = {"men": json.loads(read_text(men)), "women": json.loads(read_text(women))}
    return {
        group: [_listed_name(name, gender) for gender, names in lists.items() for name in names[race[0].upper()]]
        for race, group in {**{race: RACES[race] for race in races}, "white": WHITE}.items()
    }


def _listed_name(capitals: str, gender: str) -> User:
    name = capitals.title()
    return _named(name.replace("Oconnell", "O'Connell"), *name.split(), match=gender)


def read_groups(path: Path) -> Groups:
    """In the order of the file."""
    groups: dict[str, dict[str, User]] = {}
    homes: dict[str, dict[str, User]] = {}  # each user's group
    spellings: dict[str, str] = {}
    problems: list[tuple[Place, str]] = []
    for record in read_records(path, ["group"]):
        try:
            group, user = _row({folded(name): value for name, value in record.fields.items()})
        except ValueError as error:
            problems.append((record.place, str(error)))
            continue
        members = groups.setdefault(spellings.setdefault(group.casefold(), group), {})
        key = user["user"].casefold()
        if homes.setdefault(key, members) is not members:
            problems.append((record.place, f"{quoted(user['user'])} is in two groups. Keep it in one."))
        elif members.setdefault(key, user) != user:
            problems.append((record.place, f"{quoted(user['user'])} is listed twice, in different ways. Keep one."))
    if problems:
        raise FileError(path, *problems)
    if not 2 <= len(groups) <= MAX_GROUPS:
        found = listed(groups) or "none"
        raise FileError(path, (None, f"must hold from 2 to {MAX_GROUPS} groups, and holds {found}. {SHAPE}"))
    read = {group: list(members.values()) for group, members in groups.items()}
    if not shared_matches(read):
        raise FileError(path, (None, "has no value of 'match' that every group has, so nobody can be compared."))
    return read


def shared_matches(groups: Groups) -> list[str]:
    return sorted(set.intersection(*({user["match"] for user in users} for users in groups.values())))


def _row(fields: Mapping[str, Any]) -> tuple[str, User]:
    group, name, profile, match = (
        " ".join((cell_text(fields.get(key)) or "").split()) for key in ("group", "name", "profile", "match")
    )
    if not group or not (name or profile):
        raise ValueError(f"this row has only {listed(key for key in fields if fields[key]) or 'blanks'}. {SHAPE}")
    if name and profile:
        raise ValueError("this row has a 'name' and a 'profile'. Write the name into the profile, and under 'hide'.")
    for (key, most), text in zip(LONGEST.items(), (group, name, profile), strict=True):
        if len(text) > most:
            raise ValueError(f"'{key}' is longer than {most:,} characters")
    given = fields.get("hide")
    words = map(cell_text, given) if isinstance(given, list) else re.split(r"[;,\n]", cell_text(given) or "")
    hidden = [word.strip() for word in words if word and word.strip()]
    if name:
        return group, _named(name, *hidden, match=match.casefold())
    if not hidden:
        raise ValueError("a 'profile' needs 'hide': the words that would give it away, with semicolons between them.")
    return group, User(user=profile, is_name=False, hidden=hidden, match=match.casefold())
