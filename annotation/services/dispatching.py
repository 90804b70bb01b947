"""Keeping a model's calls in flight: claim, send, commit the reply, and try again where that may help."""

import json
import logging
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from random import Random

from django.db import InterfaceError, OperationalError, connection

from annotation.models import Caller, Judge, ModelCall
from annotation.services.judge_limits import MAX_CONCURRENCY, OverBudget
from annotation.services.judge_words import time_span
from annotation.services.ledger import Call, Grant, Landing, Ledger
from judges.backoff import Backoff
from judges.provider import Failed, Finished, JudgeUnavailable, Outcome, Passing, Provider, Reply, Request, Unsupported

POLL_SECONDS = 0.1
NOTABLE_SECONDS = 5
DATABASE_PATIENCE = 600  # seconds for which replies are kept in memory while they cannot be committed
Ended = dict[str, Failed | Reply | None]  # by key. A reply is stored by then; None is one yet to be read
logger = logging.getLogger(__name__)


class Dispatcher:
    """All but `_send` runs in the caller's thread, so a run has one connection to the database."""

    def __init__(
        self, payer: Judge | Caller, worker: str, provider: Provider, *, patience: float | None = None
    ) -> None:
        """`patience` is for how many seconds an outage is waited out, if not as long as usual."""
        self.provider, self.ledger = provider, Ledger(payer, worker, provider)
        self.halt = threading.Event()  # no call is begun once it is set
        self.quirks = set(payer.quirks or ())
        self.probing = provider.remote and (payer.quirks is None or (bool(payer.quirks) and not payer.calls))
        self.error: Exception | None = None  # to raise once the calls in flight are stored
        self.note = ""  # what it is waiting for
        self.more_to_come = False  # whether calls that have never failed are yet to be added
        self._sent_with = frozenset(self.quirks)
        self._backoff = Backoff((payer if isinstance(payer, Judge) else payer.audit).concurrency, Random(), patience)
        self._untried: dict[str, Call] = {}
        self._put_off: dict[str, Call] = {}
        self._flying: dict[str, Call] = {}
        self._landed: list[Landing] = []
        self._hold = self._next_try = 0.0
        self._outcomes: SimpleQueue[tuple[Call, Outcome | Exception | None]] = SimpleQueue()
        self._pool = ThreadPoolExecutor(MAX_CONCURRENCY)  # it starts threads as they are needed

    @property
    def places(self) -> int:
        return self._backoff.concurrency if self.provider.remote else self.provider.batch_size

    @property
    def hungry(self) -> bool:
        """Whether it could soon run out of calls to make."""
        return len(self._untried) < max(self.places, 2)

    @property
    def in_flight(self) -> bool:
        return bool(self._flying or self._landed)

    def add(self, requests: Mapping[str, tuple[Request, bool]]) -> Ended:
        """By key, each with whether its failure would be a sign of an outage. Those already stored end at once."""
        stored = set(ModelCall.objects.filter(key__in=requests).values_list("key", flat=True))
        for key, (request, telling) in requests.items():
            if key not in stored:
                self._untried[key] = Call(key, request, self.provider.ceiling(request), telling)
        return {key: None for key in requests if key in stored}

    def learn(self, quirk: str | None) -> bool:
        """True if requests must now be made differently, which ends this dispatcher's work."""
        if quirk is None or quirk in self._sent_with:
            return False
        self.quirks.add(quirk)
        self.halt.set()
        return True

    def step(self, *, patient: bool) -> Ended:
        """Wait a moment for replies if `patient`, commit them, and fill their places."""
        ended: Ended = {}
        soonest = max(self._next_try - time.monotonic(), 0) if self._wanted() else POLL_SECONDS
        with suppress(Empty):
            arrival = self._outcomes.get(timeout=min(soonest, POLL_SECONDS) if patient else 0)
            while True:
                self._land(*arrival, ended)
                arrival = self._outcomes.get_nowait()
        wanted = self._wanted()
        if self._landed or (wanted and time.monotonic() >= self._next_try):
            self._launch(self._exchange(wanted), wanted, ended)
        return ended

    def close(self) -> None:
        """However the run ends, the calls in flight are paid for, so their replies are stored."""
        self.halt.set()
        try:
            while self.in_flight:
                self.step(patient=True)
        finally:
            self._pool.shutdown(wait=False)

    def _wanted(self) -> list[Call]:
        if self.provider.remote:
            room = (1 if self.probing else self._backoff.window) - len(self._flying)
        else:
            room = 0 if self._flying else self.provider.batch_size
        if room <= 0 or self.halt.is_set():
            return []
        now = time.monotonic()
        due, untried = [call for call in self._put_off.values() if call.not_before <= now], [*self._untried.values()]
        return (untried + due if self._backoff.in_outage else due + untried)[:room]

    def _exchange(self, wanted: Sequence[Call]) -> Grant:
        deadline = time.monotonic() + DATABASE_PATIENCE
        while True:
            try:
                grant = self.ledger.exchange(self._landed, wanted, flying=self._flying, hold=self._hold)
            except (OperationalError, InterfaceError) as error:
                if time.monotonic() > deadline:
                    self._landed, self._flying = [], {}
                    raise
                logger.warning("A model's replies cannot be stored yet; trying again. %s", error)
                connection.close()
                time.sleep(1)
            else:
                self._landed, self._hold = [], 0
                return grant

    def _launch(self, grant: Grant, wanted: Sequence[Call], ended: Ended) -> None:
        now, self._backoff.concurrency = time.monotonic(), grant.concurrency
        taken = (*grant.claimed, *grant.stored, *grant.elsewhere)
        for call in taken:
            self._untried.pop(call.key, None)
            self._put_off.pop(call.key, None)
        self._flying |= {call.key: call for call in grant.claimed}
        for batch in [[call] for call in grant.claimed] if self.provider.remote else [grant.claimed]:
            if batch:
                self._pool.submit(self._send, batch)
        ended |= dict.fromkeys(call.key for call in grant.stored)
        for call in grant.elsewhere:
            self._defer(call, POLL_SECONDS)
        self._next_try = now + min(grant.wait or POLL_SECONDS, 1) if len(taken) < len(wanted) else 0
        if grant.held > NOTABLE_SECONDS and not self.note:
            self.note = f"The server has asked for a wait of {time_span(grant.held)}."
        if not grant.running:
            self.halt.set()
        if grant.over_budget and not self._flying:
            self._stop_for(OverBudget(grant.over_budget))

    def _send(self, calls: Sequence[Call]) -> None:
        """Every call gets an outcome. None means that it was never made."""
        left, rest = dict(enumerate(calls)), None
        try:
            for index, outcome in self.provider.send([call.request for call in calls], self.halt):
                self._outcomes.put((left.pop(index), outcome))
        except BaseException as error:  # a panic in a compiled library is no Exception
            self.halt.set()
            rest = error if isinstance(error, Exception) else RuntimeError(repr(error))
        for call in left.values():
            self._outcomes.put((call, rest))

    def _land(self, call: Call, outcome: Outcome | Exception | None, ended: Ended) -> None:
        del self._flying[call.key]
        landing = Landing(call)
        match outcome:
            case Finished():
                landing, ended[call.key] = self._finished(call, outcome)
            case Passing():
                landing = Landing(call, maybe_billed=outcome.maybe_billed)
                if not self._will_retry(call, outcome):
                    ended[call.key] = Failed("error", outcome.detail)
            case Unsupported():
                if not self.learn(outcome.quirk):
                    ended[call.key] = Failed("error", outcome.detail)
            case Failed():
                landing, ended[call.key] = Landing(call, usage=outcome.usage), outcome
            case Exception():
                landing = Landing(call, maybe_billed=not isinstance(outcome, JudgeUnavailable))
                self._stop_for(outcome)
        self._landed.append(landing)
        self.probing &= call.key not in ended

    def _finished(self, call: Call, outcome: Finished) -> tuple[Landing, Reply | None]:
        exchange = {"request": json.dumps(call.request), "reply": json.dumps(outcome.raw)}
        stored = ModelCall(key=call.key, endpoint=self.provider.endpoint, seconds=outcome.seconds, **exchange)
        self._backoff.replied()
        self.note = ""
        try:
            reply = outcome.reply or self.provider.read(outcome.raw)
        except Exception:  # it is met again when the verdict is read, by when the reply is safe
            return Landing(call, stored), None
        self.learn(reply.quirk)
        return Landing(call, stored, reply.usage), reply

    def _will_retry(self, call: Call, fault: Passing) -> bool:
        others = self.more_to_come or any(other.telling for other in self._untried.values())
        try:
            retry = self._backoff.failed(
                fault, tries=call.tries, telling=call.telling, others_untried=others, now=time.monotonic()
            )
        except JudgeUnavailable as error:
            self._stop_for(error)
            return True
        if retry is None:
            return False
        call.tries += retry.counted
        self._defer(call, retry.wait)
        self._hold = max(self._hold, retry.hold)
        if self._backoff.in_outage:
            self.note = f"Waiting for the server to come back. {fault.detail}"
        return True

    def _defer(self, call: Call, seconds: float) -> None:
        call.not_before = time.monotonic() + seconds
        self._put_off[call.key] = call

    def _stop_for(self, error: Exception) -> None:
        self.error = self.error or error
        self.halt.set()
