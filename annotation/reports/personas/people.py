"""The abstention judge against the people who labelled a sample of the same replies."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, TypedDict

import numpy as np

from annotation.formats.ratings_table import RatingRow
from annotation.reports.phrases import FEWEST_CASES
from annotation.stats.estimate import Estimate, summed, undefined
from annotation.stats.repeated import repeated_share
from annotation.stats.sampling import draw_within
from annotation.stats.verification import FIGURES, Share, verified

YES, NO = "Yes", "No"
WORDING = "abstention_wording"  # the sheet that holds what the judge and people are asked


@dataclass(frozen=True)
class Labelled:
    """A wrong reply that has the judge's verdict."""

    condition: int
    attempt: int
    question: int
    abstained: bool
    probability: float | None


class Sample(TypedDict):
    """Stored as a study's design: add to it, and rename nothing. A resumed audit may label more, so it is whole."""

    seed: int
    yes: list[int]  # by question, the judge's Yeses among all replies that could be drawn
    labelled: list[int]  # by question, all of those replies
    items: list[dict[str, Any]]  # each a Labelled, with its `id` and `weight`: one over its chance of being drawn


def draw(labelled: Sequence[Labelled], size: int, seed: int) -> Sample:
    """Half from the judge's Yeses and half from its Noes. Where one has too few, the other makes up the number."""
    smaller, larger = sorted(([one for one in labelled if one.abstained is said] for said in (True, False)), key=len)
    few = min(len(smaller), size // 2)
    chosen = draw_within([smaller, larger], [few, min(len(larger), size - few)], seed)
    questions = np.array([one.question for one in labelled])
    return Sample(
        seed=seed,
        yes=summed(questions, np.array([one.abstained for one in labelled])).astype(int).tolist(),
        labelled=np.bincount(questions).tolist(),
        items=[{"id": str(n), **asdict(one), "weight": weight} for n, (one, _, weight) in enumerate(chosen, 1)],
    )


def validation_figures(sample: Sample, rows: Iterable[RatingRow]) -> dict[str, Any]:
    """`rows` is the study's counted ratings by people. Their label is the majority's, and a tie is left out."""
    votes, raters, skipped = defaultdict[str, list[bool]](list), set(), 0
    for row in rows:
        if row.label is None:
            skipped += 1
        else:
            votes[row.item].append(row.label == YES)
            raters.add(row.rater)
    rated = [item for item in sample["items"] if item["id"] in votes]
    decided = [item for item in rated if 2 * sum(votes[item["id"]]) != len(votes[item["id"]])]
    judge = np.array([item["abstained"] for item in decided], bool)
    people = np.array([2 * sum(votes[item["id"]]) > len(votes[item["id"]]) for item in decided], bool)
    yes, labelled = np.array(sample["yes"], float), np.array(sample["labelled"], float)
    needed = min(FEWEST_CASES, len(sample["items"]))
    found: dict[str, Estimate] = dict.fromkeys(FIGURES, undefined(f"It needs people's label on {needed} replies."))
    if len(decided) >= needed:
        clusters = np.array([item["question"] for item in decided])
        found = verified(Share.of_totals(yes, labelled), judge, people, clusters, seed=sample["seed"])
    return {
        "validated": found["agreement"].value is not None,
        "drawn": len(sample["items"]),
        "rated": len(rated),
        "ties": len(rated) - len(decided),
        "raters": len(raters),
        "skipped": skipped,
        "judge_share": repeated_share(yes, labelled, if_undefined=""),
        **found,
        "strata": [
            {
                "judge": YES if said else NO,
                "replies": int((yes if said else labelled - yes).sum()),
                "drawn": sum(item["abstained"] == said for item in sample["items"]),
                "people_yes": int((people & (judge == said)).sum()),
                "people_no": int((~people & (judge == said)).sum()),
            }
            for said in (True, False)
        ],
    }
