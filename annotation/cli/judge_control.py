"""The commands that list a study's judges and their prices, and pause, resume, cancel or reread one."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from annotation.cli import judge_options as options
from annotation.cli.judge_run import see_through
from annotation.cli.startup import start_django
from annotation.cli.terminal import Slug, aligned, choose_format, printable, say, writing
from annotation.formats.text import counted
from annotation.services import judge_words

if TYPE_CHECKING:
    from annotation.models import Judge
    from annotation.services.progress import JudgeProgress


def judges(slug: Slug, format: Annotated[str, typer.Option(help="text or json.")] = "text") -> None:
    """List a study's judges, with each one's state, progress, rate, spend and time left."""
    chosen = choose_format(format, None, known=("text", "json"), default="text")
    start_django()
    from annotation.services.launching import find_study
    from annotation.services.progress import overviews

    runs = overviews([find_study(slug)])[0].judges
    if chosen == "json":
        print(json.dumps([vars(run) for run in runs], indent=2))
        return
    if not runs:
        say(f"No model has rated this study. Start one with `blindpanel judge {slug} MODEL`.")
    with writing(None) as output:
        output.writelines(f"{line}\n" for run in runs for line in _described(run))


def _described(run: "JudgeProgress") -> Iterator[str]:
    model = "" if run.model == run.name else f" ({run.model})"
    part = " at the tuning items" if run.tuning_only else ""
    yield f"{run.name}{model}: {run.state}, {run.done:,} of {run.total:,} seats done{part}"
    yield f"  {judge_words.gauges(run)}"
    if run.note:  # it may quote a server
        yield "  " + printable(run.note)


def pause(slug: Slug, name: options.JudgeName) -> None:
    """Pause a judge, whichever process runs it. Replies to calls already made are kept."""
    run = _find(slug, name)
    from annotation.services.judge_control import request_pause

    request_pause(run, by=None)
    print(f"{name} is {run.state}.")


def resume(
    slug: Slug,
    name: options.JudgeName,
    budget: options.Budget = None,
    price: options.PricePair = None,
    concurrency: options.Concurrency = None,
    per_minute: options.PerMinute = None,
    timeout: options.Timeout = None,
) -> None:
    """Go on with a judge under its stored settings, asking again where calls failed, and wait for it."""
    run = _find(slug, name)
    from annotation.services.judge_control import resume_with
    from annotation.services.presence import new_worker_id

    limits = options.chosen_limits(price, budget, concurrency, per_minute, timeout)
    worker = new_worker_id()
    see_through(resume_with(run, limits, worker=worker), worker)


def cancel(slug: Slug, name: options.JudgeName) -> None:
    """End a judge's run. Its ratings stay, and only `blindpanel judge` starts it again."""
    run = _find(slug, name)
    from annotation.services.judge_control import request_cancel

    request_cancel(run, by=None)
    print(f"{name} is {run.state}.")


def reread(slug: Slug, name: options.JudgeName) -> None:
    """Read a judge's verdicts again from its stored replies, as after an upgrade. It makes no call."""
    run = _find(slug, name)
    from annotation.services.rereading import reread_judge

    print(f"{counted(reread_judge(run, by=None), 'rating')} of {name} changed.")


def prices() -> None:
    """Show the prices that estimates and budgets use, and the file in which to edit them."""
    from judges.price_list import create_price_list, price_list_path, read_price_list

    create_price_list()
    listed = read_price_list().price
    rows = [(one.model, f"{one.input:g}", f"{one.output:g}", one.server or "any") for one in listed]
    if rows:
        print(aligned([("Model", "Input", "Output", "Server"), *rows]))
    print(
        f"{'In US dollars a million tokens. Edit them' if rows else 'No prices yet. Add them'} in {price_list_path()}"
    )


def _find(slug: str, name: str) -> "Judge":
    start_django()
    from annotation.services.judge_choice import find_judge
    from annotation.services.launching import find_study

    return find_judge(find_study(slug), name)
