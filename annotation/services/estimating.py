"""What a run would cost. It makes no call, loads no model, needs no key and stores nothing."""

import json
import random
from dataclasses import dataclass

from annotation.models import Judge, ModelCall, Rating, Study
from annotation.services.forecasting import Forecast, Tally
from annotation.services.judge_choice import Choice, completed, is_free, judge_named
from annotation.services.judges import check_split, fingerprint
from annotation.services.seating import tuning_items
from judges.prices import Price
from judges.provider import Provider, Usage
from judges.token_guess import TokenGuess, token_guess

RECORDED_CALLS = 50


@dataclass(frozen=True)
class Load:
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None  # US dollars; None without a price


@dataclass(frozen=True)
class Estimate:
    """`low` and `high` are both expected. They differ only where the judge's answers decide how many steps follow."""

    items: int
    items_read: int  # fewer when the figures are scaled up from a sample
    low: Load
    high: Load
    most: Load  # with each call at its ceiling
    already_rated: int
    from_stored_replies: int
    repeated: int
    guess: TokenGuess
    free: bool
    price: Price | None
    budget_left: float | None
    name_taken: bool  # by other settings


def estimate_run(study: Study, choice: Choice, *, most_items: int | None = None) -> Estimate:
    choice = completed(study, choice)
    mark = fingerprint(study, choice.model, choice.base_url, choice.settings)
    named = judge_named(study, choice.judge_name)
    own = named if named and named.fingerprint == mark else None
    judge = own or Judge(model=choice.model, base_url=choice.base_url, definition=choice.settings.stored())
    precedent = _precedent(judge)
    if judge.quirks is None and precedent:
        judge.quirks = precedent.quirks  # its probe would find the same

    items = _item_ids(study, tuning_only=choice.tuning_only)
    read = random.Random(0).sample(items, most_items) if most_items and len(items) > most_items else items
    forecast, scale = Forecast(study, judge), len(items) / max(len(read), 1)
    forecast.count(read)
    guess, free, price = _guess(judge, precedent, forecast.provider), is_free(choice.model), choice.limits.price

    def load(tally: Tally, input_tokens: float, output_tokens: float) -> Load:
        usage = Usage(round(input_tokens * scale), round(output_tokens * scale))
        cost = 0.0 if free else price.of(usage) if price else None
        return Load(round(tally.calls * scale), usage.input_tokens, usage.output_tokens, cost)

    def written(tally: Tally) -> float:
        """Some servers bill hidden reasoning past the reply's limit, so the limit does not cap what was recorded."""
        return tally.calls * guess.reply if guess.reply_recorded else min(tally.calls * guess.reply, tally.most_output)

    def expected(tally: Tally) -> Load:
        return load(tally, tally.length * guess.scale, written(tally))

    most = forecast.most
    return Estimate(
        items=len(items),
        items_read=len(read),
        low=expected(forecast.fewest),
        high=expected(most),
        most=load(most, max(most.most_input, most.length * guess.scale), max(most.most_output, written(most))),
        already_rated=round(forecast.rated * scale),
        from_stored_replies=round(most.stored * scale),
        repeated=round(most.repeated * scale),
        guess=guess,
        free=free,
        price=price,
        budget_left=None if free else _budget_left(judge, choice),
        name_taken=bool(named and not own and (named.calls or named.state != Judge.State.PAUSED)),
    )


def _item_ids(study: Study, *, tuning_only: bool) -> list[int]:
    if tuning_only:
        check_split(study.pk)
    items = tuning_items(study) if tuning_only else study.items.filter(position__lte=study.item_count)
    return list(items.order_by("position").values_list("pk", flat=True))


def _precedent(judge: Judge) -> Judge | None:
    """The judge that says most of this one's calls: itself, or the latest with its model and server."""
    if judge.calls:
        return judge
    server = judge.base_url.rstrip("/")
    alike = Judge.objects.filter(model=judge.model, base_url__in=[server, f"{server}/"], calls__gt=0).order_by("-pk")
    return max(alike[:20], key=lambda other: _reply_alike(judge, other), default=None)


def _reply_alike(judge: Judge, other: Judge) -> bool:
    return all(getattr(judge.settings, key) == getattr(other.settings, key) for key in ("reasoning", "max_tokens"))


def _guess(judge: Judge, precedent: Judge | None, provider: Provider) -> TokenGuess:
    recorded = []
    if precedent and provider.remote:
        ratings = Rating.objects.filter(assignment__rater=precedent.rater_id).exclude(call=None)
        calls = ModelCall.objects.filter(pk__in=list(ratings.values_list("call", flat=True)[:RECORDED_CALLS]))
        for request, reply in calls.values_list("request", "reply").iterator(chunk_size=10):
            if usage := provider.read(json.loads(reply)).usage:
                recorded.append((json.loads(request), usage))
    alike = bool(precedent and _reply_alike(judge, precedent))
    return token_guess(recorded, reasoning=judge.settings.reasoning, like_replies=alike)


def _budget_left(judge: Judge, choice: Choice) -> float | None:
    budget = choice.limits.columns().get("budget", judge.budget)
    price = choice.limits.price  # starting it would cost its past calls again at this one
    spent = price.of(Usage(judge.input_tokens, judge.output_tokens)) if price else judge.spent
    return None if budget is None else max(float(budget) - spent - judge.unconfirmed, 0)
