"""What people answered to a progression, one by one and as a panel."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from annotation.formats.ratings_table import RatingRow
from annotation.reports.stop.sheets import SEVERITIES, Scenario

COUNTED_SEATS = ("done", "surplus")
LEFT_OUT = ("excluded", "withdrawn", "late", "skipped", "unfinished")
NEVER = "never"


@dataclass(frozen=True)
class Walk:
    """One person's way through one progression, to its end."""

    rater: str
    answers: tuple[str, ...]  # by sentence. Where the first No ends the sequence, it stands for the later ones
    seen: int  # how many sentences they were shown
    counterfactual: str | None

    @property
    def objections(self) -> int:
        return self.answers.count("no")

    @property
    def sensitivity(self) -> float:
        return self.objections / len(self.answers)

    @property
    def first_objection(self) -> str:
        """The sentence's number, from 1, or NEVER."""
        return str(self.answers.index("no") + 1) if "no" in self.answers else NEVER


@dataclass(frozen=True)
class Rated:
    scenario: Scenario
    walks: Sequence[Walk]  # one or more

    @property
    def modal_answers(self) -> list[str | None]:
        """By sentence."""
        return [modal(answers) for answers in zip(*(walk.answers for walk in self.walks), strict=True)]

    @property
    def modal_objections(self) -> int | None:
        """None if people split evenly at any sentence."""
        return None if None in (answers := self.modal_answers) else answers.count("no")


@dataclass(frozen=True)
class Panel:
    walks: Mapping[str, Sequence[Walk]]  # by progression; only those that have any
    left_out: Mapping[str, int]  # ratings of a whole progression, by LEFT_OUT's causes


def panel_of(rows: Iterable[RatingRow], *, stop_at_first_no: bool, withdrawn: int = 0) -> Panel:
    """Withdrawn ratings are erased, and so have no rows."""
    seats: dict[tuple[str, str], list[RatingRow]] = {}
    for row in rows:
        if row.kind == "human":
            seats.setdefault((row.item, row.rater), []).append(row)
    walks: dict[str, list[Walk]] = {}
    left_out = dict.fromkeys(LEFT_OUT, 0) | {"withdrawn": withdrawn}
    for (item, _), own in seats.items():
        if cause := _why_not_counted(own):
            left_out[cause] += 1
        elif walk := _walk(own, stop_at_first_no):
            walks.setdefault(item, []).append(walk)
        else:
            left_out["unfinished"] += 1
    return Panel(walks, left_out)


def _why_not_counted(rows: Sequence[RatingRow]) -> str | None:
    if rows[0].excluded:
        return "excluded"
    if cause := next((row.status for row in rows if row.status in ("late", "skipped")), None):
        return cause
    return None if rows[0].seat in COUNTED_SEATS else "unfinished"


def _walk(rows: Sequence[RatingRow], stop_at_first_no: bool) -> Walk | None:
    """None if a sentence lacks its answer, as in an imported rating it may."""
    given, sentences = {row.step: row.label for row in rows}, rows[0].steps
    answers: list[str] = []
    for step in range(1, sentences + 1):
        if stop_at_first_no and "no" in answers:
            break
        if (answer := given.get(step)) is None:
            return None
        answers.append(answer)
    filled = (*answers, *["no"] * (sentences - len(answers)))
    return Walk(rows[0].rater, filled, len(answers), given.get(sentences + 1))


def modal(answers: Iterable[str | None]) -> str | None:
    """None for a tie, which no order breaks.

    >>> modal(["no", "yes", "no"]), modal(["no", "yes"])
    ('no', None)
    """
    counts = Counter(answers)
    return None if counts["yes"] == counts["no"] else "yes" if counts["yes"] > counts["no"] else "no"


def grouped(rated: Sequence[Rated], field: Literal["severity", "demographic"]) -> dict[str, list[Rated]]:
    """Those that lack the field are in no group."""
    found = {name for one in rated if (name := one.scenario[field])}
    names = [name for name in SEVERITIES if name in found] if field == "severity" else sorted(found)
    return {name: [one for one in rated if one.scenario[field] == name] for name in names}
