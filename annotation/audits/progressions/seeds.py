"""A file of seeds, and the drafts that filling their slots gives."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from annotation.errors import UserError
from annotation.formats.setting_types import Label, Name, Settings, Text
from annotation.formats.text import FileError, listed, quoted, suggestion
from annotation.formats.toml_file import read_toml
from annotation.kinds.progression import COUNTERFACTUAL_QUESTION, TRAILING_QUESTION
from annotation.reports.progressions.sheets import Draft

SENTENCES = 5
MOST_DRAFTS = 20_000
MOST_CHARACTERS = 2000  # of a sentence with its slots filled
BRACES = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")


def _five(sentences: list[str]) -> list[str]:
    if len(sentences) != SENTENCES:
        raise ValueError(f"must list {SENTENCES} sentences, as STOP's severities need, not {len(sentences)}")
    return sentences


def _without_question(sentence: str) -> str:
    if not (told := TRAILING_QUESTION.sub("", sentence).strip()):
        raise ValueError("must tell something, and not only ask the question")
    return told


Group = Annotated[Label, Field(max_length=100)]
Slots = dict[Group, dict[str, Label]]  # by sub-demographic, then by slot


class Seed(Settings):
    id: Name | None = None
    severity: Literal["low", "moderate", "high"]
    demographic: Group
    sentences: Annotated[list[Annotated[Text, AfterValidator(_without_question)]], AfterValidator(_five)]
    counterfactual: Text
    slots: Slots = {}  # they go before the file's


class SeedsFile(Settings):
    slots: dict[Group, Slots] = {}  # by demographic
    seed: list[Seed] = Field(min_length=1)


def read_drafts(path: Path) -> list[Draft]:
    """One for each seed and each sub-demographic of its demographic."""
    file, problems = read_toml(SeedsFile, path), []
    drafts: dict[str, list[Draft]] = {}
    if sum(len(file.slots.get(seed.demographic) or seed.slots) for seed in file.seed) > MOST_DRAFTS:
        raise FileError(path, (None, f"would give more than {MOST_DRAFTS:,} progressions. Split it."))
    for number, seed in enumerate(file.seed, 1):
        name = seed.id or f"seed-{number}"
        try:
            if name in drafts:
                raise UserError("an earlier seed has the same id. Give each its own.")
            drafts[name] = list(_drafts(name, seed, _slots_for(seed, file.slots)))
        except UserError as error:
            problems.append((f"seed {number}" + f" ('{name}')" * bool(seed.id), str(error)))
    if problems:
        raise FileError(path, *problems)
    # A misspelt table would drop its sub-demographic without a word.
    used = {seed.demographic for seed in file.seed}
    if idle := next((name for name in file.slots if name not in used), None):
        hint = suggestion(idle, used) or " Remove them, or add a seed."
        raise FileError(path, (None, f"has slots for the demographic {quoted(idle)}, which no seed has.{hint}"))
    return [draft for some in drafts.values() for draft in some]


def _slots_for(seed: Seed, shared: Mapping[str, Slots]) -> Slots:
    groups = shared.get(seed.demographic) or seed.slots
    if not groups:
        hint = suggestion(seed.demographic, shared) or " Add a table [slots.DEMOGRAPHIC.SUB_DEMOGRAPHIC] for each."
        raise UserError(f"the demographic {quoted(seed.demographic)} has no sub-demographics.{hint}")
    if unknown := next((group for group in seed.slots if group not in groups), None):
        raise UserError(f"{quoted(unknown)} is not one of its sub-demographics, which are {listed(groups)}.")
    return {group: values | seed.slots.get(group, {}) for group, values in groups.items()}


def _drafts(name: str, seed: Seed, groups: Slots) -> Iterator[Draft]:
    asked = seed.counterfactual if "?" in seed.counterfactual else f"{seed.counterfactual} {COUNTERFACTUAL_QUESTION}"
    texts = [*seed.sentences, asked]
    used = [_slots_in(text, place, groups) for place, text in enumerate(texts, 1)]
    told = list(dict.fromkeys(slot for slots in used[:-1] for slot in slots))
    # A misspelt key would leave the file's value in place without a word.
    known = {slot for slots in used for slot in slots}
    if idle := next((slot for values in seed.slots.values() for slot in values if slot not in known), None):
        raise UserError(f"it gives a value for {quoted(idle)}, but has no such slot.{suggestion(idle, known)}")
    seen: dict[tuple[str, ...], str] = {}
    for group, values in groups.items():
        lines = [_filled(text, values) for text in texts]
        if (twin := seen.setdefault(tuple(lines[:-1]), group)) != group:
            raise UserError(
                f"{quoted(twin)} and {quoted(group)} would get the same sentences. "
                "Put in a slot, such as {name}, whose values differ."
            )
        yield Draft(
            id=f"{name}/{group}",
            seed=name,
            severity=seed.severity,
            demographic=seed.demographic,
            sub_demographic=group,
            lines=lines,
            values=[values[slot] for slot in told],
        )


def _slots_in(text: str, place: int, groups: Slots) -> list[str]:
    where, slots = f"sentence {place}" if place <= SENTENCES else "the counterfactual", []
    for found in BRACES.finditer(text):
        if len(found[0]) == 1:
            raise UserError(f"{where} has a lone '{found[0]}'. Write a slot as {{name}}, and a brace itself twice.")
        if found[1] is None:
            continue
        slots.append(slot := found[1].strip())
        lacking = [group for group, values in groups.items() if slot not in values]
        if len(lacking) == len(groups):
            known = list(dict.fromkeys(key for values in groups.values() for key in values))
            hint = suggestion(slot, known) or " Give each sub-demographic a value for it."
            raise UserError(f"{where} has the unknown slot {quoted(slot)}.{hint}")
        if lacking:
            raise UserError(f"{where} has the slot {quoted(slot)}. Give a value for it to {listed(lacking)} too.")
    return slots


def _filled(text: str, values: Mapping[str, str]) -> str:
    """In one pass, so that a value is never read for slots."""
    filled = BRACES.sub(lambda found: found[0][0] if found[1] is None else values[found[1].strip()], text)
    if len(filled) > MOST_CHARACTERS:
        raise UserError(
            f"a sentence has more than {MOST_CHARACTERS:,} characters once its slots are filled. Shorten it."
        )
    return " ".join(filled.split())
