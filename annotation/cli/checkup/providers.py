"""Keys, local models and the sandbox, and whether the models in use can be reached. Nothing here costs money."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.util import find_spec
from urllib.parse import urlsplit

import httpx2

from annotation.cli.checkup.findings import Finding, Status, ok, warning
from annotation.conf import is_plain_web_address
from annotation.errors import UserError
from annotation.models import Audit, Caller, Judge
from annotation.sandbox.running import why_no_sandbox
from annotation.services.judge_choice import SERVER_VARIABLES, default_server, family_of
from annotation.services.remote_judging import allowed_servers
from annotation.services.roll_call import KEY_VARIABLES, Worker
from judges.anthropic_messages import AnthropicMessages
from judges.embedded import Embedded
from judges.hf.files import Folder, source_named
from judges.keys import key_from
from judges.registry import provider_for
from judges.remote import RemoteChat

HF_LIBRARIES = ("torch", "transformers", "jinja2")
REPLY_SECONDS = 10
UNFINISHED = (Judge.State.RUNNING, Judge.State.PAUSED)


@dataclass
class Use:
    """One server, or one model on this machine."""

    models: set[str] = field(default_factory=set)
    trouble: Status = "warning"  # a failure, if a run is going on with it


def keys(alive: list[Worker]) -> Iterator[Finding]:
    for variable in KEY_VARIABLES:
        try:
            here = bool(key_from(variable, needed=False))
        except UserError as error:
            yield Finding("keys", "failure", str(error))
            continue
        lacking = sum(variable not in worker.keys for worker in alive)
        if lacking and (here or lacking < len(alive)):
            found = f"{variable} is not set for {lacking} of the {len(alive)} live workers."
            yield warning("keys", found, "Restart them with it, as any worker may take any run.")
        else:
            state = "set" if here else "set for the workers, but not here" if alive and not lacking else "not set"
            yield ok("keys", f"{variable} is {state}.")


def local_tools() -> Iterator[Finding]:
    if Embedded().setup_note():
        advice = "Its first use downloads 1 GB. If you need it, let `blindpanel demo` fetch it beforehand."
        yield warning("embedded model", "It is not in the Hugging Face cache.", advice)
    else:
        yield ok("embedded model", "It is in the Hugging Face cache.")
    yield ok("hf extra", "Installed." if _has_hf_extra() else "Not installed. Only hf/ models need it.")
    if reason := why_no_sandbox():
        yield warning("sandbox", reason, "Only `audit personas --run-code` needs it.")
    else:
        yield ok("sandbox", "It runs Python.")


def in_use() -> dict[tuple[str, str], Use]:
    """By family and address, or by model: those of judges and audits that are running or paused."""
    uses = defaultdict[tuple[str, str], Use](Use)
    judges = Judge.objects.filter(state__in=UNFINISHED).values_list("model", "base_url", "state")
    callers = Caller.objects.filter(audit__state__in=UNFINISHED).values_list("model", "base_url", "audit__state")
    for model, base_url, state in (*judges, *callers):
        if family_of(model) in (*SERVER_VARIABLES, "hf"):  # not a panel, and the embedded model has its own check
            use = uses[_place(model, base_url)]
            use.models.add(model.partition("/")[2])
            if state == Audit.State.RUNNING:
                use.trouble = "failure"
    return dict(uses)


def configured() -> dict[tuple[str, str], Use]:
    """The servers that a new judge could be sent to."""
    places = []
    for family, variable in zip(SERVER_VARIABLES, KEY_VARIABLES, strict=True):
        usual = default_server(family)
        places += [(family, url) for url in allowed_servers(family)]
        places += [(family, usual)] if usual or os.environ.get(variable, "").strip() else []
    return {_place(family, url): Use() for family, url in places}


def provider(family: str, where: str, use: Use, alive: list[Worker], *, ask_makers: bool) -> Iterator[Finding]:
    if family == "hf":
        yield _local_model(where, use)
        return
    if where and not is_plain_web_address(where):  # so it may hold a key, and is not shown
        advice = "Write it like http://127.0.0.1:8080/v1, with no key or password in it."
        yield Finding("provider", "failure", f"The address of a server for {family}/ models cannot be used.", advice)
        return
    remote = provider_for(f"{family}/any", where)
    assert isinstance(remote, RemoteChat)
    variable, key = remote.key_variable, key_from(remote.key_variable, needed=False)
    makers_own = urlsplit(remote.endpoint).hostname == urlsplit(remote.service_url).hostname
    if not key and any(variable in worker.keys for worker in alive):
        yield ok("provider", f"{remote.endpoint} was not asked, as only the workers have {variable}.")
    elif makers_own and not key:
        yield Finding("provider", use.trouble, f"{remote.endpoint} needs a key.", f"Set {variable} for the workers.")
    elif makers_own and not ask_makers:
        yield ok("provider", f"{remote.endpoint} has its key set. It is asked only with --ask-providers.")
    else:
        yield _listing(remote, key, use)


def _listing(remote: RemoteChat, key: str, use: Use) -> Finding:
    """Nothing of the reply is shown, as a server may quote the key."""
    where, headers = remote.endpoint, {"Authorization": f"Bearer {key or 'none'}"}
    url = f"{where}/models"
    if isinstance(remote, AnthropicMessages):
        url = f"{where}/v1/models?limit=1000"
        headers |= {"X-Api-Key": key or "none", "Anthropic-Version": "2023-06-01"}
    try:
        reply = httpx2.get(url, headers=headers, timeout=REPLY_SECONDS, follow_redirects=False)
    except httpx2.HTTPError as error:
        advice = "Check the address, and that the server is up."
        return Finding("provider", use.trouble, f"{where} cannot be reached ({type(error).__name__}).", advice)
    if reply.status_code == 401:
        return Finding("provider", use.trouble, f"{where} turns down the key.", f"Check {remote.key_variable}.")
    if reply.is_server_error:
        return Finding("provider", use.trouble, f"{where} answers {reply.status_code}.", "See that server's log.")
    try:
        listed = {one["id"] for one in reply.json()["data"]}
    except (ValueError, LookupError, TypeError):
        advice = "Check the address and the key's rights. Some servers have no such list, and judge all the same."
        return warning("provider", f"{where} answers {reply.status_code}, with no list of models.", advice)
    if missing := sorted(use.models - listed):
        advice = "Check the name. An alias may not be listed, and some servers answer to any name."
        return warning("provider", f"{where} does not list {', '.join(missing)}.", advice)
    return ok("provider", f"{where} answers, and lists {', '.join(sorted(use.models)) or 'its models'}.")


def _local_model(name: str, use: Use) -> Finding:
    if not _has_hf_extra():
        advice = "Where the workers run, install Blindpanel with `pip install '.[hf]'`."
        return Finding("provider", use.trouble, f"hf/{name} needs the hf extra.", advice)
    source = source_named(name)
    if not source.at_hand():
        return warning("provider", f"hf/{name} is not in the Hugging Face cache.", "A worker will download it.")
    if isinstance(source, Folder):
        source.fetch()  # which only looks, and says what is missing
    return ok("provider", f"hf/{name} is on this machine.")


def _place(model: str, base_url: str) -> tuple[str, str]:
    family, _, name = model.partition("/")
    return family, name if family == "hf" else base_url.rstrip("/")


def _has_hf_extra() -> bool:
    return all(map(find_spec, HF_LIBRARIES))
