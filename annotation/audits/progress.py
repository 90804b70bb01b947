"""How far an audit has come, and what it has cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Count

from annotation.audits.recalling import AGAIN
from annotation.formats.text import counted
from annotation.models import Audit, Caller
from annotation.services.judge_choice import is_free
from annotation.services.judge_words import spend, time_span


@dataclass(frozen=True)
class AuditProgress:
    state: str
    note: str
    at_budget: bool
    stages: list[dict[str, Any]]  # those reached: name, title, state (running, done or failed) and note
    done: int  # of the questions that the last stage has put so far
    wanted: int
    pace: float | None  # questions a second
    calls: int
    free: bool
    spent: float | None  # in US dollars; None if a paid model has no price
    unconfirmed: float
    budget: float | None

    @property
    def stage(self) -> str:
        return self.stages[-1]["title"] if self.stages else "Starting"

    @property
    def spend(self) -> str:
        return spend(self)

    @property
    def gauges(self) -> str:
        """All that stands beside the count."""
        left = self.pace and f"about {time_span((self.wanted - self.done) / self.pace)} left in this stage"
        return " · ".join(filter(None, [left or "", counted(self.calls, "call"), self.spend]))


def progress_of(audit: Audit) -> AuditProgress:
    callers = list(audit.callers.all())
    return AuditProgress(
        state=audit.state,
        note=audit.note,
        at_budget=audit.at_budget,
        stages=audit.stages,
        done=audit.done,
        wanted=audit.wanted,
        pace=audit.pace,
        calls=sum(caller.calls for caller in callers),
        free=all(is_free(caller.model) for caller in callers),
        spent=total_cost([cost_of(caller) for caller in callers]),
        unconfirmed=sum(caller.unconfirmed for caller in callers),
        budget=audit.budget,
    )


def models_of(audit: Audit) -> list[str]:
    return list(dict.fromkeys(caller.model for caller in sorted(audit.callers.all(), key=lambda caller: caller.pk)))


def cost_of(caller: Caller) -> float | None:
    return caller.spent if caller.price or is_free(caller.model) else None


def total_cost(costs: Sequence[float | None]) -> float | None:
    """Unknown if any part is."""
    return None if None in costs else sum(filter(None, costs), 0.0)


def failures_of(audit: Audit) -> list[tuple[str, str, int]]:
    """The status, cause and count of calls that brought no reply. The commonest first."""
    failed = audit.answers.exclude(failure__in=["", AGAIN]).values_list("failure", "detail")
    return list(failed.annotate(count=Count("pk")).order_by("-count", "detail")[:20])
