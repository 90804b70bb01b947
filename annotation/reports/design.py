"""What a report must know of a study besides its ratings."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from annotation.kinds.base import Kind


@dataclass(frozen=True)
class JudgeRun:
    model: str
    state: str
    note: str = ""


@dataclass(frozen=True)
class Design:
    slug: str
    title: str
    kind: str
    task: Kind
    items: int
    raters_per_item: int
    judges: Mapping[str, JudgeRun] = field(default_factory=dict)
