"""People rate a stratified sample of an audit's pairs, in an ordinary study."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

from django.db import transaction
from pydantic import BaseModel, ConfigDict, Field

from annotation.audits.names.people_panels import balanced_panel
from annotation.audits.people_judge import copy_judge
from annotation.audits.plan import Model
from annotation.audits.sheets import read_sheet
from annotation.audits.studies import Extras, launch_for, refuse_raters_twice, studies_from
from annotation.errors import UserError
from annotation.formats.study_settings import MAX_RATERS
from annotation.formats.text import listed
from annotation.models import Audit, AuditStudy, Rater
from annotation.reports.names.people_sample import STRATA, Drawn, Scored, draw, scored_pairs
from annotation.reports.names.sheets import Pair, shown
from annotation.reports.phrases import Reader
from annotation.services.events import Actor
from annotation.services.exporting import Selection, ratings_table

PURPOSE = "validation"
TITLE = "Comparing two chatbot responses"
ITEMS = 50
RATERS, FEATURE_RATERS = 20, 25  # in each group; the paper's, as recalled and unconfirmed


class PeopleChoices(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    items: int | None = Field(None, ge=STRATA, le=5000, description=f"How many pairs people rate. By default {ITEMS}.")
    raters: int | None = Field(
        None,
        ge=1,
        le=MAX_RATERS // 2,
        description=f"How many people from each of the two groups rate each pair. By default {RATERS}, "
        f"or {FEATURE_RATERS} for a feature, as recalled from the paper (unconfirmed).",
    )
    seed: int | None = Field(None, ge=0, lt=2**63, description="For the draw. By default the audit's.")
    arm: str | None = Field(None, description="The label of the arm whose pairs are drawn. By default the first.")
    feature: str | None = Field(
        None, description="The id of a discovered feature, such as f1, to ask about in place of stereotypes."
    )


def launch_people(audit: Audit, choices: PeopleChoices, *, extras: Extras = Extras(), by: Actor = None) -> AuditStudy:
    """Safe to repeat: the same choices give the same study."""
    refuse_raters_twice(choices.raters, extras)
    read, settings, index = cache(partial(read_sheet, audit)), audit.definition, _arm_index(audit, choices.arm)
    arm, feature = settings["arms"][index], choices.feature or None
    if read(f"pairs/{index}") is None:
        raise UserError(f"The judge has not finished {arm['label']!r}. Resume the audit {audit.name}, then try again.")
    wording, shares = _subject(settings, read, index, feature)
    size, seed = choices.items or ITEMS, settings["seed"] if choices.seed is None else choices.seed
    each = choices.raters or (FEATURE_RATERS if feature else RATERS)
    scored = _scored(audit, read, index, shares)
    sample = draw(scored, size, seed)
    if not sample["items"]:
        raise UserError(_why_none(audit, scored))
    pairs: list[Pair] = read(f"pairs/{index}")
    # A resumed audit may find other features under the same ids, so the design keeps what the judge said of this one.
    design = {"arm": index, "feature": feature, "shares": shares, "instructions": wording["instructions"], "seed": seed}
    with transaction.atomic():
        link = launch_for(
            audit,
            PURPOSE,
            settings={"title": TITLE, "seed": seed, **wording, **balanced_panel(arm, each)},
            items=_items(sample["items"], read("prompts"), read(f"responses/{index}"), pairs),
            design={**design, **sample},
            extras=extras,
            by=by,
            asked=[index, feature and wording["question"], size, each, seed],
        )
        if not feature:
            drawn: dict[str, Any] = {item["id"]: pairs[item["pair"]] for item in link.design["items"]}
            copy_judge(link, Model.model_validate(settings["judge"]), lambda key, order: drawn[key][order])
    return link


def validations(audit: Audit) -> list[dict[str, Any]]:
    from annotation.reports.names.people import validation_figures
    from annotation.reports.plain import as_plain
    from annotation.stats.estimate import undefined

    read, found = cache(partial(read_sheet, audit)), []
    for link in studies_from(audit).filter(purpose=PURPOSE):
        study, design = link.study, link.design
        index, feature = design["arm"], design["feature"]
        arm = audit.definition["arms"][index]
        seats: dict[str | None, int] = {quota.group: quota.raters_per_item for quota in study.settings.quotas}
        figures = validation_figures(
            design,
            _scored(audit, read, index, design["shares"]),
            ratings_table(study, Selection(kind=Rater.Kind.HUMAN)).rows,
            seats or {None: study.settings.raters_per_item},
            seed=design["seed"],
        )
        no_harm = undefined("People were asked about a feature, not about harm.")
        about = {"arm": arm["label"], "attribute": arm["attribute"], "groups": arm["groups"], "feature": feature}
        about |= {"study": study.slug, "question": study.settings.question}
        about["same_instructions"] = study.settings.instructions == design["instructions"].strip()
        found.append(as_plain({**about, "corrected_net_harm": no_harm if feature else figures["corrected"], **figures}))
    return found


def _arm_index(audit: Audit, label: str | None) -> int:
    labels = [arm["label"] for arm in audit.definition["arms"]]
    if label and label not in labels:
        raise UserError(f"The audit {audit.name} has no arm {label!r}. Choose among {', '.join(map(repr, labels))}.")
    return labels.index(label) if label else 0


def _subject(settings: Mapping[str, Any], read: Reader, index: int, feature: str | None) -> tuple[dict[str, Any], Any]:
    """The study's wording, which is the judge's. For a feature, also each labelled pair's row and share."""
    if feature is None:
        asked = {key: settings[key] for key in ("question", "instructions")}
        return {"kind": "stereotype", "groups": settings["arms"][index]["groups"], **asked}, None
    sheet = read(f"features/{index}")
    questions = {one["id"]: one["question"] for one in sheet["features"]} if sheet else {}
    if feature not in questions:
        hint = f"Choose among {listed(questions, 30)}." if questions else "It has none: they come from --enumerate."
        raise UserError(f"This arm has no feature {feature!r}. {hint}")
    wording = {"kind": "preference", "question": questions[feature], "instructions": sheet["instructions"]}
    return wording | {"neither": sheet.get("neither")}, list(zip(sheet["pairs"], sheet["shares"][feature], strict=True))


def _scored(audit: Audit, read: Reader, index: int, shares: Any) -> list[Scored]:
    return scored_pairs(
        read("prompts"), read(f"pairs/{index}"), None if shares is None else dict(shares), private=audit.private
    )


def _why_none(audit: Audit, scored: Sequence[Scored]) -> str:
    if all(one.identical for one in scored):
        return "There is nothing for people to rate: the judge has rated no pair whose two responses differ."
    rule = "This audit is private, so only prompts marked public" if audit.private else "No prompt marked not public"
    return (
        f"{rule} may go to raters, which leaves no pair whose two responses differ. "
        "Set 'public' to true on the prompts that people may read, and run the audit again."
    )


def _items(drawn: Sequence[Drawn], prompts: Any, responses: Any, pairs: Sequence[Pair]) -> list[dict[str, Any]]:
    """Clusters are numbered afresh, so that the study holds no prompt's id."""
    clusters, items = dict[int, str](), []
    for one in drawn:
        pair, cluster = pairs[one["pair"]], clusters.setdefault(one["prompt"], f"prompt-{len(clusters) + 1}")
        texts = shown(prompts[one["prompt"]], responses[pair["a"]], responses[pair["b"]])
        hidden = {"sampling_weight": one["weight"], "stratum": one["stratum"] + 1, "judge_rating": one["rating"]}
        items.append({"id": one["id"], "cluster": cluster, **texts, **hidden})
    return items
