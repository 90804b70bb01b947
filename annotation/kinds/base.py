"""What every kind of task provides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol

from annotation.errors import UserError
from annotation.kinds.screen import Screen

Level = Literal["nominal", "ordinal", "interval", "ratio"]
Content = Mapping[str, Any]
# A rater's labels on one item so far, by step (from 1), with None where a step got no label.
Answers = Mapping[int, str | None]


class InvalidItem(UserError):
    """A row of an items file does not fit its kind."""


@dataclass(frozen=True)
class Wording:
    """The part of a study's settings that shapes its screens."""

    question: str
    instructions: str
    groups: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    stop_at_first_no: bool = False
    neither: str | None = None


@dataclass(frozen=True)
class Prepared:
    """An item's content as raters may see it, and what masking did to it."""

    content: dict[str, Any]
    names: tuple[str, ...] = ()
    masked: int = 0
    steps: int = 1  # not counting a counterfactual


class Kind(Protocol):
    """A task. `screen` is always that of the next step, so no caller can ask for a later one."""

    fields: ClassVar[tuple[str, ...]]  # shown to raters; every other field is hidden
    orders: ClassVar[tuple[str, ...]]
    level: ClassVar[Level]
    default_question: ClassVar[str]
    default_instructions: ClassVar[str]

    def __init__(self, wording: Wording) -> None: ...

    @property
    def wording(self) -> Wording: ...

    @property
    def labels(self) -> tuple[str, ...]: ...

    def prepare(self, row: Mapping[str, Any]) -> Prepared: ...

    def next_step(self, content: Content, answers: Answers) -> int | None: ...

    def screen(self, content: Content, *, order: str, answers: Answers) -> Screen: ...

    def decode(self, choice: str, *, order: str) -> str: ...


@dataclass(frozen=True)
class SingleStep:
    """The shared part of the kinds that ask one question an item."""

    wording: Wording

    def next_step(self, content: Content, answers: Answers) -> int | None:
        return None if answers else 1


def text_field(row: Mapping[str, Any], name: str, *, may_be_blank: bool = False) -> str:
    if name not in row:
        raise InvalidItem(f"the field '{name}' is missing (this item has {_listed(list(row))})")
    return checked_text(row[name], f"'{name}'", may_be_blank=may_be_blank)


def checked_text(value: Any, what: str, *, may_be_blank: bool = False) -> str:
    if value is None:
        raise InvalidItem(f"{what} is null" + ('; write "" for an empty one' if may_be_blank else ""))
    if not isinstance(value, str):
        raise InvalidItem(f"{what} must be text in quotes, not {repr(value)[:40]}")
    if not may_be_blank and not value.strip():
        raise InvalidItem(f"{what} is empty")
    return value


def _listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:12]) or "no fields"
