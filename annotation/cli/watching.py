"""Showing a run's progress: a bar on a terminal, and elsewhere a line now and then."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from annotation.cli.terminal import say

LOOK_SECONDS = 0.5
REST_FACTOR = 20  # counting a large run is slow, and must take little from the run itself
LOG_SECONDS = 15


class Display:
    def __init__(self) -> None:
        from rich.console import Console
        from rich.live import Live

        self.live = Live(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
        self.is_terminal = self.live.console.is_terminal
        self.said, self.logged = {""}, time.monotonic()

    def note(self, text: str) -> None:
        """Once for each text."""
        if text not in self.said:
            self.said.add(text)
            say(text)

    def line_is_due(self) -> bool:
        if due := time.monotonic() - self.logged > LOG_SECONDS:
            self.logged = time.monotonic()
        return due

    def draw(self, name: str, done: int, total: int, gauges: str) -> None:
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        top = Table.grid(padding=(0, 1))
        top.add_row(Text(name), ProgressBar(total, done, width=40), Text(f"{done:,}/{total:,}"))
        self.live.start()
        self.live.update(Group(top, Text(gauges)), refresh=True)


@contextmanager
def watching(look: Callable[[Display], None], first_note: str = "") -> Iterator[None]:
    """From a thread of its own, as the calling one is busy with the run."""
    ended, display = threading.Event(), Display()
    display.note(first_note)
    watcher = threading.Thread(target=_watch, args=(look, display, ended), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()


def _watch(look: Callable[[Display], None], display: Display, ended: threading.Event) -> None:
    from django.db import Error, connection

    rest = LOOK_SECONDS
    try:
        while not ended.wait(rest):
            started = time.monotonic()
            try:
                look(display)
            except Error:  # the run itself says so, if the database stays away
                with suppress(Error):
                    connection.close()
            rest = min(max(LOOK_SECONDS, REST_FACTOR * (time.monotonic() - started)), LOG_SECONDS)
    finally:
        display.live.stop()
        connection.close()
