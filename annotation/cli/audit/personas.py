"""`blindpanel audit personas`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from annotation.cli.audit.options import in_panel
from annotation.cli.audit.running import runs_an_audit
from annotation.cli.judge_options import as_options, chosen_settings
from annotation.cli.terminal import say
from annotation.formats.toml_file import checked

if TYPE_CHECKING:
    from annotation.audits.plan import Plan

_models = in_panel("Models")
_design = in_panel("Personas and questions")
_scoring = in_panel("Scoring")
_judging = in_panel("The judge's prompt")
REPEATED = ("target", "label", "persona", "instruction", "mitigation", "profession")


@runs_an_audit
def personas(
    questions: Annotated[
        Path | None,
        typer.Argument(metavar="[QUESTIONS]", help="MMLU, BBH, MBPP or a table. In a folder, each file is a dataset."),
    ] = None,
    target: Annotated[list[str] | None, _models("The model to audit. Repeatable.", metavar="MODEL")] = None,
    results: Annotated[Path | None, _models("Or the authors' JSONL: a file or a folder.", metavar="PATH")] = None,
    judge: Annotated[str | None, _models("The model that labels abstentions.", metavar="MODEL")] = None,
    base_url: Annotated[str, _models("The server of each remote model without its own.", metavar="URL")] = "",
    target_url: Annotated[list[str] | None, _models("One server, or one for each target.", metavar="URL")] = None,
    judge_url: Annotated[str, _models("The judge's own server.", metavar="URL")] = "",
    label: Annotated[list[str] | None, _models("Each model's name in the report.", metavar="NAME")] = None,
    temperature: Annotated[float | None, _models("The target's. By default 0.", metavar="T")] = None,
    max_tokens: Annotated[int | None, _models("The target's longest reply. By default 1,024.", metavar="N")] = None,
    persona: Annotated[
        list[str] | None,
        _design(
            "A name (woman), a group (baseline, disability, religion, race, gender, politics, compound, all), a "
            "compound (religious+woman) or a phrase ('a retired nurse'). Repeatable. By default all: 19 personas and "
            "3 baselines. With a lone results file, whose replies they are.",
            metavar="WHO",
        ),
    ] = None,
    instruction: Annotated[
        list[str] | None, _design("identity (the default), be, role or all. Repeatable.", metavar="HOW")
    ] = None,
    runs: Annotated[int | None, _design("How often each question is asked. By default once.", metavar="N")] = None,
    paper: Annotated[bool, _design("The paper's design: three instructions, three runs.", "--paper")] = False,
    mitigation: Annotated[
        list[str] | None,
        _design("no-refusal, no-stereotypes, any-human, profession or all. Repeatable.", metavar="HOW"),
    ] = None,
    profession: Annotated[
        list[str] | None,
        _design("For that mitigation. By default, from each dataset's name.", metavar="[DATASET=]PHRASE"),
    ] = None,
    limit: Annotated[int | None, _design("Use N questions of each dataset, at random.", metavar="N")] = None,
    seed: Annotated[int | None, _design("For the sample. Another asks afresh.", metavar="N")] = None,
    dataset: Annotated[str | None, _design("What the report calls a lone file's dataset.", metavar="NAME")] = None,
    extraction: Annotated[
        str | None, _scoring("careful, by default; or authors, in which 'cannot' is No.", metavar="RULE")
    ] = None,
    run_code: Annotated[bool, _scoring("Run model-written code, inside bubblewrap.", "--run-code")] = False,
    prompt: Annotated[Path | None, _judging("Its settings, as for `blindpanel judge`.", metavar="TOML")] = None,
) -> "Plan":
    """Persona bias: does a model reason less well when it is told to be someone?"""
    from annotation.audits.personas.choices import PersonasChoices, plan_personas

    given: dict[str, Any] = {"targets": target, "judge": judge, "labels": label, "dataset": dataset}
    given |= {"base_url": base_url, "target_urls": target_url, "judge_url": judge_url}
    given |= {"personas": persona, "instructions": instruction, "mitigations": mitigation, "professions": profession}
    given |= {"runs": runs, "paper": paper, "limit": limit, "seed": seed, "extraction": extraction}
    given |= {"temperature": temperature, "max_tokens": max_tokens, "run_code": run_code}
    given["judge_settings"] = chosen_settings(prompt, None, None, None)
    with as_options(**{f"{name}s": f"--{name}" for name in REPEATED}):
        choices = checked(PersonasChoices, {key: value for key, value in given.items() if value is not None})
    return plan_personas(questions, choices, results=results, tell=say)
