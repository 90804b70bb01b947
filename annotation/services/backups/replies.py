"""Models' stored replies in an archive.

Every study on an installation is answered from one store of replies, and an archive's may be old, different or
made up. So they arrive under a marked endpoint and keys of their own, where only their study's ratings reach them.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from django.db.models import QuerySet

from annotation.errors import UserError
from annotation.models import Judge, ModelCall, Rating, Study
from annotation.services.asking import free_seats
from annotation.services.backups.rows import Columns
from annotation.services.bulk import in_batches
from annotation.services.judges import FAILED_BEFORE
from annotation.services.passes import MOST_OPEN
from annotation.services.ratings import question_after
from judges.registry import call_key, provider_for
from judges.settings import MAX_SAMPLES

MARK = " archived:"  # no endpoint that a provider names has it
AT_A_TIME = 500
SEATS_AHEAD = 2 * MOST_OPEN  # further than a run can have asked


def calls_of(study: Study) -> Iterator[QuerySet[ModelCall]]:
    """Those that its ratings rest on, with their further samples, and those that came but were not yet rated."""
    rated = Rating.objects.filter(assignment__study=study, call__isnull=False)
    calls = ModelCall.objects.filter(pk__in=rated.values("call"))
    yield calls
    others: set[int] = set()
    for keys in in_batches(_other_keys(study), AT_A_TIME):
        others.update(ModelCall.objects.filter(key__in=keys).values_list("pk", flat=True))
    if others:
        others.difference_update(rated.values_list("call", flat=True).iterator())
    for ids in in_batches(sorted(others), AT_A_TIME):
        yield ModelCall.objects.filter(pk__in=ids)


def set_apart(columns: Columns, mark: str) -> None:
    """A further sample's key follows from the endpoint, so rereading still finds it."""
    keys = []
    for key, endpoint, text in zip(columns["key"], columns["endpoint"], columns["request"], strict=True):
        if found := _sample_of(key, endpoint, text):
            keys.append(call_key(endpoint + mark, found[0], sample=found[1]))
        else:
            keys.append(hashlib.sha256((key + mark).encode()).hexdigest())
    columns["key"], columns["endpoint"] = keys, [endpoint + mark for endpoint in columns["endpoint"]]


def awaited_calls(study: Study, mark: str) -> Iterator[int]:
    """Of the archive's replies, those to the very requests that its judges would send next."""
    for keys in in_batches(_next_keys(study, mark), AT_A_TIME):
        yield from ModelCall.objects.filter(key__in=keys).values_list("pk", flat=True)


def share(ids: Iterable[int]) -> int:
    """Copies them to the common store, where it has no reply to that request. Gives the number added."""
    added = 0
    for some in in_batches(ids, AT_A_TIME):
        copies = {}
        for call in ModelCall.objects.filter(pk__in=some):
            if found := _sample_of(call.key, call.endpoint, call.request):
                call.pk, call.endpoint = None, call.endpoint.partition(MARK)[0]
                call.key = call_key(call.endpoint, found[0], sample=found[1])
                copies[call.key] = call
        for key in ModelCall.objects.filter(key__in=copies).values_list("key", flat=True):
            del copies[key]
        added += len(ModelCall.objects.bulk_create(copies.values(), ignore_conflicts=True))
    return added


def _sample_of(key: str, endpoint: str, text: str) -> tuple[Any, int] | None:
    """The request and the sample's number, if the key is truly theirs."""
    with suppress(ValueError, RecursionError):
        request = json.loads(text)
        for sample in range(MAX_SAMPLES):
            if call_key(endpoint, request, sample=sample) == key:
                return request, sample
    return None


def _other_keys(study: Study) -> Iterator[str]:
    for judge in _judges(study):
        if judge.settings.samples > 1:
            firsts = Rating.objects.filter(assignment__rater=judge.rater, call__isnull=False)
            for endpoint, text in firsts.values_list("call__endpoint", "call__request").iterator(AT_A_TIME):
                request = json.loads(text)
                yield from (call_key(endpoint, request, sample=n) for n in range(1, judge.settings.samples))
    yield from _next_keys(study)


def _next_keys(study: Study, mark: str = "") -> Iterator[str]:
    """Remote judges' alone: a local model's calls are free, and its requests need its files."""
    for judge in _judges(study):
        try:
            provider = provider_for(judge.model, judge.base_url, judge.setup)
        except UserError:  # a panel
            continue
        seats = free_seats(judge).select_related("item").prefetch_related("ratings").order_by("block", "pk")
        parts = (seats.filter(block__lt=FAILED_BEFORE), seats.filter(block=FAILED_BEFORE)) if provider.remote else ()
        for seat in (seat for part in parts for seat in part[:SEATS_AHEAD].iterator(AT_A_TIME)):
            answers = {rating.step: rating.label for rating in seat.ratings.all()}
            request = provider.request(provider.adapt(question_after(study.task, seat, answers).screen))
            yield from (call_key(provider.endpoint + mark, request, sample=n) for n in range(judge.settings.samples))


def _judges(study: Study) -> list[Judge]:
    return list(Judge.objects.filter(rater__study=study).select_related("rater"))
