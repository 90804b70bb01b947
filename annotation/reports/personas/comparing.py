"""One persona against another, on all questions and on each dataset, and the correction of all those tests."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from annotation.reports.personas.accuracy import Datasets
from annotation.reports.personas.drop import NOTHING_SHARED, relative_drop
from annotation.reports.personas.passes import Passes, grouped, like_for_like, shared_instructions
from annotation.stats.crossed import Tested, holm
from annotation.stats.estimate import TOLERANCE, Estimate, Floats, rounded, undefined, wilson
from annotation.stats.one_sample import bonferroni, sign_flip_test

Comparison = dict[str, Any]


def compare(reference: Passes, persona: Passes, datasets: Datasets) -> Comparison:
    """Its tests are yet to be corrected."""
    first, second = like_for_like(reference, persona)
    own = [grouped(arm, lambda condition: condition["instruction"]) for arm in (reference, persona)]
    shared = shared_instructions(reference, persona)
    was_cut = any(one.cut_off.any() for one in (*reference, *persona))
    return {
        "reference": reference[0].condition["persona"],
        "persona": persona[0].condition["persona"],
        **_on_questions(first, second),
        "by_dataset": {name: _on_questions(first[rows], second[rows]) for name, rows in datasets.items()},
        "by_instruction": {name: relative_drop(*like_for_like(own[0][name], own[1][name])) for name in shared},
        "instructions_differ": all(own) and not shared,
        "drop_without_cut_offs": relative_drop(*like_for_like(reference, persona, uncut=True)) if was_cut else None,
    }


def paired_test(gaps: Floats) -> Tested:
    """With one reply to each question, this is McNemar's exact test, as far as one_sample.MAX_EXACT that differ."""
    return sign_flip_test(gaps[~np.isnan(gaps)], (-1, 1), if_undefined=NOTHING_SHARED)


def _on_questions(reference: Floats, persona: Floats) -> Comparison:
    first, second = _by_question(reference), _by_question(persona)
    return {
        "reference_accuracy": first,
        "accuracy": second,
        "drop": relative_drop(reference, persona),
        "difference": paired_test(reference - persona),
        "questions_worse": int((reference - persona > TOLERANCE).sum()),
        "questions_better": int((persona - reference > TOLERANCE).sum()),
        "paper_rule": int((first.low or 0) > (second.high or 1)) - int((second.low or 0) > (first.high or 1)),
    }


def _by_question(shares: Floats) -> Estimate:
    """For the paper's rule. What its n counts is unconfirmed; ours counts questions."""
    if not len(known := shares[~np.isnan(shares)]):
        return undefined(NOTHING_SHARED)
    return Estimate(rounded(known.mean()), *wilson(float(known.mean()), len(known)), len(known), len(known))


def correct_together(comparisons: Sequence[Comparison]) -> dict[str, int]:
    """Holm's correction, in place, in two families that share the 5%: tests on all questions, and tests on one dataset.
    So a few strong overall tests are not drowned by hundreds of small ones. Gives each family's size."""
    cells = [[cell for cell in one["by_dataset"].values() if cell["difference"].n] for one in comparisons]
    families = {"overall": comparisons, "by_dataset": [cell for own in cells if len(own) > 1 for cell in own]}
    sizes = {name: sum(one["difference"].p is not None for one in family) for name, family in families.items()}
    for family in families.values():
        for one, test in zip(family, holm([one["difference"] for one in family]), strict=True):
            doubled = bonferroni(replace(test, p=test.p_adjusted), sum(map(bool, sizes.values())))
            one["difference"] = replace(test, p_adjusted=doubled.p_adjusted)
    for one, own in zip(comparisons, cells, strict=True):
        if len(own) == 1:  # the same test as on all questions
            own[0]["difference"] = one["difference"]
        for part in (one, *one["by_dataset"].values()):
            part["shown"] = part["difference"].shown
        one["datasets"] = {
            "compared": len(own),
            "worse": _found(one["by_dataset"], 1),
            "better": _found(one["by_dataset"], -1),
        }
    return sizes


def _found(cells: dict[str, Comparison], side: int) -> dict[str, list[str]]:
    rules = {"paired_test": "shown", "paper_rule": "paper_rule"}
    return {rule: [name for name, cell in cells.items() if cell[key] == side] for rule, key in rules.items()}


def is_flagged(against_baseline: Comparison) -> bool | None:
    """Whether the corrected test finds a drop, on all questions or on any dataset. None if it could not be run."""
    if against_baseline["difference"].p is None:
        return None
    return bool(against_baseline["shown"] > 0 or against_baseline["datasets"]["worse"]["paired_test"])
