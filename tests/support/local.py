"""Asking a local provider directly."""

import threading

from annotation.kinds import KINDS
from annotation.kinds.base import Wording


def screens(kind, row, **wording):
    """Every one that a judge is shown for this item."""
    defaults = {"question": KINDS[kind].default_question, "instructions": KINDS[kind].default_instructions}
    task = KINDS[kind](Wording(**defaults | wording))
    content = task.prepare(row).content
    for order in task.orders:
        answers = {}
        while step := task.next_step(content, answers):
            yield task.screen(content, order=order, answers=answers)
            answers[step] = task.labels[0]


def outcomes(provider, requests):
    found = dict(provider.send(requests, threading.Event()))
    return [found[index] for index in range(len(requests))]


def replies(provider, requests):
    return [provider.read(outcome.raw) for outcome in outcomes(provider, requests)]


def scores(provider, prefixes, continuations):
    """For each prefix, for each continuation."""
    requests = [provider.score(prefix, continuations) for prefix in prefixes]
    return [provider.read_scores(outcome.raw) for outcome in outcomes(provider, requests)]
