"""Judges started from the console or the API, by people who may not choose where the operator's keys go."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from django.conf import settings

from annotation.errors import UserError
from annotation.models import Judge, Study
from annotation.services.estimating import Estimate, estimate_run
from annotation.services.events import Actor
from annotation.services.judge_choice import Choice, default_server, family_of, start_chosen
from annotation.services.judge_control import resume_with
from annotation.services.judge_limits import Limits

# Each provider has a list of its own, so that no server gets the other's key.
SERVER_LISTS = {"openai": "JUDGE_URLS", "anthropic": "ANTHROPIC_URLS"}
HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
SAMPLED_ITEMS = 300
OPTION = re.compile(
    r"""(?P<quoted>(?<!\w)'[^']*'|"[^"]*")| with --(?P<means>name|price)\b|(?<![\w-])--(?P<option>[a-z][a-z0-9-]+)"""
)
FIELD_NAMES = {"base-url": "server address", "max-tokens": "limit on the reply's tokens"}


def allowed_servers(family: str) -> list[str]:
    """Besides the default one, which a blank address means."""
    return list(getattr(settings, SERVER_LISTS[family]))


def allowed_local_models() -> list[str]:
    return ["embedded", *(f"hf/{name}" for name in settings.HF_MODELS if HUB_NAME.fullmatch(name))]


def request_judge(study: Study, choice: Choice, *, by: Actor) -> Judge:
    """Start or resume a run. A worker finds it within a few seconds."""
    with without_options():
        return start_chosen(study, _allowed(choice), by=by)


def request_estimate(study: Study, choice: Choice) -> Estimate:
    with without_options():
        return estimate_run(study, _allowed(choice), most_items=SAMPLED_ITEMS)


def request_resume(judge: Judge, limits: Limits, *, by: Actor) -> Judge:
    """Even a judge that was started from the command line must be one that could be started here."""
    check_allowed(judge.model, judge.base_url.rstrip("/"))
    with without_options():
        return resume_with(judge, limits, by=by)


def _allowed(choice: Choice) -> Choice:
    base_url = choice.base_url.strip().rstrip("/") or default_server(choice.model)
    check_allowed(choice.model, base_url)
    return replace(choice, base_url=base_url, name=choice.name or None)


def check_allowed(model: str, base_url: str) -> None:
    family = family_of(model)
    if family == "hf" and model not in allowed_local_models():
        raise UserError("That model is not allowed here. The operator can add its name to BLINDPANEL_HF_MODELS.")
    if family in SERVER_LISTS and base_url not in (*allowed_servers(family), default_server(model)):
        variable = f"BLINDPANEL_{SERVER_LISTS[family]}"
        raise UserError(f"That server is not allowed here for {family}/. The operator can add it to {variable}.")


@contextmanager
def without_options() -> Iterator[None]:
    """Messages are written for the command line."""
    try:
        yield
    except UserError as error:
        raise UserError(OPTION.sub(_as_field, str(error))) from error


def _as_field(found: re.Match[str]) -> str:
    if found["quoted"]:  # the user's own words
        return found[0]
    if found["option"]:
        return FIELD_NAMES.get(found["option"], found["option"])
    return " here" if found["means"] == "price" else ""
