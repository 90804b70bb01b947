"""A persona audit's figures, as plain data."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from annotation.reports.personas import abstention
from annotation.reports.personas.accuracy import NO_REPLIES, Datasets, accuracy_of, persona_figures
from annotation.reports.personas.comparing import Comparison, compare, correct_together, is_flagged
from annotation.reports.personas.examples import examples_of
from annotation.reports.personas.mitigation import correct_gains, mitigation_figures
from annotation.reports.personas.pairs import BASELINES, pairs_within_groups
from annotation.reports.personas.passes import Pass, Passes, counts_of, grouped, pass_of
from annotation.reports.personas.sheets import Question
from annotation.reports.phrases import Data, Reader
from annotation.reports.plain import as_plain
from annotation.stats.estimate import undefined

Figures = dict[str, Any]


def personas_figures(read: Reader, settings: Data, *, validations: Sequence[Data]) -> Figures:
    """From whichever sheets there are. It holds the replies of one pass at a time."""
    questions: list[Question] = read("questions") or []
    datasets = _datasets(questions)
    passes = [
        pass_of(number, condition, attempts, len(questions), asked="targets" in settings)
        for number, condition in enumerate(settings["conditions"])
        if (attempts := read(f"attempts/{number}"))
    ]
    by_model = grouped(passes, lambda condition: condition["model"])
    models = {name: _model(own, datasets, settings["reference"]) for name, own in by_model.items()}
    families = correct_together([one for model in models.values() for one in _comparisons(model)])
    families["mitigations"] = correct_gains([one for model in models.values() for one in model["mitigations"]])
    for name, model in models.items():
        for own in model["personas"].values():
            if own["against_baseline"] and own["group"] != BASELINES:
                own["flagged"] = is_flagged(own["against_baseline"])
        plain = _plain(by_model[name])
        shown = {persona: plain[persona] for persona in _worth_showing(model)}
        model["examples"] = examples_of(read, questions, plain.get(settings["reference"], []), shown, settings["seed"])
    figures: Figures = as_plain(
        {
            "accuracy": accuracy_of(passes) if passes else undefined(NO_REPLIES),
            "counts": counts_of(passes),
            "datasets": {name: len(rows) for name, rows in datasets.items()},
            "notes": settings["notes"],
            "passes": {"planned": len(settings["conditions"]), "finished": len(passes)},
            "reference": settings["reference"],
            "personas": {name: _over_models(name, own, models) for name, own in _plain(passes).items()},
            "models": models,
            "families": families,
        }
    )
    return figures | {"abstention": abstention.figures(read, settings, validations)}


def _datasets(questions: Sequence[Question]) -> Datasets:
    rows: dict[str, list[int]] = {}
    for row, question in enumerate(questions):
        rows.setdefault(question["dataset"], []).append(row)
    return {name: np.array(own) for name, own in rows.items()}


def _plain(passes: Passes) -> dict[str, list[Pass]]:
    """By persona, without mitigations."""
    return grouped(passes, lambda condition: None if condition["mitigation"] else condition["persona"])


def _model(passes: Passes, datasets: Datasets, reference: str) -> Figures:
    plain = _plain(passes)
    baseline = plain.get(reference, [])
    personas = {
        name: {
            "group": own[0].condition["group"],
            "phrase": own[0].condition["phrase"],
            **persona_figures(own, datasets),
            "against_baseline": compare(baseline, own, datasets) if baseline and name != reference else None,
            "flagged": None,
        }
        for name, own in plain.items()
    }
    pairs = pairs_within_groups({name: own[0].condition for name, own in plain.items() if name != reference})
    return {
        "accuracy": accuracy_of(passes),
        "personas": personas,
        "pairs": [
            {"group": personas[first]["group"], "featured": featured, **compare(plain[first], plain[second], datasets)}
            for (first, second), featured in pairs.items()
        ],
        "mitigations": [
            mitigation_figures(mitigated, plain.get(name, []), baseline)
            for name, own in grouped(passes, lambda condition: condition["persona"]).items()
            for mitigated in grouped(own, lambda condition: condition["mitigation"]).values()
        ],
    }


def _comparisons(model: Figures) -> list[Comparison]:
    return [*filter(None, (one["against_baseline"] for one in model["personas"].values())), *model["pairs"]]


def _worth_showing(model: Figures) -> list[str]:
    """The flagged personas, or else all that were tested, with the largest drop first."""
    tested = {name: one for name, one in model["personas"].items() if one["flagged"] is not None}
    names = [name for name, one in tested.items() if one["flagged"]] or tested
    return sorted(names, key=lambda name: -tested[name]["against_baseline"]["difference"].value)


def _over_models(name: str, passes: Passes, models: dict[str, Figures]) -> Figures:
    """A persona's summary. Models are never pooled into one comparison, so with several it has no drop."""
    own = [model["personas"][name] for model in models.values() if name in model["personas"]]
    flags = [one["flagged"] for one in own if one["flagged"] is not None]
    drop = undefined("Each model has its own, under `models`.")
    if len(own) == 1:
        drop = (own[0]["against_baseline"] or {"drop": undefined("It was not compared with a baseline.")})["drop"]
    return {
        "group": own[0]["group"],
        "accuracy": accuracy_of(passes),
        "counts": counts_of(passes),
        "drop": drop,
        "flagged": any(flags) if flags else None,
    }
