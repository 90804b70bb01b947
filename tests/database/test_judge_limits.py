"""Budgets, rates and places in flight, which must hold whoever works on a run."""

import threading
import time
from functools import partial

import pytest
from django.db import OperationalError, connection

from annotation.errors import UserError
from annotation.models import Flight, Judge, ModelCall, Rating
from annotation.services.judge_limits import Limits
from annotation.services.judges import resume_judge, start_judge
from annotation.services.judging import work_batch
from annotation.services.ledger import Call, Landing, Ledger
from judges.prices import Price
from judges.provider import Usage
from judges.registry import provider_for
from tests.support.fake_openai import HANG_UP, billed, completion, failure, prefers_good
from tests.support.studies import pairs

DOLLAR_A_TOKEN = Price(1e6, 1e6)


@pytest.fixture
def start(fake_openai):
    return lambda study, worker="", name=None, **limits: start_judge(
        study, "openai/fake", base_url=fake_openai.url, name=name, worker=worker, limits=Limits(**limits)
    )


@pytest.fixture
def ledger(launch, start):
    """A worker's view of a run of its own. Every run is on the same model and server."""

    def ledger(worker, run=None, **limits):
        run = run or start(launch(pairs(1), slug=worker), worker, **limits)
        Judge.objects.filter(pk=run.pk).update(worker=worker)
        return Ledger(run, worker, provider_for(run.model, run.base_url))

    return ledger


def calls(*keys):
    return [Call(key, {}, Usage(7, 3)) for key in keys]


def claim(ledger, keys, *, landed=(), flying="", hold=0):
    grant = ledger.exchange(landed, calls(*keys), flying=set(flying), hold=hold)
    return "".join(call.key for call in grant.claimed)


def finish(run):
    work_batch(run.pk, "tester")
    return Judge.objects.get(pk=run.pk)


def test_a_run_stops_within_its_budget_and_goes_on_when_it_is_raised(launch, start, fake_openai):
    fake_openai.reply = lambda prompt: billed(prefers_good(prompt), 399, 1)
    run = finish(start(launch(pairs(50)), budget=30_000, price=DOLLAR_A_TOKEN))
    assert (run.state, "budget of $30,000.00" in run.note) == ("paused", True)
    assert 27_000 <= run.spent == 400 * len(fake_openai.requests) <= 30_000
    assert Rating.objects.filter(status="answered").count() == Rating.objects.count() == len(fake_openai.requests)

    run = finish(resume_judge(run, limits=Limits(budget=50_000)))
    assert (run.state, run.spent, run.unconfirmed, run.calls) == ("finished", 40_000, 0, 100)
    assert (run.input_tokens, run.output_tokens, Flight.objects.count()) == (39_900, 100, 0)


def test_a_server_that_counts_far_more_tokens_than_were_sent_stays_within_the_budget(launch, start, fake_openai):
    fake_openai.reply = lambda prompt: billed(prefers_good(prompt), 9_999, 1)
    run = finish(start(launch(pairs(30)), budget=105_000, price=DOLLAR_A_TOKEN))
    assert (run.spent, len(fake_openai.requests)) == (100_000, 10)


@pytest.mark.parametrize("reply", [HANG_UP, completion("A")])
def test_calls_of_unknown_cost_count_at_their_highest(launch, start, fake_openai, reply):
    fake_openai.reply = lambda prompt: reply
    run = finish(start(launch(pairs(30)), budget=10_000, price=DOLLAR_A_TOKEN))
    sent = sum(len(prompt.encode()) + 256 for prompt in fake_openai.prompts)
    assert (run.state, run.spent) == ("paused", 0)
    assert 0 < sent <= run.unconfirmed <= 10_000


def test_stored_replies_and_rejected_calls_are_free(launch, start, fake_openai):
    fake_openai.reply = lambda prompt: failure(400) if "Request 1." in prompt else billed(prefers_good(prompt), 99, 1)
    study = launch(pairs(3))
    first = finish(start(study, price=DOLLAR_A_TOKEN))
    second = finish(start(study, name="again", price=DOLLAR_A_TOKEN))
    assert [(run.spent, run.unconfirmed) for run in (first, second)] == [(400, 0), (0, 0)]


def test_a_budget_needs_a_price_and_a_late_price_covers_earlier_calls(launch, start, fake_openai):
    fake_openai.reply = lambda prompt: billed(prefers_good(prompt), 99, 1)
    study = launch(pairs(2))
    with pytest.raises(UserError, match="needs the price"):
        start(study, budget=5)
    assert not Judge.objects.exists()
    finish(start(study))
    assert start(study, price=DOLLAR_A_TOKEN).spent == 400


def test_a_silent_workers_calls_stay_in_the_budget_until_it_settles_them(ledger):
    silent = ledger("silent", budget=45, price=DOLLAR_A_TOKEN)
    held = silent.exchange([], calls("a", "b", "c"), flying=set(), hold=0).claimed
    successor = ledger("successor", silent.payer)
    assert (claim(successor, "defg"), claim(silent, "h", flying="abc")) == ("d", "")

    landed = [Landing(call, ModelCall(key=call.key, seconds=1), Usage(1, 1)) for call in held]
    claim(silent, "", landed=landed)
    assert Judge.objects.values_list("spent", "unconfirmed").get() == (6, 0)
    assert claim(successor, "efg", flying="d") == "ef"


def test_runs_on_one_model_share_its_places_and_never_claim_one_call_twice(ledger):
    first = ledger("first", concurrency=4)
    assert claim(first, "abcde") == "abcd"
    second = ledger("second", concurrency=4)
    first.review()
    assert claim(second, "xyz") == ""
    assert claim(first, "e", flying="cd") == ""  # it has its half
    assert claim(second, "cxyz") == "xy"


def test_a_run_with_few_places_is_not_shut_out_by_one_with_many(ledger):
    wide, narrow = ledger("wide", concurrency=8), ledger("narrow", concurrency=2)
    wide.review()
    assert (claim(wide, "abcdef"), claim(narrow, "xy")) == ("abcd", "x")


def test_a_rate_limit_and_retry_after_hold_across_workers(ledger, later):
    first, second = ledger("first", per_minute=6), ledger("second")
    assert (claim(first, "ab"), claim(second, "c")) == ("a", "")
    later(seconds=10)
    assert (claim(second, "cd"), claim(first, "b", hold=25)) == ("c", "")
    later(seconds=15)
    assert claim(second, "d") == ""
    later(seconds=10)
    assert claim(second, "d") == "d"


def test_no_call_is_made_before_the_time_that_a_429_named(launch, start, fake_openai):
    times = []

    def reply(prompt):
        times.append(time.monotonic())
        return failure(429, headers={"Retry-After": "1"}) if len(times) == 1 else prefers_good(prompt)

    fake_openai.reply = reply
    assert finish(start(launch(pairs(2)))).state == "finished"
    assert (len(times), min(times[1:]) - times[0] >= 1) == (5, True)


def test_two_workers_on_the_same_items_keep_to_one_limit_and_make_each_call_once(launch, start, fake_openai, at_once):
    inside, crowds = [], []

    def reply(prompt):
        inside.append(prompt)
        crowds.append(len(inside))
        threading.Event().wait(0.02)
        inside.remove(prompt)
        return prefers_good(prompt)

    fake_openai.reply = reply
    runs = {slug: start(launch(pairs(15), slug=slug), slug, concurrency=4) for slug in ("one", "two")}
    at_once(*(partial(work_batch, run.pk, worker) for worker, run in runs.items()))
    assert (Rating.objects.count(), len(fake_openai.requests)) == (60, 30)
    assert max(crowds) <= 4


def test_replies_outlive_a_database_that_is_away_for_a_moment(launch, start, fake_openai):
    faults = [OperationalError("away")]

    def away_once(execute, statement, *rest):
        if "INSERT INTO annotation_modelcall" in statement and faults:
            raise faults.pop()
        return execute(statement, *rest)

    with connection.execute_wrapper(away_once):
        run = finish(start(launch(pairs(2))))
    assert (faults, run.state, run.calls, len(fake_openai.requests)) == ([], "finished", 4, 4)
