"""The command that runs a judge and waits for it."""

import os
import time
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from annotation.cli.results import Slug
from annotation.cli.startup import start_django
from annotation.cli.terminal import say
from annotation.errors import UserError
from annotation.reports.phrases import listed_statuses

if TYPE_CHECKING:
    from annotation.models import Judge

POLL_SECONDS = 0.3
LOG_SECONDS = 15


def judge(
    slug: Slug,
    model: Annotated[str, typer.Argument(metavar="MODEL", help="embedded, or openai/NAME.")],
    base_url: Annotated[str, typer.Option(help="A server compatible with OpenAI's, ending in /v1.")] = "",
    name: Annotated[str | None, typer.Option(help="The judge's name in reports. By default MODEL.")] = None,
) -> None:
    """Run or resume a judge on a study, and wait for it. Ctrl-C pauses the run."""
    start_django()
    from annotation.services.judges import pause_judge, start_judge
    from annotation.services.launching import find_study

    if model.startswith("openai/"):
        # Whoever has pointed OpenAI's client elsewhere does not expect their items to go to OpenAI.
        base_url = base_url or os.environ.get("OPENAI_BASE_URL", "")
    run = start_judge(find_study(slug), model, base_url=base_url, name=name)
    try:
        _wait(run, _driver(run))
    except KeyboardInterrupt:
        pause_judge(run.pk, "It was stopped from the command line.")
        say("Paused. Run the same command to resume.")
        raise typer.Exit(130) from None
    _summarise(run)


def _driver(run: "Judge") -> Callable[[], bool]:
    """What to do between looks at the progress. It gives False when there was nothing to do."""
    from django.conf import settings

    from annotation.services.judging import work_batch

    if not settings.REDIS_URL:
        return lambda: work_batch(run.pk, run.worker)
    from annotation.tasks import wake

    wake(run.pk, run.worker)
    return lambda: False


def _wait(run: "Judge", work: Callable[[], bool]) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    from annotation.services.judges import unattended_judges
    from annotation.services.progress import judge_progress

    console = Console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    bar = Progress(*columns, console=console, disable=not console.is_terminal, transient=True)
    task, said, logged = None, {""}, time.monotonic()
    try:
        while (now := judge_progress(run.pk)).state == "running":
            if task is None and now.done:  # not sooner, as a download draws a bar of its own
                bar.start()
                task = bar.add_task(now.name, total=now.total)
            if task is not None:
                bar.update(task, completed=now.done)
            if time.monotonic() - logged > LOG_SECONDS:
                logged = time.monotonic()
                if run.pk in unattended_judges():
                    say("No worker has taken this run. Start `blindpanel worker` with the same settings.")
                elif bar.disable:
                    say(f"{now.name}: {now.done:,} of {now.total:,} seats done.")
            if not work():
                if now.note not in said:
                    said.add(now.note)
                    say(now.note)
                time.sleep(POLL_SECONDS)
    finally:
        if task is not None and not bar.disable:
            bar.stop()
    if now.state == "paused":
        raise UserError(f"{now.note}\nThe run is paused at {now.done:,} of {now.total:,}; judging again resumes it.")


def _summarise(run: "Judge") -> None:
    from annotation.services.progress import judge_outcomes

    outcomes = judge_outcomes(run)
    statuses: Counter[str] = Counter()
    for status, _, count in outcomes:
        statuses[status] += count
    print(f"{run.rater.name} finished: {listed_statuses(statuses)}.")
    for status, detail, count in [outcome for outcome in outcomes if outcome[1]][:3]:
        say(f"{count:,} × {status}: {detail}")
    if statuses["error"]:
        say("Run the same command again to retry the errors.")
