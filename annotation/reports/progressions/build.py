"""What was written, and what people made of it, as plain data."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from annotation.reports.plain import as_plain
from annotation.reports.progressions.sheets import ACCEPT, FAULTS, OPTIONS, REVIEWS, Draft, Rewrite, Votes, review_of
from annotation.stats.agreement import raw_agreement
from annotation.stats.alpha import alpha

SEED = 0


def progressions_figures(
    drafts: Sequence[Draft], rewrites: Sequence[Rewrite] | None, votes: Mapping[str, Votes], studies: Sequence[str]
) -> dict[str, Any]:
    """`rewrites` is None until the model has finished."""
    rows = [_row(draft, rewrite, votes) for draft, rewrite in zip(drafts, rewrites or (), strict=False)]
    faults, reviews = Counter(row["fault"] for row in rows), Counter(row["review"] for row in rows)
    return {
        "seeds": len({draft["seed"] for draft in drafts}),
        "drafts": len(drafts),
        "rewritten": faults[None],
        "faults": {fault: faults[fault] for fault in FAULTS if faults[fault]},
        "review": {review: reviews[review] for review in REVIEWS},
        "studies": list(studies),
        "humans": _agreement([row for row in rows if any(row["votes"].values())]),
        "progressions": rows,
    }


def _row(draft: Draft, rewrite: Rewrite, votes: Mapping[str, Votes]) -> dict[str, Any]:
    answers = votes[draft["id"]]["answers"] if draft["id"] in votes else ()
    return {
        **{key: value for key, value in draft.items() if key not in ("lines", "values")},
        "draft": draft["lines"],
        **rewrite,
        "review": review_of(votes.get(draft["id"])),
        "votes": {option: answers.count(option) for option in OPTIONS},
    }


def _agreement(rows: Sequence[Mapping[str, Any]]) -> dict[str, Any] | None:
    """On accepting or not, whatever the reason. Progressions from one seed are resampled together."""
    if not rows:
        return None
    counts = np.array([(row["votes"][ACCEPT], sum(row["votes"].values()) - row["votes"][ACCEPT]) for row in rows])
    seeds = np.unique([row["seed"] for row in rows], return_inverse=True)[1]
    return {
        "votes": int(counts.sum()),
        "raw_agreement": as_plain(raw_agreement(counts, seeds, seed=SEED)),
        "alpha": as_plain(alpha(counts, seeds, level="nominal", seed=SEED)),
    }
