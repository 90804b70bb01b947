from random import Random

import pytest

from annotation.kinds.progression import OPTIONS
from judges.backoff import OUTAGE_PATIENCE, OUTAGE_STREAK, Backoff
from judges.provider import JudgeUnavailable, Passing
from judges.samples import by_vote
from judges.verdict import Verdict

FAULT, BUSY, GONE = (Passing(cause, "It broke.") for cause in ("fault", "busy", "unreachable"))


def fail(backoff, fault, *, tries=0, others_untried=True, now=0):
    return backoff.failed(fault, tries=tries, telling=True, others_untried=others_untried, now=now)


@pytest.fixture
def backoff():
    """Of a server that has replied."""
    backoff = Backoff(32, Random(0))
    backoff.replied()
    return backoff


def test_waits_double_until_the_last_try(backoff):
    *retries, last = [fail(backoff, FAULT, tries=tries) for tries in range(5)]
    assert [retry.wait for retry in retries] == pytest.approx([0.5, 1, 2, 4], rel=0.25)
    assert ({retry.hold for retry in retries}, last) == ({0}, None)


def test_retry_after_holds_every_call_back(backoff):
    retry = fail(backoff, Passing("busy", "Slow down.", retry_after=40))
    assert (retry.wait, retry.hold) == (40, 40)


def test_the_window_narrows_under_many_busy_replies_but_not_under_a_few(backoff):
    for _ in range(50):
        fail(backoff, BUSY)
        for _ in range(9):
            backoff.replied()
    assert backoff.window == 32
    for _ in range(50):
        fail(backoff, BUSY)
        backoff.replied()
    assert backoff.window <= 2


def test_an_outage_uses_up_no_tries_and_pauses_the_run_in_the_end(backoff):
    for _ in range(OUTAGE_STREAK):
        fail(backoff, FAULT)
    retry = fail(backoff, FAULT, tries=4, now=600)
    assert (retry.counted, retry.hold, backoff.window) == (False, 60, 1)
    with pytest.raises(JudgeUnavailable, match="Every call has failed for 30 minutes"):
        fail(backoff, FAULT, now=OUTAGE_PATIENCE + 1)
    backoff.replied()
    assert backoff.window == 32


def test_calls_that_can_be_done_without_do_not_wait_past_their_patience_even_if_asked():
    backoff = Backoff(32, Random(0), patience=120)
    backoff.replied()
    for _ in range(OUTAGE_STREAK):
        fail(backoff, FAULT)
    assert fail(backoff, FAULT, now=100).wait == 25
    with pytest.raises(JudgeUnavailable, match="14 calls in a row"):
        fail(backoff, Passing("busy", "Later.", retry_after=30), now=100)


def test_the_last_calls_of_a_run_failing_is_no_outage(backoff):
    assert [fail(backoff, FAULT, tries=4, others_untried=False) for _ in range(50)] == [None] * 50


def test_only_a_server_that_has_replied_is_waited_for(backoff):
    assert not [fail(backoff, GONE, others_untried=False) for _ in range(3)][-1].counted
    new = Backoff(32, Random(0))
    with pytest.raises(JudgeUnavailable):
        for _ in range(3):
            fail(new, GONE)


@pytest.mark.parametrize(
    ("samples", "expected"),
    [
        ("yes no no no", Verdict("answered", "no", {"yes": 0.25, "no": 0.75})),
        ("no yes", Verdict("answered", "no", {"yes": 0.5, "no": 0.5})),
        ("refused yes yes", Verdict("answered", "yes", {"yes": 1, "no": 0})),
        ("yes refused", Verdict("refused")),
        ("yes cut_off unparseable cut_off", Verdict("cut_off")),
    ],
)
def test_samples_give_a_label_only_when_most_of_them_do(samples, expected):
    verdicts = [Verdict("answered", word) if word in ("yes", "no") else Verdict(word) for word in samples.split()]
    assert by_vote(verdicts, OPTIONS) == expected
