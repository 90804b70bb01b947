"""The command that runs a judge and waits for it."""

from typing import Annotated

import typer

from annotation.cli import judge_options as options
from annotation.cli.judge_run import see_through
from annotation.cli.startup import start_django
from annotation.cli.terminal import Slug, say

Model = Annotated[str, typer.Argument(metavar="MODEL", help="embedded, openai/NAME, anthropic/NAME or hf/NAME.")]


def judge(
    slug: Slug,
    model: Model,
    base_url: Annotated[str, typer.Option(help="Another server. For openai/, it usually ends in /v1.")] = "",
    name: Annotated[str | None, typer.Option(help="The judge's name in reports. By default MODEL.")] = None,
    tuning: Annotated[bool, typer.Option("--tuning", help="Rate the tuning items only, and show how it did.")] = False,
    prompt: options.PromptFile = None,
    template: options.TemplateFile = None,
    rubric: options.RubricFile = None,
    examples: options.ExamplesFile = None,
    reasoning: options.Reasoning = False,
    samples: options.Samples = None,
    temperature: options.Temperature = None,
    max_tokens: options.MaxTokens = None,
    int8: options.Int8 = False,
    dry_run: options.DryRun = False,
    budget: options.Budget = None,
    price: options.PricePair = None,
    concurrency: options.Concurrency = None,
    per_minute: options.PerMinute = None,
    timeout: options.Timeout = None,
) -> None:
    """Run or resume a judge on a study, and wait for it. Ctrl-C pauses the run."""
    start_django()
    from annotation.services.judge_choice import Choice, other_with_budget, start_chosen
    from annotation.services.launching import find_study
    from annotation.services.presence import new_worker_id

    asking = {"reasoning": reasoning, "samples": samples, "temperature": temperature, "max_tokens": max_tokens}
    settings = options.chosen_settings(prompt, template, rubric, examples, **asking, int8=int8)
    limits = options.chosen_limits(price, budget, concurrency, per_minute, timeout)
    study, choice = find_study(slug), Choice(model, base_url, name, settings, limits, tuning)
    if dry_run:
        from annotation.services.estimate_words import caveats, figures
        from annotation.services.estimating import estimate_run

        estimate = estimate_run(study, choice)
        print("\n".join(f"{label + ':':<15}{text}" for label, text in figures(estimate)))
        say("\n".join(caveats(estimate)))
        return
    worker = new_worker_id()
    run = start_chosen(study, choice, worker=worker)
    if other := other_with_budget(run):
        say(f"{run.rater.name} has no budget. That of {other} does not cover it: each judge takes its own --budget.")
    see_through(run, worker)
