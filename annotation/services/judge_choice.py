"""All that a user chooses when starting a judge, with what they left out filled in."""

import os
from dataclasses import dataclass, replace

from annotation.formats.text import dollars, suggestion
from annotation.models import Judge, Study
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
    stored = earlier.price if earlier and same else None
    return replace(choice, limits=priced(choice.limits, choice.model, choice.base_url, stored))


def priced(limits: Limits, model: str, base_url: str, stored: Price | None) -> Limits:
    """A price given now goes first, then the one that the judge has run at, then the list's."""
    if is_free(model):
        return limits.model_copy(update={"price": None})
    price = limits.price or stored or read_price_list().of(model, provider_for(model, base_url).endpoint)
    return limits.model_copy(update={"price": price})


def start_chosen(study: Study, choice: Choice, *, worker: str = "", by: Actor = None) -> Judge:
    judge = start_judge(study, **vars(completed(study, choice)), worker=worker, by=by)
    log_money(judge, choice.limits, by)
    return judge


def log_money(judge: Judge, given: Limits, by: Actor) -> None:
    study, name = judge.rater.study, judge.rater.name
    if given.budget is not None:
        log(study, by, "set a judge's budget", f"{name}: {'none' if judge.budget is None else dollars(judge.budget)}")
    if given.price and judge.price:
        log(study, by, "set a judge's price", f"{name}: {per_million(judge.price)}")
