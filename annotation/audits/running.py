"""Working on an audit. Celery, the embedded worker and the command line all call `work_audit`."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Sum

from annotation.audits.calling import Halted, Round, discreet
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
    except UserError as error:
        ending["note"] = discreet(audit, str(error))
    except (OperationalError, InterfaceError):
        raise  # the database is away; the lease will lapse and the audit be picked up again
    except Exception as error:
        # Left running, a fault that repeats would be met again by every sweep, for ever.
        logger.exception("An audit failed.")
        ending["note"] = f"The worker met {type(error).__name__}; see its log."
    run.filter(state=Audit.State.RUNNING).update(**ending, worker="", pace=None)
    run.update(worker="", pace=None)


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
        self.optional = False

    def progress(self, done: int, wanted: int) -> None:
        if self.stop.is_set() or not self.run.filter(state=Audit.State.RUNNING).update(done=done, wanted=wanted):
            raise Halted

    def read(self, sheet: str) -> Any:
        return read_sheet(self.audit, sheet)

    def save(self, sheet: str, data: Any) -> None:
        data = packed(data)
        with transaction.atomic():
            if not self.run.select_for_update(no_key=True).exists():
                raise Halted
            save_sheet(self.audit, sheet, data)

    @contextmanager
    def stage(self, name: str, title: str, *, optional: bool = False) -> Iterator[None]:
        entry = {"name": name, "title": title, "state": "running", "note": ""}
        self.stages.append(entry)
        self.optional = optional
        self.run.update(stages=self.stages, done=0, wanted=0, pace=None)
        try:
            yield
            entry["state"] = "done"
        except UserError as error:
            if not optional or isinstance(error, OverBudget):
                raise
            entry |= {"state": "failed", "note": discreet(self.audit, str(error))}
        self.optional = False
        self.run.update(stages=self.stages)

    def answer(self, model: Model, questions: Sequence[Question[Result]]) -> list[Result]:
        if not questions:
            return []
        keys = keys_of(model, questions)
        round = Round(self.audit, self.worker, model, dict(zip(keys, questions, strict=True)), self.stop)
        results = round.finish(OPTIONAL_PATIENCE if self.optional else None)
        return [results[key] for key in keys]
