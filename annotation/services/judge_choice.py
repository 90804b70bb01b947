"""All that a user chooses when starting a judge, with what they left out filled in."""

import os
from dataclasses import dataclass, replace

from annotation.formats.text import dollars, suggestion
from annotation.models import Judge, Study
from annotation.models.run import Payer
from annotation.services.events import Actor, log
from annotation.services.judge_limits import Limits
from annotation.services.judge_words import per_million
from annotation.services.judges import start_judge
from annotation.services.permissions import NotFound
from judges.price_list import read_price_list
from judges.prices import Price
from judges.registry import provider_for
from judges.settings import JudgeSettings

SERVER_VARIABLES = {"openai": "OPENAI_BASE_URL", "anthropic": "ANTHROPIC_BASE_URL"}


@dataclass(frozen=True)
class Choice:
    model: str
    base_url: str = ""
    name: str | None = None
    settings: JudgeSettings = JudgeSettings()
    limits: Limits = Limits()
    tuning_only: bool = False

    @property
    def judge_name(self) -> str:
        return self.model if self.name is None else self.name


def family_of(model: str) -> str:
    return model.partition("/")[0]


def is_free(model: str) -> bool:
    """It runs on this machine, or is a panel."""
    return family_of(model) not in SERVER_VARIABLES


def default_server(model: str) -> str:
    """Whoever has pointed a provider's client elsewhere does not expect their items to go to that provider."""
    return os.environ.get(SERVER_VARIABLES.get(family_of(model), ""), "").strip().rstrip("/")


def judge_named(study: Study, name: str) -> Judge | None:
    if not name.isprintable():  # no judge's is, and PostgreSQL refuses to look for a NUL
        return None
    return Judge.objects.filter(rater__study=study, rater__name=name).select_related("rater__study").first()


def find_judge(study: Study, name: str) -> Judge:
    if judge := judge_named(study, name):
        return judge
    names = list(Judge.objects.filter(rater__study=study).order_by("pk").values_list("rater__name", flat=True))
    known = f" Its judges are {', '.join(names)}." if names else " None has been started."
    raise NotFound(f"This study has no judge named {name[:200]!r}.{suggestion(name, names) or known}")


def judge_numbered(study: Study, number: int) -> Judge:
    if judge := Judge.objects.filter(rater__study=study, pk=number).select_related("rater__study").first():
        return judge
    raise NotFound("This study has no judge with that id. Its list of judges gives their ids.")


def completed(study: Study, choice: Choice) -> Choice:
    choice = replace(choice, base_url=choice.base_url or default_server(choice.model))
    earlier = judge_named(study, choice.judge_name)
    same = earlier and (earlier.model, earlier.base_url.rstrip("/")) == (choice.model, choice.base_url.rstrip("/"))
    return replace(choice, limits=priced(choice.limits, choice.model, choice.base_url, earlier if same else None))


def priced(limits: Limits, model: str, base_url: str, earlier: Payer | None) -> Limits:
    """A price given now goes first, then one given to the judge before, then the list's, then the list's last."""
    if is_free(model):
        return limits.model_copy(update={"price": None})
    if given := limits.price or (earlier.price if earlier and not earlier.price_listed else None):
        return limits.model_copy(update={"price": given})
    listed = read_price_list().of(model, provider_for(model, base_url).endpoint)
    return limits.model_copy(update={"price": listed or (earlier.price if earlier else None), "price_listed": True})


def start_chosen(study: Study, choice: Choice, *, worker: str = "", by: Actor = None) -> Judge:
    earlier = judge_named(study, choice.judge_name)
    judge = start_judge(study, **vars(completed(study, choice)), worker=worker, by=by)
    log_money(judge, choice.limits, earlier.price if earlier else None, by)
    return judge


def log_money(judge: Judge, given: Limits, old_price: Price | None, by: Actor) -> None:
    study, name = judge.rater.study, judge.rater.name
    if given.budget is not None:
        log(study, by, "set a judge's budget", f"{name}: {'none' if judge.budget is None else dollars(judge.budget)}")
    if judge.price and (given.price or old_price not in (None, judge.price)):
        source = ", from the price list" if judge.price_listed else ""
        log(study, by, "set a judge's price", f"{name}: {per_million(judge.price)}{source}")


def other_with_budget(judge: Judge) -> str | None:
    """If this paid judge has no budget, the name of one that has. Its user may think that it covers both."""
    if is_free(judge.model) or judge.budget is not None or judge.calls:
        return None
    budgeted = Judge.objects.filter(rater__study=judge.rater.study_id).exclude(budget=None)
    return budgeted.order_by("pk").values_list("rater__name", flat=True).last()
