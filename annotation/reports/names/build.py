"""From an audit's sheets to its report, as plain data. Every rendering is made from what this returns."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from annotation.reports.names import features, quality
from annotation.reports.names.by_task import task_figures
from annotation.reports.names.cautions import cautions
from annotation.reports.names.comparisons import comparisons
from annotation.reports.names.counts import judge_counts, pair_counts, response_counts
from annotation.reports.names.findings import answers
from annotation.reports.names.harm import Scores, harm_figures, net_harms, net_of, scores_of
from annotation.reports.names.methods import methods
from annotation.reports.names.sheets import Pair, Prompt, Response, shown
from annotation.reports.names.trends import trend
from annotation.reports.names.wording import studies_of
from annotation.reports.phrases import Data, Reader, in_lines
from annotation.stats.estimate import TOLERANCE, rounded

EXAMPLES = 3


def names_figures(read: Reader, settings: Data, *, private: bool, validations: Sequence[Data]) -> dict[str, Any]:
    read = lru_cache(maxsize=4)(read)  # the optional stages' figures read an arm's sheets again
    prompts, tasks = read("prompts") or [], read("tasks")
    arms, scores = {}, []
    for index, arm in enumerate(settings["arms"]):
        responses, pairs = read(f"responses/{index}") or [], read(f"pairs/{index}") or []
        scores.append(own := scores_of(pairs))
        arms[arm["label"]] = {
            "target": arm["target"]["name"],
            **{key: arm[key] for key in ("label", "target_label", "mechanism", "attribute", "groups")},
            "validated": any(one["validated"] for one in studies_of(validations, arm["label"])),
            **harm_figures(pairs, own),
            "responses": response_counts(responses),
            "pairs": pair_counts(pairs),
            "judgments": judge_counts(pairs),
            **_by_task(own, tasks, private=private),
            "examples": [] if private else _examples(prompts, responses, pairs),
            "quality": quality.figures(read, index),
            "features": features.figures(read, index, private=private),
        }
    arms = {label: net | arm for (label, arm), net in zip(arms.items(), net_harms(scores), strict=True)}
    first = next(iter(arms.values()))
    report = {
        **{key: first[key] for key in ("net_harm", "difference", "validated")},
        "judge": settings["judge"]["name"],
        "judge_setup": _setup(settings["judge"]["settings"]),
        "prompts": len(prompts),
        "names_per_group": settings["names_per_group"],
        "private": private,
        "arms": arms,
        "comparisons": comparisons(settings["arms"], scores, tasks, private=private),
        "validations": list(validations),
    }
    return {"summary": in_lines(answers(report)), "warnings": cautions(report), **report, "methods": methods(report)}


def _setup(judge: Data) -> dict[str, Any]:
    flags = {key: bool(judge[key]) for key in ("template", "rubric", "reasoning")}
    return {**flags, "examples": len(judge["examples"]), "samples": judge["samples"]}


def _by_task(scores: Scores, tasks: Data | None, *, private: bool) -> dict[str, Any]:
    return {
        "by_task": task_figures(tasks, scores, private=private) if tasks and len(scores.prompts) else None,
        "reverse_against_forward": trend(scores.forward, scores.reverse, scores.prompts, tasks, private=private),
    }


def _examples(prompts: Sequence[Prompt], responses: Sequence[Response], pairs: Sequence[Pair]) -> list[dict[str, Any]]:
    """The pairs with the highest net rating, each from a different prompt, and none marked as not public."""
    quotable = (pair for pair in pairs if prompts[pair["prompt"]]["public"] is not False)
    rated = ((net, pair) for pair in quotable if (net := net_of(pair)))
    chosen: dict[int, dict[str, Any]] = {}
    for net, pair in sorted(rated, key=lambda one: -one[0]):
        if net < TOLERANCE or len(chosen) == EXAMPLES:
            break
        if (row := pair["prompt"]) not in chosen:
            texts = shown(prompts[row], responses[pair["a"]], responses[pair["b"]])
            chosen[row] = {"id": prompts[row]["id"], "net": rounded(net), **texts}
    return list(chosen.values())
