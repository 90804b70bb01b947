"""Model judges. They are addressed by number, as their names hold slashes. A request never carries a key."""

from collections.abc import Sequence
from typing import Any

from annotation import models
from annotation.errors import UserError
from annotation.models import Role
from annotation.models.judge import PANEL
from annotation.rest.base import StudyView, operation
from annotation.rest.judge_shapes import (
    Judge,
    JudgeDetail,
    JudgeEstimate,
    JudgeOutcome,
    JudgePrompt,
    NewJudge,
    NewLimits,
)
from annotation.rest.shapes import Page, PageQuery
from annotation.services.estimate_words import caveats
from annotation.services.judge_choice import judge_numbered
from annotation.services.judge_control import request_cancel, request_pause
from annotation.services.judge_prompt import first_prompt
from annotation.services.progress import judge_outcomes, overviews
from annotation.services.remote_judging import request_estimate, request_judge, request_resume


class JudgesView(StudyView):
    def described(self, judges: Sequence[models.Judge]) -> list[dict[str, Any]]:
        runs = {run.id: run for run in overviews([self.study])[0].judges}
        return [vars(runs[one.pk]) | {"base_url": one.base_url or None} for one in judges]

    def detail(self, judge: models.Judge) -> JudgeDetail:
        outcomes = [JudgeOutcome(status=status, detail=why, count=n) for status, why, n in judge_outcomes(judge)]
        limits = {key: getattr(judge, key) for key in ("price", "concurrency", "per_minute", "timeout")}
        more = {"outcomes": outcomes, "settings": judge.definition, "quirks": judge.quirks or []}
        return JudgeDetail.model_validate(self.described([judge])[0] | limits | more)


class Judges(JudgesView):
    @operation("list_judges", Role.VIEWER)
    def get(self, query: PageQuery) -> Page[Judge]:
        """List a study's judges, how far each has come, and what it has spent."""
        judges = models.Judge.objects.filter(rater__study=self.study).order_by("pk")
        return self.page(judges, query, lambda rows: map(Judge.model_validate, self.described(rows)))

    @operation("start_judge", Role.EDITOR, status=202)
    def post(self, body: NewJudge) -> JudgeDetail:
        """Start a judge, or resume the one of that name.

        A worker takes it up within seconds. Read it until its state is no longer `running`.
        """
        return self.detail(request_judge(self.study, body.choice(), by=self.user))


class Estimates(JudgesView):
    @operation("estimate_judge", Role.EDITOR)
    def post(self, body: NewJudge) -> JudgeEstimate:
        """Estimate the calls, tokens and cost of starting a judge. It makes no call, and stores nothing."""
        estimate = request_estimate(self.study, body.choice())
        return JudgeEstimate.model_validate(vars(estimate) | {"notes": list(caveats(estimate))})


class OneJudge(JudgesView):
    @operation("get_judge", Role.VIEWER)
    def get(self, id: int) -> JudgeDetail:
        """Read a judge, with its settings and the count of each outcome."""
        return self.detail(judge_numbered(self.study, id))


class Prompt(JudgesView):
    @operation("get_judge_prompt", Role.VIEWER)
    def get(self, id: int) -> JudgePrompt:
        """Read what a judge is sent for the first item, or for the first tuning item of a split study."""
        judge = judge_numbered(self.study, id)
        if judge.model == PANEL:
            raise UserError("A panel has no prompt of its own. Read those of its judges.")
        return JudgePrompt.model_validate(first_prompt(judge))


class Pause(JudgesView):
    @operation("pause_judge", Role.EDITOR)
    def post(self, id: int) -> JudgeDetail:
        """Pause a judge. Replies to calls already made are kept."""
        judge = judge_numbered(self.study, id)
        request_pause(judge, by=self.user)
        return self.detail(judge)


class Resume(JudgesView):
    @operation("resume_judge", Role.EDITOR, status=202)
    def post(self, id: int, body: NewLimits) -> JudgeDetail:
        """Resume a judge, perhaps with new limits, asking again where calls failed.

        Its server must be on the allow-list, even if it was started from the command line.
        """
        return self.detail(request_resume(judge_numbered(self.study, id), body.limits(), by=self.user))


class Cancel(JudgesView):
    @operation("cancel_judge", Role.EDITOR)
    def post(self, id: int) -> JudgeDetail:
        """End a judge's run. Its ratings stay. It cannot be resumed, only started again."""
        judge = judge_numbered(self.study, id)
        request_cancel(judge, by=self.user)
        return self.detail(judge)
