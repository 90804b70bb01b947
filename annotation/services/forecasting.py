"""The calls that a run would make, counted by walking its seats as the run does, without making one."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from annotation.kinds.base import Content
from annotation.kinds.screen import Screen
from annotation.models import Item, Judge, ModelCall, Rating, Study
from annotation.services.asking import verdict_of
from annotation.services.judges import RETRIED
from judges.provider import Request
from judges.registry import call_key, provider_for
from judges.token_guess import by_length

ITEMS_AT_ONCE = 50
Answers = dict[int, str | None]


@dataclass
class Tally:
    calls: int = 0
    stored: int = 0  # calls saved by stored replies
    repeated: int = 0  # and by asking identical requests once
    length: float = 0  # input tokens, by length
    most_input: int = 0
    most_output: int = 0
    seen: set[int] = field(default_factory=set)  # 64 bits of each key


class _Seat(NamedTuple):
    content: Content
    order: str
    answers: Answers
    tallies: tuple[Tally, ...]  # in which this way through the item counts


class Forecast:
    """Where the first No ends a progression, `fewest` has each end at its first new step, and `most` none early."""

    def __init__(self, study: Study, judge: Judge) -> None:
        """The judge need not be stored."""
        self.task, self.judge = study.task, judge
        self.provider = provider_for(judge.model, judge.base_url, judge.setup)
        self.most = Tally()
        self.fewest = Tally() if self.task.wording.stop_at_first_no else self.most
        self.rated = 0

    def count(self, item_ids: Sequence[int]) -> None:
        for start in range(0, len(item_ids), ITEMS_AT_ONCE):
            seats = list(self._seats(item_ids[start : start + ITEMS_AT_ONCE]))
            while seats := [seat for seat in seats if self.task.next_step(seat.content, seat.answers)]:
                seats = list(self._step(seats))

    def _seats(self, item_ids: Sequence[int]) -> Iterator[_Seat]:
        earlier = self._earlier(item_ids)
        self.rated += sum(map(len, earlier.values()))
        tallies = (self.most,) if self.fewest is self.most else (self.fewest, self.most)
        for item_id, content in Item.objects.filter(pk__in=item_ids).values_list("pk", "content"):
            yield from (_Seat(content, order, earlier[item_id, order], tallies) for order in self.task.orders)

    def _earlier(self, item_ids: Sequence[int]) -> dict[tuple[int, str], Answers]:
        """Each seat's ratings up to its first failed call, from where a run asks again."""
        found: dict[tuple[int, str], Answers] = defaultdict(dict)
        if self.judge.pk is None:
            return found
        ratings = Rating.objects.filter(assignment__rater=self.judge.rater_id, assignment__item__in=item_ids)
        rows = ratings.order_by("step").values_list("assignment__item", "assignment__order", "step", "status", "label")
        reopened = set()
        for item_id, order, step, status, label in rows:
            if status in RETRIED:
                reopened.add((item_id, order))
            elif (item_id, order) not in reopened:
                found[item_id, order][step] = label
        return found

    def _step(self, seats: Sequence[_Seat]) -> Iterator[_Seat]:
        """Counts each seat's next question, and gives the seat after it."""
        task, provider = self.task, self.provider
        screens = [provider.adapt(task.screen(one.content, order=one.order, answers=one.answers)) for one in seats]
        requests = [provider.request(screen) for screen in screens]
        keys = [call_key(provider.endpoint, request) for request in requests]
        stored = self._stored(dict(zip(keys, requests, strict=True)))
        for seat, screen, request, key in zip(seats, screens, requests, keys, strict=True):
            step, samples = task.next_step(seat.content, seat.answers) or 0, stored.get(key, [])
            for tally in seat.tallies:
                self._add(tally, key, request, stored=len(samples))
            if self.fewest is self.most:
                yield seat._replace(answers={**seat.answers, step: None})
            elif len(samples) == self.judge.settings.samples:
                yield seat._replace(answers={**seat.answers, step: self._label(samples, screen, seat.order)})
            else:
                for tally in seat.tallies:
                    label = "no" if tally is self.fewest else "yes"
                    yield seat._replace(answers={**seat.answers, step: label}, tallies=(tally,))

    def _stored(self, requests: Mapping[str, Request]) -> dict[str, list[str]]:
        """By the key of a request's first sample, the keys of those that have a reply."""
        found = {key: [key] for key in ModelCall.objects.filter(key__in=requests).values_list("key", flat=True)}
        later = range(1, self.judge.settings.samples)
        firsts = {call_key(self.provider.endpoint, requests[key], sample=n): key for key in found for n in later}
        there = set(ModelCall.objects.filter(key__in=firsts).values_list("key", flat=True))
        for key, first in firsts.items():
            if key in there:
                found[first].append(key)
        return found

    def _add(self, tally: Tally, key: str, request: Request, *, stored: int) -> None:
        calls, mark = self.judge.settings.samples - stored, int(key[:16], 16)
        tally.stored += stored
        if mark in tally.seen:
            tally.repeated += calls
        elif calls:
            tally.seen.add(mark)
            ceiling = self.provider.ceiling(request)
            tally.calls += calls
            tally.length += calls * by_length(request)
            tally.most_input += calls * ceiling.input_tokens
            tally.most_output += calls * ceiling.output_tokens

    def _label(self, keys: Sequence[str], screen: Screen, order: str) -> str | None:
        raw = dict(ModelCall.objects.filter(key__in=keys).values_list("key", "reply"))
        choice = verdict_of(self.judge, [self.provider.read(json.loads(raw[key])) for key in keys], screen).choice
        return None if choice is None else self.task.decode(choice, order=order)
