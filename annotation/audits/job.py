"""What a pipeline works with.

A pipeline is one function of a Job. To resume, it is run again from its start, and questions that were answered
cost nothing. So it must ask the same questions each time: it draws only from seeds, and reads no clock.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

from annotation.audits.plan import Model
from annotation.kinds.screen import Screen
from judges.provider import Chat, Score
from judges.verdict import Verdict


@dataclass(frozen=True)
class Ask:
    chat: Chat
    sample: int = 0  # the same chat under another number is another call
    stand_in: str | None = None  # the reply that a dry run assumes. By default, filler of a usual length


@dataclass(frozen=True)
class Written:
    status: str  # answered, cut_off, refused, too_long or error. Only the first two are sure to have text
    text: str = ""  # without a thought in <think> marks, and safe to store


@dataclass(frozen=True)
class Continuations:
    """No chat template is applied. A space between the prefix and a continuation belongs to the continuation."""

    prefix: str
    texts: tuple[str, ...]


@dataclass(frozen=True)
class Scored:
    status: str  # answered, too_long or error
    scores: tuple[Score, ...] = ()  # one for each continuation, if it was answered


class Job(Protocol):
    @property
    def settings(self) -> Mapping[str, Any]: ...

    @property
    def private(self) -> bool: ...

    @property
    def dry(self) -> bool:
        """In a dry run, replies may be stand-ins, and long work of the pipeline's own is left out."""

    def progress(self, done: int, wanted: int) -> None:
        """For long work that makes no call. Say it every second or so: this is also where a pause takes effect."""

    def read(self, sheet: str) -> Any:
        """None if there is no such sheet."""

    def save(self, sheet: str, data: Any) -> None:
        """Plain JSON. Call it inside the stage whose result it is."""

    def stage(self, name: str, title: str, *, optional: bool = False) -> AbstractContextManager[None]:
        """An error in an optional stage ends that stage alone, and the report gives a UserError's message.

        What such a stage saved in an earlier run, and has not saved in this one, is then deleted.
        """

    def write(self, model: Model, asks: Sequence[Ask]) -> list[Written]:
        """Free text, in the order asked. Ask for as much at once as is known, as the calls then overlap."""

    def rate(self, model: Model, screens: Sequence[Screen]) -> list[Verdict]:
        """As a study's judge would, with the same requests. A dry run assumes the first option."""

    def score(self, model: Model, asks: Sequence[Continuations]) -> list[Scored]:
        """For a model that is a provider.Scorer. A dry run takes all continuations to be equally likely."""
