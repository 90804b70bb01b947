"""Working on an audit. Celery, the embedded worker and the command line all call `work_audit`."""

import logging
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Sum

from annotation.audits.calling import Halted, Round, discreet, while_held
from annotation.audits.methods import method_named
from annotation.audits.plan import Model
from annotation.audits.questions import Asking, Question, Result, keys_of
from annotation.audits.sheets import packed, read_sheet, save_sheet
from annotation.errors import UserError
from annotation.models import Audit
from annotation.services.judge_limits import OverBudget, over_budget
from annotation.services.leases import held_by, keeping_lease, redeem_message, take_lease

AUDITS_AT_ONCE = 2  # in one worker, beside its judges, as an audit keeps its thread until it ends
OPTIONAL_PATIENCE = 120.0  # seconds of an outage, before an optional stage is given up
OPTIONAL_SHEETS = "optional_sheets"  # the names of those that each optional stage saved when it last ended
DATABASE_AWAY = (OperationalError, InterfaceError)
logger = logging.getLogger(__name__)
_places = threading.Semaphore(AUDITS_AT_ONCE)


def work_in_background(audit_id: int, worker: str, *, stop: threading.Event) -> None:
    """With no place free it does nothing, and a later sweep finds the audit."""
    if _places.acquire(blocking=False):
        try:
            if holder := redeem_message(audit_id, worker, Audit):
                work_audit(audit_id, holder, stop=stop)
        finally:
            _places.release()


def work_audit(audit_id: int, worker: str, *, stop: threading.Event | None = None) -> None:
    """Until it ends or pauses, or `stop` is set. It returns once the calls in flight are stored."""
    if not take_lease(audit_id, worker, Audit):
        return
    audit, run = Audit.objects.get(pk=audit_id), held_by(audit_id, worker, Audit)
    ending: dict[str, Any] = {"state": Audit.State.PAUSED}
    try:
        with keeping_lease(audit_id, worker, Audit):
            method_named(audit.method).run(_Job(audit, worker, stop or threading.Event()))
        ending = {"state": Audit.State.FINISHED, "note": ""}
    except Halted:
        ending = {"note": ""}
    except OverBudget:
        ending |= {"note": _at_budget(audit), "at_budget": True}
    except DATABASE_AWAY:
        raise  # the lease will lapse, and the audit be picked up again
    except Exception as error:  # left running, a fault that repeats would be met again by every sweep, for ever
        ending["note"] = _explained(audit, error)
    with transaction.atomic():
        now = run.select_for_update(no_key=True).values_list("state", "history").first()
        # If it was resumed or funded meanwhile, this ending is out of date, and the audit is gone through again.
        run.update(**(ending if now == (Audit.State.RUNNING, audit.history) else {"note": ""}), worker="", pace=None)


def _explained(audit: Audit, error: Exception) -> str:
    """A fault of ours is logged. Its message may quote any text, so a private audit's log has only the place."""
    if isinstance(error, UserError):
        return discreet(audit, str(error))
    place = "".join(traceback.format_tb(error.__traceback__)) if audit.private else ""
    logger.error("An audit met %s.\n%s", type(error).__name__, place, exc_info=not audit.private and error)
    return f"The worker met {type(error).__name__}; see its log."


def _at_budget(audit: Audit) -> str:
    audit.refresh_from_db(fields=["budget"])
    money = audit.callers.aggregate(spent=Sum("spent"), unconfirmed=Sum("unconfirmed"))
    return over_budget(audit.budget or 0, **money)


class _Job(Asking):
    dry = False

    def __init__(self, audit: Audit, worker: str, stop: threading.Event) -> None:
        self.audit, self.worker, self.stop, self.settings = audit, worker, stop, audit.definition
        self.run, self.private = held_by(audit.pk, worker, Audit), audit.private
        self.stages: list[dict[str, Any]] = []
        self.optional, self.saved = False, set[str]()  # of the present stage

    def progress(self, done: int, wanted: int) -> None:
        if self.stop.is_set() or not self.run.filter(state=Audit.State.RUNNING).update(done=done, wanted=wanted):
            raise Halted

    def read(self, sheet: str) -> Any:
        return read_sheet(self.audit, sheet)

    def save(self, sheet: str, data: Any) -> None:
        data = packed(data)
        with while_held(self.audit, self.worker):
            save_sheet(self.audit, sheet, data)
        self.saved.add(sheet)

    @contextmanager
    def stage(self, name: str, title: str, *, optional: bool = False) -> Iterator[None]:
        entry = {"name": name, "title": title, "state": "running", "note": ""}
        self.stages.append(entry)
        self.optional, self.saved = optional, set()
        self.run.update(stages=self.stages, done=0, wanted=0, pace=None)
        try:
            yield
            entry["state"] = "done"
        except Exception as error:
            if not optional or isinstance(error, (Halted, OverBudget, *DATABASE_AWAY)):
                raise
            entry |= {"state": "failed", "note": _explained(self.audit, error)}
        if optional:
            self._drop_stale_sheets(name)
        self.optional = False
        self.run.update(stages=self.stages)

    def _drop_stale_sheets(self, stage: str) -> None:
        """Or a stage that once passed, and now fails, would still have figures in the report."""
        with while_held(self.audit, self.worker):
            earlier = self.read(OPTIONAL_SHEETS) or {}
            self.audit.sheets.filter(name__in=set(earlier.get(stage, ())) - self.saved).delete()
            save_sheet(self.audit, OPTIONAL_SHEETS, packed(earlier | {stage: sorted(self.saved)}))

    def answer(self, model: Model, questions: Sequence[Question[Result]]) -> list[Result]:
        if not questions:
            return []
        keys = keys_of(model, questions)
        round = Round(self.audit, self.worker, model, dict(zip(keys, questions, strict=True)), self.stop)
        results = round.finish(OPTIONAL_PATIENCE if self.optional else None)
        return [results[key] for key in keys]
