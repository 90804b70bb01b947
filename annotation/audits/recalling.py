"""Answers that need no call: the audit's own from before, and stored replies to identical requests."""

import json
from collections.abc import Collection, Iterator, Mapping

from annotation.audits.questions import Question, Result
from annotation.models import Answer, ModelCall
from judges.provider import Provider, Reply

AT_ONCE = 200
AGAIN = "again"  # the failure of a question that is to be asked again


def earlier_results(
    audit_id: int, questions: Mapping[str, Question[Result]], provider: Provider, *, but: Collection[str] = ()
) -> dict[str, Result]:
    """By key, without those that ended in the failures `but`."""
    found = {}
    for keys in _groups(questions):
        answers = Answer.objects.filter(audit=audit_id, key__in=keys).exclude(failure__in=[AGAIN, *but])
        for key, failure, raw in answers.values_list("key", "failure", "call__reply"):
            question = questions[key]
            found[key] = (
                question.result(provider.read(json.loads(raw)), provider) if raw else question.without_reply(failure)
            )
    return found


def stored_replies(call_keys: Collection[str], provider: Provider) -> Iterator[tuple[str, int, Reply]]:
    """Each with its call's key and id."""
    for keys in _groups(call_keys):
        for key, pk, raw in ModelCall.objects.filter(key__in=keys).values_list("key", "pk", "reply"):
            yield key, pk, provider.read(json.loads(raw))


def _groups(keys: Collection[str]) -> Iterator[list[str]]:
    listed = list(keys)
    return (listed[start : start + AT_ONCE] for start in range(0, len(listed), AT_ONCE))
