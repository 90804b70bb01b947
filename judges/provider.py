"""What a model provider does, and the ways in which a call can end."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, runtime_checkable

from annotation.errors import UserError
from annotation.kinds.screen import Screen
from judges.settings import JudgeSettings

Request = Mapping[str, Any]
Stop = Literal["complete", "cut_off", "refused", "too_long"]
TIMEOUT_SECONDS = 120  # of silence


class JudgeUnavailable(UserError):
    """No call can succeed until the user acts, so the run pauses rather than fill up with errors."""


@dataclass(frozen=True)
class Setup:
    settings: JudgeSettings = JudgeSettings()
    quirks: frozenset[str] = frozenset()  # what the model has turned out to need, such as "no_logprobs"
    timeout: float = TIMEOUT_SECONDS


@dataclass(frozen=True)
class Usage:
    input_tokens: int
    output_tokens: int  # hidden reasoning included


@dataclass(frozen=True)
class Finished:
    """The provider's reply, untouched. It is stored before it is read."""

    raw: Mapping[str, Any]
    seconds: float
    reply: "Reply | None" = None  # what `read` gives, if the provider has had to read it already


@dataclass(frozen=True)
class Failed:
    """Sending it again at once would end the same way."""

    status: Literal["error", "too_long", "refused"]
    detail: str
    usage: Usage | None = None  # if it was billed all the same


@dataclass(frozen=True)
class Passing:
    """A fault that may pass. Providers never retry; the caller does."""

    cause: Literal["busy", "fault", "unreachable"]  # busy: the server asks for fewer calls
    detail: str
    retry_after: float | None = None  # seconds
    maybe_billed: bool = False  # the server may have done the work, as after a timeout


@dataclass(frozen=True)
class Unsupported:
    """The request was turned down, free of charge. One made with this quirk would differ, and may pass."""

    quirk: str
    detail: str


Outcome = Finished | Failed | Passing | Unsupported


@dataclass(frozen=True)
class Token:
    text: str
    alternatives: tuple[tuple[str, float], ...]  # the likeliest tokens here, with log-probabilities


@dataclass(frozen=True)
class Reply:
    text: str
    stop: Stop = "complete"
    tokens: tuple[Token, ...] = ()
    usage: Usage | None = None
    quirk: str | None = None  # one that this reply shows a need for, as when hidden reasoning used up its room
    scores: "tuple[Score, ...]" = ()  # if it was asked to score


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    text: str


@dataclass(frozen=True)
class Chat:
    """A request for free text."""

    messages: tuple[Message, ...]
    max_tokens: int
    temperature: float = 0
    logprobs: bool = False


@dataclass(frozen=True)
class Score:
    """How likely a model finds one continuation."""

    tokens: tuple[str, ...]
    logprobs: tuple[float, ...]  # of each token, over the whole vocabulary
    natural: bool  # False if the tokenizer would have joined its start to the prefix, as with "un" and "til"

    @property
    def logprob(self) -> float:
        return sum(self.logprobs)


class Provider(Protocol):
    @property
    def endpoint(self) -> str:
        """Where requests go. The same request to another endpoint is another call."""

    @property
    def remote(self) -> bool:
        """A remote one is sent one request at a time, from many threads. A local one is free, and gets batches."""

    @property
    def batch_size(self) -> int:
        """The most requests for one `send`."""

    def setup_note(self) -> str:
        """What the first `send` must do first, if that takes long enough to mention."""

    def adapt(self, screen: Screen) -> Screen:
        """The screen with codes that this model is able to write."""

    def request(self, screen: Screen) -> Request:
        """Plain JSON that holds the model, the prompt and every parameter. It loads no model."""

    def ceiling(self, request: Request) -> Usage:
        """The most that this request could use."""

    def send(self, requests: Sequence[Request], stop: threading.Event) -> Iterator[tuple[int, Outcome]]:
        """Each outcome with its request's index, as soon as it is known. May raise JudgeUnavailable.

        Once `stop` is set no call is begun, but those under way are still handed on.
        """

    def read(self, raw: Mapping[str, Any]) -> Reply: ...


@runtime_checkable
class Generator(Provider, Protocol):
    def chat(self, chat: Chat) -> Request:
        """For `send` and `read`, like any other request."""


@runtime_checkable
class Scorer(Provider, Protocol):
    def score(self, prefix: str, continuations: Sequence[str]) -> Request:
        """For `send`. No chat template is applied. A space between the two belongs to the continuation."""

    def read_scores(self, raw: Mapping[str, Any]) -> tuple[Score, ...]:
        """In the order of the continuations."""
