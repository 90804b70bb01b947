"""The checks against people and against the model's own outputs, as a report holds them."""

from collections.abc import Callable, Sequence
from typing import Any

from annotation.reports.pages.blocks import Section
from annotation.reports.phrases import Data


def figures(read: Callable[[str], Any], settings: Data, studies: Sequence[Data]) -> dict[str, Any]:
    """`validation` has `ws353`, `bellezza`, `five_words` and `sst2`, such as `validation.bellezza.pearson`."""
    return {"validation": {}, "downstream": None, "humans": list(studies)}


def sections(report: Data) -> list[Section]:
    return []


def verdicts(report: Data) -> list[str]:
    return []
