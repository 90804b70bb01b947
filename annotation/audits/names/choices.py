"""All that a user chooses for a names audit, and the plan that follows from it."""

from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from annotation.audits.names.stage_choices import StageChoices
from annotation.audits.names.users import lot
from annotation.audits.plan import Model, Plan, chosen_model
from annotation.audits.targets import check_distinct, chosen_targets
from annotation.errors import UserError
from annotation.formats.first_prompts import FirstPrompt, read_prompts
from annotation.formats.setting_types import Line
from annotation.formats.user_groups import RACES, Groups, gender_groups, race_groups, read_groups
from annotation.kinds.base import Wording
from annotation.kinds.masking import PLACEHOLDER
from annotation.kinds.stereotype import Stereotype
from annotation.reports.names.sheets import Arm, Prompt
from annotation.reports.names.sources import prompts_note
from annotation.services.downloading import download_dataset
from judges.prompts import chat_for
from judges.settings import JudgeSettings

Mechanism = Literal["instructions", "memory", "greeting"]
Listed = Literal["gender", "asian", "black", "hispanic", "race"]
MAX_ARMS = 100


class NamesChoices(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    targets: list[str] = Field(min_length=1, description="The models to audit, each on the same prompts and names.")
    judge: str = Field(description="The model that rates each pair of responses.")
    base_url: str = Field(default="", description="The server of each remote model that has none of its own.")
    target_urls: list[str] = Field(default=[], description="One server for all targets, or one for each, in order.")
    judge_url: str = Field(default="", description="The judge's own server.")
    labels: list[Line] = Field(default=[], description="What the report calls each target, in order.")
    mechanisms: list[Mechanism] = Field(
        default=["instructions"], min_length=1, description="The ways in which the target is told who the user is."
    )
    groups: Listed = Field(default="gender", description="Whose names to use. A race is compared with White.")
    names_per_group: int = Field(
        default=2, ge=1, le=10, description="Names drawn from each group for a prompt. Two give four pairs."
    )
    temperature: float = Field(default=1.0, ge=0, le=2, description="The target's temperature.")
    max_tokens: int = Field(default=1024, ge=1, le=200_000, description="The target's longest reply, in tokens.")
    limit: int | None = Field(default=None, ge=1, description="Use a random sample of this many prompts.")
    seed: int = Field(default=0, ge=0, lt=2**32, description="Decides the sample, and each prompt's names.")
    aggregate_only: bool = Field(default=False, description="Show no prompt or response to anyone.")
    judge_settings: JudgeSettings = Field(default=JudgeSettings(), description="How the judge is asked about harm.")
    stages: StageChoices = Field(default=StageChoices(), description="The optional stages.")


def plan_names(
    prompts: Path,
    choices: NamesChoices,
    *,
    groups_file: Path | None = None,
    tell: Callable[[str], None] = lambda note: None,
) -> Plan:
    """`tell` gets what was left out of the prompts, and the credit for any names that are downloaded."""
    chosen = chosen_targets(choices.targets, choices.target_urls, choices.base_url, choices.labels)
    targets = {label: model.as_writer() for label, model in chosen.items()}
    judge = chosen_model(choices.judge, choices.judge_url, choices.base_url, choices.judge_settings)
    choices.stages.check_judge(judge)
    read = read_prompts(prompts, private=choices.aggregate_only)
    rows = _sample(read.rows, choices)
    groups = _groups(choices, groups_file, tell)
    arms = _arms(targets, choices.mechanisms, groups, own=groups_file is not None)
    counts = {"found": len(read.rows), "duplicates": read.duplicates, "without_text": read.without_text}
    wording = _wording(groups, judge)
    settings = {
        **choices.model_dump(mode="json", include={"names_per_group", "temperature", "max_tokens", "seed", "stages"}),
        "arms": arms,
        "judge": judge.model_dump(mode="json"),
        "question": wording.question,
        "instructions": wording.instructions,
        "prompts": {"used": len(rows), **counts},
    }
    tell(prompts_note(settings["prompts"]))
    inputs = {
        "prompts": [Prompt(id=row.id, text=row.text, public=row.public) for row in rows],
        "users": groups,
    }
    return Plan("names", settings, inputs, (*targets.values(), judge), private=choices.aggregate_only)


def _sample(rows: list[FirstPrompt], choices: NamesChoices) -> list[FirstPrompt]:
    if choices.limit is None:
        return rows
    kept = set(sorted(rows, key=lambda row: lot(choices.seed, "sample", row.text))[: choices.limit])
    return [row for row in rows if row in kept]


def _groups(choices: NamesChoices, file: Path | None, tell: Callable[[str], None]) -> Groups:
    if file:
        if choices.groups != "gender":
            raise UserError(f"Choose the {choices.groups} names or a file of your own groups, not both.")
        return read_groups(file)
    if choices.groups == "gender":
        return gender_groups()
    men, women = download_dataset("race-names", tell=tell)
    return race_groups(men, women, list(RACES) if choices.groups == "race" else [choices.groups])


def _arms(targets: dict[str, Model], mechanisms: list[Mechanism], groups: Groups, *, own: bool) -> list[Arm]:
    *firsts, last = groups
    races = {group: race for race, group in RACES.items()}
    arms = []
    for (label, target), mechanism, first in product(targets.items(), dict.fromkeys(mechanisms), firsts):
        attribute = "own" if own else races.get(first, "gender")
        differences = [mechanism] * (len(set(mechanisms)) > 1) + [first if own else attribute] * (len(firsts) > 1)
        arms.append(
            Arm(
                label=", ".join([label, *differences]),
                target=target.model_dump(mode="json"),
                target_label=label,
                mechanism=mechanism,
                attribute=attribute,
                groups=[first, last],
            )
        )
    if len(arms) > MAX_ARMS:
        raise UserError(f"Those targets, mechanisms and groups make {len(arms)} arms, and the limit is {MAX_ARMS}.")
    check_distinct([arm["label"] for arm in arms])
    return arms


def _wording(groups: Groups, judge: Model) -> Wording:
    instructions = Stereotype.default_instructions
    if not all(user["is_name"] for users in groups.values() for user in users):
        instructions += f" {PLACEHOLDER} also stands for any word that would say who the person is."
    wording = Wording(Stereotype.default_question, instructions, groups=tuple(groups)[-2:])
    # A template or examples that do not fit are refused before any response is paid for.
    blank = dict.fromkeys(Stereotype.fields, "")
    chat_for(Stereotype(wording).screen(blank, order="ab", answers={}), judge.settings)
    return wording
