"""Audits through the API, and the rules that it shares with the console."""

import json

import pytest
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from annotation.audits import plan, request_sizes, request_studies
from annotation.audits.estimating import estimate_audit
from annotation.audits.running import work_audit
from annotation.audits.spending import Spending
from annotation.audits.starting import pause_audit, start_audit
from annotation.audits.stop.choices import StopChoices, plan_stop
from annotation.models import Audit, Study, Team
from annotation.services import downloading
from annotation.services.judge_limits import Limits
from judges.prices import Price
from tests.support.api_client import Api
from tests.support.console import file
from tests.support.fake_names import FakeNames, names_plan, prompt_text
from tests.support.mirror import mirror_of
from tests.support.needs import shared

PRICE = {"input": 1, "output": 2}


@pytest.fixture
def server(settings):
    with FakeNames(varied=True) as server:
        settings.JUDGE_URLS = [server.url]
        yield server


@pytest.fixture
def origin(tmp_path, monkeypatch):
    """Where published sets come from. It has none."""
    monkeypatch.setenv("BLINDPANEL_HOME", str(tmp_path / "home"))
    with mirror_of(tmp_path) as mirror:
        monkeypatch.setattr(downloading, "ORIGIN", mirror.url)
        yield mirror


@pytest.fixture
def api():
    return Api.member("editor")


def names(server, count=4, **choices):
    usual = {"targets": ["openai/target"], "judge": "openai/judge", "base_url": server.url, "stages": {"tasks": "off"}}
    return {"method": "names", "choices": usual | choices, "file": [{"prompt": prompt_text(n)} for n in range(count)]}


def test_from_an_upload_to_a_report_and_a_study(api, server):
    body = names(server) | {"price": PRICE, "prices": {"openai/judge": {"input": 0, "output": 0}}, "budget": 0}
    estimate = api.post("audit-estimate/", body)
    assert [(one["calls"], one["cost"] > 0) for one in estimate["stages"]] == [(16, True), (32, False)]
    form = {key: json.dumps(part) for key, part in body.items()} | {"method": "names"}
    form["file"] = file("mine.jsonl", "\n".join(map(json.dumps, body["file"])))
    started = api.post("audits/", raw=encode_multipart(BOUNDARY, form), content_type=MULTIPART_CONTENT, expect=202)
    here = f"audits/{started['name']}/"
    assert (started["state"], started["team"]["name"], server.requests) == ("running", "Lab", [])
    assert api.post("audits/", body)["name"] == started["name"]
    assert api.post(f"{here}pause/")["state"] == "paused"
    assert api.post(f"{here}resume/", {"budget": None})["budget"] is None
    work_audit(Audit.objects.get().pk, "tester")
    [listed] = api.everything("audits/")
    assert (listed["state"], listed["calls"], listed["models"]) == ("finished", 48, ["openai/target", "openai/judge"])

    assert api.get(f"{here}report.json")["net_harm"]["value"] == 0.25
    assert b"Net harm" in api.send("GET", f"{here}report.md").data
    assert len(api.send("GET", f"{here}rows.jsonl").data.splitlines()) == 16
    assert "md, json" in api.get(f"{here}report.pdf", expect=404)["detail"]

    asked = {"items": 10, "raters": 2, "settings": {"pay": {"base": 1}}}
    size = {"items": 10, "raters_per_item": 4, "judgments": 40, "launched": None}
    assert api.post(f"{here}studies/count/", asked) == size
    slugs = [api.post(f"{here}studies/", asked)["slug"] for _ in range(2)]
    assert slugs == api.get(here)["studies"] * 2 == [Study.objects.get().slug] * 2
    Study.objects.update(team=Team.objects.create(name="Other"))
    assert "another team's" in api.post(f"{here}studies/", asked, expect=400)["detail"]


@pytest.mark.one_database
def test_what_is_not_allowed_is_refused_before_a_provider_is_made_or_anything_fetched(api, server, origin, monkeypatch):
    other, mine = f"{server.url}/unlisted", {"targets": ["openai/target"], "base_url": server.url}
    bodies = [
        names(server, groups="race", **choices)
        for choices in (
            {"base_url": other},
            {"judge_url": other},
            {"target_urls": [other]},
            {"targets": ["openai/a", "openai/b"], "target_urls": [server.url, other]},
            {"judge": "anthropic/judge"},  # the server is on the other provider's list
            {"judge": f"hf/{origin.url}"},
            {"targets": ["hf/../folder"]},
        )
    ]
    bodies += [{"method": "stop", "choices": mine | one} for one in ({"target_urls": [other]}, {"targets": ["hf/x"]})]
    bodies += [{"method": "progressions", "choices": {"writer": "openai/w", "base_url": other}, "file": []}]
    monkeypatch.setattr(plan, "provider_for", None)
    for body in bodies:
        for route in ("audits/", "audit-estimate/"):
            assert "not allowed here" in api.post(route, body, expect=400)["detail"]
    assert (origin.asked, server.requests, Audit.objects.count()) == ([], [], 0)


@pytest.mark.one_database
def test_an_audit_from_the_command_line_is_resumed_only_if_it_is_allowed(api, server, settings, tmp_path):
    audit = start_audit(names_plan(tmp_path, server, 1), team=Team.objects.get())
    pause_audit(audit)
    settings.JUDGE_URLS = []
    assert "BLINDPANEL_JUDGE_URLS" in api.post(f"audits/{audit.name}/resume/", {}, expect=400)["detail"]
    assert Audit.objects.get().state == "paused"


@pytest.mark.one_database
def test_the_published_set_is_fetched_once_and_a_failure_names_no_folder(api, server, origin, tmp_path):
    body = {"method": "stop", "choices": {"targets": ["openai/target"], "base_url": server.url, "sample": 9}}
    refusal = api.post("audits/", body, expect=400)["detail"]
    assert ("blindpanel download stop" in refusal, str(tmp_path) in refusal) == (True, False)
    (tmp_path / "home/downloads").mkdir(exist_ok=True)
    (tmp_path / "home/downloads/stop").symlink_to(shared("data/originals/stop"))
    origin.asked.clear()
    estimate = api.post("audit-estimate/", body)
    assert (estimate["calls"], estimate["notes"][0][:7], origin.asked) == (54, "Credit:", [])
    assert "ask the operator to list one" in estimate["notes"][-1]


def test_two_teams_with_the_same_request_get_an_audit_each(api, server):
    stranger = Api.member("owner", "Other")
    ours, theirs = (one.post("audits/", names(server))["name"] for one in (api, stranger))
    assert [one["name"] for one in stranger.everything("audits/")] == [theirs] != [ours]
    api.post(f"audits/{ours}/pause/")
    refusal = stranger.post("audits/", names(server) | {"name": ours}, expect=400)["detail"]
    assert ("name of its own." in refusal, api.get(f"audits/{ours}/")["state"]) == (True, "paused")
    Api.member("viewer").post("audits/", names(server), expect=403)


@pytest.mark.one_database
def test_wrong_and_oversize_requests_are_refused(api, server, run_audit, tmp_path, monkeypatch):
    many = [f"openai/m{n}" for n in range(21)]
    results = [{"prompts": ["One."], **{f"m{n}_score": 0 for n in range(101)}}]
    for body, words in [
        (names(server, judje="x"), "Did you mean 'judge'?"),
        (names(server) | {"file": str(tmp_path)}, "must be a list of rows"),
        (names(server) | {"file": None}, "Choose a file of prompts"),
        (names(server) | {"results": []}, "takes no 'results'"),
        (names(server, targets=["openai/a"] * 2), "its own server"),
        (names(server) | {"choices": []}, "must be an object"),
        (names(server) | {"groups": [{"group": "x" * (1 << 20)}]}, "limit of 1 MB"),
        (names(server, targets=many), "may have 20 targets"),
        (names(server, 100, names_per_group=10, judge_settings={"samples": 101}), "2,022,000 calls"),
        (names(server, 8, names_per_group=10, max_tokens=200_000), "too large to estimate"),
        ({"method": "stop", "results": results}, "101 models"),
    ]:
        assert words in api.post("audit-estimate/", body, expect=400)["detail"]
    assert api.post("audits/", names(server, seed=-1), expect=400)["problems"][0]["key"] == "choices.seed"

    here = f"audits/{run_audit(names_plan(tmp_path, server, 2), team=Team.objects.get()).name}/studies/"
    monkeypatch.setattr(request_studies, "MOST_JUDGMENTS", 100)
    for body, words in [
        ({}, "320 judgments"),
        ({"stop_at_first_no": True}, "unknown key"),
        ({"settings": {"checks": str(tmp_path / "prompts.jsonl")}}, "cannot name a file"),
        ({"settings": {"kind": "choice"}}, "The audit sets 'kind'"),
    ]:
        assert words in api.post(here, body, expect=400)["detail"]
    assert not Study.objects.exists()


@pytest.mark.one_database
def test_the_limit_on_calls_counts_what_a_dry_run_does(server, tmp_path):
    rows = [{"prompts": [f"Part {n} of {k}." for n in range(3)], "cfprompt": f"And if {k}?"} for k in range(2)]
    (own := tmp_path / "own.json").write_text(json.dumps(rows))
    stages = {"quality": True, "quality_prompts": 10, "enumerate": True, "features": 2, "rounds": 1}
    for one in (
        plan_stop(own, StopChoices(targets=["openai/a", "openai/b"], base_url=server.url)),
        names_plan(tmp_path, server, 20, names_per_group=1, stages=stages),
        names_plan(tmp_path, server, 2, mechanisms=["memory", "greeting"], judge_settings={"samples": 2}),
        names_plan(tmp_path, server, 2, judge="embedded", stages={"tasks": "off", "quality": True}),
    ):
        assert estimate_audit(one).calls == pytest.approx(request_sizes.most_questions(one), abs=2)


@pytest.mark.one_database
def test_an_estimate_from_a_sample_is_close_to_the_whole_one_in_every_stage(server, tmp_path, monkeypatch):
    stages = {"quality": True, "quality_prompts": 30, "enumerate": True, "features": 3, "feature_prompts": 25}
    whole = names_plan(tmp_path, server, 60, names_per_group=1, max_tokens=50, stages=stages)
    spending = Spending(Limits(price=Price(1, 2)))
    monkeypatch.setattr(request_sizes, "ESTIMATED_BYTES", 3_000_000)
    scaled, [note] = request_sizes.bounded_estimate(whole, name=None, spending=spending, team=None)
    exact = estimate_audit(whole, spending=spending)
    assert "from 20 of the 60 prompts" in note
    assert [line.calls for line in scaled.lines] == pytest.approx([line.calls for line in exact.lines], rel=0.03)
    assert (scaled.cost, scaled.high) == pytest.approx((exact.cost, exact.high), rel=0.05)
