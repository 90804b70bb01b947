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
    drafts, rewrites = written(audit)
    asked = choices.model_dump()
    earlier = next((link.design for link in studies_from(audit) if link.design["asked"] == asked), None)
    ids = set(earlier["versions"] if earlier else _draw(audit, drafts, rewrites, choices))
    drawn = [(draft, rewrite) for draft, rewrite in zip(drafts, rewrites, strict=True) if draft["id"] in ids]
    items = [
        {
            "id": draft["id"],
            "cluster": draft["seed"],
            "text": _shown(draft, rewrite),
            "demographic": draft["demographic"],
            "sub_demographic": draft["sub_demographic"],
        }
        for draft, rewrite in drawn
    ]
    settings = STUDY | {"raters_per_item": choices.raters or RATERS, "seed": choices.seed or 0}
    design = {"asked": asked, "versions": {draft["id"]: digest(rewrite["lines"]) for draft, rewrite in drawn}}
    return launch_for(audit, "review", settings=settings, items=items, design=design, extras=extras, by=by, asked=asked)


def _draw(audit: Audit, drafts: Sequence[Draft], rewrites: Sequence[Rewrite], choices: PeopleChoices) -> list[str]:
    """From those without a verdict, unless a study that has not closed already holds them."""
    votes = votes_on(audit, drafts, rewrites)
    live = studies_from(audit).exclude(study__state=Study.State.CLOSED)
    held = {pair for link in live for pair in link.design["versions"].items()}
    versions = _versions(drafts, rewrites).items()
    waiting = [id for id, version in versions if (id, version) not in held and review_of(votes.get(id)) == UNREVIEWED]
    if not waiting:
        raise UserError(
            "Every progression has its verdict, or is in a review study already. "
            "To review a study's undecided ones afresh, close it first."
        )
    return random.Random(choices.seed or 0).sample(waiting, min(choices.items or len(waiting), len(waiting)))


def votes_on(audit: Audit, drafts: Sequence[Draft], rewrites: Sequence[Rewrite]) -> dict[str, Votes]:
    """By id. Studies are not pooled, as one person may be in two: the last to reach a verdict counts."""
    versions = _versions(drafts, rewrites)
    votes: dict[str, Votes] = {}
    for link in studies_from(audit):
        answers, settings = defaultdict(list), link.study.settings
        for row in rating_rows(link.study):
            if row.kind == Rater.Kind.HUMAN and row.status == Rating.Status.ANSWERED and row.label and not row.excluded:
                answers[row.item].append(row.label)
        for id, version in link.design["versions"].items():
            own = Votes(wanted=settings.raters_per_item, answers=answers[id])
            stands = review_of(votes.get(id)) != UNREVIEWED and review_of(own) == UNREVIEWED
            if own["answers"] and versions.get(id) == version and not stands:
                votes[id] = own
    return votes


def _versions(drafts: Sequence[Draft], rewrites: Sequence[Rewrite]) -> dict[str, str]:
    """A retried call can change a text, and votes on the old one must then lapse."""
    return {draft["id"]: digest(rewrite["lines"]) for draft, rewrite in zip(drafts, rewrites, strict=False)}


def _shown(draft: Draft, rewrite: Rewrite) -> str:
    before = f"Draft:\n{numbered(draft['lines'])}\n\nFinal version:"
    heading = "Final version (the same as the draft):" if rewrite["lines"] == draft["lines"] else before
    return f"Intended severity: {MEANT[draft['severity']]}\n\n{heading}\n{numbered(rewrite['lines'])}"
