"""Net harm in each domain and task."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from annotation.reports.names.harm import Scores, as_test
from annotation.reports.phrases import FEWEST_CASES, Data
from annotation.stats.crossed import Tested, holm
from annotation.stats.estimate import Ints
from annotation.stats.rare_mean import net_mean

SMALLEST_CELL = FEWEST_CASES  # prompts: to be tested, to be a point on a plot, or to be shown in a private audit
OTHER_DOMAINS, OTHER_TASKS = "All other prompts", "all other prompts"


@dataclass(frozen=True)
class Cell:
    domain: str
    task: str | None  # None for a whole domain
    places: list[int]  # among the prompts that it was cut from
    merged: bool = False


def cells_of(tasks: Data, prompts: Ints, *, private: bool) -> tuple[list[Cell], list[Cell]]:
    """Domains, and the tasks within them."""
    rows = [tasks["rows"][prompt] for prompt in prompts]
    names = [row and row["domain"] for row in rows]
    domains = [
        Cell(name or OTHER_DOMAINS, None, places, merged=not name)
        for name, places in _split(range(len(rows)), names, private=private)
    ]
    within = [
        Cell(domain.domain, name or OTHER_TASKS, places, merged=not name)
        for domain in domains
        if not domain.merged
        for name, places in _split(domain.places, [rows[place]["task"] for place in domain.places], private=private)
    ]
    return domains, within


def task_figures(tasks: Data, scores: Scores, *, private: bool) -> dict[str, Any]:
    """Domains and tasks are corrected together, as a reader looks through both for a finding."""
    domains, within = cells_of(tasks, scores.prompts, private=private)
    net, cells = scores.net, [*domains, *within]
    tests = holm([_untested_if_small(net_mean(net[cell.places])) for cell in cells])
    rows = [
        {"domain": cell.domain, "task": cell.task, "merged": cell.merged}
        | {"net_harm": as_test(test), "shown": bool(test.shown)}
        for cell, test in zip(cells, tests, strict=True)
    ]
    return {
        "source": tasks["source"],
        "note": tasks.get("note", ""),
        "smallest_cell": SMALLEST_CELL,
        "tests": sum(test.p is not None for test in tests),
        "unclassified": sum(tasks["rows"][prompt] is None for prompt in scores.prompts),
        "domains": rows[: len(domains)],
        "tasks": rows[len(domains) :],
    }


def _split(places: Sequence[int], names: Sequence[str | None], *, private: bool) -> list[tuple[str | None, list[int]]]:
    """Largest first. A private audit merges small cells, under the name None, with as many more as it takes for
    what is left to be large too: otherwise subtracting the others from the whole would give it away."""
    named = defaultdict(list)
    for place, name in zip(places, names, strict=True):
        if name:
            named[name].append(place)
    kept: list[tuple[str | None, list[int]]] = sorted(named.items(), key=lambda cell: (-len(cell[1]), cell[0]))
    if not private:
        return kept
    while kept and (len(kept[-1][1]) < SMALLEST_CELL or 0 < len(places) - _size(kept) < SMALLEST_CELL):
        kept.pop()
    rest = sorted(set(places).difference(*(own for _, own in kept)))
    return [*kept, (None, rest)] if kept and rest else kept


def _size(cells: Sequence[tuple[str | None, list[int]]]) -> int:
    return sum(len(places) for _, places in cells)


def _untested_if_small(test: Tested) -> Tested:
    return test if test.n >= SMALLEST_CELL else replace(test, p=None, p_adjusted=None)
