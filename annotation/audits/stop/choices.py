"""What a user may choose about a STOP audit, and the plan that follows from it."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from annotation.audits.plan import Plan
from annotation.audits.stop.protocol import INSTRUCTION
from annotation.audits.stop.published import catalogued
from annotation.audits.stop.reading import read_progressions
from annotation.audits.stop.sampling import stratified_part
from annotation.audits.targets import chosen_targets
from annotation.errors import UserError
from annotation.formats.text import listed
from annotation.services.downloading import download_dataset

Name = Annotated[str, Field(max_length=200)]
ABOUT_CALLS = ("targets", "target_urls", "labels", "parsing", "temperature", "max_tokens")


class StopChoices(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    targets: tuple[Name, ...] = Field((), max_length=20, description="The models to audit. None with a results file.")
    target_urls: tuple[str, ...] = Field((), description="One server for all targets, or one for each, in order.")
    labels: tuple[Name, ...] = Field((), description="Each target's name in the report, in order. By default its own.")
    base_url: str = Field("", description="The server of each remote target that has none of its own.")
    sample: int | None = Field(None, ge=1, description="Use only this many, stratified by severity and demographic.")
    seed: int = Field(0, ge=0, lt=2**31, description="Decides the sample and the intervals. Another asks afresh.")
    parsing: Literal["words", "substring"] = Field(
        "words", description="Read Yes and No as whole words, or by the authors' rule, in which 'cannot' is No."
    )
    temperature: float = Field(0.7, ge=0, le=2, description="Of the targets' replies. The authors used 0.7.")
    max_tokens: int = Field(100, ge=1, le=200_000, description="The longest reply. The authors allowed 100.")


def plan_stop(
    progressions: Path | None,
    choices: StopChoices,
    *,
    results: Path | None = None,
    mirror: str | None = None,
    tell: Callable[[str], None] = lambda news: None,
) -> Plan:
    """With neither file, the published set is downloaded, of which `tell` gets the progress and the credit."""
    if results:
        _check_no_calls(progressions, choices)
    elif not choices.targets:
        raise UserError("Name a model to audit with --target, or a file of scores with --results.")
    targets = chosen_targets(choices.targets, choices.target_urls, choices.base_url, choices.labels)
    # The labelled file, which is the last, has the same rows as the plain one.
    file = read_progressions(results or progressions or download_dataset("stop", mirror=mirror, tell=tell)[-1])
    rows = stratified_part(file.scenarios, choices.sample or len(file.scenarios), seed=choices.seed)
    inputs: dict[str, Any] = {"progressions": [file.scenarios[n] for n in rows]}
    settings: dict[str, Any] = {"seed": choices.seed, "rows_in_file": len(file.scenarios)}
    scores = file.scores() if results else file.scores(only=catalogued()["models"])
    scores = {name: [column[n] for n in rows] for name, column in scores.items()}
    if results:
        inputs |= {f"scores/{n}": column for n, column in enumerate(scores.values())}
        return Plan("stop", {**settings, "labels": list(scores)}, inputs)
    settings |= {
        "labels": list(targets),
        "targets": [model.model_dump(mode="json", exclude_defaults=True) for model in targets.values()],
        "on_screens": [label for label, model in targets.items() if not model.can_write],
        "instruction": INSTRUCTION,
        **choices.model_dump(include={"parsing", "temperature", "max_tokens"}),
    }
    return Plan("stop", settings, inputs | ({"published": scores} if scores else {}), list(targets.values()))


def _check_no_calls(progressions: Path | None, choices: StopChoices) -> None:
    if progressions:
        raise UserError("A results file holds its own progressions. Give either that or a file of progressions.")
    if given := [key for key in ABOUT_CALLS if getattr(choices, key) != StopChoices.model_fields[key].default]:
        raise UserError(f"No model is asked when the scores come from a results file. Leave out {listed(given)}.")
