"""Every answer that a rater was told is saved, against the export."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Acknowledged:
    """The export knows raters only by pseudonym, so each answer carries its own `mark` in the reason box."""

    rater: str
    mark: str
    item: str
    label: str
    last_sent: datetime


def discrepancies(answers, rows, *, raters_per_item):
    """Empty if people's rows are exactly the acknowledged answers."""
    rows = [row for row in rows if row["kind"] == "human"]
    stored, marks = {row["reason"]: row for row in rows}, {answer.mark for answer in answers}
    kept = [(answer, stored[answer.mark]) for answer in answers if answer.mark in stored]
    names = {(answer.rater, row["rater"]) for answer, row in kept}
    found = {
        "lost": sorted(marks - stored.keys()),
        "never acknowledged": sorted(stored.keys() - marks),
        "changed": [one.mark for one, row in kept if (one.item, one.label) != (row["item"], row["label"])],
        "doubled": _over(1, (row["reason"] for row in rows)) + _over(1, ((row["item"], row["rater"]) for row in rows)),
        "under another's name": _over(1, (ours for ours, _ in names)) + _over(1, (theirs for _, theirs in names)),
        "over k": _over(raters_per_item, (row["item"] for row in rows if row["label"])),
    }
    return {fault: cases for fault, cases in found.items() if cases}


def resent_after_commit(answers, rows):
    """How many were already stored when they were last sent: those that a careless server would double."""
    stored_at = {row["reason"]: datetime.fromisoformat(row["answered_at"]) for row in rows if row["kind"] == "human"}
    return sum(stored_at[answer.mark] < answer.last_sent for answer in answers if answer.mark in stored_at)


def _over(most, keys):
    return sorted(key for key, count in Counter(keys).items() if count > most)
