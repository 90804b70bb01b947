"""Claiming and settling calls. Budgets and limits hold across workers because they are checked here alone."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from math import ceil, inf

from django.db import transaction
from django.db.models import F, Q, Sum
from django.utils import timezone

from annotation.models import Audit, Caller, Flight, Judge, Line, ModelCall
from annotation.services.judge_limits import over_budget
from annotation.services.leases import deserted
from annotation.services.ledger_sql import Account, Claim, open_books
from judges.prices import Price
from judges.provider import Provider, Request, Usage

BURST_SECONDS = 0.05  # of unused rate that may be caught up, as a worker never wakes exactly on time


@dataclass
class Call:
    key: str
    request: Request
    ceiling: Usage
    telling: bool = True  # whether its failure would say something new about the server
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
    held: float = 0  # how many of them the server has asked for
    over_budget: str = ""  # what to tell the user, when the next call does not fit


class Ledger:
    def __init__(self, payer: Judge | Caller, worker: str, provider: Provider) -> None:
        self.payer, self.worker, self.remote = payer, worker, provider.remote
        self.ids = (payer.pk, None) if isinstance(payer, Judge) else (None, payer.pk)  # as a claim has them
        self.line = hashlib.sha256(f"{provider.endpoint} {payer.model}".encode()).hexdigest()
        Line.objects.get_or_create(key=self.line)
        self.neighbours: list[tuple[int, float | None]] = []  # the limits of the other runs on the line
        self.review()

    def review(self) -> None:
        """Now and then: free the places of dead workers, and see who shares the line."""
        write_off_lost_calls()
        alike, (judge, caller) = Q(model=self.payer.model, base_url=self.payer.base_url), self.ids
        callers = Caller.objects.filter(alike, calling=True).exclude(pk=caller or 0)
        runs = (
            Judge.objects.filter(alike, state=Judge.State.RUNNING).exclude(deserted(Judge) | Q(pk=judge or 0)),
            Audit.objects.filter(callers__in=callers, state=Audit.State.RUNNING).exclude(deserted(Audit)),
        )
        self.neighbours = [limits for some in runs for limits in some.values_list("concurrency", "per_minute")]

    def exchange(
        self, landed: Sequence[Landing], wanted: Sequence[Call], *, flying: Collection[str], hold: float
    ) -> Grant:
        """Settle some calls and claim others. In one commit, so a call's place is free once its reply is safe."""
        with open_books(self.line, self.payer) as books:
            account = books.lock()
            claims, stored = books.claims_and_stored([call.key for call in wanted])
            # Besides the landed ones, these can be claims whose commit was never acknowledged.
            over = {one.key for one in claims if one[1:4] == (*self.ids, self.worker) and one.key not in flying}
            books.drop_claims(over)
            if landed:
                books.add_replies(landing.reply for landing in landed if landing.reply)
                _settle(account, landed, on_the_books=over)
                books.save_totals(account)

            now, before = timezone.now().timestamp(), (account.next_at, account.closed_until)
            if hold:
                account.closed_until = max(account.closed_until, now + hold)
            grant = Grant(account.concurrency, (account.state, account.worker) == (Judge.State.RUNNING, self.worker))
            if wanted and grant.running:
                claims = [claim for claim in claims if claim.key not in over]
                taken = {claim.key for claim in claims}
                grant.stored = [call for call in wanted if call.key in stored]
                grant.elsewhere = [call for call in wanted if call.key in taken - stored]
                self._claim(grant, [call for call in wanted if call.key not in stored | taken], account, claims, now)
                judge, caller = self.ids
                books.add_claims(Claim(call.key, judge, caller, self.worker, call.reserved) for call in grant.claimed)
            if (account.next_at, account.closed_until) != before:
                books.save_line(account)
        return grant

    def _claim(self, grant: Grant, wanted: Sequence[Call], account: Account, claims: list[Claim], now: float) -> None:
        """As many as the line's places, its rate and the budget allow."""
        own = [claim.ceiling for claim in claims if claim[1:3] == self.ids]
        places, rates = zip((account.concurrency, account.per_minute), *self.neighbours, strict=True)
        share = ceil(account.concurrency / len(places))
        room = min(max(places) - len(claims), share - len(own)) if self.remote else len(wanted)
        committed, price = account.spent + account.unconfirmed + sum(own), _price(account)
        gap = 60 / min(filter(None, rates), default=inf)
        if gap:
            account.next_at = min(account.next_at, now + gap)  # the limit may have been raised
        grant.held = account.closed_until - now
        for call in wanted:
            grant.wait = max(grant.held, account.next_at - now if gap else 0, 0)
            if grant.wait or len(grant.claimed) >= room:
                return
            # A server may count more tokens than were sent, as when it adds a prompt of its own.
            call.reserved = max(price.of(call.ceiling), account.dearest) if self.remote else 0
            committed += call.reserved
            if account.budget is not None and call.reserved and committed > account.budget:
                grant.over_budget = over_budget(account.budget, account.spent, account.unconfirmed)
                return
            if gap:
                account.next_at = max(account.next_at, now - BURST_SECONDS) + gap
            grant.claimed.append(call)


def _settle(account: Account, landed: Sequence[Landing], *, on_the_books: Collection[str]) -> None:
    for landing in landed:
        account.calls += landing.reply is not None
        if landing.call.key not in on_the_books:  # it was written off while this worker was silent
            account.unconfirmed = max(0, account.unconfirmed - landing.call.reserved)
        if usage := landing.usage:
            cost = _price(account).of(usage)
            account.spent += cost
            account.dearest = max(account.dearest, cost)
            account.input_tokens += usage.input_tokens
            account.output_tokens += usage.output_tokens
        elif landing.reply or landing.maybe_billed:
            account.unconfirmed += landing.call.reserved


def _price(account: Account) -> Price:
    """A payer without one has no budget, and its spend is worked out from its tokens once it gets one."""
    return Price(account.input_price or 0, account.output_price or 0)


def write_off_lost_calls() -> None:
    """A call whose worker is gone may have been billed, so it stays in the budget at its highest cost."""
    of_judges = Q(judge__worker=F("worker")) & ~Q(judge__in=Judge.objects.filter(deserted(Judge)))
    of_audits = Q(caller__audit__worker=F("worker")) & ~Q(caller__audit__in=Audit.objects.filter(deserted(Audit)))
    lost = Flight.objects.exclude(pk__in=Flight.objects.filter(of_judges | of_audits))
    for judge, caller, worker in set(lost.values_list("judge", "caller", "worker")):
        with transaction.atomic():
            payer = Judge.objects.filter(pk=judge) if judge else Caller.objects.filter(pk=caller)
            payer.select_for_update().exists()
            flights = Flight.objects.filter(judge=judge, caller=caller, worker=worker)
            payer.update(unconfirmed=F("unconfirmed") + flights.aggregate(held=Sum("ceiling", default=0.0))["held"])
            flights.delete()
