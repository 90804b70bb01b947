"""Writing one study's archive."""

from typing import Any, BinaryIO

from django.db.models import Model, Sum
from pydantic import AwareDatetime, BaseModel, Field

from annotation import models
from annotation.formats.snapshot_file import Total, Writer
from annotation.models import AuditStudy, Flight, ModelCall, Study
from annotation.services.backups.replies import calls_of
from annotation.services.backups.rows import one_moment, write_rows
from annotation.services.backups.schemas import new_header

# Each table after those that it refers to, with the way from it to its study.
CARRIED: dict[type[Model], str] = {
    Study: "pk",
    models.Item: "study",
    models.CheckItem: "study",
    models.Split: "study",
    models.ItemPart: "item__study",
    models.Rater: "study",
    models.Judge: "rater__study",
    models.Trial: "rater__study",
    models.Assignment: "study",
    ModelCall: "",  # see replies.py
    models.Rating: "assignment__study",
    models.PlatformStudy: "study",
    models.BonusBatch: "study",
    models.Bonus: "batch__study",
    models.Event: "study",
}
LEFT_OUT: dict[type[Model], str] = {
    **dict.fromkeys([models.Team, models.Membership], "the installation's; the header names the team"),
    **dict.fromkeys([models.ApiToken, models.SignInLink], "secrets of the installation's accounts"),
    **dict.fromkeys([models.Audit, models.Caller, models.Answer, models.Sheet], "an audit's, which may be private"),
    AuditStudy: "in the header, to be tied again where the audit is",
    Flight: "in the header, as the money that they hold",
    models.Line: "a server's rate limit, which all studies share",
    models.Draft: "not yet a study",
}


class AuditTie(BaseModel):
    name: str
    fingerprint: str
    created_at: AwareDatetime
    purpose: str = Field(max_length=20)
    design: dict[str, Any]


class About(BaseModel):
    """What the header says of the study."""

    slug: str
    team: str | None = None
    audit: AuditTie | None = None
    in_flight: dict[int, float] = {}  # the most that each judge's unanswered calls can cost, by its id


def write_archive(study: Study, file: BinaryIO) -> dict[str, Total]:
    with one_moment():
        header = new_header("archive")
        study = Study.objects.get(pk=study.pk)
        header.about = _about(study).model_dump(mode="json")
        writer = Writer(file, header)
        for model, way in CARRIED.items():
            if model is Study:
                write_rows(writer, Study.objects.filter(pk=study.pk), blank=["team_id"])
            else:
                for rows in calls_of(study) if model is ModelCall else [model._base_manager.filter(**{way: study})]:
                    write_rows(writer, rows)
        writer.close()
    return writer.totals


def _about(study: Study) -> About:
    tie = None
    if link := AuditStudy.objects.filter(study=study).select_related("audit").first():
        own = {name: getattr(link.audit, name) for name in ("name", "fingerprint", "created_at")}
        tie = AuditTie(**own, purpose=link.purpose, design=link.design)
    flights = Flight.objects.filter(judge__rater__study=study).values_list("judge").annotate(Sum("ceiling"))
    return About(slug=str(study.slug), team=study.team.name if study.team else None, audit=tie, in_flight=dict(flights))
