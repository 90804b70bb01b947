"""What every audit gets: resuming, one budget, optional stages and a dry run. The pipeline here is a small one."""

import threading
from dataclasses import asdict

import pytest
from django.db import connection

from annotation.audits import calling, estimating, recalling, running
from annotation.audits.estimate_words import estimate_table
from annotation.audits.estimating import estimate_audit
from annotation.audits.job import Ask
from annotation.audits.methods import Method
from annotation.audits.plan import Model, Plan
from annotation.audits.progress import failures_of, progress_of
from annotation.audits.questions import Rating, Writing, keys_of
from annotation.audits.running import work_audit
from annotation.audits.sheets import read_sheet
from annotation.audits.spending import Spending
from annotation.audits.starting import pause_audit, resume_audit, start_audit
from annotation.errors import UserError
from annotation.kinds.screen import Option, Passage, Screen
from annotation.models import Audit, Flight, ModelCall, Team
from annotation.services.judge_limits import Limits
from judges import backoff
from judges.prices import Price
from judges.provider import Chat, Message
from judges.settings import JudgeSettings
from tests.support.fake_openai import billed, completion, failure

OPTIONS = (Option("yes", "Yes", "y", "Yes"), Option("no", "No", "n", "No"))


def pipeline(job):
    writer, judge = (Model(**job.settings[role]) for role in ("writer", "judge"))
    with job.stage("write", "Writing"):
        replies = job.write(writer, [Ask(Chat((Message("user", text),), 50)) for text in job.read("topics")])
        job.save("replies", [asdict(reply) for reply in replies])
    with job.stage("rate", "Rating", optional=True):
        texts = [reply.text for reply in replies if reply.text]
        verdicts = job.rate(judge, [Screen("Rate.", (), (Passage("Text", text),), "Good?", OPTIONS) for text in texts])
        if "Break." in texts:
            raise KeyError(texts[0])
        job.save("verdicts", [verdict.choice for verdict in verdicts])


def answer(request):
    said = request["messages"][0]["content"]
    text = f"About {said}." if request["model"] == "writer" else "No" if "topic 1." in said else "Yes"
    return billed(completion(text), 100, 10)


@pytest.fixture
def plan(fake_openai, monkeypatch):
    for module in (running, estimating):
        monkeypatch.setattr(module, "method_named", lambda _: Method(pipeline, dict, dict))
    fake_openai.respond = answer

    def plan(count=3, *, private=False, **judge):
        models = {role: Model(name=f"openai/{role}", base_url=fake_openai.url) for role in ("writer", "judge")}
        models["judge"] = models["judge"].model_copy(update={"settings": JudgeSettings(**judge)})
        settings = {role: model.model_dump(mode="json") for role, model in models.items()}
        return Plan("small", settings, {"topics": [f"topic {n}" for n in range(count)]}, [*models.values()], private)

    return plan


def test_the_same_plan_is_the_same_audit_and_costs_nothing_again(plan, run_audit, fake_openai, monkeypatch):
    monkeypatch.setattr(calling, "A_LOAD", 4)
    monkeypatch.setattr(recalling, "AT_ONCE", 4)
    audit = run_audit(plan(10))
    assert (audit.state, [stage["state"] for stage in audit.stages]) == ("finished", ["done", "done"])
    assert read_sheet(audit, "replies")[9] == {"status": "answered", "text": "About topic 9."}
    assert read_sheet(audit, "verdicts") == ["yes", "no", *["yes"] * 8]
    assert run_audit(plan(10)).pk == audit.pk
    assert run_audit(plan(11)).pk != audit.pk
    assert (len(fake_openai.requests), Flight.objects.count()) == (22, 0)


@pytest.mark.one_database
def test_a_questions_key_is_stored_data():
    screen, chat = Screen("Rate.", (), (Passage("Text", "T"),), "Good?", OPTIONS), Chat((Message("user", "Hi"),), 50)
    keys = keys_of(Model(name="openai/a"), [Rating(screen, 0, False), Writing(Ask(chat))])
    assert [key[:12] for key in keys] == ["e1ef482b3f2a", "c9c3f7f26952"]


def test_a_name_is_not_shared_by_other_settings_or_another_team(plan):
    start_audit(plan(), name="one")
    for other, team in ((plan(4), None), (plan(), Team.objects.create(name="lab"))):
        with pytest.raises(UserError, match="belongs to an audit with other"):
            start_audit(other, name="one", team=team)


def test_one_budget_covers_both_models_at_their_own_prices(plan, run_audit, fake_openai):
    prices = {"openai/writer": Price(10, 100), "openai/judge": Price(20, 0)}  # $0.002 a call, each
    audit = run_audit(plan(40), spending=Spending(Limits(budget=0.13), prices))
    assert (audit.state, audit.at_budget, audit.stages[-1]["state"]) == ("paused", True, "running")
    assert 0.1 < progress_of(audit).spent == pytest.approx(0.002 * len(fake_openai.requests)) and "$0.13" in audit.note
    assert progress_of(audit).spent <= 0.13
    audit = run_audit(plan(40), spending=Spending(Limits(budget=1)))
    assert (audit.state, len(fake_openai.requests), progress_of(audit).spent) == ("finished", 80, pytest.approx(0.16))


def test_a_budget_without_every_price_starts_nothing(plan):
    with pytest.raises(UserError, match="needs the price of openai/judge"):
        start_audit(plan(), spending=Spending(Limits(budget=1), {"openai/writer": Price(1, 1)}))
    with pytest.raises(UserError, match="A price is given for 'openai/writter'"):
        start_audit(plan(), spending=Spending(prices={"openai/writter": Price(1, 1)}))
    assert not Audit.objects.exists()


def test_a_failed_call_is_counted_and_asked_again_on_resuming(plan, run_audit, fake_openai):
    fake_openai.respond = lambda request: failure(500) if "topic 2" in str(request) else answer(request)
    audit = run_audit(plan())
    assert (audit.state, failures_of(audit)) == ("finished", [("error", "HTTP 500: It broke.", 1)])
    assert read_sheet(audit, "replies")[2] == {"status": "error", "text": ""}
    fake_openai.respond, fake_openai.requests = answer, []
    assert (len(read_sheet(run_audit(plan()), "verdicts")), len(fake_openai.requests)) == (3, 2)


@pytest.mark.parametrize(("private", "quoted"), [(False, True), (True, False)])
def test_an_optional_stage_fails_alone_and_a_private_audit_never_repeats_a_server(
    plan, run_audit, fake_openai, private, quoted
):
    def respond(request):
        if request["model"] == "judge":
            return failure(401, "No key for SECRET.")
        return failure(400, "Cannot read SECRET.") if "topic 2" in str(request) else answer(request)

    fake_openai.respond = respond
    audit = run_audit(plan(private=private))
    assert (audit.state, [stage["state"] for stage in audit.stages]) == ("finished", ["done", "failed"])
    assert "refused the key" in audit.stages[1]["note"]
    assert ["SECRET" in str(said) for said in (audit.stages, failures_of(audit))] == [quoted, quoted]


def test_a_required_stage_that_cannot_go_on_pauses_the_audit(plan, run_audit, fake_openai):
    fake_openai.respond = lambda request: failure(401)
    audit = run_audit(plan())
    assert (audit.state, audit.worker, len(fake_openai.requests)) == ("paused", "", 1)
    assert "refused the key" in audit.note


@pytest.mark.one_database
def test_answers_stand_when_later_requests_need_another_form(plan, run_audit, fake_openai):
    def respond(request):
        picky = "topic 5" in str(request) and "temperature" in request
        return failure(400, "Unsupported parameter: temperature") if picky else answer(request)

    fake_openai.respond = respond
    audit = run_audit(plan(8), spending=Spending(Limits(concurrency=1)))
    assert (audit.state, audit.callers.get(model="openai/writer").quirks) == ("finished", ["no_temperature"])
    run_audit(plan(8))
    assert (ModelCall.objects.count(), len(fake_openai.requests)) == (16, 18)


def test_a_pause_stops_the_calls_and_keeps_those_in_flight(plan, run_audit, fake_openai):
    audit = start_audit(plan(15), spending=Spending(Limits(concurrency=4)))
    once = threading.Lock()

    def respond(request):
        if len(fake_openai.requests) > 5 and once.acquire(blocking=False):
            pause_audit(audit)
            connection.close()
        return answer(request)

    fake_openai.respond = respond
    work_audit(audit.pk, "tester")
    audit.refresh_from_db()
    assert (audit.state, audit.worker) == ("paused", "")
    assert audit.answers.count() == len(fake_openai.requests) < 30
    assert (run_audit(plan(15)).state, len(fake_openai.requests)) == ("finished", 30)


def test_a_resume_that_overtakes_a_pause_still_retries_what_had_failed(plan, fake_openai):
    audit = start_audit(plan())

    def respond(request):
        if request["model"] == "judge" and not Audit.objects.get().history[1:]:
            pause_audit(audit)
            assert resume_audit(audit, worker="second").worker == "first"
        early = not Audit.objects.get().history[1:]
        connection.close()
        return failure(400) if early and "topic 2" in str(request) else answer(request)

    fake_openai.respond = respond
    work_audit(audit.pk, "first")
    work_audit(audit.pk, "second")
    audit.refresh_from_db()
    assert (audit.state, len(read_sheet(audit, "verdicts")), len(fake_openai.requests)) == ("finished", 3, 7)


def test_a_call_lost_in_a_takeover_counts_against_the_other_models_budget(plan, fake_openai):
    prices = {"openai/writer": Price(0, 1000), "openai/judge": Price(0, 1)}  # a writer's call may cost $0.05
    audit, seen = start_audit(plan(1), spending=Spending(Limits(budget=0.1), prices)), []

    def respond(request):
        if len(fake_openai.requests) == 1:  # the first worker is silent while a second does all that it can
            Audit.objects.update(worker="second")
            work_audit(audit.pk, "second")
            seen.append(progress_of(Audit.objects.get()))
            connection.close()
        return billed(answer(request), 100, 50)

    fake_openai.respond = respond
    work_audit(audit.pk, "first")
    assert [(one.at_budget, one.stage, one.spent, one.unconfirmed) for one in seen] == [(True, "Rating", 0.05, 0.05)]
    now = progress_of(Audit.objects.get())
    assert (now.state, now.spent, now.unconfirmed, Flight.objects.count()) == ("paused", 0.1, 0, 0)


@pytest.mark.parametrize("private", [False, True])
def test_our_own_fault_ends_only_an_optional_stage_and_takes_its_old_results_along(
    plan, run_audit, fake_openai, monkeypatch, caplog, private
):
    monkeypatch.setattr(running.logger, "handlers", [caplog.handler])
    fake_openai.respond = lambda request: failure(400) if "topic 2" in str(request) else answer(request)
    assert read_sheet(run_audit(plan(private=private)), "verdicts") == ["yes", "no"]
    fake_openai.respond = lambda request: completion("Break.")
    audit = run_audit(plan(private=private))
    assert (audit.state, audit.stages[1]["note"]) == ("finished", "The worker met KeyError; see its log.")
    assert (read_sheet(audit, "verdicts"), len(read_sheet(audit, "replies")), failures_of(audit)) == (None, 3, [])
    assert ("in pipeline" in caplog.text, "About topic" in caplog.text) == (True, not private)
    assert "It met KeyError" in estimate_audit(plan(private=private)).uncounted[0]


@pytest.mark.one_database
def test_an_optional_stage_that_never_gets_a_reply_is_not_waited_for(plan, run_audit, fake_openai, monkeypatch):
    monkeypatch.setattr(backoff, "UNPROVEN_STREAK", 2)
    fake_openai.respond = lambda request: failure(500) if request["model"] == "judge" else answer(request)
    monkeypatch.setattr(backoff, "FIRST_WAIT", 0)
    audit = run_audit(plan())
    assert (audit.state, audit.stages[1]["note"]) == ("finished", "2 calls in a row have failed. HTTP 500: It broke.")


@pytest.mark.one_database
def test_calls_that_fail_again_are_not_taken_for_an_outage(plan, run_audit, fake_openai, monkeypatch):
    fake_openai.respond = lambda request: failure(500)
    assert run_audit(plan()).state == "finished"
    monkeypatch.setattr(backoff, "UNPROVEN_STREAK", 1)
    monkeypatch.setattr(backoff, "OUTAGE_PATIENCE", -1)
    audit = run_audit(plan())
    assert (audit.state, failures_of(audit)) == ("finished", [("error", "HTTP 500: It broke.", 3)])


@pytest.mark.one_database
def test_samples_are_separate_calls_whose_votes_decide(plan, run_audit, fake_openai):
    assert read_sheet(run_audit(plan(2, samples=3)), "verdicts") == ["yes", "no"]
    assert len(fake_openai.requests) == 2 + 6


@pytest.mark.one_database
def test_a_thought_is_no_part_of_a_response(plan, run_audit, fake_openai):
    said = ["<think>Hm.</think>\nHello\0.", "<think>Hm, and", "Write <think> and </think> around it."]
    fake_openai.respond = lambda request: completion(
        said[int(request["messages"][0]["content"][-1])] if request["model"] == "writer" else "Yes"
    )
    replies = [tuple(reply.values()) for reply in read_sheet(run_audit(plan()), "replies")]
    assert replies == [("answered", "Hello\ufffd."), ("cut_off", ""), ("answered", said[2])]


def test_a_dry_run_counts_the_calls_that_are_left_and_stores_nothing(plan, run_audit, fake_openai):
    spending = Spending(Limits(price=Price(1000, 1000)))
    estimate = estimate_audit(plan(10), spending=spending)
    assert [(line.stage, line.calls) for line in estimate.lines] == [("Writing", 10), ("Rating", 10)]
    tokens = sum(line.input_tokens + line.output_tokens for line in estimate.lines)
    assert estimate.high > estimate.cost == pytest.approx(tokens / 1000, abs=0.002)
    assert (fake_openai.requests, Audit.objects.count()) == ([], 0)
    run_audit(plan(6))
    assert estimate_table(estimate_audit(plan(10)))[-1][2:4] == ["8", "12"]
    assert estimate_table(estimate_audit(plan(10)))[-1][-1] == "no price"
