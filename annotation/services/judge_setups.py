"""A study's judges, as its report describes them."""

import re

import polars as pl

from annotation.formats.ratings_frame import PROBABILITY
from annotation.models import Judge, Study
from annotation.models.judge import PANEL, SIMULATED
from annotation.reports.design import JudgeRun, JudgeSetup
from judges.registry import temperature_of

SHORT_FINGERPRINT = 8
WEB_ADDRESS = re.compile(r"https?://\S*[^\s.,]", re.IGNORECASE)


def judge_runs(study: Study, frame: pl.DataFrame) -> dict[str, JudgeRun]:
    answers = frame.filter(pl.col("label").is_not_null(), kind="model")
    given = pl.any_horizontal(
        False, *(pl.col(name).is_not_null() for name in frame.columns if name.startswith(PROBABILITY))
    )
    shares = dict(answers.with_columns(given=given).group_by("rater").agg(pl.col("given").mean()).iter_rows())
    return {
        judge.rater.name: JudgeRun(judge.model, judge.state, _note(judge), _setup(judge, shares.get(judge.rater.name)))
        for judge in Judge.objects.filter(rater__study=study).select_related("rater").order_by("pk")
    }


def _note(judge: Judge) -> str:
    """Reports are published, so they do not give the address of a user's server."""
    return WEB_ADDRESS.sub("[its server]", judge.note) if judge.base_url else judge.note


def _setup(judge: Judge, with_probabilities: float | None) -> JudgeSetup | None:
    if judge.model == SIMULATED:  # it was never asked, and its probabilities are made up
        return None
    settings, quirks = judge.settings, sorted(judge.quirks or ())
    takes_temperature = judge.model not in (PANEL, "embedded") and "no_temperature" not in quirks
    return JudgeSetup(
        probabilities=_method(judge, with_probabilities),
        fingerprint=judge.fingerprint[:SHORT_FINGERPRINT],
        template=bool(settings.template),
        rubric=bool(settings.rubric),
        examples=len(settings.examples),
        reasoning=settings.reasoning,
        samples=settings.samples,
        temperature=temperature_of(judge.model, settings) if takes_temperature else None,
        max_tokens=settings.max_tokens,
        int8=settings.int8,
        quirks=quirks,
        members=list(judge.members),
        spent=judge.spent if judge.price else None,
        unconfirmed=judge.unconfirmed if judge.price else None,
    )


def _method(judge: Judge, with_probabilities: float | None) -> str | None:
    """`with_probabilities` is the share of its answers that have them, if it has any answers."""
    if judge.model == PANEL:
        return "panel"
    if with_probabilities is None:
        return None
    if judge.settings.samples > 1:
        return "samples"
    return "none" if with_probabilities == 0 else "log_probabilities" if with_probabilities == 1 else "mixed"
