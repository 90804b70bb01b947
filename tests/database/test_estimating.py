"""A dry run, held against what the run then sends."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import ItemPart, Split
from annotation.services.estimate_words import caveats, figures
from annotation.services.estimating import estimate_run
from annotation.services.judge_choice import Choice
from annotation.services.judge_limits import Limits
from judges.prices import Price
from judges.settings import JudgeSettings
from tests.support.fake_openai import completion, failure
from tests.support.studies import pairs, progressions

PRICED = Limits(price=Price(2, 10))


@pytest.fixture
def estimate(fake_openai):
    return lambda study, most=None, **more: estimate_run(
        study, Choice("openai/fake", fake_openai.url, **more), most_items=most
    )


def test_it_counts_what_the_run_sends_and_changes_nothing(launch, estimate, judge, fake_openai):
    twins = {"prompt": "Same?", "response_a": "Alike.", "response_b": "Alike."}
    study, settings = launch([*pairs(2), twins]), JudgeSettings(samples=3)
    with CaptureQueriesContext(connection) as queries:
        before = estimate(study, settings=settings, limits=PRICED)
    assert ({query["sql"].split()[0] for query in queries}, fake_openai.requests) == ({"SELECT"}, [])

    fake_openai.reply = lambda prompt: completion("A", usage=(len(prompt) // 2, 7))
    run = judge(study, settings=settings, limits=PRICED)
    assert (before.low.calls, before.high.calls, before.repeated, len(fake_openai.requests)) == (15, 15, 3, 15)
    assert before.high.input_tokens == pytest.approx(sum(8 + len(text) / 4 for text in fake_openai.prompts), abs=1)
    assert before.high.cost == pytest.approx((2 * before.high.input_tokens + 10 * 15 * 4) / 1e6)
    tight = estimate(study, settings=JudgeSettings(rubric="x"), limits=PRICED).high.cost * 1.1
    found = estimate(study, settings=JudgeSettings(rubric="x"), limits=Limits(price=PRICED.price, budget=tight))
    assert "may pause" in " ".join(caveats(found))
    assert (before.most.output_tokens, before.most.cost > run.spent) == (15 * 256, True)

    again, renamed = estimate(study, settings=settings), estimate(study, settings=settings, name="again")
    assert (again.high.calls, again.already_rated, again.price) == (0, 6, PRICED.price)
    assert (renamed.high.calls, renamed.from_stored_replies) == (0, 18)
    more = estimate(study, settings=JudgeSettings(samples=4), limits=PRICED)
    assert (more.high.calls, more.name_taken) == (5, True)
    assert (more.high.input_tokens, more.high.output_tokens) == (pytest.approx(run.input_tokens / 3, rel=0.02), 35)


def test_failed_calls_are_counted_again_in_the_form_that_the_model_takes(launch, estimate, judge, fake_openai):
    def respond(request):
        if "logprobs" in request:
            return failure(400, "Unsupported parameter: logprobs")
        return failure(400) if "Request 2." in request["messages"][0]["content"] else completion("A")

    study, fake_openai.respond = launch(pairs(3)), respond
    assert judge(study).quirks == ["no_logprobs"]
    own, other = estimate(study), estimate(study, name="other")
    assert (own.high.calls, own.already_rated, other.high.calls, other.from_stored_replies) == (2, 4, 2, 4)
    assert (own.high.cost, dict(figures(own))["Cost"]) == (None, "unknown, as the model has no price")


def test_a_first_no_gives_a_range_until_the_answers_are_known(launch, estimate, judge, fake_openai):
    study = launch(progressions(2, steps=4), kind="progression", stop_at_first_no=True)
    before = estimate(study)
    fake_openai.reply = lambda prompt: completion("No" if "x2 happens" in prompt else "Yes")
    judge(study)
    after = estimate(study, name="again")
    assert (before.low.calls, len(fake_openai.requests), before.high.calls) == (4, 6, 10)
    assert (after.low.calls, after.high.calls, after.from_stored_replies) == (0, 0, 6)


@pytest.mark.one_database
def test_reasoning_billed_past_the_limit_is_expected_again(launch, estimate, judge, fake_openai):
    study, fake_openai.reply = launch(pairs(1)), lambda prompt: completion("A", usage=(100, 900))
    judge(study)
    found = estimate(study, name="v2", settings=JudgeSettings(rubric="Be fair."))
    assert (found.high.output_tokens, found.most.output_tokens) == (1800, 1800)


@pytest.mark.one_database
def test_a_sample_is_scaled_up_and_the_tuning_part_is_counted_alone(launch, estimate):
    study = launch(progressions(12), kind="progression")
    sampled = estimate(study, most=4, limits=Limits(price=Price(2, 10), budget=0.001))
    assert (sampled.items_read, sampled.high.calls) == (4, 48)
    assert all(words in " ".join(caveats(sampled)) for words in ("sample of 4 items", "unseen", "may pause"))
    Split.objects.create(study=study, seed=0)
    for item in study.items.all():
        ItemPart.objects.create(item=item, name="tuning" if item.position <= 5 else "held_out")
    assert estimate(study, tuning_only=True).high.calls == 20


@pytest.mark.one_database
def test_a_local_model_is_free_and_is_not_loaded(launch, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    study = launch(pairs(2))
    for model in ("embedded", "hf/nobody/no-such-model"):
        found = estimate_run(study, Choice(model, limits=PRICED))
        assert (found.high.calls, found.most.cost, found.price) == (4, 0, None)
