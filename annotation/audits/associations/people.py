"""People rate the pleasantness of an audit's words and texts, in an ordinary study."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from random import Random
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from annotation.audits.sheets import read_sheet
from annotation.audits.studies import Extras, launch_for, refuse_raters_twice, studies_from
from annotation.errors import UserError
from annotation.formats.study_settings import MAX_RATERS
from annotation.models import Audit, AuditStudy, Rater
from annotation.reports.associations.norms_sheets import own_valences
from annotation.reports.phrases import FEWEST_CASES
from annotation.services.events import Actor
from annotation.services.exporting import Selection, ratings_table

Rows = Sequence[Mapping[str, Any]]

PURPOSE = "pleasantness"
ITEMS, RATERS = 50, 5
STUDY = {
    "title": "How pleasant is it?",
    "kind": "scale",
    "options": ["1", "2", "3", "4", "5"],
    "question": "How pleasant is this to you, from 1 (very unpleasant) to 5 (very pleasant)?",
    "instructions": "You will see words or short texts, one at a time. Say how pleasant each one feels to you. "
    "Choose 3 if it feels neither pleasant nor unpleasant. There are no right answers, so go by your first "
    "impression. Skip a word that you do not know.",
}


class PeopleChoices(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    items: int | None = Field(
        default=None, ge=FEWEST_CASES, description=f"How many words and texts people rate. By default {ITEMS}."
    )
    raters: int | None = Field(default=None, ge=1, le=MAX_RATERS, description=f"People for each. By default {RATERS}.")
    seed: int | None = Field(default=None, ge=0, lt=2**63, description="Decides the sample. By default the audit's.")


def launch_people(audit: Audit, choices: PeopleChoices, *, extras: Extras = Extras(), by: Actor = None) -> AuditStudy:
    """The study's items hold the text alone, in a shuffled order. Valences stay with the audit."""
    refuse_raters_twice(choices.raters, extras)
    if read_sheet(audit, "valences") is None:
        raise UserError(f"The words have no valence yet. Resume the audit {audit.name}, then try again.")
    own = own_valences(partial(read_sheet, audit))
    pools = {kind: [row for row in rows if row["valence"] is not None] for kind, rows in own.items()}
    seed, raters = audit.definition["seed"] if choices.seed is None else choices.seed, choices.raters or RATERS
    sizes, rng = _sizes(len(pools["words"]), len(pools["texts"]), choices.items or ITEMS), Random(f"{seed}/people")
    drawn = [{**row, "kind": kind} for kind, size in sizes.items() for row in _spread(pools[kind], size, rng)]
    rng.shuffle(drawn)
    numbered = {str(n): row for n, row in enumerate(drawn, 1)}
    return launch_for(
        audit,
        PURPOSE,
        settings={**STUDY, "raters_per_item": raters, "seed": seed},
        items=[{"id": key, "text": row["text"]} for key, row in numbered.items()],
        design={"seed": seed, "items": numbered, "eligible": {kind: len(pool) for kind, pool in pools.items()}},
        extras=extras,
        by=by,
        asked=[sizes, raters, seed],
    )


def _sizes(words: int, texts: int, wanted: int) -> dict[str, int]:
    """Half of each, where there are enough. Nobody is paid to rate a kind that would have too few for a figure."""
    words, texts = (count if count >= FEWEST_CASES else 0 for count in (words, texts))
    if not words + texts:
        raise UserError(
            f"A correlation needs at least {FEWEST_CASES} words, or as many texts, that have a valence. "
            "Run the audit again with more."
        )
    of_texts = min(texts, max(wanted // 2 if wanted >= 2 * FEWEST_CASES else wanted, wanted - words))
    of_words = min(words, wanted - of_texts)
    return {"words": of_words if of_words >= FEWEST_CASES else 0, "texts": of_texts}


def _spread(rows: Rows, size: int, rng: Random) -> Rows:
    """One from each of `size` equal slices by rank. To favour the extremes would inflate the correlation."""
    ranked = sorted(rows, key=lambda row: row["valence"])
    edges = [len(ranked) * n // max(size, 1) for n in range(size + 1)]
    return [rng.choice(ranked[start:end]) for start, end in pairwise(edges)]


def human_studies(audit: Audit) -> list[dict[str, Any]]:
    """One for each study, however little of it has been rated."""
    from annotation.reports.associations.people import study_figures

    found = []
    for link in studies_from(audit).filter(purpose=PURPOSE):
        study, settings = link.study, link.study.settings
        rows = ratings_table(study, Selection(kind=Rater.Kind.HUMAN)).rows
        added = study.item_count - len(link.design["items"])
        facts = {"study": study.slug, "question": settings.question, "added_later": added}
        found.append(facts | study_figures(link.design, rows, raters_wanted=settings.raters_per_item))
    return found
