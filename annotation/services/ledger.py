"""Claiming and settling calls. Budgets and limits hold across workers because they are checked here alone."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from math import ceil

from django.db import transaction
from django.db.models import F, Q, Sum
from django.utils import timezone

from annotation.models import Flight, Judge, Line, ModelCall
from annotation.services.leases import deserted
from judges.provider import Provider, Request, Usage

BURST_SECONDS = 0.05  # of unused rate that may be caught up, as a worker never wakes exactly on time
TOTALS = ("spent", "unconfirmed", "dearest", "calls", "input_tokens", "output_tokens")
READ = ("state", "worker", "concurrency", "per_minute", "budget", "input_price", "output_price", *TOTALS)


@dataclass
class Call:
    key: str
    request: Request
    ceiling: Usage
    reserved: float = 0  # dollars, while it is in flight
    tries: int = 0
    not_before: float = 0


@dataclass(frozen=True)
class Landing:
    """How a claimed call ended."""

    call: Call
    reply: ModelCall | None = None
    usage: Usage | None = None
    maybe_billed: bool = False


@dataclass
class Grant:
    concurrency: int
    running: bool  # and still this worker's
    claimed: list[Call] = field(default_factory=list)
    stored: list[Call] = field(default_factory=list)  # another run has had the reply meanwhile
    elsewhere: list[Call] = field(default_factory=list)  # another run is waiting for it
    wait: float = 0  # seconds until the line opens
    over_budget: Judge | None = None  # its figures, when the next call does not fit


class Ledger:
    def __init__(self, judge: Judge, worker: str, provider: Provider) -> None:
        self.judge, self.worker, self.remote = judge, worker, provider.remote
        self.line = hashlib.sha256(f"{provider.endpoint} {judge.model}".encode()).hexdigest()
        Line.objects.get_or_create(key=self.line)
        self.runs_on_line = 1
        self.review()

    def review(self) -> None:
        """Now and then: free the places of dead workers, and see who shares the line."""
        write_off_lost_calls()
        alike = Judge.objects.filter(model=self.judge.model, base_url=self.judge.base_url, state=Judge.State.RUNNING)
        self.runs_on_line = max(1, alike.exclude(deserted()).count())

    @transaction.atomic
    def exchange(
        self, landed: Sequence[Landing], wanted: Sequence[Call], *, flying: Collection[str], hold: float
    ) -> Grant:
        """Settle some calls and claim others. In one commit, so a call's place is free once its reply is safe."""
        line = Line.objects.select_for_update().get(key=self.line)
        judge = Judge.objects.select_for_update().only(*READ).get(pk=self.judge.pk)
        rows = Flight.objects.filter(line=self.line).values_list("key", "judge", "worker", "ceiling", named=True)
        flights = list(rows)
        # Besides the landed ones, these can be claims whose commit was never acknowledged.
        over = {f.key for f in flights if (f.judge, f.worker) == (judge.pk, self.worker) and f.key not in flying}
        if over:
            Flight.objects.filter(key__in=over).delete()
        if landed:
            _settle(judge, landed, on_the_books=over)

        now, before = timezone.now().timestamp(), (line.next_at, line.closed_until)
        if hold:
            line.closed_until = max(line.closed_until, now + hold)
        grant = Grant(judge.concurrency, judge.state == Judge.State.RUNNING and judge.worker == self.worker)
        if wanted and grant.running:
            others = {f.key: f.ceiling if f.judge == judge.pk else 0.0 for f in flights if f.key not in over}
            self._claim(grant, wanted, judge, line, others, len(flying), now)
        if (line.next_at, line.closed_until) != before:
            line.save()
        return grant

    def _claim(
        self,
        grant: Grant,
        wanted: Sequence[Call],
        judge: Judge,
        line: Line,
        in_flight: dict[str, float],
        own: int,
        now: float,
    ) -> None:
        """`in_flight` has every call on the line, with what it holds of this judge's budget."""
        stored = set(ModelCall.objects.filter(key__in=[call.key for call in wanted]).values_list("key", flat=True))
        share = ceil(judge.concurrency / self.runs_on_line)
        room = min(judge.concurrency - len(in_flight), share - own) if self.remote else len(wanted)
        committed, price = judge.spent + judge.unconfirmed + sum(in_flight.values()), judge.price
        gap = 60 / judge.per_minute if judge.per_minute else 0
        for call in wanted:
            if call.key in stored or call.key in in_flight:
                (grant.stored if call.key in stored else grant.elsewhere).append(call)
                continue
            # No further off than one gap, should the limit have been raised.
            due = min(line.next_at, now + gap) if gap else now
            grant.wait = max(line.closed_until - now, due - now, 0)
            if grant.wait or len(grant.claimed) >= room:
                if gap:
                    line.next_at = due
                break
            # A server may count more tokens than were sent, as when it adds a prompt of its own.
            call.reserved = max(price.of(call.ceiling), judge.dearest) if price and self.remote else 0
            if judge.budget is not None and call.reserved and committed + call.reserved > judge.budget:
                grant.over_budget = judge
                break
            committed += call.reserved
            if gap:
                line.next_at = max(due, now - BURST_SECONDS) + gap
            grant.claimed.append(call)
        Flight.objects.bulk_create(
            Flight(key=call.key, line=line, judge=judge, worker=self.worker, ceiling=call.reserved)
            for call in grant.claimed
        )


def _settle(judge: Judge, landed: Sequence[Landing], *, on_the_books: Collection[str]) -> None:
    replies = [landing.reply for landing in landed if landing.reply]
    ModelCall.objects.bulk_create(replies, ignore_conflicts=True)
    judge.calls += len(replies)
    for landing in landed:
        if landing.call.key not in on_the_books:  # it was written off while this worker was silent
            judge.unconfirmed = max(0, judge.unconfirmed - landing.call.reserved)
        if usage := landing.usage:
            cost = judge.price.of(usage) if judge.price else 0
            judge.spent += cost
            judge.dearest = max(judge.dearest, cost)
            judge.input_tokens += usage.input_tokens
            judge.output_tokens += usage.output_tokens
        elif landing.reply or landing.maybe_billed:
            judge.unconfirmed += landing.call.reserved
    judge.save(update_fields=TOTALS)


def write_off_lost_calls() -> None:
    """A call whose worker is gone may have been billed, so it stays in the budget at its highest cost."""
    gone = Judge.objects.filter(deserted())
    lost = Flight.objects.filter(~Q(worker=F("judge__worker")) | Q(judge__in=gone))
    for judge_id, worker in set(lost.values_list("judge", "worker")):
        with transaction.atomic():
            judge = Judge.objects.filter(pk=judge_id)
            judge.select_for_update().exists()
            flights = Flight.objects.filter(judge=judge_id, worker=worker)
            judge.update(unconfirmed=F("unconfirmed") + flights.aggregate(held=Sum("ceiling", default=0.0))["held"])
            flights.delete()
