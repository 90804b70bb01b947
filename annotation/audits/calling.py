"""Putting a list of questions to one model, through the same dispatcher and ledger as a study's judge."""

import re
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Generic

from django.db import transaction

from annotation.audits.plan import Model
from annotation.audits.questions import Question, Result
from annotation.audits.recalling import AGAIN, earlier_results, stored_replies
from annotation.errors import UserError
from annotation.models import Answer, Audit, Caller, ModelCall
from annotation.services.dispatching import Dispatcher, Ended
from annotation.services.leases import held_by
from judges.provider import Failed
from judges.registry import call_key

A_LOAD = 64
MOST_OPEN = 2000
REVIEW_SECONDS = 1.0
STORE_SECONDS = 0.5  # answers are stored in groups, as each commit holds up the calls
PACE_REVIEWS = 30
SERVERS_WORDS = re.compile(r"(HTTP \d{3}|these messages):.*", re.DOTALL)


class Halted(Exception):
    """The audit was paused or taken over, or its worker is leaving."""


def discreet(audit: Audit, message: str) -> str:
    """A server's error, or a chat template's, may quote the request."""
    return SERVERS_WORDS.sub(r"\1.", message) if audit.private else message


@contextmanager
def while_held(audit: Audit, worker: str) -> Iterator[None]:
    """A transaction, during which the audit cannot be taken over."""
    with transaction.atomic():
        if not held_by(audit.pk, worker, Audit).select_for_update(no_key=True).exists():
            raise Halted
        yield


class Round(Generic[Result]):
    def __init__(
        self, audit: Audit, worker: str, model: Model, questions: Mapping[str, Question[Result]], stop: threading.Event
    ) -> None:
        self.audit, self.worker, self.model, self.questions, self.stop = audit, worker, model, questions, stop
        self.caller = audit.callers.get(model=model.name, base_url=model.base_url)
        self.run = held_by(audit.pk, worker, Audit).filter(state=Audit.State.RUNNING)
        self.results = earlier_results(audit.pk, questions, model.provider())
        self.failed_before = set(audit.answers.filter(failure=AGAIN).values_list("key", flat=True))

    def finish(self, patience: float | None) -> dict[str, Result]:
        """A pass ends early when the model turns out to need its requests in another form."""
        while True:
            done = self.run.update(done=len(self.results), wanted=len(self.questions))
            if len(self.results) == len(self.questions):
                return self.results
            if self.stop.is_set() or not done:
                raise Halted
            self._prepare()
            _Pass(self, patience).work()

    def _prepare(self) -> None:
        if self.model.provider().endpoint.removesuffix("+int8") != self.caller.endpoint.removesuffix("+int8"):
            raise UserError(f"The files of {self.model.name} have changed since. Start the audit under a new --name.")
        self.audit.callers.exclude(pk=self.caller.pk).update(calling=False)
        Caller.objects.filter(pk=self.caller.pk).update(calling=True)
        self.caller = Caller.objects.select_related("audit").get(pk=self.caller.pk)


class _Pass(Generic[Result]):
    """Over the open questions, with one way of making requests."""

    def __init__(self, round: Round[Result], patience: float | None) -> None:
        self.round, caller = round, round.caller
        self.provider = round.model.provider(caller.quirks or (), caller.audit.timeout)
        self.dispatcher = Dispatcher(caller, round.worker, self.provider, patience=patience)
        # Those that failed before come last. If they fail again, that is no sign of an outage.
        unasked = (key for key in round.questions if key not in round.results)
        self.unasked = deque(sorted(unasked, key=lambda key: key in round.failed_before))
        self.waiting: dict[str, list[str]] = defaultdict(list)  # questions, by their call's key
        self.ended: Ended = {}
        self.marks = deque([(time.monotonic(), len(round.results))], maxlen=PACE_REVIEWS)
        self.setup_note = self.provider.setup_note()

    def work(self) -> None:
        dispatcher = self.dispatcher
        try:
            self._ask_all()
        finally:
            dispatcher.close()
            if dispatcher.quirks or not dispatcher.probing:
                Caller.objects.filter(pk=self.round.caller.pk).update(quirks=sorted(dispatcher.quirks))
        if dispatcher.error:
            self.round.run.update(done=len(self.round.results))
            raise dispatcher.error

    def _ask_all(self) -> None:
        dispatcher, stored_at = self.dispatcher, time.monotonic()
        while dispatcher.in_flight or (not dispatcher.halt.is_set() and (self.unasked or self.waiting)):
            if self.round.stop.is_set():
                dispatcher.halt.set()
            room = dispatcher.hungry and len(self.waiting) < MOST_OPEN and not dispatcher.halt.is_set()
            if loading := room and bool(self.unasked):
                self._load()
            self.ended |= dispatcher.step(patient=not loading and len(self.ended) < len(self.waiting))
            now = time.monotonic()
            if len(self.ended) >= min(A_LOAD, len(self.waiting)) or now > stored_at + STORE_SECONDS:
                self._store()
                stored_at = now
            if now > self.marks[-1][0] + REVIEW_SECONDS:
                self._review(now)
        self._store()

    def _load(self) -> None:
        new, failed_before = {}, self.round.failed_before
        for _ in range(min(A_LOAD, len(self.unasked))):
            question = self.round.questions[key := self.unasked.popleft()]
            request = question.request(self.provider)
            call = call_key(self.provider.endpoint, request, sample=question.sample)
            if call not in self.waiting:
                new[call] = request
            self.waiting[call].append(key)
        self.dispatcher.more_to_come = bool(self.unasked) and self.unasked[0] not in failed_before
        stored = set(ModelCall.objects.filter(key__in=new).values_list("key", flat=True))
        self.ended |= dict.fromkeys(stored)
        for call in new:
            if call not in stored:
                self.dispatcher.add(call, new[call], telling=self.waiting[call][0] not in failed_before)

    def _store(self) -> None:
        ended, self.ended, answers = self.ended, {}, []
        audit, questions, results = self.round.audit, self.round.questions, self.round.results
        failures = {call: one for call, one in ended.items() if isinstance(one, Failed)}
        for call, failure in failures.items():
            for key in self.waiting.pop(call):
                results[key] = questions[key].without_reply(failure.status)
                detail = discreet(audit, failure.detail)
                answers.append(Answer(audit=audit, key=key, failure=failure.status, detail=detail))
        for call, pk, reply in stored_replies(ended.keys() - failures.keys(), self.provider):
            keys = self.waiting.pop(call)
            for key in () if self.dispatcher.learn(reply.quirk) else keys:
                results[key] = questions[key].result(reply, self.provider)
                answers.append(Answer(audit=audit, key=key, call_id=pk))
        if answers:
            with while_held(audit, self.round.worker):  # or else whoever goes on finds the stored calls
                Answer.objects.bulk_create(
                    answers,
                    update_conflicts=True,
                    unique_fields=["audit", "key"],
                    update_fields=["call", "failure", "detail"],
                )

    def _review(self, now: float) -> None:
        """Show how it is going, and see whether it should go on."""
        done, (since, then) = len(self.round.results), self.marks[0]
        self.marks.append((now, done))
        note = discreet(self.round.audit, self.dispatcher.note) or ("" if done > then else self.setup_note)
        unchanged = self.round.run.filter(timeout=self.round.caller.audit.timeout)
        self.dispatcher.ledger.review()
        if not unchanged.update(note=note, done=done, pace=(done - then) / (now - since)):
            self.dispatcher.halt.set()
