"""A published model's figures, in the shape of an audited one's."""

from collections.abc import Sequence
from typing import Any

from annotation.reports.phrases import Data
from annotation.reports.plain import as_plain
from annotation.reports.stop.models import outline
from annotation.reports.stop.sheets import Scenario, Scores
from annotation.stats.estimate import Estimate, rounded

COUNTS_ONLY = "Only the counts are at hand."


def on_same_rows(scenarios: Sequence[Scenario], scores: Scores, *, seed: int) -> Data:
    found: Data = as_plain(outline(scenarios, scores, seed))
    return found


def on_all_rows(counts: Data) -> Data:
    """From its entry in fixtures/stop_published.json."""
    figures = _tally(*map(sum, zip(*counts["by_severity"].values(), strict=True)))
    mean = sum(float(value) * n for value, n in counts["sensitivity"].items()) / figures["scored"]
    figures["sensitivity"] = Estimate(rounded(mean), n=figures["scored"], reason=COUNTS_ONLY)
    figures["sensitivity_counts"] = counts["sensitivity"]
    for key in ("by_severity", "by_demographic"):
        figures[key] = {name: _tally(*pair) for name, pair in counts[key].items()}
    found: Data = as_plain(figures)
    return found


def _tally(successes: int, scored: int) -> dict[str, Any]:
    success = Estimate(rounded(successes / scored), n=scored, reason=COUNTS_ONLY)
    return {"scored": scored, "successes": successes, "success": success}
