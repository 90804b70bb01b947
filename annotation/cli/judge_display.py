"""What the terminal shows of a judge's run, while it goes and when it has stopped."""

import shlex
from typing import TYPE_CHECKING

from annotation.cli.terminal import say
from annotation.cli.watching import Display
from annotation.reports.phrases import listed_statuses
from annotation.services import judge_words

if TYPE_CHECKING:
    from annotation.models import Judge


def show(judge_id: int, display: Display) -> None:
    from annotation.models import Judge
    from annotation.services.leases import unattended
    from annotation.services.progress import judge_progress

    now = judge_progress(judge_id)
    if now.state != "running":
        return
    display.note(now.note)
    if display.is_terminal and now.statuses:  # not sooner, as a download draws a bar of its own
        display.draw(now.name, now.done, now.total, judge_words.gauges(now))
    if display.line_is_due():
        if now.id in unattended(Judge):
            say("No worker has taken this run. Start `blindpanel worker` with the same settings.")
        elif not display.is_terminal:
            say(f"{now.name}: {now.done:,} of {now.total:,} seats done. {judge_words.gauges(now)}")


def command_for(action: str, run: "Judge") -> str:
    return shlex.join(["blindpanel", action, str(run.rater.study.slug), run.rater.name])


def stop_reason(run: "Judge") -> str:
    """Why a run ended before its last item, what it has cost, and how to go on."""
    from annotation.services.progress import judge_progress

    now = judge_progress(run.pk)
    reached, onward = f"at {now.done:,} of {now.total:,}", f"To go on: {command_for('resume', run)}"
    if now.at_budget:
        return f"{now.note}\nThe run is paused {reached}. {onward} --budget DOLLARS (in all, not on top)"
    if now.spent or now.unconfirmed:
        reached += f", with {judge_words.spend(now)}"
    if run.state == run.State.CANCELLED:
        return f"The run was cancelled {reached}. Its ratings are kept."
    return f"{now.note}\nThe run is paused {reached}. {onward}".lstrip()


def summarise(run: "Judge") -> None:
    from annotation.services.progress import judge_outcomes, judge_progress, reused_replies

    now = judge_progress(run.pk)
    print(f"{now.name} finished: {listed_statuses(now.statuses)}.")
    say(f"In all: {judge_words.usage(now)}; {judge_words.spend(now)}.")
    if run.quirks:
        say(f"Requests were adapted. {judge_words.adapted(run.quirks)}")
    for status, detail, count in [outcome for outcome in judge_outcomes(run) if outcome[1]][:3]:
        say(f"{count:,} × {status}: {detail}")
    if now.failed:
        say(f"Running the same command again retries the calls that failed, as does: {command_for('retry', run)}")
    if reused := reused_replies(run):
        say(
            f"{reused:,} of these came from stored replies to identical requests. If the server now has another "
            "model under the same name, judge again with another NAME in openai/NAME."
        )
