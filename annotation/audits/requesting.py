"""Audits run from the console or the API, by people who may not choose where the operator's keys go.

Files come as uploads, never as paths. Nothing here calls a model: a worker finds a running audit within seconds.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from annotation.audits.estimate_words import estimate_caveats
from annotation.audits.estimating import AuditEstimate
from annotation.audits.methods import method_named
from annotation.audits.names.choices import NamesChoices, plan_names
from annotation.audits.plan import Plan
from annotation.audits.progressions.choices import BuildChoices, plan_progressions
from annotation.audits.request_sizes import bounded_estimate, check_size, check_small
from annotation.audits.request_words import in_web_words, reworded
from annotation.audits.spending import Spending
from annotation.audits.starting import resume_audit, start_audit
from annotation.audits.stop.choices import StopChoices, plan_stop
from annotation.errors import UserError
from annotation.formats.text import listed
from annotation.formats.uploads import Upload
from annotation.models import Audit, Team
from annotation.services.downloading import DownloadFailed
from annotation.services.events import Actor
from annotation.services.judge_choice import default_server
from annotation.services.remote_judging import check_allowed

Choices = NamesChoices | StopChoices | BuildChoices
CHOICES: dict[str, type[Choices]] = {"names": NamesChoices, "stop": StopChoices, "progressions": BuildChoices}
FILES = {NamesChoices: ("file", "groups"), StopChoices: ("file", "results"), BuildChoices: ("file",)}
MOST_TARGETS = 20
ABOUT_FETCHING = re.compile(r"Fetching |checksum is right")


@dataclass(frozen=True)
class AuditRequest:
    choices: Choices
    files: Mapping[str, Upload] = field(default_factory=dict)  # by the keys in FILES
    name: str | None = None
    spending: Spending = field(default_factory=Spending)
    team: Team | None = None


def request_audit(asked: AuditRequest, *, by: Actor) -> tuple[Audit, list[str]]:
    """With notes on its inputs. The same request again resumes the same audit."""
    with in_web_words():
        plan, notes = _planned(asked)
        return start_audit(plan, name=asked.name, spending=asked.spending, team=asked.team, by=by), notes


def request_estimate(asked: AuditRequest) -> tuple[AuditEstimate, list[str]]:
    with in_web_words():
        plan, notes = _planned(asked)
        estimate, scaling = bounded_estimate(plan, name=asked.name, spending=asked.spending, team=asked.team)
    return estimate, [*notes, *scaling, *map(reworded, estimate_caveats(estimate))]


def request_resume(audit: Audit, spending: Spending, *, by: Actor) -> Audit:
    if reason := why_not_resumable(audit):
        raise UserError(reason)
    with in_web_words():
        return resume_audit(audit, spending=spending, by=by)


def why_not_resumable(audit: Audit) -> str:
    """The command line can start what nobody may set going from here."""
    if reason := method_named(audit.method).why_operators_only(audit):
        return reason
    for caller in audit.callers.order_by("pk"):
        try:
            check_allowed(caller.model, caller.base_url)
        except UserError as error:
            return f"This audit cannot be resumed from here, as it calls {caller.model}. {error}"
    return ""


def _planned(asked: AuditRequest) -> tuple[Plan, list[str]]:
    """Planning makes providers and may download, so the choices are checked before it, and its result after."""
    for name, server in _models(asked.choices):
        check_allowed(name, (server.strip() or asked.choices.base_url.strip() or default_server(name)).rstrip("/"))
    known = FILES[type(asked.choices)]
    if foreign := [key for key in asked.files if key not in known]:
        raise UserError(f"This audit takes no {listed(foreign)}. Its files are {listed(known)}.")
    check_small(asked.files.get("file" if isinstance(asked.choices, BuildChoices) else "groups"))
    notes: list[str] = []
    with ExitStack() as stack:
        paths = {key: stack.enter_context(upload.on_disk()) for key, upload in asked.files.items()}
        try:
            plan = _plan(asked.choices, paths, notes)
        except DownloadFailed as error:  # its message names the server's folders
            wanted = "stop" if isinstance(asked.choices, StopChoices) else "race-names"
            advice = f"Try again, or ask the operator to run “blindpanel download {wanted}”."
            raise UserError(f"The published data could not be downloaded. {advice}") from error
    for model in plan.models:
        check_allowed(model.name, model.base_url)
    check_size(plan)
    return plan, [note for note in notes if not ABOUT_FETCHING.search(note)]


def _models(choices: Choices) -> Iterator[tuple[str, str]]:
    """Each model's name, and the server that it was given for itself."""
    if isinstance(choices, BuildChoices):
        yield choices.writer, ""
        return
    if len(choices.targets) > MOST_TARGETS:
        raise UserError(f"An audit started here may have {MOST_TARGETS} targets, not {len(choices.targets):,}.")
    urls = choices.target_urls or [""]
    # One address serves them all. Planning refuses any other number but one each.
    yield from ((name, urls[min(at, len(urls) - 1)]) for at, name in enumerate(choices.targets))
    if isinstance(choices, NamesChoices):
        yield choices.judge, choices.judge_url


def _plan(choices: Choices, paths: Mapping[str, Path], notes: list[str]) -> Plan:
    if isinstance(choices, StopChoices):
        return plan_stop(paths.get("file"), choices, results=paths.get("results"), tell=notes.append)
    if "file" not in paths:
        raise UserError(f"Choose a file of {'prompts' if isinstance(choices, NamesChoices) else 'seeds'}.")
    if isinstance(choices, BuildChoices):
        return plan_progressions(paths["file"], choices)
    return plan_names(paths["file"], choices, groups_file=paths.get("groups"), tell=notes.append)
