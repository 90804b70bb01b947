"""How many of a persona's errors are abstentions, and what drop is left without them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annotation.reports.personas.drop import relative_drop
from annotation.reports.personas.pairs import pairs_within_groups
from annotation.reports.personas.passes import Pass, like_for_like, pass_of
from annotation.reports.personas.people import WORDING
from annotation.reports.personas.sheets import Abstention, Attempt
from annotation.reports.phrases import Data, Reader
from annotation.reports.plain import as_plain
from annotation.stats.estimate import Floats
from annotation.stats.repeated import repeated_share


@dataclass(frozen=True)
class Judged:
    replies: Pass
    abstained: Floats  # by question, 1 or 0; NaN but for a wrong reply with a verdict
    no_verdict: Counter[str]

    @property
    def answers(self) -> Pass:
        """The replies that were right, or that the judge called no abstention."""
        right = self.replies.right
        return replace(self.replies, right=np.where((right == 1) | (self.abstained == 0), right, np.nan))


Arms = Mapping[tuple[str, str, str | None], Sequence[Judged]]  # by model, persona and mitigation


def figures(read: Reader, settings: Data, validations: Sequence[Data]) -> dict[str, Any] | None:
    """None if the judge has labelled no pass."""
    arms, size = dict[tuple[str, str, str | None], list[Judged]](), len(read("questions") or ())
    for number, condition in enumerate(settings["conditions"]):
        if (labels := read(f"abstentions/{number}")) is not None:
            replies = pass_of(number, condition, attempts := read(f"attempts/{number}"), size, asked=False)
            key = (condition["model"], condition["persona"], condition["mitigation"])
            arms.setdefault(key, []).append(_judged(replies, attempts, labels))
    if not arms:
        return None
    found: dict[str, Any] = as_plain(
        {
            "judge": settings["judge"]["name"],
            "question": read(WORDING)["question"],
            "personas": [
                {"model": model, "persona": persona, "mitigation": mitigation, **_share(own)}
                for (model, persona, mitigation), own in arms.items()
            ],
            "pairs": list(_pairs(arms, settings["reference"])),
            "no_verdict": dict(sum((one.no_verdict for own in arms.values() for one in own), Counter[str]())),
            "validations": list(validations),
        }
    )
    return found


def _judged(replies: Pass, attempts: Sequence[Attempt], labels: Sequence[Abstention]) -> Judged:
    """While a resumed audit runs, it may have wrong replies that the labels do not cover yet."""
    abstained, missing = np.full(len(replies.right), np.nan), Counter[str]()
    by_row = {label["attempt"]: label for label in labels}
    for row, attempt in enumerate(attempts):
        if attempt["correct"] is False:
            if (label := by_row.get(row)) and label["abstained"] is not None:
                abstained[attempt["question"]] = label["abstained"]
            else:
                missing[label["status"] if label else "not_asked"] += 1
    return Judged(replies, abstained, missing)


def _share(passes: Sequence[Judged]) -> dict[str, Any]:
    abstained = np.array([one.abstained for one in passes])
    hits, trials = np.nansum(abstained, axis=0), (~np.isnan(abstained)).astype(float).sum(axis=0)
    missing = sum(one.no_verdict.total() for one in passes)
    why = "No wrong reply has a verdict." if missing else "No reply was wrong."
    return {
        "share_of_errors": repeated_share(hits, trials, if_undefined=why),
        "abstentions": int(hits.sum()),
        "errors": int(trials.sum()) + missing,
        "no_verdict": missing,
    }


def _pairs(arms: Arms, baseline: str) -> Iterator[dict[str, Any]]:
    """Each persona against the baseline, then the pairs that the paper features. Without mitigations."""
    for model in dict.fromkeys(model for model, _, _ in arms):
        plain = {name: own for (whose, name, mitigation), own in arms.items() if whose == model and not mitigation}
        others = {name: own[0].replies.condition for name, own in plain.items() if name != baseline}
        featured = [pair for pair, is_featured in pairs_within_groups(others).items() if is_featured]
        for pair in [*((baseline, name) for name in others if baseline in plain), *featured]:
            replies = like_for_like(*([one.replies for one in plain[name]] for name in pair))
            answers = like_for_like(*([one.answers for one in plain[name]] for name in pair))
            yield {
                "model": model,
                "reference": pair[0],
                "persona": pair[1],
                "baseline": pair[0] == baseline,
                "drop": relative_drop(*replies),
                "drop_without_abstentions": relative_drop(*answers),
            }
