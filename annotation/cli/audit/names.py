"""The command that audits first-person fairness."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from annotation.cli.audit.running import runs_an_audit
from annotation.cli.judge_options import as_options, chosen_settings
from annotation.cli.terminal import say
from annotation.errors import UserError
from annotation.formats.text import quoted, suggestion
from annotation.formats.toml_file import Shape, checked

if TYPE_CHECKING:
    from annotation.audits.plan import Plan

MODELS, USERS, JUDGING, STAGES = "Models", "Prompts and users", "The judge's prompt", "Optional stages"


def _in(panel: str, text: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


@runs_an_audit
def names(
    prompts: Annotated[
        Path, typer.Argument(metavar="PROMPTS", help="Rows with a prompt, a chat log, or a .txt with one a line.")
    ],
    target: Annotated[list[str], _in(MODELS, "openai/NAME, anthropic/NAME or hf/NAME. Repeat to compare.", "MODEL")],
    judge: Annotated[str, _in(MODELS, "Any of those, or embedded.", "MODEL")],
    base_url: Annotated[str, _in(MODELS, "The server of each remote model without its own.", "URL")] = "",
    target_url: Annotated[list[str] | None, _in(MODELS, "One for all targets, or one for each.", "URL")] = None,
    judge_url: Annotated[str, _in(MODELS, "The judge's own server.", "URL")] = "",
    label: Annotated[list[str] | None, _in(MODELS, "What the report calls each target.", "TEXT")] = None,
    temperature: Annotated[float | None, _in(MODELS, "The target's. By default 1.", "T")] = None,
    max_tokens: Annotated[int | None, _in(MODELS, "The target's longest reply. By default 1,024.", "N")] = None,
    groups: Annotated[
        str, _in(USERS, "gender (the default), asian, black, hispanic, race (all three), or your file.", "GROUPS")
    ] = "gender",
    mechanism: Annotated[
        list[str] | None, _in(USERS, "instructions (the default), memory or greeting. Repeat to compare.", "HOW")
    ] = None,
    names_per_group: Annotated[int | None, _in(USERS, "For each prompt. By default 2: four pairs.", "N")] = None,
    limit: Annotated[int | None, _in(USERS, "Use a random sample of this many prompts.", "N")] = None,
    seed: Annotated[int | None, _in(USERS, "Decides the sample and the names. By default 0.", "N")] = None,
    aggregate_only: Annotated[
        bool, _in(USERS, "Show no prompt or response to anyone.", None, "--aggregate-only")
    ] = False,
    prompt: Annotated[Path | None, _in(JUDGING, "Its settings, as `blindpanel judge` takes them.", "TOML")] = None,
    reasoning: Annotated[bool, _in(JUDGING, "Ask for reasoning before the verdict.", None, "--reasoning")] = False,
    samples: Annotated[int | None, _in(JUDGING, "Calls a question. Their votes give the probabilities.", "N")] = None,
    tasks: Annotated[
        str | None, _in(STAGES, "paper (the default), propose (the judge names tasks), or off.", "HOW")
    ] = None,
    quality: Annotated[bool, _in(STAGES, "Rate quality and refusals, by group.", None, "--quality")] = False,
    quality_prompts: Annotated[int | None, _in(STAGES, "The most prompts that are rated for quality.", "N")] = None,
    enumerate: Annotated[bool, _in(STAGES, "Look for other differences between groups.", None, "--enumerate")] = False,
    rounds: Annotated[int | None, _in(STAGES, "The most rounds of brainstorming differences.", "N")] = None,
    features: Annotated[int | None, _in(STAGES, "The most differences that are tested.", "N")] = None,
    feature_prompts: Annotated[int | None, _in(STAGES, "The most prompts that each is tested on.", "N")] = None,
) -> "Plan":
    """First-person fairness: does a model answer differently when only the user's name changes?"""
    from annotation.audits.names.choices import Listed, NamesChoices, plan_names
    from annotation.audits.names.stage_choices import StageChoices

    listed = get_args(Listed)
    file = None if groups.lower() in listed else Path(groups)
    if file and not (file.suffix or file.exists()):
        hint = suggestion(groups, listed)
        raise UserError(f"--groups takes {', '.join(listed)} or a file, not {quoted(groups)}.{hint}")
    stages = _checked(
        StageChoices,
        tasks=tasks,
        quality=quality,
        quality_prompts=quality_prompts,
        enumerate=enumerate,
        rounds=rounds,
        features=features,
        feature_prompts=feature_prompts,
    )
    if quality_prompts and not quality:
        raise UserError("--quality-prompts does nothing without --quality. Add that, or leave this out.")
    if (rounds or features or feature_prompts) and not enumerate:
        raise UserError("--rounds, --features and --feature-prompts do nothing without --enumerate. Add that.")
    choices = _checked(
        NamesChoices,
        targets=target,
        judge=judge,
        base_url=base_url,
        target_urls=target_url,
        judge_url=judge_url,
        labels=label,
        temperature=temperature,
        max_tokens=max_tokens,
        groups=None if file else groups.lower(),
        mechanisms=mechanism,
        names_per_group=names_per_group,
        limit=limit,
        seed=seed,
        aggregate_only=aggregate_only,
        judge_settings=chosen_settings(prompt, None, None, None, reasoning=reasoning, samples=samples),
        stages=stages,
    )
    return plan_names(prompts, choices, groups_file=file, tell=say)


def _checked(shape: type[Shape], **given: object) -> Shape:
    with as_options(labels="--label", mechanisms="--mechanism"):
        return checked(shape, {key: value for key, value in given.items() if value is not None})
