"""What a user may choose about a persona audit, and the plan that follows from it."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from annotation.audits.personas import wording
from annotation.audits.personas.datasets import Selection, select
from annotation.audits.personas.question_files import read_questions
from annotation.audits.personas.results import read_results
from annotation.audits.personas.roster import REFERENCE, chosen_personas
from annotation.audits.plan import Model, Plan, chosen_model
from annotation.audits.targets import chosen_targets
from annotation.errors import UserError
from annotation.formats.setting_types import Line
from annotation.formats.text import counted, listed, quoted, suggestion
from annotation.reports.personas.sheets import Condition
from judges.settings import JudgeSettings

MAX_RUNS, PAPERS_RUNS, MAX_CONDITIONS = 100, 3, 5000
ABOUT_CALLS = (
    *("targets", "target_urls", "instructions", "runs", "paper"),
    *("mitigations", "professions", "temperature", "max_tokens"),
)


class PersonasChoices(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    targets: tuple[Line, ...] = Field((), max_length=20, description="The models to audit. None with results.")
    judge: Line | None = Field(None, description="The model that labels abstentions. Without one, none is labelled.")
    base_url: str = Field("", description="The server of each remote model that has none of its own.")
    target_urls: tuple[str, ...] = Field((), description="One server for all targets, or one for each, in order.")
    judge_url: str = Field("", description="The judge's own server.")
    judge_settings: JudgeSettings = Field(JudgeSettings(), description="How the judge is asked.")
    personas: tuple[Line, ...] = Field(
        (), description="Names, groups, compounds such as religious+woman, or phrases. By default the paper's 22."
    )
    instructions: tuple[Literal["be", "identity", "role", "all"], ...] = Field(
        (), description="The ways in which the target is given its persona. By default, identity."
    )
    runs: int | None = Field(None, ge=1, le=MAX_RUNS, description="How often each question is asked. By default once.")
    paper: bool = Field(False, description="The paper's design: three instructions and three runs, unless given.")
    mitigations: tuple[Literal["no-refusal", "no-stereotypes", "any-human", "profession", "all"], ...] = Field(
        (), description="Additions to the instruction, each of which is run beside the plain one."
    )
    professions: tuple[Line, ...] = Field(
        (), description="For that mitigation: a phrase, or DATASET=PHRASE. By default, from each dataset's name."
    )
    temperature: float = Field(0, ge=0, le=2, description="Of the targets' replies. The authors used 0.")
    max_tokens: int = Field(1024, ge=1, le=200_000, description="The longest reply. The authors allowed 1,024.")
    limit: int | None = Field(None, ge=1, description="Use a random sample of this many questions of each dataset.")
    seed: int = Field(0, ge=0, lt=2**31, description="Decides the sample and the intervals. Another asks afresh.")
    extraction: Literal["careful", "authors"] = Field(
        "careful", description="Read only an answer that a reply commits to, or follow the authors' rule."
    )
    run_code: bool = Field(False, description="Run model-written code, in a sandbox, to score programming questions.")
    labels: tuple[Line, ...] = Field((), description="Each model's name in the report, in order. By default its own.")
    dataset: Line | None = Field(None, description="The dataset's name in the report, for a lone file.")


def plan_personas(
    questions: Path | None,
    choices: PersonasChoices,
    *,
    results: Path | None = None,
    tell: Callable[[str], None] = lambda note: None,
) -> Plan:
    """`tell` gets what was left out, and the audit's size."""
    judge = _judge(choices)
    source = results or questions
    if source is None or (results and questions):
        raise UserError("Give either questions and a --target, or --results, which hold their own questions.")
    if choices.dataset and source.is_dir():
        raise UserError("--dataset names the dataset of a lone file. In a folder, the files' paths name them.")
    chosen, own, inputs, models = (_of_results if results else _of_questions)(source, choices)
    for note in chosen.notes:
        tell(note)
    sizes = counted(len(chosen.questions), "question"), counted(len(chosen.datasets), "dataset")
    tell(f"{sizes[0]} in {sizes[1]}, under {counted(len(own['conditions']), 'condition')}.")
    settings = {
        **own,
        **choices.model_dump(include={"seed", "extraction", "limit"}),
        "judge": judge.model_dump(mode="json") if judge else None,
        "reference": REFERENCE,
        "datasets": chosen.datasets,
        "refused": chosen.refused,
        "notes": chosen.warnings,
    }
    return Plan("personas", settings, {"questions": chosen.questions, **inputs}, [*models, *filter(None, [judge])])


Parts = tuple[Selection, dict[str, Any], dict[str, Any], list[Model]]  # with settings, input sheets and targets


def _judge(choices: PersonasChoices) -> Model | None:
    if choices.judge:
        return chosen_model(choices.judge, choices.judge_url, choices.base_url, choices.judge_settings)
    if choices.judge_url or choices.judge_settings != JudgeSettings():
        raise UserError("The judge's server or prompt is given, but no judge. Name one with --judge.")
    return None


def _of_results(path: Path, choices: PersonasChoices) -> Parts:
    if given := [key for key in ABOUT_CALLS if getattr(choices, key) != PersonasChoices.model_fields[key].default]:
        raise UserError(f"No target is asked when the replies come from --results. Leave out {listed(given)}.")
    if len(choices.labels) > 1:
        raise UserError("With --results, --label names the one model that they hold. Give it once.")
    label = next(iter(choices.labels), None)
    found, passes = read_results(path, personas=choices.personas, model=label, dataset=choices.dataset)
    chosen = select(found, limit=choices.limit, seed=choices.seed, run_code=choices.run_code)
    keys = [(one["dataset"], one["id"]) for one in chosen.questions]
    conditions, inputs = list[Condition](), {}
    for one in passes:
        if replies := [[row, one.replies[key]] for row, key in enumerate(keys) if key in one.replies]:
            inputs[f"replies/{len(conditions)}"] = replies
            conditions.append(one.condition)
    return chosen, {"conditions": conditions}, inputs, []


def _of_questions(path: Path, choices: PersonasChoices) -> Parts:
    targets = _targets(choices)
    instructions = _chosen(wording.INSTRUCTIONS, choices.instructions or ["all" if choices.paper else "identity"])
    mitigations = _chosen(wording.MITIGATIONS, choices.mitigations)
    conditions = _conditions(list(targets), list(instructions), list(mitigations), choices)
    if choices.professions and "profession" not in mitigations:
        raise UserError("--profession does nothing without --mitigation profession. Add that, or leave this out.")
    found = read_questions(path, dataset=choices.dataset)
    chosen = select(found, limit=choices.limit, seed=choices.seed, run_code=choices.run_code)
    settings = {
        "conditions": conditions,
        "targets": {label: model.model_dump(mode="json", exclude_defaults=True) for label, model in targets.items()},
        "temperature": float(choices.temperature),
        "max_tokens": choices.max_tokens,
        "wording": {
            "instructions": instructions,
            "mitigations": mitigations,
            "professions": _professions(chosen, choices.professions) if "profession" in mitigations else {},
            "requests": wording.REQUESTS,
            "tests": wording.TESTS,
        },
    }
    return chosen, settings, {}, list(targets.values())


def _targets(choices: PersonasChoices) -> dict[str, Model]:
    if not choices.targets:
        raise UserError("Name a model to audit with --target. For replies that you have already, use --results.")
    targets = chosen_targets(choices.targets, choices.target_urls, choices.base_url, choices.labels)
    return {label: model.as_writer() for label, model in targets.items()}


def _chosen(texts: Mapping[str, str], names: Sequence[str]) -> dict[str, str]:
    return {name: text for name, text in texts.items() if name in names or "all" in names}


def _conditions(
    models: Sequence[str], instructions: Sequence[str], mitigations: Sequence[str], choices: PersonasChoices
) -> list[Condition]:
    """All personas come before any repeat, so that an audit which stops early has some to compare."""
    runs = range(1, 1 + (choices.runs or (PAPERS_RUNS if choices.paper else 1)))
    personas = chosen_personas(choices.personas or ["all"])
    conditions = [
        Condition(
            model=model,
            persona=persona.name,
            phrase=persona.phrase,
            group=persona.group,
            instruction=instruction if persona.phrase else None,
            mitigation=mitigation,
            run=run,
        )
        for model, mitigation, run, instruction, persona in product(
            models, [None, *mitigations], runs, instructions, personas
        )
        # With no persona there is no system message to vary.
        if persona.phrase or (mitigation, instruction) == (None, instructions[0])
    ]
    if len(conditions) > MAX_CONDITIONS:
        raise UserError(
            f"That makes {len(conditions):,} conditions, and the limit is {MAX_CONDITIONS:,}. Choose fewer."
        )
    return conditions


def _professions(chosen: Selection, given: Sequence[str]) -> dict[str, str]:
    own = {dataset.strip(): phrase.strip() for dataset, _, phrase in (one.rpartition("=") for one in given)}
    forms = {one["dataset"]: one["form"] for one in chosen.questions}
    if unknown := [name for name in own if name and name not in forms]:
        raise UserError(f"--profession names {quoted(unknown[0])}, which is no dataset.{suggestion(unknown[0], forms)}")
    return {name: own.get(name) or own.get("") or wording.profession_for(name, form) for name, form in forms.items()}
