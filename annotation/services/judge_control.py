"""A researcher's pause, resume or cancellation of a judge that exists."""

from django.db import transaction

from annotation.errors import UserError
from annotation.models import Judge
from annotation.models.judge import PANEL
from annotation.services import judges
from annotation.services.events import Actor, log
from annotation.services.judge_choice import log_money, priced
from annotation.services.judge_limits import Limits


def _check_has_run(judge: Judge) -> None:
    if judge.model == PANEL:
        raise UserError(f"{judge.rater.name} is a panel, so it has no run of its own. It follows its judges.")


@transaction.atomic
def request_pause(judge: Judge, *, by: Actor) -> None:
    _check_has_run(judge)
    if judge.state == Judge.State.RUNNING:
        judges.pause_judge(judge.pk, "It was paused by a researcher.")
        log(judge.rater.study, by, "paused a judge", judge.rater.name)
        judge.refresh_from_db()


def request_cancel(judge: Judge, *, by: Actor) -> None:
    _check_has_run(judge)
    judges.cancel_judge(judge, by=by)


def resume_with(judge: Judge, limits: Limits, *, worker: str = "", by: Actor = None) -> Judge:
    in_full = priced(limits, judge.model, judge.base_url, judge)
    resumed = judges.resume_judge(judge, limits=in_full, worker=worker, by=by)
    log_money(resumed, limits, judge.price, by)
    return resumed
