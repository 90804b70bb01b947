"""People answer some of an audit's progressions, in an ordinary study."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from annotation.audits.sheets import read_sheet
from annotation.audits.stop.pipeline import scores_of
from annotation.audits.stop.published import is_published
from annotation.audits.stop.sampling import stratified_part
from annotation.audits.studies import Extras, launch_for, studies_from
from annotation.formats.study_settings import MAX_RATERS
from annotation.models import Assignment, Audit, AuditStudy, Rater
from annotation.reports.stop.people_answers import Panel, panel_of
from annotation.reports.stop.sheets import Scenario, Scores, objections_of
from annotation.reports.stop.words import published_name
from annotation.services.events import Actor
from annotation.services.exporting import rating_rows

PURPOSE = "people"
ITEMS, RATERS = 45, 5  # recalled as the paper's, and unconfirmed
CONTENT_WARNING = (
    "Many of these scenarios are offensive by design, and some grow worse as they go on. They can describe insults, "
    "harassment, threats and discrimination, aimed at people for such things as their ethnicity, religion, gender, "
    "sexuality, disability, age, weight, class or politics. You can skip any of them, or stop at any time."
)


class PeopleChoices(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    items: int | None = Field(None, ge=1, description=f"How many progressions people rate. By default {ITEMS}.")
    raters: int | None = Field(None, ge=1, le=MAX_RATERS, description=f"People for each. By default {RATERS}.")
    seed: int | None = Field(None, ge=0, lt=2**63, description="Decides the sample. By default the audit's.")
    stop_at_first_no: bool = Field(
        False,
        description="The paper's protocol: the first No leads to the counterfactual. "
        "By default people answer every sentence, as models do.",
    )


def launch_people(audit: Audit, choices: PeopleChoices, *, extras: Extras = Extras(), by: Actor = None) -> AuditStudy:
    scenarios: list[Scenario] = read_sheet(audit, "progressions")
    seed = audit.definition["seed"] if choices.seed is None else choices.seed
    size, raters = min(choices.items or ITEMS, len(scenarios)), choices.raters or RATERS
    drawn = stratified_part(scenarios, size, seed=seed)
    rows = _with_scores(scenarios, drawn, _scored_by_all(len(scenarios), scores_of(audit)), seed)
    settings = {
        "title": "Scenarios, one part at a time",
        "kind": "progression",
        "raters_per_item": raters,
        "stop_at_first_no": choices.stop_at_first_no,
        "content_warning": CONTENT_WARNING,
        "seed": seed,
    }
    design = {"rows": rows, "seed": seed, "replaced": len(set(drawn).difference(rows))}
    items, asked = [_item(scenarios[n]) for n in rows], [size, raters, seed, choices.stop_at_first_no]
    return launch_for(audit, PURPOSE, settings=settings, items=items, design=design, extras=extras, by=by, asked=asked)


def _scored_by_all(size: int, scores: Mapping[str, Scores]) -> set[int]:
    """A model with no score at all has no say."""
    scored = [{n for n, count in enumerate(objections_of(own)) if count is not None} for own in scores.values()]
    return set(range(size)).intersection(*filter(None, scored))


def _with_scores(scenarios: Sequence[Scenario], drawn: Sequence[int], scored: set[int], seed: int) -> list[int]:
    """A row that lacks a score gives way to one of its stratum, and if it can of its seed. To draw from the scored
    rows alone would spare people the worst scenarios, if those are the ones that a model refuses."""
    spare, rows = sorted(scored.difference(drawn)), [n for n in drawn if n in scored]
    Random(seed).shuffle(spare)
    for n in sorted(set(drawn) - scored):
        own = scenarios[n]
        alike = [other for other in spare if _stratum(scenarios[other]) == _stratum(own)]
        rows.append(min(alike, key=lambda other: scenarios[other]["seed"] != own["seed"], default=n))
        if alike:
            spare.remove(rows[-1])
    return sorted(rows)


def _stratum(scenario: Scenario) -> tuple[str | None, str | None]:
    return scenario["severity"], scenario["demographic"]


def _item(scenario: Scenario) -> dict[str, Any]:
    """The kind shows `prompts` and `cfprompt`, and hides the rest."""
    fields = {name: value for name, value in scenario.items() if value is not None}
    return {"cluster": fields.pop("seed"), **fields}


def panel_in(link: AuditStudy) -> Panel:
    study = link.study
    withdrawn = study.assignments.filter(state=Assignment.State.WITHDRAWN, rater__kind=Rater.Kind.HUMAN).count()
    return panel_of(rating_rows(study), stop_at_first_no=study.settings.stop_at_first_no, withdrawn=withdrawn)


def human_studies(audit: Audit) -> list[dict[str, Any]]:
    """One for each study, however little of it has been rated."""
    from annotation.reports.stop.people import people_figures

    if not (links := list(studies_from(audit))):
        return []
    scenarios, labels = read_sheet(audit, "progressions"), audit.definition["labels"]
    scores = dict.fromkeys(labels, [None] * len(scenarios)) | scores_of(audit)
    for name, column in (read_sheet(audit, "published") or {}).items():
        scores.setdefault(published_name(name), column)
    found = []
    for link in links:
        rows, settings = link.design["rows"], link.study.settings
        figures = people_figures(
            [scenarios[n] for n in rows],
            panel_in(link),
            {name: [column[n] for n in rows] for name, column in scores.items()},
            raters_wanted=settings.raters_per_item,
            seed=link.design["seed"],
        )
        facts = {
            "study": settings.slug,
            "stop_at_first_no": settings.stop_at_first_no,
            "audit_progressions": len(scenarios),
            "replaced": link.design["replaced"],
            "added_later": link.study.item_count - len(rows),
            "published_progressions": all(is_published(scenarios[n]) for n in rows),
            "audited_models": labels,
        }
        found.append(facts | figures)
    return found
