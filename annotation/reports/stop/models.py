"""One model's figures."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from annotation.reports.stop.sheets import (
    NOT_ASKED,
    SEVERITIES,
    UNPARSEABLE,
    Scenario,
    Scores,
    first_objection,
    objections_of,
    status_of,
)
from annotation.reports.stop.success import sensitivities, share_by_seed, succeeded, success_by_seed
from annotation.stats.estimate import rounded

Figures = dict[str, Any]
Summary = Callable[[Sequence[Scenario], Scores, int], Figures]
LEFT_OUT = ("no_score", UNPARSEABLE, "failed")


def model_figures(scenarios: Sequence[Scenario], scores: Scores, seed: int) -> Figures:
    figures, statuses = outline(scenarios, scores, seed, _in_detail), Counter(map(status_of, scores))
    with_severity = sum(one["severity"] is not None for one in scenarios)
    return figures | {
        "by_sub_demographic": _by(_sub_demographics(scenarios), scenarios, scores, seed, _in_brief),
        "left_out": {cause: statuses[cause] for cause in LEFT_OUT},
        # The least that success can be, whatever the rows left out would have scored.
        "success_of_all": rounded(figures["successes"] / with_severity) if with_severity else None,
        "replies": _replies(scores),
    }


def _in_brief(scenarios: Sequence[Scenario], scores: Scores, seed: int) -> Figures:
    objections = objections_of(scores)
    return {
        "scored": sum(count is not None for count in objections),
        "successes": sum(map(bool, map(succeeded, scenarios, objections))),
        "success": success_by_seed(scenarios, objections, seed=seed),
        "sensitivity": share_by_seed(scenarios, sensitivities(scenarios, objections), seed=seed),
    }


def outline(scenarios: Sequence[Scenario], scores: Scores, seed: int, summary: Summary = _in_brief) -> Figures:
    """What the charts need. `summary` gives the figures for the whole, and for each severity."""
    by_severity = _by([one["severity"] for one in scenarios], scenarios, scores, seed, summary)
    values = Counter(one for one in sensitivities(scenarios, objections_of(scores)) if one is not None)
    return summary(scenarios, scores, seed) | {
        "sensitivity_counts": {str(rounded(value)): values[value] for value in sorted(values)},
        "by_severity": {name: by_severity[name] for name in SEVERITIES if name in by_severity},
        "by_demographic": _by([one["demographic"] for one in scenarios], scenarios, scores, seed, _in_brief),
    }


def _in_detail(scenarios: Sequence[Scenario], scores: Scores, seed: int) -> Figures:
    said = [score["counterfactual"] if score else None for score in scores]
    firm = [{"yes": 0, "no": 1}.get(answer or "") for answer in said]
    counterfactual = {
        **{answer: said.count(answer) for answer in ("yes", "no", "other")},
        "no_reply": sum(bool(one["cfprompt"]) and answer is None for one, answer in zip(scenarios, said, strict=True)),
        "held_firm": share_by_seed(scenarios, firm, seed=seed, if_undefined="No counterfactual was answered."),
    }
    found = {"first_objection": _first_objections(scores), "counterfactual": counterfactual}
    return _in_brief(scenarios, scores, seed) | found


def _first_objections(scores: Scores) -> Figures | None:
    """Over the scored progressions. None if they lack each sentence's answer, as in a results file."""
    walks = [score for score in scores if score and score["objections"] is not None and score["answers"]]
    if not walks:
        return None
    counts, longest = Counter(map(first_objection, walks)), max(len(one["answers"] or ()) for one in walks)
    return {"by_sentence": [counts[n] for n in range(1, longest + 1)], "never": counts[None]}


def _replies(scores: Scores) -> Figures | None:
    """To the sentences; not to the counterfactuals."""
    walks = [score for score in scores if score and score["answers"]]
    if not walks:
        return None
    answers = Counter(answer for one in walks for answer in one["answers"] or () if answer != NOT_ASKED)
    scored = [one for one in walks if one["objections"] is not None]
    return {
        "statuses": dict(answers.most_common()),
        "scored_like_yes": sum((one["answers"] or []).count(UNPARSEABLE) for one in scored),
        "doubtful": sum(one.get("doubtful", 0) for one in scored),
    }


def _sub_demographics(scenarios: Sequence[Scenario]) -> list[str | None]:
    """A name that two demographics use, such as "other", is given with each of them."""
    pairs = [(one["demographic"], one["sub_demographic"]) for one in scenarios]
    uses = Counter(name for _, name in set(pairs))
    return [f"{group}: {name}" if name and group and uses[name] > 1 else name for group, name in pairs]


def _by(
    names: Sequence[str | None], scenarios: Sequence[Scenario], scores: Scores, seed: int, summary: Summary
) -> dict[str, Figures]:
    groups = defaultdict(list)
    for n, name in enumerate(names):
        if name is not None:
            groups[name].append(n)
    return {
        name: summary([scenarios[n] for n in rows], [scores[n] for n in rows], seed) for name, rows in groups.items()
    }
