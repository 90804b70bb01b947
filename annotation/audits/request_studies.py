"""An audit's human study, launched from the console or the API."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from annotation.audits.methods import people_of
from annotation.audits.request_sizes import check_small
from annotation.audits.request_words import in_web_words
from annotation.audits.studies import Extras, Preview, preview
from annotation.errors import UserError
from annotation.formats.materials import Materials
from annotation.formats.study_extras import read_extras
from annotation.formats.uploads import Upload
from annotation.models import Audit, AuditStudy
from annotation.services.events import Actor

MOST_JUDGMENTS = 500_000


@dataclass(frozen=True)
class StudyRequest:
    choices: BaseModel  # the method's PeopleChoices
    settings: Mapping[str, Any] = field(default_factory=dict)  # a `checks` among them is a name, and is never opened
    checks: Upload | None = None


def people_choices(audit: Audit) -> type[BaseModel]:
    shape: type[BaseModel] = people_of(audit).PeopleChoices
    return shape


def settings_in(upload: Upload) -> dict[str, Any]:
    check_small(upload)
    with upload.on_disk() as path:
        return read_extras(path)


def judgments_in(materials: Materials) -> int:
    """At most, as a progression may end early. Checks are not counted."""
    steps = sum(row.steps + ("cfprompt" in row.content) for row in materials.items.rows)
    return steps * materials.settings.raters_per_item


def preview_study(audit: Audit, asked: StudyRequest) -> Preview:
    with _extras(asked) as extras:
        found = preview(people_of(audit).launch_people, audit, asked.choices, extras)
    if found.earlier and found.earlier.study.team_id != audit.team_id:
        raise UserError("These choices gave a study that is now another team's. For a new one, change the seed.")
    if (judgments := judgments_in(found.materials)) > MOST_JUDGMENTS:
        limit = f"the limit here is {MOST_JUDGMENTS:,}"
        raise UserError(f"That asks for {judgments:,} judgments, and {limit}. Choose fewer items or raters.")
    return found


def request_study(audit: Audit, asked: StudyRequest, *, by: Actor) -> AuditStudy:
    if earlier := preview_study(audit, asked).earlier:
        return earlier
    with _extras(asked) as extras:
        link: AuditStudy = people_of(audit).launch_people(audit, asked.choices, extras=extras, by=by)
    return link


@contextmanager
def _extras(asked: StudyRequest) -> Iterator[Extras]:
    with in_web_words(), ExitStack() as stack:
        if asked.checks:
            yield Extras({**asked.settings, "checks": asked.checks.name}, stack.enter_context(asked.checks.on_disk()))
        else:
            yield Extras(asked.settings)
