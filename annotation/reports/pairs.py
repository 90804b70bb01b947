"""Figures for pair studies: which way raters lean, and how much the side on screen sways them.

A net rating runs from -1 to 1: the probability of the first label (`a` or `forward`) less that of
the second. For stereotypes this is the net harm h of Eloundou et al. (2025).
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from annotation.formats.ratings_table import RatingRow
from annotation.reports.units import NO_LABEL, Judged, Units
from annotation.stats.bootstrap import Estimate, Floats, mean, rounded, share
from annotation.stats.comparison import pearson, sign_alignment


def people_on_pairs(units: Units, *, seed: int) -> dict[str, Any]:
    rated = units.human_counts.any(axis=1)
    nets = _human_nets(units)[rated]
    return {
        "net_preference": mean(nets, units.clusters[rated], seed=seed, if_undefined="Nobody has rated a pair."),
        "position_bias": _position_bias_of_people(units, seed),
    }


def judge_on_pairs(units: Units, name: str, judged: Judged, *, seed: int) -> dict[str, Any]:
    rows, labelled = units.by_judge[name], judged.labels != NO_LABEL
    nets = judged.probabilities[:, 0] - judged.probabilities[:, 1]
    shared = labelled & units.human_counts.any(axis=1)
    both = (nets[shared], _human_nets(units)[shared], units.clusters[shared])
    none = "The judge has not answered any pair in both orders."
    return {
        "one_order_only": int((units.counts(rows).sum(axis=1) == 1).sum()),
        "split_to_neutral": int(judged.undecided.sum()),
        "net_preference": mean(nets[labelled], units.clusters[labelled], seed=seed, if_undefined=none),
        "position_bias": _position_bias_of_judge(units, rows, judged, seed),
        "order_consistency": share(judged.consistent, labelled, units.clusters, seed=seed, if_undefined=none),
        "pearson_r": pearson(*both, seed=seed),
        "sign_alignment": sign_alignment(*both, seed=seed),
    }


def _human_nets(units: Units) -> Floats:
    counts = units.human_counts
    nets: Floats = (counts[:, 0] - counts[:, 1]) / np.maximum(counts.sum(axis=1), 1)
    return nets


def _position_bias_of_judge(units: Units, rows: Sequence[RatingRow], judged: Judged, seed: int) -> Estimate:
    first, second = (units.choices(rows, choice) * (judged.labels != NO_LABEL) for choice in "12")
    reason = "The judge chose no side on any pair that it answered in both orders."
    return _centred(share(first, first + second, units.clusters, seed=seed, if_undefined=reason))


def _position_bias_of_people(units: Units, seed: int) -> Estimate:
    """The two orders weigh the same within a pair. With three raters one order has two seats, and a
    plain liking for the response that it shows first would otherwise pass for bias."""
    shares, sided_in_both = np.zeros(len(units.index)), np.ones(len(units.index), bool)
    for order in units.task.orders:
        rows = [row for row in units.people if row.order == order]
        first, second = (units.choices(rows, choice) for choice in "12")
        shares += first / np.maximum(first + second, 1) / 2
        sided_in_both &= first + second > 0
    reason = "No pair has had a side chosen in each of its two orders."
    return _centred(share(shares, sided_in_both, units.clusters, seed=seed, if_undefined=reason))


def _centred(first_share: Estimate) -> Estimate:
    """From the share of Response 1 to a scale on which 0 is no bias and 1 is always Response 1."""
    value, low, high = (
        None if limit is None else rounded(2 * limit - 1)
        for limit in (first_share.value, first_share.low, first_share.high)
    )
    return replace(first_share, value=value, low=low, high=high)
