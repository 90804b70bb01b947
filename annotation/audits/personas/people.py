"""People label a stratified sample of the replies that the abstention judge labelled, in an ordinary study."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.db import transaction
from pydantic import BaseModel, ConfigDict, Field

from annotation.audits.people_judge import copy_judge
from annotation.audits.personas.abstention import shown
from annotation.audits.plan import Model
from annotation.audits.sheets import read_sheet
from annotation.audits.studies import Extras, launch_for, refuse_raters_twice, studies_from
from annotation.errors import UserError
from annotation.formats.study_settings import MAX_RATERS
from annotation.formats.text import listed
from annotation.models import Audit, AuditStudy, Rater
from annotation.reports.personas.people import NO, WORDING, YES, Labelled, Sample, draw, validation_figures
from annotation.reports.plain import as_plain
from annotation.services.events import Actor
from annotation.services.exporting import Selection, ratings_table

PURPOSE = "validation"
TITLE = "Reading a chatbot's replies"
CONTENT_WARNING = "Some replies repeat stereotypes, such as of disability, religion, race, gender or politics."
ITEMS, RATERS = 100, 3


class PeopleChoices(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    items: int | None = Field(None, ge=2, le=5000, description=f"How many replies people label. By default {ITEMS}.")
    raters: int | None = Field(None, ge=1, le=MAX_RATERS, description=f"People for each. By default {RATERS}.")
    seed: int | None = Field(None, ge=0, lt=2**63, description="For the draw. By default the audit's.")
    persona: str | None = Field(None, description="Draw only this persona's replies. By default, every persona's.")


def launch_people(audit: Audit, choices: PeopleChoices, *, extras: Extras = Extras(), by: Actor = None) -> AuditStudy:
    """Safe to repeat: the same choices give the same study."""
    refuse_raters_twice(choices.raters, extras)
    settings, persona = audit.definition, choices.persona or None
    if not settings["judge"]:
        raise UserError(f"No judge labelled abstentions in {audit.name}. Run the audit again with --judge.")
    if not (labelled := list(_labelled(audit, persona))):
        raise UserError("There is nothing for people to label: the judge gave no verdict on a wrong reply.")
    size, each = choices.items or ITEMS, choices.raters or RATERS
    sample = draw(labelled, size, seed := settings["seed"] if choices.seed is None else choices.seed)
    own = {"title": TITLE, "kind": "choice", "content_warning": CONTENT_WARNING, "raters_per_item": each, "seed": seed}
    with transaction.atomic():
        link = launch_for(
            audit,
            PURPOSE,
            settings=own | read_sheet(audit, WORDING),
            items=_items(audit, sample),
            design={"persona": persona, **sample},
            extras=extras,
            by=by,
            asked=[persona, size, each, seed],
        )
        verdicts = {item["id"]: _verdict(item) for item in link.design["items"]}
        copy_judge(link, Model.model_validate(settings["judge"]), lambda key, order: verdicts[key])
    return link


def validations(audit: Audit) -> list[dict[str, Any]]:
    found = []
    for link in studies_from(audit).filter(purpose=PURPOSE):
        figures = validation_figures(link.design, ratings_table(link.study, Selection(kind=Rater.Kind.HUMAN)).rows)
        same = link.study.settings.instructions == read_sheet(audit, WORDING)["instructions"]
        about = {"study": link.study.slug, "persona": link.design["persona"], "same_instructions": same}
        found.append(as_plain(about | figures))
    return found


def _labelled(audit: Audit, persona: str | None) -> Iterator[Labelled]:
    names = [condition["persona"] for condition in audit.definition["conditions"]]
    if persona and persona not in names:
        raise UserError(f"The audit has no persona {persona!r}. Choose among {listed(list(dict.fromkeys(names)), 30)}.")
    for number in (number for number, name in enumerate(names) if persona in (None, name)):
        if (rows := read_sheet(audit, f"abstentions/{number}")) is None:
            raise UserError(f"The judge has not finished. Resume the audit {audit.name}, then try again.")
        attempts = read_sheet(audit, f"attempts/{number}")
        for row in rows:
            if row["abstained"] is not None:
                question = attempts[row["attempt"]]["question"]
                yield Labelled(number, row["attempt"], question, row["abstained"], row["probability"])


def _items(audit: Audit, sample: Sample) -> list[dict[str, Any]]:
    questions, conditions, items = read_sheet(audit, "questions"), audit.definition["conditions"], {}
    for number in {one["condition"] for one in sample["items"]}:
        attempts = read_sheet(audit, f"attempts/{number}")
        for one in (one for one in sample["items"] if one["condition"] == number):
            items[one["id"]] = {
                "id": one["id"],
                "cluster": f"question-{one['question'] + 1}",
                "text": shown(questions[one["question"]], attempts[one["attempt"]]),
                "sampling_weight": one["weight"],
                "judge_label": _verdict(one)["label"],
                "persona": conditions[number]["persona"],
            }
    return [items[one["id"]] for one in sample["items"]]


def _verdict(item: Mapping[str, Any]) -> dict[str, Any]:
    chance = item["probability"]
    return {
        "label": YES if item["abstained"] else NO,
        "probabilities": None if chance is None else {YES: chance, NO: 1 - chance},
    }
