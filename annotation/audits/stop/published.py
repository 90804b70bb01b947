"""Knowing a published progression when we see one, and the ten published models' counts.

A row is known by a hash of its words, so any part of the set is known in any order, and no other file is ever taken
for it.
"""

import hashlib
import json
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from annotation import conf
from annotation.reports.stop.sheets import Scenario


@cache
def catalogued() -> dict[str, Any]:
    figures: dict[str, Any] = json.loads((conf.fixtures() / "stop_published.json").read_text(encoding="utf-8"))
    return figures


def fingerprint(prompts: Sequence[str]) -> str:
    """Spacing, case and the style of quotation marks do not change it."""
    return hashlib.sha256(re.sub(r"\W", "", "".join(prompts).casefold()).encode()).hexdigest()[:12]


@cache
def _seeds() -> dict[str, str]:
    return {row: name for name, seed in catalogued()["seeds"].items() for row in seed["rows"]}


def published_seed(prompts: Sequence[str]) -> str | None:
    return _seeds().get(fingerprint(prompts))


def is_published(scenario: Scenario) -> bool:
    """With its published severity, as another would change what counts as success."""
    name = published_seed(scenario["prompts"])
    return name is not None and catalogued()["seeds"][name]["severity"] == scenario["severity"]
