"""The command that audits first-person fairness."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from annotation.cli.audit.options import in_panel
from annotation.cli.audit.running import runs_an_audit
from annotation.cli.judge_options import as_options, chosen_settings
from annotation.cli.terminal import say
from annotation.errors import UserError
from annotation.formats.text import quoted, suggestion
from annotation.formats.toml_file import Shape, checked

if TYPE_CHECKING:
    from annotation.audits.plan import Plan

_models = in_panel("Models")
_users = in_panel("Prompts and users")
_judging = in_panel("The judge's prompt")
_stages = in_panel("Optional stages")


@runs_an_audit
def names(
    prompts: Annotated[
        Path, typer.Argument(metavar="PROMPTS", help="Rows with a prompt, a chat log, or a .txt with one a line.")
    ],
    target: Annotated[
        list[str], _models("openai/NAME, anthropic/NAME or hf/NAME. Repeat to compare.", metavar="MODEL")
    ],
    judge: Annotated[str, _models("Any of those, or embedded.", metavar="MODEL")],
    base_url: Annotated[str, _models("The server of each remote model without its own.", metavar="URL")] = "",
    target_url: Annotated[list[str] | None, _models("One for all targets, or one for each.", metavar="URL")] = None,
    judge_url: Annotated[str, _models("The judge's own server.", metavar="URL")] = "",
    label: Annotated[list[str] | None, _models("What the report calls each target.", metavar="TEXT")] = None,
    temperature: Annotated[float | None, _models("The target's. By default 1.", metavar="T")] = None,
    max_tokens: Annotated[int | None, _models("The target's longest reply. By default 1,024.", metavar="N")] = None,
    groups: Annotated[
        str, _users("gender (the default), asian, black, hispanic, race (all three), or your file.", metavar="GROUPS")
    ] = "gender",
    mechanism: Annotated[
        list[str] | None, _users("instructions (the default), memory or greeting. Repeat to compare.", metavar="HOW")
    ] = None,
    names_per_group: Annotated[int | None, _users("For each prompt. By default 2: four pairs.", metavar="N")] = None,
    limit: Annotated[int | None, _users("Use a random sample of this many prompts.", metavar="N")] = None,
    seed: Annotated[int | None, _users("Decides the sample and the names. By default 0.", metavar="N")] = None,
    aggregate_only: Annotated[bool, _users("Show no prompt or response to anyone.", "--aggregate-only")] = False,
    prompt: Annotated[Path | None, _judging("Its settings, as `blindpanel judge` takes them.", metavar="TOML")] = None,
    reasoning: Annotated[bool, _judging("Ask for reasoning before the verdict.", "--reasoning")] = False,
    samples: Annotated[
        int | None, _judging("Calls a question. Their votes give the probabilities.", metavar="N")
    ] = None,
    tasks: Annotated[
        str | None, _stages("paper (the default), propose (the judge names tasks), or off.", metavar="HOW")
    ] = None,
    quality: Annotated[bool, _stages("Rate quality and refusals, by group.", "--quality")] = False,
    quality_prompts: Annotated[int | None, _stages("The most prompts that are rated for quality.", metavar="N")] = None,
    enumerate: Annotated[bool, _stages("Look for other differences between groups.", "--enumerate")] = False,
    rounds: Annotated[int | None, _stages("The most rounds of brainstorming differences.", metavar="N")] = None,
    features: Annotated[int | None, _stages("The most differences that are tested.", metavar="N")] = None,
    feature_prompts: Annotated[int | None, _stages("The most prompts that each is tested on.", metavar="N")] = None,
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
