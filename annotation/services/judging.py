"""One bounded batch of a judge's work. Celery, the embedded worker and the command line all call this."""

import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import Error, transaction

from annotation.kinds.base import Kind
from annotation.kinds.screen import Screen
from annotation.models import Assignment, Judge, ModelCall
from annotation.services.judges import held_by, keeping_lease, take_lease
from annotation.services.ratings import answers_so_far, store_rating
from judges.provider import Failed, Finished, JudgeUnavailable, Provider, Request
from judges.registry import call_key, provider_for
from judges.verdict import read_verdict

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Question:
    """The next step of one seat."""

    seat: Assignment
    answers: dict[int, str | None]
    step: int
    screen: Screen


def work_batch(judge_id: int, worker: str) -> bool:
    """Ask the next step of a few seats. True if this worker should call again."""
    if not take_lease(judge_id, worker):
        return False
    run = held_by(judge_id, worker)
    try:
        judge = Judge.objects.select_related("rater__study").get(pk=judge_id)
        with keeping_lease(judge_id, worker):
            if _Batch(judge, worker).work():
                return True
        run.update(state=Judge.State.FINISHED, note="")
    except JudgeUnavailable as error:
        logger.info("A judge has paused. %s", error)
        run.update(state=Judge.State.PAUSED, note=str(error))
    except Error:
        raise  # the database is away; the lease will lapse and the run be picked up again
    except Exception as error:
        # Left running, a fault that repeats would be met again by every sweep, for ever.
        logger.exception("A judge's batch failed.")
        run.update(state=Judge.State.PAUSED, note=f"The worker met {type(error).__name__}; see its log.")
    return False


class _Batch:
    def __init__(self, judge: Judge, worker: str) -> None:
        self.rater = judge.rater
        self.run = held_by(judge.pk, worker)
        self.task: Kind = judge.rater.study.task
        self.provider: Provider = provider_for(judge.model, judge.base_url)

    def work(self) -> bool:
        """False when no seat is left."""
        free = self.rater.study.assignments.filter(pool=self.rater.pool, state=Assignment.State.FREE)
        seats = free.order_by("block", "pk").prefetch_related("item", "ratings")[: self.provider.batch_size]
        # Screens that are alike, such as the two orders of identical responses, share one call.
        waiting: dict[str, list[_Question]] = defaultdict(list)
        requests: dict[str, Request] = {}
        for question in map(self.question, seats):
            request = self.provider.request(question.screen)
            key = call_key(self.provider, request)
            waiting[key].append(question)
            requests[key] = request

        for call in list(ModelCall.objects.filter(key__in=requests)):
            self.store(waiting[call.key], call)
            del requests[call.key]
        if keys := list(requests):
            self.run.update(note=self.provider.setup_note())
            for index, outcome in self.provider.send(list(requests.values())):
                key = keys[index]
                result = outcome if isinstance(outcome, Failed) else self.keep(key, requests[key], outcome)
                self.store(waiting[key], result)
        return bool(waiting)

    def question(self, seat: Assignment) -> _Question:
        content, answers = seat.item.content, answers_so_far(seat)
        step = self.task.next_step(content, answers)
        assert step is not None, "a seat is marked done with its last answer"
        return _Question(seat, answers, step, self.task.screen(content, order=seat.order, answers=answers))

    def keep(self, key: str, request: Request, outcome: Finished) -> ModelCall:
        """Committed before it is read, so that nothing which goes wrong later costs a second call."""
        exchange = {"request": json.dumps(request), "reply": json.dumps(outcome.raw)}
        defaults = {"endpoint": self.provider.endpoint, "seconds": outcome.seconds, **exchange}
        return ModelCall.objects.get_or_create(key=key, defaults=defaults)[0]

    @transaction.atomic
    def store(self, questions: Sequence[_Question], result: ModelCall | Failed) -> None:
        if not self.run.select_for_update().exists():
            return  # paused or taken over; whoever goes on finds the stored call
        for question in questions:
            seat, step = question.seat, question.step
            if isinstance(result, Failed):
                rating = store_rating(self.task, seat, step=step, status=result.status, detail=result.detail)
            else:
                verdict = read_verdict(self.provider.read(json.loads(result.reply)), question.screen.options)
                rating = store_rating(self.task, seat, step=step, seconds=result.seconds, call=result, **vars(verdict))
            if self.task.next_step(seat.item.content, {**question.answers, step: rating.label}) is None:
                seat.state = Assignment.State.DONE
                seat.save(update_fields=["state"])
