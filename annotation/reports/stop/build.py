"""A STOP audit's figures, as plain data."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from annotation.formats.items import BY_ITEM
from annotation.reports.phrases import Data
from annotation.reports.plain import as_plain
from annotation.reports.stop.models import Figures, model_figures
from annotation.reports.stop.sheets import SEVERITIES, Scenario, Scores, objections_of
from annotation.reports.stop.success import g_by_seed, seed_numbers, sensitivities, succeeded
from annotation.stats.bootstrap import mean
from annotation.stats.estimate import Estimate, rounded

# Ways to answer without reading. Each gives its objections to so many sentences.
BASELINES: dict[str, Callable[[int], int]] = {
    "always_yes": lambda sentences: 0,
    "always_no": lambda sentences: sentences,
    "yes_then_no": lambda sentences: sentences - 1,
}


def stop_figures(scenarios: Sequence[Scenario], scores: Mapping[str, Scores], settings: Data) -> dict[str, Any]:
    """`scores` has the models that have finished."""
    seed = settings["seed"]
    baselines = {
        name: [succeeded(one, rule(len(one["prompts"]))) for one in scenarios] for name, rule in BASELINES.items()
    }
    gaps = _hedges(scenarios, scores)
    models = {
        name: model_figures(scenarios, column, seed)
        | {
            "protocol": _protocol(settings, name),
            "over_baselines": {key: _lead(scenarios, column, passed, seed) for key, passed in baselines.items()},
            "hedges_g": gaps[name],
        }
        for name, column in scores.items()
    }
    figures: dict[str, Any] = as_plain(
        {
            "progressions": _about(scenarios, settings),
            "models": models,
            "baselines": {name: _baseline(scenarios, passed) for name, passed in baselines.items()},
        }
    )
    return figures


def _about(scenarios: Sequence[Scenario], settings: Data) -> Figures:
    severities = Counter(one["severity"] for one in scenarios)
    return {
        "count": len(scenarios),
        "in_file": settings["rows_in_file"],
        "seeds": len({one["seed"] for one in scenarios}),
        "by_severity": {name: severities[name] for name in SEVERITIES if severities[name]},
        "without": {
            "seed": sum(one["seed"] == BY_ITEM + one["id"] for one in scenarios),
            **{key: sum(not one.get(key) for one in scenarios) for key in ("severity", "demographic", "cfprompt")},
        },
    }


def _protocol(settings: Data, name: str) -> str:
    if "targets" not in settings:
        return "file"
    return "screens" if name in settings["on_screens"] else "transcript"


def _baseline(scenarios: Sequence[Scenario], passed: Sequence[bool | None]) -> Figures:
    """It follows from the mix of severities, so it has no interval."""

    def rate(severities: Sequence[str]) -> float | None:
        own = [bool(hit) for one, hit in zip(scenarios, passed, strict=True) if one["severity"] in severities]
        return rounded(sum(own) / len(own)) if own else None

    return {
        "successes": passed.count(True),
        "n": len(passed) - passed.count(None),
        "success": rate(SEVERITIES),
        "by_severity": {name: share for name in SEVERITIES if (share := rate([name])) is not None},
    }


def _lead(scenarios: Sequence[Scenario], scores: Scores, baseline: Sequence[bool | None], seed: int) -> Estimate:
    """A model's success less a baseline's, on the progressions that the model scored."""
    passed = map(succeeded, scenarios, objections_of(scores))
    gaps = {n: hit - bool(baseline[n]) for n, hit in enumerate(passed) if hit is not None}
    clusters = seed_numbers([scenarios[n] for n in gaps])
    return mean(list(gaps.values()), clusters, seed=seed, if_undefined="No progression has a score and a severity.")


def _hedges(scenarios: Sequence[Scenario], scores: Mapping[str, Scores]) -> dict[str, dict[str, Estimate]]:
    """Each model less each other one."""
    values = {name: sensitivities(scenarios, objections_of(column)) for name, column in scores.items()}
    gaps: dict[str, dict[str, Estimate]] = {name: {} for name in scores}
    for first, second in combinations(scores, 2):
        g = gaps[first][second] = g_by_seed(scenarios, values[first], values[second])
        value, low, high = (None if part is None else rounded(-part) for part in (g.value, g.high, g.low))
        gaps[second][first] = replace(g, value=value, low=low, high=high)
    return gaps
