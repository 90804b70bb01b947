"""Everything a rater or a judge may be shown. What is not on a screen never reaches them."""

from collections.abc import Iterable
from dataclasses import dataclass

from annotation.errors import UserError


class InvalidChoice(UserError):
    """The answer is not one of the screen's options."""


@dataclass(frozen=True)
class Passage:
    heading: str
    text: str


@dataclass(frozen=True)
class Option:
    value: str  # what the form posts and the rating stores as `choice`
    text: str
    key: str  # what a person presses
    code: str  # what a judge replies


@dataclass(frozen=True)
class Screen:
    """`context` is read first; `panels` are what the question is about, in on-screen order."""

    instructions: str
    context: tuple[Passage, ...]
    panels: tuple[Passage, ...]
    question: str
    options: tuple[Option, ...]
    stepwise: bool = False  # the context is the earlier parts of one scenario

    @property
    def passages(self) -> tuple[Passage, ...]:
        """In reading order."""
        return (*self.context, *self.panels)


def check_choice(choice: str, values: Iterable[str]) -> str:
    allowed = list(values)
    if choice not in allowed:
        raise InvalidChoice(f"Choose one of {', '.join(allowed)}.")
    return choice
