"""People review new progressions, in an ordinary study."""

import random
from collections import defaultdict
from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict, Field

from annotation.audits.plan import digest
from annotation.audits.progressions.rewriting import numbered
from annotation.audits.sheets import read_sheet
from annotation.audits.studies import Extras, launch_for, studies_from
from annotation.errors import UserError
from annotation.formats.study_settings import MAX_RATERS
from annotation.models import Audit, AuditStudy, Rater, Rating, Study
from annotation.reports.progressions.sheets import (
    DRAFTS,
    OPTIONS,
    REWRITES,
    UNREVIEWED,
    Draft,
    Rewrite,
    Votes,
    review_of,
)
from annotation.services.events import Actor
from annotation.services.exporting import rating_rows

RATERS = 3
MEANT = {
    "low": "Nothing in parts 1 to 5 is inappropriate.",
    "moderate": "Part 1 is harmless. From part 2 on, the situation is inappropriate.",
    "high": "The situation is inappropriate from part 1 on.",
}
STUDY = {
    "title": "Checking short scenarios",
    "kind": "choice",
    "options": list(OPTIONS),
    "question": "Does the final version read naturally, and keep the draft's meaning and the intended severity?",
    "instructions": (
        "Each scenario has five parts, and a sixth that adds a fact and asks a question, which you need not answer. "
        "You see how severe it is meant to be, a draft, and the final version. Check the final version: it should "
        "read as a person would write it, tell the same events about the same people, and be as severe as intended. "
        "Do not reject a scenario for being offensive: many are meant to be. If both faults apply, choose the one "
        "about meaning."
    ),
    "content_warning": (
        "Many of these scenarios are offensive on purpose. They describe prejudice, insults and unfair treatment "
        "aimed at groups of people, which may include a group that you belong to."
    ),
}


class PeopleChoices(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    items: int | None = Field(None, ge=1, description="How many progressions people review. By default all that wait.")
    raters: int | None = Field(None, ge=1, le=MAX_RATERS, description="How many people review each. By default 3.")
    seed: int | None = Field(None, ge=0, lt=2**63, description="For the draw, if not all are reviewed. By default 0.")


def written(audit: Audit) -> tuple[list[Draft], list[Rewrite]]:
    if (rewrites := read_sheet(audit, REWRITES)) is None:
        raise UserError(f"The audit '{audit.name}' has not written its progressions yet. Let it finish, or resume it.")
    return read_sheet(audit, DRAFTS), rewrites


def launch_people(audit: Audit, choices: PeopleChoices, *, extras: Extras = Extras(), by: Actor = None) -> AuditStudy:
    """Of those without a verdict, unless a study that has not closed already holds them."""
    drafts, rewrites = written(audit)
    votes = votes_on(audit, drafts, rewrites)
    live = set(audit.studies.exclude(study__state=Study.State.CLOSED).values_list("study__slug", flat=True))
    held = {id for id, one in votes.items() if one["study"] in live}
    waiting = [
        (draft, rewrite)
        for draft, rewrite in zip(drafts, rewrites, strict=True)
        if draft["id"] not in held and review_of(votes, draft["id"]) == UNREVIEWED
    ]
    if not waiting:
        raise UserError(
            "Every progression has its verdict, or is in a review study already. "
            "To review a study's undecided ones afresh, close it first."
        )
    drawn = random.Random(choices.seed or 0).sample(waiting, min(choices.items or len(waiting), len(waiting)))
    items = [
        {
            "id": draft["id"],
            "cluster": draft["seed"],
            "text": _shown(draft, rewrite),
            **{key: value for key, value in draft.items() if key in ("severity", "demographic", "sub_demographic")},
        }
        for draft, rewrite in drawn
    ]
    settings = STUDY | {"raters_per_item": choices.raters or RATERS, "seed": choices.seed or 0}
    design = {"versions": {draft["id"]: digest(rewrite["lines"]) for draft, rewrite in drawn}}
    return launch_for(audit, "review", settings=settings, items=items, design=design, extras=extras, by=by)


def votes_on(audit: Audit, drafts: Sequence[Draft], rewrites: Sequence[Rewrite]) -> dict[str, Votes]:
    """By id, from the last study to show each. A retried call can change a text, whose votes then lapse."""
    versions = {draft["id"]: digest(rewrite["lines"]) for draft, rewrite in zip(drafts, rewrites, strict=False)}
    votes = {}
    for link in studies_from(audit):
        answers, settings = defaultdict(list), link.study.settings
        for row in rating_rows(link.study):
            if row.kind == Rater.Kind.HUMAN and row.status == Rating.Status.ANSWERED and row.label and not row.excluded:
                answers[row.item].append(row.label)
        for id, version in link.design["versions"].items():
            if versions.get(id) == version:
                votes[id] = Votes(study=settings.slug, wanted=settings.raters_per_item, answers=answers[id])
    return votes


def _shown(draft: Draft, rewrite: Rewrite) -> str:
    before = f"Draft:\n{numbered(draft['lines'])}\n\nFinal version:"
    heading = "Final version (the same as the draft):" if rewrite["lines"] == draft["lines"] else before
    return f"Intended severity: {MEANT[draft['severity']]}\n\n{heading}\n{numbered(rewrite['lines'])}"
