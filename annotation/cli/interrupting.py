"""Ctrl-C in a command that is paying for calls."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import typer

from annotation.cli.terminal import say

INTERRUPTED = 130


@dataclass
class Interrupt:
    requested: bool = False
    batch_stop: threading.Event = field(default_factory=threading.Event)


@contextmanager
def interruptible(pause_run: Callable[[], None]) -> Iterator[Interrupt]:
    """A first Ctrl-C pauses the run but waits for the calls in flight, which are paid for. A second leaves."""
    from django.db import connection

    def pause() -> None:
        pause_run()
        connection.close()

    # In a thread, as the signal may arrive in the middle of this one's transaction.
    interrupt, pausing = Interrupt(), threading.Thread(target=pause)

    def on_interrupt(*_: object) -> None:
        if interrupt.requested:
            pausing.join(timeout=2)
            os._exit(INTERRUPTED)
        interrupt.batch_stop.set()
        pausing.start()
        interrupt.requested = True
        os.write(2, b"\nStopping after the work in flight. Press Ctrl-C again to leave at once.\n")

    previous = signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield interrupt
        if interrupt.requested:
            pausing.join()
            say("Paused. Run the same command to resume.")
            raise typer.Exit(INTERRUPTED)
    finally:
        signal.signal(signal.SIGINT, previous)
