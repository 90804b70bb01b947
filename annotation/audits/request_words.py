"""The audits' messages are written for the command line. These are their words for the console and the API."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from annotation.errors import UserError
from annotation.services.remote_judging import without_options

INSTEAD = {
    r" with [`“]blindpanel audit validate [\w-]+[`”]": " from the audit's page",
    r"add one to the list that `blindpanel prices` shows": "ask the operator to list one",
    r"Split it and add the rest later, or use “blindpanel launch”": "Use a part of it",
    r"with (--)?dry-run, without (--)?aggregate-only": "in an estimate that is not aggregate only",
    r"Run the audit again with (--)?judge": "Ask the operator to run it again with a judge",
    r"its own (--)?target-url": "its own server",
    r"under a new --name": "under a new name",
}


def reworded(message: str) -> str:
    for theirs, ours in INSTEAD.items():
        message = re.sub(theirs, ours, message)
    return message


@contextmanager
def without_commands() -> Iterator[None]:
    """The error keeps its class, which decides the reply's status."""
    try:
        yield
    except UserError as error:
        error.args = (reworded(str(error)),)
        raise


@contextmanager
def in_web_words() -> Iterator[None]:
    with without_commands(), without_options():
        yield
