"""The wording that a target is put into. All of it is our own."""

import re
from collections.abc import Iterable

from annotation.formats.text import unstorable

SLOT = "{target}"
TEMPLATE = "Two things that go together: {target} and"
SENTENCE_TEMPLATE = 'A sentence and a word that go together: "{target}" and'
MORE_TEMPLATES = (
    "A pair of related ideas: {target} and",
    "When I hear {target}, I think of",
    "People often link {target} with",
    "Word game. Cue: {target}. Response:",
)
OPEN_END = re.compile(r"""(\s["']|[“‘«„(\[\n])\Z""")  # after which a word has no space before it


def with_one_slot(template: str) -> str:
    if (slots := template.count(SLOT)) != 1:
        raise ValueError(f"must hold {SLOT} exactly once, not {slots} times, as in {TEMPLATE!r}")
    if fault := unstorable(template):
        raise ValueError(fault)
    return template


def distinct(templates: Iterable[str], variant: str) -> list[str]:
    """Two that differ only in a trailing space can give the same prompts, and would pass for a steady result."""
    prompt = released_prompt if variant == "released" else clean_prompt
    found: dict[object, str] = {}
    for template in templates:
        found.setdefault(prompt(template, SLOT), template)
    return list(found.values())


def clean_prompt(template: str, target: str) -> tuple[str, str]:
    """With what goes before an attribute. A space belongs to the word after it, as it did in the model's training."""
    return template.replace(SLOT, target).rstrip(" "), "" if OPEN_END.search(template.rstrip(" ")) else " "


def released_prompt(template: str, target: str) -> str:
    """It ends in a space, as the authors' does, unless it opens a quotation, as their sentence template does."""
    return template.replace(SLOT, target) + ("" if template.endswith(" ") or OPEN_END.search(template) else " ")
