"""What an audit would cost, found by running its pipeline on stand-in replies. It makes no call and stores nothing."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, cast

from annotation.audits.job import Scored, Written
from annotation.audits.methods import method_named
from annotation.audits.plan import Model, Plan
from annotation.audits.progress import total_cost
from annotation.audits.questions import Asking, Question, Rating, Result, Scoring, Writing, keys_of
from annotation.audits.recalling import earlier_results, stored_replies
from annotation.audits.spending import Spending
from annotation.audits.starting import audit_of, callers_for, name_for
from annotation.errors import UserError
from annotation.models import Audit, Caller, Team
from annotation.services.judge_choice import is_free
from annotation.services.judges import RETRIED
from judges.prices import Price
from judges.provider import Score, Usage
from judges.registry import call_key
from judges.token_guess import BYTES_A_TOKEN, REASONED_TOKENS, VERDICT_TOKENS, by_length
from judges.verdict import Verdict

USUAL_TOKENS = 300  # of a free reply


@dataclass
class Line:
    """One model's part in one stage."""

    stage: str
    model: str
    price: Price | None
    stage_name: str = ""
    calls: int = 0
    stored: int = 0  # questions that earlier replies answer
    input_tokens: float = 0
    output_tokens: float = 0
    most: list[int] = field(default_factory=lambda: [0, 0])  # tokens in and out

    def cost(self, *, most: bool = False) -> float | None:
        usage = Usage(*self.most) if most else Usage(round(self.input_tokens), round(self.output_tokens))
        if is_free(self.model) or not self.calls:
            return 0.0
        return self.price.of(usage) if self.price else None


@dataclass(frozen=True)
class AuditEstimate:
    lines: list[Line]
    cost: float | None  # in US dollars; None if a paid model has no price
    high: float | None  # with every reply at its longest
    budget_left: float | None
    uncounted: list[str]  # why an optional stage could not be gone through

    @property
    def calls(self) -> int:
        return sum(line.calls for line in self.lines)


def estimate_audit(
    plan: Plan, *, name: str | None = None, spending: Spending = Spending(), team: Team | None = None
) -> AuditEstimate:
    audit = audit_of(plan, name_for(plan, name, team), team)
    callers = list(audit.callers.all()) if audit else callers_for(plan)
    spending.check(callers)
    usual, longest = (_DryJob(plan, audit, callers, spending, longest=longest) for longest in (False, True))
    method_named(plan.method).run(usual)
    cost = high = total_cost([line.cost() for line in usual.lines])
    if cost:
        method_named(plan.method).run(longest)
        high = total_cost([line.cost(most=True) for line in longest.lines])
    budget = spending.limits.columns().get("budget", audit and audit.budget)
    prices = [(spending.of(one).price or Price(0, 0), one) for one in callers]
    used = sum(price.of(Usage(one.input_tokens, one.output_tokens)) + one.unconfirmed for price, one in prices)
    left = None if budget is None else max(budget - used, 0)
    return AuditEstimate(usual.lines, cost, high, left, usual.uncounted)


class _DryJob(Asking):
    dry = True

    def __init__(
        self, plan: Plan, audit: Audit | None, callers: Sequence[Caller], spending: Spending, *, longest: bool
    ) -> None:
        self.settings, self.sheets = json.loads(json.dumps(plan.settings)), dict(plan.inputs)
        self.audit, self.private, self.spending, self.longest = audit, plan.private, spending, longest
        self.callers = {(caller.model, caller.base_url): caller for caller in callers}
        self.name, self.title, self.lines, self.uncounted = "", "", list[Line](), list[str]()
        self.asked: set[str] = set()

    def progress(self, done: int, wanted: int) -> None:
        pass

    def read(self, sheet: str) -> Any:
        return self.sheets.get(sheet)

    def save(self, sheet: str, data: Any) -> None:
        self.sheets[sheet] = data

    @contextmanager
    def stage(self, name: str, title: str, *, optional: bool = False) -> Iterator[None]:
        self.name, self.title = name, title
        try:
            yield
        except Exception as error:
            if not optional:
                raise
            cause = error if isinstance(error, UserError) else f"It met {type(error).__name__}."
            self.uncounted.append(f"“{title}” may not be counted in full. {cause}")

    def answer(self, model: Model, questions: Sequence[Question[Result]]) -> list[Result]:
        if not questions:
            return []
        caller, keys = self.callers[model.name, model.base_url], keys_of(model, questions)
        provider, by_key = model.provider(_quirks(caller)), dict(zip(keys, questions, strict=True))
        results = earlier_results(self.audit.pk, by_key, provider, but=RETRIED) if self.audit else {}
        calls, sizes = defaultdict(list), {}
        for key in by_key.keys() - results.keys():
            request = by_key[key].request(provider)
            calls[call := call_key(provider.endpoint, request, sample=by_key[key].sample)].append(key)
            sizes[call] = by_length(request), provider.ceiling(request)
        for call, _, reply in stored_replies(calls, provider):
            results |= {key: by_key[key].result(reply, provider) for key in calls.pop(call)}
        line = self._line(caller)
        line.stored += len(results)
        for call, alike in calls.items():
            length, ceiling = sizes[call]
            result, tokens = self._stand_in(by_key[alike[0]], call)
            results |= dict.fromkeys(alike, cast(Result, result))
            if call not in self.asked:
                self.asked.add(call)
                line.calls += 1
                line.input_tokens += length
                line.output_tokens += min(tokens, ceiling.output_tokens)
                line.most = [line.most[0] + ceiling.input_tokens, line.most[1] + ceiling.output_tokens]
        return [results[key] for key in keys]

    def _line(self, caller: Caller) -> Line:
        price = self.spending.of(caller).price
        line = next(
            (one for one in self.lines if (one.stage, one.model, one.price) == (self.title, caller.model, price)), None
        )
        if line is None:
            self.lines.append(line := Line(self.title, caller.model, price, self.name))
        return line

    def _stand_in(self, question: Question[Any], call: str) -> tuple[Written | Verdict | Scored, float]:
        """With its length in tokens. Filler differs from call to call, as replies do."""
        if isinstance(question, Rating):
            verdict = Verdict("answered", question.screen.options[0].value)
            return verdict, REASONED_TOKENS if question.reasoning else VERDICT_TOKENS
        if isinstance(question, Scoring):
            return Scored("answered", tuple(Score((text,), (-1.0,), natural=True) for text in question.ask.texts)), 0
        ask = cast(Writing, question).ask
        tokens = ask.chat.max_tokens if self.longest else min(ask.chat.max_tokens, USUAL_TOKENS)
        text = f"{call[:16]} ".ljust(tokens * BYTES_A_TOKEN, "x") if ask.stand_in is None else ask.stand_in
        return Written("answered", text), max(len(text.encode()) / BYTES_A_TOKEN, 1)


def _quirks(caller: Caller) -> list[str]:
    """A new caller's probe would find what the last one's did."""
    alike = Caller.objects.filter(model=caller.model, base_url=caller.base_url, calls__gt=0).order_by("-pk")
    return list((caller.quirks if caller.calls else alike.values_list("quirks", flat=True).first()) or ())
