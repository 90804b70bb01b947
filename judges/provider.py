"""What a model provider does, and the ways in which a call can fail."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from annotation.errors import UserError
from annotation.kinds.screen import Screen

Request = Mapping[str, Any]
Stop = Literal["complete", "cut_off", "refused"]


class JudgeUnavailable(UserError):
    """No call can succeed until the user acts, so the run pauses rather than fill up with errors."""


@dataclass(frozen=True)
class Finished:
    """The provider's reply, untouched. It is stored before it is read."""

    raw: Mapping[str, Any]
    seconds: float


@dataclass(frozen=True)
class Failed:
    status: Literal["error", "too_long", "refused"]
    detail: str


@dataclass(frozen=True)
class Token:
    text: str
    alternatives: tuple[tuple[str, float], ...]  # the likeliest tokens here, with log-probabilities


@dataclass(frozen=True)
class Reply:
    text: str
    stop: Stop = "complete"
    tokens: tuple[Token, ...] = ()


class Provider(Protocol):
    @property
    def endpoint(self) -> str:
        """Where requests go. The same request to another endpoint is another call."""

    @property
    def batch_size(self) -> int:
        """How many seats make a batch of some seconds' work."""

    def setup_note(self) -> str:
        """What the first `send` must do first, if that takes long enough to mention."""

    def adapt(self, screen: Screen) -> Screen:
        """The screen with codes that this model is able to write."""

    def request(self, screen: Screen) -> Request: ...

    def send(self, requests: Sequence[Request], stop: threading.Event) -> Iterator[tuple[int, Finished | Failed]]:
        """Each outcome with its request's index, as soon as it is known. May raise JudgeUnavailable.

        Once `stop` is set no call is begun, but those under way are still handed on.
        """

    def read(self, raw: Mapping[str, Any]) -> Reply: ...
