"""A rehearsal from start to end."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from annotation.models import Study
from annotation.rehearsal.crowd import Crowd
from annotation.rehearsal.figures import figures
from annotation.rehearsal.judge import add_judge
from annotation.rehearsal.notes import assumptions, warnings
from annotation.rehearsal.scenario import Scenario
from annotation.rehearsal.throwaway import throwaway_copy
from annotation.rehearsal.timing import backdate
from annotation.services.reporting import study_report


def rehearse(
    study: Study, scenario: Scenario, progress: Callable[[int, int], None] = lambda done, seats: None
) -> dict[str, Any]:
    """The same study and scenario give the same result. `progress` is told the seats filled, and of how many."""
    with throwaway_copy(study, scenario) as copy:
        seats, lease = copy.seat_count, study.lease.total_seconds()
        progress(0, seats)
        turnout = Crowd(copy, scenario, lease_seconds=lease, progress=lambda done: progress(done, seats)).work()
        backdate(copy, turnout.people)
        add_judge(copy, scenario.seed)
        found = figures(study, copy, scenario, turnout)
        copy.redefine(slug="rehearsal", lease_minutes=study.settings.lease_minutes)  # for the report; never saved
        report = study_report(copy)
    return {
        "simulated": True,
        "study": {"slug": study.slug, "title": study.settings.title},
        "scenario": asdict(scenario),
        **found,
        "warnings": list(warnings(found, study.settings, scenario)),
        "assumptions": list(assumptions(study.settings, scenario)),
        "report": report,
    }
