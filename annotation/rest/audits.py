"""Audits. A request never carries a key, or a path on the server."""

from typing import Any

from django.http import FileResponse

from annotation import models
from annotation.audits import attachments, exporting, reporting
from annotation.audits.progress import models_of, progress_of
from annotation.audits.request_studies import StudyRequest, judgments_in, people_choices, preview_study, request_study
from annotation.audits.request_words import reworded, without_commands
from annotation.audits.requesting import CHOICES, AuditRequest, request_audit, request_estimate, request_resume
from annotation.audits.starting import pause_audit
from annotation.formats.toml_file import InvalidSettings, Location, Shape, checked
from annotation.models import Role
from annotation.rest.audit_shapes import (
    Audit,
    AuditDetail,
    AuditEstimate,
    AuditLimits,
    AuditReport,
    AuditStudySize,
    FineTuningQuery,
    NewAudit,
    NewAuditStudy,
    StageEstimate,
)
from annotation.rest.base import ApiView, operation
from annotation.rest.errors import InvalidRequest
from annotation.rest.shapes import Page, PageQuery, file_fields
from annotation.rest.study_shapes import StudyDetail, detail
from annotation.rest.teams import chosen_team
from annotation.services.attachments import MEDIA_TYPES
from annotation.services.permissions import audit_for, audits_of, studies_of


def _checked(shape: type[Shape], given: dict[str, Any], within: Location = ()) -> Shape:
    try:
        return checked(shape, given)
    except InvalidSettings as error:
        raise InvalidRequest(*(((*within, *at), cause) for at, cause in error.problems)) from error


def _described(audit: models.Audit) -> dict[str, Any]:
    stored = {key: getattr(audit, key) for key in ("name", "method", "team", "created_at", "private")}
    return stored | vars(progress_of(audit)) | {"models": models_of(audit), "note": reworded(audit.note)}


class _Audits(ApiView):
    def asked(self, body: NewAudit) -> AuditRequest:
        team, choices = chosen_team(self.user, body.team), _checked(CHOICES[body.method], body.choices, ("choices",))
        files = {key: upload for key in file_fields(NewAudit) if (upload := getattr(body, key))}
        return AuditRequest(choices, files, body.name, body.spending(), team)

    def detail(self, audit: models.Audit) -> AuditDetail:
        audit.refresh_from_db()
        slugs = studies_of(self.user).filter(of_audit__audit=audit).order_by("pk").values_list("slug", flat=True)
        return AuditDetail.model_validate(_described(audit) | {"studies": list(slugs), "history": audit.history})


class Audits(_Audits):
    @operation("list_audits", Role.VIEWER)
    def get(self, query: PageQuery) -> Page[Audit]:
        """List the caller's audits, newest first."""
        audits = audits_of(self.user).defer("definition", "history").prefetch_related("callers")
        return self.page(audits, query, lambda rows: (Audit.model_validate(_described(one)) for one in rows))

    @operation("start_audit", Role.EDITOR, status=202)
    def post(self, body: NewAudit) -> AuditDetail:
        """Start an audit, or resume the one that the same request started.

        A worker takes it up within seconds. Read it until its state is no longer `running`.
        """
        return self.detail(request_audit(self.asked(body), by=self.user)[0])


class Estimates(_Audits):
    @operation("estimate_audit", Role.EDITOR)
    def post(self, body: NewAudit) -> AuditEstimate:
        """Estimate the calls, tokens and cost of starting an audit. It makes no call, and stores nothing."""
        found, notes = request_estimate(self.asked(body))
        stages = [
            StageEstimate.model_validate(
                vars(line)
                | {key: round(getattr(line, key)) for key in ("input_tokens", "output_tokens")}
                | {"cost": line.cost()}
            )
            for line in found.lines
        ]
        return AuditEstimate(calls=found.calls, cost=found.cost, high=found.high, stages=stages, notes=notes)


class _AuditView(_Audits):
    audit: models.Audit

    def find(self, least: Role, /, **path: Any) -> dict[str, Any]:
        self.audit = audit_for(self.user, path.pop("audit"), least)
        return path

    def study(self, body: NewAuditStudy) -> StudyRequest:
        given = body.model_dump(exclude={"settings", "checks"}, exclude_none=True)
        settings = {key: value for key, value in body.settings.items() if value is not None}
        return StudyRequest(_checked(people_choices(self.audit), given), settings, body.checks)


class OneAudit(_AuditView):
    @operation("get_audit", Role.VIEWER)
    def get(self) -> AuditDetail:
        """Read an audit's progress, spend, studies and history."""
        return self.detail(self.audit)


class Pause(_AuditView):
    @operation("pause_audit", Role.EDITOR)
    def post(self) -> AuditDetail:
        """Pause an audit. Replies to calls already made are kept."""
        pause_audit(self.audit, by=self.user)
        return self.detail(self.audit)


class Resume(_AuditView):
    @operation("resume_audit", Role.EDITOR, status=202)
    def post(self, body: AuditLimits) -> AuditDetail:
        """Resume an audit, perhaps with new limits, asking again where calls failed.

        Its models and servers must be on the allow-lists, even if it was started from the command line.
        One that runs model-written code is refused.
        """
        return self.detail(request_resume(self.audit, body.spending(), by=self.user))


class Studies(_AuditView):
    @operation("launch_audit_study", Role.EDITOR, status=201)
    def post(self, body: NewAuditStudy) -> StudyDetail:
        """Launch a blinded study in which people rate some of the audit's material."""
        return detail(request_study(self.audit, self.study(body), by=self.user).study, self.site)


class StudySize(_AuditView):
    @operation("count_audit_study", Role.EDITOR)
    def post(self, body: NewAuditStudy) -> AuditStudySize:
        """Count the judgments that launching would ask for. It makes the same checks, and stores nothing."""
        found = preview_study(self.audit, self.study(body))
        return AuditStudySize(
            items=len(found.materials.items.rows),
            raters_per_item=found.materials.settings.raters_per_item,
            judgments=judgments_in(found.materials),
            launched=found.earlier.study.slug if found.earlier else None,
        )


class ReportData(_AuditView):
    @operation("get_audit_report", Role.VIEWER, files={MEDIA_TYPES["json"]: AuditReport})
    def get(self) -> FileResponse:
        """Read an audit's figures, as far as it has come."""
        return attachments.report_file(self.audit, "json").response()


class ReportFile(_AuditView):
    formats = [name for name in reporting.FORMATS if name != "json"]

    @operation("download_audit_report", Role.VIEWER, files=dict.fromkeys(MEDIA_TYPES[name] for name in formats))
    def get(self, extension: str) -> FileResponse:
        """Download an audit's report, as a page or for a paper."""
        return attachments.report_file(self.audit, extension).response()


class RowsFile(_AuditView):
    formats = list(exporting.FORMATS)

    @operation("export_audit", Role.VIEWER, files=dict.fromkeys(MEDIA_TYPES[name] for name in formats))
    def get(self, extension: str) -> FileResponse:
        """Download the rows behind an audit's report. An aggregate-only audit refuses."""
        with without_commands():
            return attachments.rows_file(self.audit, extension).response()


class FineTuningFile(_AuditView):
    @operation("export_fine_tuning", Role.VIEWER, files={MEDIA_TYPES["zip"]: None})
    def get(self, query: FineTuningQuery) -> FileResponse:
        """Download a STOP audit's idealised or human answers as chat examples, split by seed."""
        with without_commands():
            return attachments.fine_tuning_file(self.audit, query.answers, query.test_share).response()
