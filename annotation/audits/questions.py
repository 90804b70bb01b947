"""A pipeline's asks and screens as questions for a model, and what each reply comes to."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, cast

from annotation.audits.job import Ask, Continuations, Scored, Written
from annotation.audits.plan import Model, digest
from annotation.kinds.screen import Screen
from judges.provider import Generator, Provider, Reply, Request, Scorer
from judges.samples import by_vote
from judges.verdict import THOUGHT_CLOSES, THOUGHT_OPENS, Verdict, read_verdict

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
Result_co = TypeVar("Result_co", covariant=True)
Result = TypeVar("Result")


class Question(Protocol[Result_co]):
    @property
    def sample(self) -> int: ...

    def content(self) -> Any:
        """What makes it this question, whatever form the model needs it in."""

    def request(self, provider: Provider) -> Request: ...

    def result(self, reply: Reply, provider: Provider) -> Result_co: ...

    def without_reply(self, status: str) -> Result_co: ...


@dataclass(frozen=True)
class Writing:
    ask: Ask

    @property
    def sample(self) -> int:
        return self.ask.sample

    def content(self) -> Any:
        return self.ask.chat

    def request(self, provider: Provider) -> Request:
        return cast(Generator, provider).chat(self.ask.chat)

    def result(self, reply: Reply, provider: Provider) -> Written:
        text = UNSTORABLE.sub("\ufffd", reply.text)
        # Some chat templates open the thought themselves, so only its end is in the reply.
        opened, closed = THOUGHT_OPENS.search(text), THOUGHT_CLOSES.search(text)
        if closed and (not opened or opened.start() == 0):
            text = text[closed.end() :].lstrip()
        elif THOUGHT_OPENS.match(text):
            return Written("cut_off")
        return Written("answered" if reply.stop == "complete" else reply.stop, text)

    def without_reply(self, status: str) -> Written:
        return Written(status)


@dataclass(frozen=True)
class Rating:
    screen: Screen
    sample: int
    reasoning: bool

    def content(self) -> Any:
        return self.screen

    def request(self, provider: Provider) -> Request:
        return provider.request(provider.adapt(self.screen))

    def result(self, reply: Reply, provider: Provider) -> Verdict:
        quoted = [passage.text for passage in self.screen.passages]
        return read_verdict(reply, provider.adapt(self.screen).options, reasoning=self.reasoning, quoted=quoted)

    def without_reply(self, status: str) -> Verdict:
        return Verdict(status)


@dataclass(frozen=True)
class Scoring:
    ask: Continuations
    sample: int = 0

    def content(self) -> Any:
        return [self.ask.prefix, self.ask.texts]

    def request(self, provider: Provider) -> Request:
        return cast(Scorer, provider).score(self.ask.prefix, self.ask.texts)

    def result(self, reply: Reply, provider: Provider) -> Scored:
        return Scored("answered", reply.scores)

    def without_reply(self, status: str) -> Scored:
        return Scored(status)


def keys_of(model: Model, questions: Sequence[Question[Any]]) -> list[str]:
    who = [model.name, model.base_url, model.settings.stored()]
    return [digest([who, question.content(), question.sample]) for question in questions]


class Asking(ABC):
    """The part of a Job that a run and a dry run share."""

    @abstractmethod
    def answer(self, model: Model, questions: Sequence[Question[Result]]) -> list[Result]: ...

    def write(self, model: Model, asks: Sequence[Ask]) -> list[Written]:
        return self.answer(model.as_writer(), [Writing(ask) for ask in asks])

    def score(self, model: Model, asks: Sequence[Continuations]) -> list[Scored]:
        return self.answer(model, [Scoring(ask) for ask in asks])

    def rate(self, model: Model, screens: Sequence[Screen]) -> list[Verdict]:
        samples, reasoning = model.settings.samples, model.settings.reasoning
        found = self.answer(model, [Rating(screen, n, reasoning) for screen in screens for n in range(samples)])
        return [by_vote(found[n * samples : (n + 1) * samples], screen.options) for n, screen in enumerate(screens)]
