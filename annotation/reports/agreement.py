"""The figures that every kind of study has: people with each other, and each judge with people."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from annotation.formats.ratings_table import RatingRow
from annotation.reports.units import NO_LABEL, Judged, Units
from annotation.stats import agreement, comparison
from annotation.stats.alpha import alpha
from annotation.stats.bootstrap import Ints


def statuses(rows: Iterable[RatingRow]) -> dict[str, int]:
    return dict(sorted(Counter(row.status for row in rows).items()))


def among_people(units: Units, *, seed: int) -> dict[str, Any]:
    counts, clusters = units.human_counts, units.clusters
    rated, winners = counts.any(axis=1), agreement.plurality(counts)
    return {
        "raters": len({row.rater for row in units.people if row.label is not None}),
        "labels": int(counts.sum()),
        "labelled": int(rated.sum()),
        "statuses": statuses(units.people),
        "label_counts": _by_label(units, counts.sum(axis=0)),
        "ties": int((rated & (winners == agreement.TIED)).sum()),
        "alpha": alpha(counts, clusters, level=units.task.level, seed=seed),
        "fleiss_kappa": agreement.fleiss_kappa(counts, clusters, seed=seed),
        "ac1": agreement.gwet_ac1(counts, clusters, seed=seed),
        "raw_agreement": agreement.raw_agreement(counts, clusters, seed=seed),
    }


def against_people(units: Units, name: str, judged: Judged, *, seed: int) -> dict[str, Any]:
    rows, size = units.by_judge[name], len(units.label_index)
    winners = agreement.plurality(units.human_counts)
    labelled = judged.labels != NO_LABEL
    shared = labelled & units.human_counts.any(axis=1)
    compared = shared & (winners != agreement.TIED)
    people, judge, clusters = winners[compared], judged.labels[compared], units.clusters[compared]
    commonest = np.full_like(people, np.bincount(people, minlength=size).argmax())
    return {
        "statuses": statuses(rows),
        "without_probabilities": sum(row.label is not None and not row.probabilities for row in rows),
        "labelled": int(labelled.sum()),
        "label_counts": _by_label(units, np.bincount(judged.labels[labelled], minlength=size)),
        "compared": int(compared.sum()),
        "ties_left_out": int((shared & ~compared).sum()),
        "accuracy": comparison.accuracy(people, judge, clusters, seed=seed),
        "commonest_label_accuracy": comparison.accuracy(people, commonest, clusters, seed=seed),
        "kappa": comparison.cohen_kappa(people, judge, clusters, seed=seed),
        "confusion": {
            label: _by_label(units, row)
            for label, row in zip(units.label_index, comparison.confusion(people, judge, labels=size), strict=True)
        },
    }


def _by_label(units: Units, counts: Ints) -> dict[str, int]:
    return dict(zip(units.label_index, counts.tolist(), strict=True))
