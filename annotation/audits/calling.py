"""Putting a list of questions to one model, through the same dispatcher and ledger as a study's judge."""

import re
import threading
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Generic

from django.db import transaction

from annotation.audits.plan import Model
from annotation.audits.questions import Question, Result
from annotation.audits.recalling import AGAIN, earlier_results, stored_replies
from annotation.errors import UserError
from annotation.models import Answer, Audit, Caller
from annotation.services.dispatching import Dispatcher, Ended
from annotation.services.leases import held_by
from annotation.services.passes import A_LOAD, MOST_OPEN, make_pass
from judges.provider import Failed
from judges.registry import call_key, is_same_model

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
        if not is_same_model(self.model.provider().endpoint, self.caller.endpoint):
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
        self.ready: Ended = {}
        self.setup_note = self.provider.setup_note()

    def work(self) -> None:
        caller = Caller.objects.filter(pk=self.round.caller.pk)
        try:
            make_pass(self, self.dispatcher, payer=caller, stop=self.round.stop, review=self._review)
        finally:
            if self.dispatcher.error:
                self.round.run.update(done=self.done)

    @property
    def can_load(self) -> bool:
        return bool(self.unasked) and len(self.waiting) < MOST_OPEN

    @property
    def all_answered(self) -> bool:
        return not self.unasked and not self.waiting

    @property
    def starved(self) -> bool:
        return len(self.ready) >= len(self.waiting)

    @property
    def done(self) -> int:
        return len(self.round.results)

    def load(self) -> None:
        new, failed_before = {}, self.round.failed_before
        for _ in range(min(A_LOAD, len(self.unasked))):
            question = self.round.questions[key := self.unasked.popleft()]
            request = question.request(self.provider)
            call = call_key(self.provider.endpoint, request, sample=question.sample)
            if call not in self.waiting:
                new[call] = request, key not in failed_before
            self.waiting[call].append(key)
        self.dispatcher.more_to_come = bool(self.unasked) and self.unasked[0] not in failed_before
        self.note(self.dispatcher.add(new))

    def note(self, ended: Ended) -> None:
        self.ready |= ended

    def store(self) -> None:
        ended, self.ready, answers = self.ready, {}, []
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

    def _review(self, pace: float) -> bool:
        note = discreet(self.round.audit, self.dispatcher.note) or ("" if pace else self.setup_note)
        unchanged = self.round.run.filter(timeout=self.round.caller.audit.timeout)
        return bool(unchanged.update(note=note, done=self.done, pace=pace))
