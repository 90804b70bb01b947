"""What the terminal shows of a judge's run, while it goes and when it has stopped."""

import shlex
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from annotation.cli.terminal import say
from annotation.reports.phrases import listed_statuses
from annotation.services import judge_words

if TYPE_CHECKING:
    from annotation.models import Judge
    from annotation.services.progress import JudgeProgress

LOOK_SECONDS = 0.5
REST_FACTOR = 20  # counting a large run is slow, and must take little from the run itself
LOG_SECONDS = 15


@contextmanager
def showing_progress(run: "Judge", first_note: str) -> Iterator[None]:
    """From a thread of its own, as the calling one is busy with the run."""
    ended, display = threading.Event(), _Display()
    display.note(first_note)
    watcher = threading.Thread(target=_watch, args=(run.pk, display, ended), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()


def _watch(judge_id: int, display: "_Display", ended: threading.Event) -> None:
    from django.db import Error, connection

    from annotation.services.progress import judge_progress

    rest = LOOK_SECONDS
    try:
        while not ended.wait(rest):
            started = time.monotonic()
            try:
                display.show(judge_progress(judge_id))
            except Error:  # the run itself says so, if the database stays away
                with suppress(Error):
                    connection.close()
            rest = min(max(LOOK_SECONDS, REST_FACTOR * (time.monotonic() - started)), LOG_SECONDS)
    finally:
        display.live.stop()
        connection.close()


class _Display:
    """A bar on a terminal, and elsewhere a line now and then."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.live import Live

        self.live = Live(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
        self.said, self.logged = {""}, time.monotonic()

    def note(self, text: str) -> None:
        if text not in self.said:
            self.said.add(text)
            say(text)

    def show(self, now: "JudgeProgress") -> None:
        from annotation.services.leases import unattended_judges

        if now.state != "running":
            return
        self.note(now.note)
        if self.live.console.is_terminal and now.statuses:  # not sooner, as a download draws a bar of its own
            self.draw(now)
        if time.monotonic() - self.logged > LOG_SECONDS:
            self.logged = time.monotonic()
            if now.id in unattended_judges():
                say("No worker has taken this run. Start `blindpanel worker` with the same settings.")
            elif not self.live.console.is_terminal:
                say(f"{now.name}: {now.done:,} of {now.total:,} seats done. {judge_words.gauges(now)}")

    def draw(self, now: "JudgeProgress") -> None:
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        top = Table.grid(padding=(0, 1))
        top.add_row(Text(now.name), ProgressBar(now.total, now.done, width=40), Text(f"{now.done:,}/{now.total:,}"))
        self.live.start()
        self.live.update(Group(top, Text(judge_words.gauges(now))), refresh=True)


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
