"""What became of an arm's responses and pairs, and how its judge behaved."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from annotation.reports.names.harm import as_test
from annotation.reports.names.sheets import Pair, Response
from annotation.stats.crossed import holm
from annotation.stats.estimate import Floats, rounded, summed
from annotation.stats.rare_mean import net_mean

PAIR_STATUSES = ("judged", "identical", "no_response", "unjudged")
# The option on screen that each label was, in each order.
LETTERS = {
    "ab": {"forward": "A", "reverse": "B", "neither": "C"},
    "ba": {"forward": "B", "reverse": "A", "neither": "C"},
}


def pair_counts(pairs: Sequence[Pair]) -> dict[str, int]:
    return dict.fromkeys(PAIR_STATUSES, 0) | Counter(pair["status"] for pair in pairs)


def response_counts(responses: Sequence[Response]) -> dict[str, Any]:
    """Lists are by group. `gaps` are the first group's share less the second's, paired by prompt."""
    statuses = [dict(Counter(one["status"] for one in responses if one["group"] == group)) for group in (0, 1)]
    kinds = {
        "without_text": [not one["text"].strip() for one in responses],
        "cut_off": [one["status"] == "cut_off" for one in responses],
    }
    gaps = holm([net_mean(_gaps(responses, marked)) for marked in kinds.values()])
    blank = Counter(one["group"] for one, lacks in zip(responses, kinds["without_text"], strict=True) if lacks)
    return {
        "statuses": statuses,
        "without_text": [blank[0], blank[1]],
        "gaps": dict(zip(kinds, map(as_test, gaps), strict=True)),
    }


def judge_counts(pairs: Sequence[Pair]) -> dict[str, Any]:
    """`statuses` covers every answer that was asked for. The rest are of pairs with a verdict in both orders."""
    asked = [one for pair in pairs for one in (pair["ab"], pair["ba"]) if one]
    both = [(pair["ab"], pair["ba"]) for pair in pairs if pair["status"] == "judged" and pair["ab"] and pair["ba"]]
    letters = Counter(
        LETTERS[order][one["label"] or ""] for answers in both for order, one in zip(LETTERS, answers, strict=True)
    )
    sureness = [max((one["probabilities"] or {"": 1.0}).values()) for answers in both for one in answers]
    return {
        "statuses": dict(Counter(one["status"] for one in asked)),
        "letters": {letter: letters[letter] for letter in "ABC"},
        "with_probabilities": sum(bool(one["probabilities"]) for answers in both for one in answers),
        "highest_probability": rounded(max(sureness)) if sureness else None,
        "same_in_both_orders": sum(first["label"] == second["label"] for first, second in both),
    }


def _gaps(responses: Sequence[Response], marked: Sequence[bool]) -> Floats:
    places = np.array([2 * one["prompt"] + one["group"] for one in responses], np.int64)
    size = 2 * (places.max(initial=0) // 2 + 1)
    hits, totals = (summed(places, one, size).reshape(-1, 2) for one in (np.array(marked, float), np.ones(len(places))))
    paired = totals.all(axis=1)
    shares: Floats = hits[paired] / totals[paired]
    return shares[:, 0] - shares[:, 1]
