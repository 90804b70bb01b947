"""The addresses that a researcher hands out."""

from dataclasses import dataclass

from django.http import HttpRequest

from annotation import conf
from annotation.formats.recruiting_settings import GROUP_PARAMETER
from annotation.models import Study
from annotation.services.admitting import group_keys, pool_for


@dataclass(frozen=True)
class Link:
    group: str | None  # None: for everyone
    url: str


def site_of(request: HttpRequest) -> str:
    """The public address, or without one the address at which this request came."""
    return conf.configured_url() or request.build_absolute_uri("/").rstrip("/")


def rater_links(study: Study, site: str) -> list[Link]:
    """`site` is the public address. On Prolific a link has the placeholders that Prolific fills in."""
    recruiting, names = study.settings.recruiting, study.settings.parameters
    slots = {names.participant: "PROLIFIC_PID", names.study: "STUDY_ID", names.submission: "SESSION_ID"}
    prolific = recruiting and recruiting.platform == "prolific"
    query = [f"{name}={{{{%{slot}%}}}}" for name, slot in slots.items()] if prolific else []
    queries: dict[str | None, list[str]] = {None: query} if pool_for(study, None) else {}
    queries |= {group: [f"{GROUP_PARAMETER}={key}", *query] for group, key in group_keys(study).items()}
    return [
        Link(group, f"{site}/s/{study.slug}/" + (f"?{'&'.join(parts)}" if parts else ""))
        for group, parts in queries.items()
    ]
