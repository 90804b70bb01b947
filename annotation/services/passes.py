"""One pass over a run's open questions, with one way of making requests. Judges and audits both make them."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sized
from typing import Any, Protocol

from django.db.models import QuerySet

from annotation.services.crowding import pause_for_raters
from annotation.services.dispatching import Dispatcher, Ended

A_LOAD = 64
MOST_OPEN = 2000
STORE_SECONDS = 0.5  # answers are stored in groups, as each commit holds up the calls
REVIEW_SECONDS = 1.0
PACE_REVIEWS = 30


class OpenQuestions(Protocol):
    @property
    def can_load(self) -> bool: ...

    @property
    def all_answered(self) -> bool: ...

    @property
    def ready(self) -> Sized:
        """What has ended, and is yet to be stored."""

    @property
    def starved(self) -> bool:
        """Whether the work may be waiting for that to be stored."""

    @property
    def done(self) -> float:
        """In the units of the run's pace."""

    def load(self) -> None:
        """Give the dispatcher some more calls."""

    def note(self, ended: Ended) -> None: ...

    def store(self) -> None: ...


def make_pass(
    questions: OpenQuestions,
    dispatcher: Dispatcher,
    *,
    payer: QuerySet[Any],
    stop: threading.Event,
    review: Callable[[float], bool],
) -> None:
    """Until all are answered or the dispatcher halts. `payer` is the judge or caller that keeps the model's quirks.

    Now and then `review` is given the pace. It shows how the run is going, and says whether it should go on.
    """
    try:
        _ask_all(questions, dispatcher, stop, review)
    finally:
        dispatcher.close()
        if dispatcher.quirks or not dispatcher.probing:
            payer.update(quirks=sorted(dispatcher.quirks))
    if dispatcher.error:
        raise dispatcher.error


def _ask_all(
    questions: OpenQuestions, dispatcher: Dispatcher, stop: threading.Event, review: Callable[[float], bool]
) -> None:
    marks, stored_at = deque([(time.monotonic(), questions.done)], maxlen=PACE_REVIEWS), 0.0
    while dispatcher.in_flight or not (dispatcher.halt.is_set() or questions.all_answered):
        if stop.wait(pause_for_raters()):
            dispatcher.halt.set()
        if loading := dispatcher.hungry and questions.can_load and not dispatcher.halt.is_set():
            questions.load()
        starved = questions.starved
        questions.note(dispatcher.step(patient=not (loading or starved)))
        now = time.monotonic()
        if questions.ready and (starved or len(questions.ready) >= A_LOAD or now > stored_at + STORE_SECONDS):
            questions.store()
            stored_at = now
        if now > marks[-1][0] + REVIEW_SECONDS:
            marks.append((now, questions.done))
            since, then = marks[0]
            dispatcher.ledger.review()
            if not review((questions.done - then) / (now - since)):
                dispatcher.halt.set()
    while questions.ready:
        questions.store()
