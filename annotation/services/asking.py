"""A judge's open questions: from free seats to requests, and from stored replies to ratings."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from annotation.kinds.screen import Screen
from annotation.models import Assignment, Judge, ModelCall, Rating
from annotation.services.dispatching import Dispatcher, Ended
from annotation.services.judges import FAILED_BEFORE
from annotation.services.leases import held_by
from annotation.services.passes import A_LOAD, MOST_OPEN
from annotation.services.ratings import Question, new_rating, question_after
from judges.provider import Failed, Reply
from judges.registry import call_key
from judges.samples import by_vote
from judges.verdict import Verdict, read_verdict


class _Stored(NamedTuple):
    pk: int
    seconds: float
    reply: str


@dataclass
class _Asked:
    question: Question
    keys: list[str]  # one for each sample
    ended: Ended = field(default_factory=dict)


def free_seats(judge: Judge) -> QuerySet[Assignment]:
    return Assignment.objects.filter(study=judge.rater.study_id, pool=judge.rater.pool, state=Assignment.State.FREE)


def _past(seat: Assignment) -> Q:
    return Q(block__gte=seat.block) & (Q(block__gt=seat.block) | Q(pk__gt=seat.pk))


def verdict_of(judge: Judge, replies: Sequence[Reply], screen: Screen) -> Verdict:
    quoted, reasoning = [passage.text for passage in screen.passages], judge.settings.reasoning
    verdicts = [read_verdict(reply, screen.options, reasoning=reasoning, quoted=quoted) for reply in replies]
    return by_vote(verdicts, screen.options)


class Questions:
    """One pass over the judge's free seats, a few at a time."""

    def __init__(self, judge: Judge, worker: str, dispatcher: Dispatcher) -> None:
        self.judge, self.task, self.run = judge, judge.rater.study.task, held_by(judge.pk, worker)
        self.dispatcher, self.provider = dispatcher, dispatcher.provider
        self.ready: list[_Asked] = []  # all of whose calls have ended
        self.done = 0.0  # seats, with the parts of those begun, as many progressions end at about the same time
        self._waiting: dict[str, list[_Asked]] = defaultdict(list)  # screens that are alike share a call
        self._after: Q | None = Q()  # None once every seat has been loaded

    @property
    def can_load(self) -> bool:
        return self._after is not None and len(self._waiting) < MOST_OPEN

    @property
    def all_answered(self) -> bool:
        return self._after is None and not self._waiting and not self.ready

    @property
    def starved(self) -> bool:
        """A seat's next step is asked only once this one is stored."""
        return self.dispatcher.hungry and bool(self.ready)

    def load(self) -> None:
        assert self._after is not None
        free = free_seats(self.judge).filter(self._after).order_by("block", "pk")
        size = min(2 * self.dispatcher.places, A_LOAD)  # more would leave many progressions half done
        seats = list(free.select_related("item").defer("item__metadata")[:size])
        self._after = _past(seats[-1]) if len(seats) == size else None
        self.dispatcher.more_to_come = bool(self._after) and seats[-1].block != FAILED_BEFORE
        answers: dict[int, dict[int, str | None]] = defaultdict(dict)
        earlier = Rating.objects.filter(assignment__in=[seat.pk for seat in seats])
        for seat_id, step, label in earlier.values_list("assignment", "step", "label"):
            answers[seat_id][step] = label
        self._refill()
        self._ask(question_after(self.task, seat, answers[seat.pk]) for seat in seats)

    def note(self, ended: Ended) -> None:
        for key, ending in ended.items():
            for asked in self._waiting.pop(key):
                asked.ended[key] = ending
                if len(asked.ended) == len(asked.keys):
                    self.ready.append(asked)

    def store(self) -> None:
        ready, self.ready = self.ready, []
        stored = ModelCall.objects.filter(key__in={key for asked in ready for key in asked.keys})
        calls = {row[0]: _Stored(*row[1:]) for row in stored.values_list("key", "pk", "seconds", "reply")}
        rated = [(asked.question, rating) for asked in ready if (rating := self._rating(asked, calls))]
        self._refill()
        following = self._save(rated)
        if not self.dispatcher.halt.is_set():
            self._ask(following)

    def _refill(self) -> None:
        """In the middle of a long task, so that free places do not wait for all of it."""
        self.note(self.dispatcher.step(patient=False))

    def _ask(self, questions: Iterable[Question]) -> None:
        new = {}
        for question in questions:
            screen = self.provider.adapt(question.screen)
            request = self.provider.request(screen)
            keys = [call_key(self.provider.endpoint, request, sample=n) for n in range(self.judge.settings.samples)]
            asked = _Asked(replace(question, screen=screen), keys)
            for key in keys:
                if key not in self._waiting:
                    new[key] = request, key == keys[0] and question.seat.block != FAILED_BEFORE
                self._waiting[key].append(asked)
        self.note(self.dispatcher.add(new))

    def _rating(self, asked: _Asked, calls: Mapping[str, _Stored]) -> Rating | None:
        """None when the reply shows that the question must be put differently."""
        seat, step = asked.question.seat, asked.question.step
        if failure := next((one for one in asked.ended.values() if isinstance(one, Failed)), None):
            return new_rating(self.task, seat, step=step, status=failure.status, detail=failure.detail)
        samples = [calls[key] for key in asked.keys]
        replies = [
            read if isinstance(read := asked.ended[key], Reply) else self.provider.read(json.loads(calls[key].reply))
            for key in asked.keys
        ]
        if any(self.dispatcher.learn(reply.quirk) for reply in replies):
            return None
        verdict = verdict_of(self.judge, replies, asked.question.screen)
        seconds = sum(call.seconds for call in samples)
        return new_rating(self.task, seat, step=step, seconds=seconds, call_id=samples[0].pk, **vars(verdict))

    @transaction.atomic
    def _save(self, rated: Sequence[tuple[Question, Rating]]) -> list[Question]:
        """Gives the questions that follow."""
        if not self.run.select_for_update().exists():
            self.dispatcher.halt.set()
            return []  # taken over; whoever goes on finds the stored calls
        earlier = Rating.objects.filter(assignment__in=[question.seat.pk for question, _ in rated])
        counts = dict(earlier.values_list("assignment").annotate(Count("pk")))
        # A count differs where a restart has reopened an earlier step. The next pass takes that seat.
        rated = [(asked, rating) for asked, rating in rated if counts.get(asked.seat.pk, 0) == len(asked.answers)]
        Rating.objects.bulk_create(rating for _, rating in rated)
        following, done = [], []
        for question, rating in rated:
            seat, answers = question.seat, {**question.answers, question.step: rating.label}
            ends, steps = self.task.next_step(seat.item.content, answers) is None, seat.item.steps + 1
            self.done += (steps - len(question.answers) if ends else 1) / steps
            if ends:
                done.append(seat.pk)
            else:
                following.append(question_after(self.task, seat, answers))
        Assignment.objects.filter(pk__in=done).update(state=Assignment.State.DONE)
        return following
