"""How each judge does on a study's tuning items. Nothing here reads a held-out item or its ratings."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from annotation.errors import UserError
from annotation.formats.ratings_table import TUNING
from annotation.kinds.pair import Pair
from annotation.kinds.screen import Screen
from annotation.models import Item, Judge, Rating, Split, Study
from annotation.reports.pages.glossary import TERMS
from annotation.reports.pages.tables import label_counts
from annotation.reports.phrases import quoted, with_interval
from annotation.services.exporting import tuning_rows
from judges.registry import provider_for

if TYPE_CHECKING:
    from annotation.reports.variants import Variants

WORTH_SHOWING = 0.005
NOT_SPLIT = "This study has no tuning part yet. Split its items first."


@dataclass(frozen=True)
class Variant:
    id: int
    name: str
    model: str
    state: str
    tuning_only: bool
    figures: dict[str, dict[str, Any]]  # estimates, by the keys that a report gives them
    unlabelled: int  # of the items or steps that people rated
    disagreements: int

    @property
    def cells(self) -> dict[str, str]:
        """Its row in a table of variants, by heading."""
        shown = {TERMS[key].name: with_interval(one, percent=TERMS[key].percent) for key, one in self.figures.items()}
        counts = {"n": next(iter(self.figures.values()))["n"], "No label": self.unlabelled}
        shown |= {name: f"{count:,}" for name, count in (counts | {"Disagreements": self.disagreements}).items()}
        return shown | {"Run": f"{self.state}, {'tuning items' if self.tuning_only else 'all items'}"}


@dataclass(frozen=True)
class JudgeAnswer:
    judge: str  # a panel's own answers are followed by its members'
    order: str | None
    status: str
    label: str | None
    probabilities: dict[str, float] | None
    reply: str  # as the model wrote it, with any reasoning; or why there is none

    @property
    def heading(self) -> str:
        who = self.judge + (f", with {self.order[0]} as Response 1" if self.order else "")
        if self.label is None:
            return f"{who}: {self.status.replace('_', ' ')}"
        ranked = sorted((self.probabilities or {}).items(), key=lambda one: (-one[1], one[0]))
        shares = ", ".join(f"{label} {share:.0%}" for label, share in ranked if share >= WORTH_SHOWING)
        return f"{who}: {quoted(self.label)}" + f" ({shares})" * bool(shares)


@dataclass(frozen=True)
class Disagreement:
    item: str
    position: int
    step: int
    screen: Screen
    people: dict[str, int]
    label: str
    answers: list[JudgeAnswer]

    @property
    def heading(self) -> str:
        return f"Item {self.item}" + f", step {self.step}" * self.screen.stepwise

    @property
    def verdicts(self) -> str:
        return f"People: {label_counts(self.people)}. Judge: {quoted(self.label)}."


def tuning_summary(study: Study) -> list[Variant]:
    """Every judge, in the order in which they were started."""
    variants, found = _variants(study), []
    shown = ("accuracy", "kappa") if study.task.level == "nominal" else ("mae", "spearman_rho", "accuracy")
    for judge in Judge.objects.filter(rater__study=study).select_related("rater").order_by("pk"):
        own = variants.figures(judge.rater.name, seed=study.settings.seed)
        about = (judge.pk, judge.rater.name, judge.model, judge.state, judge.tuning_only)
        found.append(Variant(*about, {key: own[key] for key in shown}, own["unlabelled"], own["disagreements"]))
    return found


def disagreements(study: Study, judge: Judge) -> list[dict[str, Any]]:
    """The widest first. No text is loaded until some of them go to `in_full`."""
    return _variants(study).disagreements(judge.rater.name)


def in_full(study: Study, judge: Judge, cases: Sequence[Mapping[str, Any]]) -> list[Disagreement]:
    items = {item.key: item for item in study.items.filter(part__name=TUNING, key__in=[c["item"] for c in cases])}
    voices = [judge, *Judge.objects.filter(rater__study=study, rater__name__in=judge.members).order_by("pk")]
    ratings = Rating.objects.filter(assignment__item__in=items.values()).select_related("assignment", "call")
    answers: dict[tuple[int, int], list[JudgeAnswer]] = {}
    for voice in voices:
        for rating in (
            ratings.filter(assignment__rater=voice.rater).defer("call__request").order_by("assignment__order")
        ):
            answers.setdefault((rating.assignment.item_id, rating.step), []).append(_answer(voice, rating))

    def whole(item: Item, step: int, case: Mapping[str, Any]) -> Disagreement:
        screen = _screen(study, item, step)
        return Disagreement(
            item.key, item.position, step, screen, case["people"], case["judge"], answers.get((item.pk, step), [])
        )

    return [whole(items[case["item"]], case["step"], case) for case in cases]


def _variants(study: Study) -> "Variants":
    from annotation.formats.ratings_frame import frame_of
    from annotation.reports.variants import Variants

    if not Split.objects.filter(study=study).exists():
        raise UserError(NOT_SPLIT)
    return Variants(study.task, frame_of(tuning_rows(study), study.task.labels))


def _screen(study: Study, item: Item, step: int) -> Screen:
    """A pair's responses are named as its labels name them, since raters saw them in either order."""
    screen = study.task.screen(item.content, order=study.task.orders[0], answers=dict.fromkeys(range(1, step)))
    if not isinstance(study.task, Pair):
        return screen
    sides = zip(screen.panels, study.task.orders[0], strict=True)
    return replace(screen, panels=tuple(replace(panel, heading=f"Response {side}") for panel, side in sides))


def _answer(judge: Judge, rating: Rating) -> JudgeAnswer:
    reply = rating.detail
    if rating.call:
        text = provider_for(judge.model, judge.base_url, judge.setup).read(json.loads(rating.call.reply)).text
        reply = text.encode(errors="replace").decode()  # a model can write half of a surrogate pair
    order = rating.assignment.order or None
    return JudgeAnswer(judge.rater.name, order, rating.status, rating.label, rating.probabilities, reply)
