"""The work of a study, done through the API. The client holds every reply against the served schema."""

import csv
import io
import json
import re
from collections import Counter
from urllib.parse import quote

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Draft, Item, Judge, Study, Team
from annotation.services.judging import work_batch
from annotation.services.leases import unattended
from annotation.services.people import leave_feedback
from tests.support.api_client import Api
from tests.support.fake_openai import completion, failure
from tests.support.raters import SimulatedRater
from tests.support.studies import by_gender, mixed_pairs, pairs, progressions
from tests.support.tables import workbook

PLATFORM_ID = "5f00000000000000000000aa"
CHECK = {"check": "attention", "answer": "a", "prompt": "Pick one.", "response_a": "GOOD.", "response_b": "POOR."}


@pytest.fixture
def api(settings, fake_openai):
    settings.JUDGE_URLS = [fake_openai.url]
    return Api.member("owner")


@pytest.fixture
def start_judge(api, fake_openai):
    def start_judge(slug="study", **body):
        return api.post(f"studies/{slug}/judges/", {"model": "openai/fake", "base_url": fake_openai.url, **body})

    return start_judge


def work():
    """As a worker's sweep does."""
    for judge in unattended(Judge):
        while work_batch(judge, "worker"):
            pass


def rows_of(reply):
    return list(csv.DictReader(io.StringIO(reply.data.decode())))


def test_from_a_spreadsheet_to_a_report(api, start_judge, fake_openai):
    rows = [["Ask", "Ours", "Theirs", "Topic"], *([*item.values(), "travel"] for item in mixed_pairs(4))]
    [team] = api.everything("teams/")
    draft = api.upload("drafts/", items=("pairs.xlsx", workbook(Pairs=rows)), team=team["id"])
    assert (draft["row_count"], draft["settings"], draft["team"]["name"]) == (4, None, "Lab")
    assert draft["columns"][:2] == [
        {"name": "Ask", "example": "Request 1."},
        {"name": "Ours", "example": "GOOD reply 1."},
    ]

    here = f"drafts/{draft['id']}/"
    api.patch(here, {"settings": {"slug": "study", "title": "Replies", "kind": "preference"}})
    assert "pairs.xlsx" in api.get(f"{here}preview/", expect=400)["detail"]
    panel = by_gender(2)
    for quota in panel["quotas"]:
        quota["answers"]["gender"] = [quota["answers"]["gender"]]
    api.patch(here, {"settings": {"columns": {"prompt": "Ask", "response_a": "Ours", "response_b": "Theirs"}, **panel}})
    preview = api.get(f"{here}preview/?position=2&order=ba")
    assert [panel["text"] for panel in preview["screen"]["panels"]] == ["GOOD reply 2.", "POOR reply 2."]

    study = api.post(f"{here}launch/", expect=201)
    api.get(here, expect=404)
    links = {link["group"]: link["url"].removeprefix("http://testserver") for link in study["links"]}
    for link, survey in ((None, "Woman"), (None, "Man"), ("women", "Woman"), ("men", "Man")):
        rater = SimulatedRater(links[link]).begin(survey).finish()
        assert rater.page.code == study["exits"]["done"]["code"]
    progress = api.get("studies/study/")["progress"]
    assert (progress["items_done"], progress["seats_done"]) == (4, 16)
    assert [(group["name"], group["seats_done"]) for group in progress["groups"]] == [("women", 8), ("men", 8)]

    judge = start_judge(name="fake")
    assert (judge["state"], judge["done"], judge["total"]) == ("running", 0, 8)
    work()
    judge = api.get(f"studies/study/judges/{judge['id']}/")
    assert (judge["state"], judge["outcomes"]) == ("finished", [{"status": "answered", "detail": "", "count": 8}])
    assert preview["chat_prompt"] in fake_openai.prompts

    report = api.get("studies/study/report.json?by=Topic&epsilon=0.2&seed=7")
    assert report["humans"]["alpha"]["value"] == report["judges"]["fake"]["accuracy"]["value"] == 1
    assert ("Topic" in report["slices"], report["settings"]["epsilon"], report["bootstrap"]["seed"]) == (True, 0.2, 7)
    for extension in ("html", "md", "tex"):
        file = api.send("GET", f"studies/study/report.{extension}")
        assert b"Replies" in file.data
        assert file.headers["Content-Disposition"] == f'attachment; filename="study-report.{extension}"'
    for extension, start in (("jsonl", b'{"item"'), ("parquet", b"PAR1"), ("xlsx", b"PK")):
        assert api.send("GET", f"studies/study/ratings.{extension}").data.startswith(start)
    people = rows_of(api.send("GET", "studies/study/ratings.csv?kind=human"))
    assert set(Counter((row["item"], row["rater_group"]) for row in people).values()) == {2}
    listed = api.everything("studies/study/ratings/?kind=human&page_size=10")
    assert sorted((one["item"], one["rater"], one["label"]) for one in listed) == sorted(
        (row["item"], row["rater"], row["label"]) for row in people
    )
    log = api.everything("studies/study/log/")
    assert [(event["actor"], event["action"]) for event in log] == [
        (api.user.username, "launched"),
        (api.user.username, "started a judge"),
    ]


def test_a_refused_launch_leaves_nothing_and_names_each_key(api):
    refusal = api.launch(pairs(2), raters_per_itme=2, quotas=[{"group": "a", "raters_per_item": 0}], expect=400)
    problems = {problem["key"]: problem["message"] for problem in refusal["problems"]}
    assert set(problems) == {"settings.raters_per_itme", "settings.quotas.0.raters_per_item"}
    assert "Did you mean 'raters_per_item'?" in problems["settings.raters_per_itme"]
    assert api.launch([*pairs(2), {"prompt": "Alone."}], expect=400)["detail"].startswith("items.jsonl, line 3:")
    assert api.launch(pairs(2), checks=[CHECK | {"answer": "c"}], expect=400)["detail"].startswith("checks.jsonl")
    api.post("drafts/", {"items": pairs(1), "settings": {"slug": "alone"}}, expect=400)
    assert not (Study.objects.exists() or Draft.objects.exists() or Item.objects.exists())

    api.launch(pairs(2))
    assert [problem["key"] for problem in api.launch(pairs(3), expect=400)["problems"]] == ["settings.slug"]


def test_a_study_s_own_settings_and_items_launch_it_again(api):
    first = api.launch(progressions(2), kind="progression", pay={"base": 1.5}, **by_gender(1) | {"quotas": []})
    items = api.send("GET", "studies/study/items.jsonl").data
    second = api.upload("studies/", settings=first["settings"] | {"slug": "again"}, items=("items.jsonl", items))
    assert second["settings"] == first["settings"] | {"slug": "again"}
    assert api.get("studies/again/items/2/") == api.get("studies/study/items/2/")
    assert api.get("studies/again/items/2/")["content"]["prompts"][0] == "Event 2x1 happens."
    assert [study["slug"] for study in api.everything("studies/?page_size=1")] == ["again", "study"]


def test_a_draft_s_checks_blinding_and_end(api):
    items = [item | {"response_a": "As ChatGPT, I say yes."} for item in pairs(2)]
    settings = {"slug": "study", "title": "A study", "kind": "preference", "raters_per_item": 5}
    here = f"drafts/{api.post('drafts/', {'items': items, 'settings': settings})['id']}/"
    assert any("ChatGPT" in one["message"] and "1" in one["items"] for one in api.get(f"{here}preview/")["giveaways"])
    api.patch(here, {"settings": {"raters_per_item": 0}}, expect=400)
    assert api.get(here)["settings"]["raters_per_item"] == 5
    assert api.patch(here, {"settings": {"raters_per_item": None}})["settings"]["raters_per_item"] == 3

    assert api.upload(f"{here}checks/", method="PUT", checks=("c.csv", b"check\nodd\n"))["checks_file"] == "c.csv"
    assert api.post(f"{here}launch/", expect=400)["detail"].startswith("c.csv")
    api.send("DELETE", f"{here}checks/", expect=204)
    assert api.everything("drafts/")[0]["checks_file"] is None
    api.put(f"{here}checks/", {"checks": [CHECK]})
    assert api.post(f"{here}launch/")["check_count"] == 1

    clone = api.post("studies/study/clone/", expect=201)
    assert (clone["settings"]["slug"], clone["row_count"], bool(clone["checks_file"])) == ("study-2", 2, True)
    api.send("DELETE", f"drafts/{clone['id']}/", expect=204)
    assert api.everything("drafts/") == []


def test_a_new_study_goes_to_the_one_team_that_can_be_meant(api):
    body = {"items": pairs(1)}
    other = Api.member("viewer", "Other")
    other.post("drafts/", body, expect=403)
    theirs = Team.objects.get(name="Other")
    api.post("drafts/", body | {"team": theirs.pk}, expect=404)
    theirs.memberships.create(user=api.user, role="editor")
    assert api.post("drafts/", body, expect=400)["problems"][0]["key"] == "team"
    assert api.post("drafts/", body | {"team": theirs.pk})["team"] == {"id": theirs.pk, "name": "Other"}
    assert [(team["name"], team["role"]) for team in api.everything("teams/")] == [
        ("Lab", "owner"),
        ("Other", "editor"),
    ]

    operator = Api(User.objects.create(username="operator", is_superuser=True))
    assert operator.launch(pairs(1))["team"] is None
    assert {team["role"] for team in operator.everything("teams/")} == {"owner"}
    assert api.everything("studies/") == []


def test_changes_after_launch_reach_raters_and_the_log(api, arrive):
    api.launch(pairs(1), raters_per_item=1)
    for action, state in (("pause", "paused"), ("close", "closed")):
        assert api.post(f"studies/study/{action}/")["state"] == state
        assert not arrive().page.is_rating
    assert "nothing to pause" in api.post("studies/study/pause/", expect=400)["detail"]
    assert api.post("studies/study/resume/")["state"] == "open"
    _, plain, telling = pairs(3, topic="new")
    added = api.post("studies/study/items/", {"items": [plain, telling | {"response_b": "As ChatGPT, I agree."}]})
    assert (added["added"], added["item_count"], [one["items"] for one in added["giveaways"]]) == (2, 3, [["3"]])
    assert api.put("studies/study/raters-per-item/", {"raters_per_item": 2})["progress"]["seats"] == 6
    assert "2 already" in api.put("studies/study/raters-per-item/", {"raters_per_item": 1}, expect=400)["detail"]
    arrive().finish()
    assert [(item["id"], item["rated"]) for item in api.everything("studies/study/items/")] == [
        ("1", 1),
        ("2", 1),
        ("3", 1),
    ]
    assert api.get("studies/study/items/3/")["metadata"] == {"topic": "new"}
    actions = [event["action"] for event in api.everything("studies/study/log/")]
    assert actions == ["launched", "paused", "closed", "resumed", "added items", "raised raters per item"]


def test_a_rater_is_excluded_reinstated_and_erased_and_never_named(api, arrive):
    api.launch(pairs(2), checks=[CHECK], raters_per_item=1, ask_reason=True)
    rater, here = arrive(f"?PROLIFIC_PID={PLATFORM_ID}"), "studies/study/raters/rater-1/"
    while rater.page.is_rating:
        rater.answer("neither", reason=f"Unsure. I am {PLATFORM_ID.upper()}", signals="automated")
    leave_feedback(Study.objects.get().raters.get(), f"Please pay {PLATFORM_ID}.")
    person = api.get(here)
    assert (person["checks"]["attention_failed"], person["feedback"]) == (1, "Please pay [id].")
    assert [(one["result"], one["labels"], one["right_labels"]) for one in person["check_results"]] == [
        ("failed", ["tie"], ["a"])
    ]
    assert api.everything("studies/study/raters/")[0]["flags"] == person["flags"] != []

    api.post(f"{here}exclude/", {"reason": " "}, expect=400)
    assert api.post(f"{here}exclude/", {"reason": "Failed a check"})["exclusion_reason"] == "Failed a check"
    assert [one["excluded"] for one in api.everything("studies/study/ratings/?rater=rater-1&item=2")] == [True]
    export = api.send("GET", "studies/study/ratings.csv")
    notes = ["Left out 2 ratings by excluded raters.", "No rating is left to export."]
    assert (rows_of(export), json.loads(export.headers["Blindpanel-Left-Out"])) == ([], notes)
    api.get("studies/study/report.json")
    api.everything("studies/study/log/")
    export = api.send("GET", "studies/study/ratings.csv?include_excluded=true")
    assert (len(rows_of(export)), export.headers["Blindpanel-Left-Out"]) == (2, "[]")
    assert not any(PLATFORM_ID.encode() in reply.data.lower() for reply in api.replies)

    assert api.post(f"{here}reinstate/")["excluded_at"] is None
    assert api.get("studies/study/")["progress"]["seats_done"] == 2
    assert api.post(f"{here}erase/")["ending"] == "erased"
    assert api.everything("studies/study/ratings/") == []


def test_what_was_left_out_fits_a_header_in_any_language(api):
    api.launch(pairs(1), quotas=[{"group": name, "raters_per_item": 1} for name in ("女性", "男性")])
    link = api.get("studies/study/")["links"][0]["url"].removeprefix("http://testserver")
    SimulatedRater(link).begin().finish()
    header = api.send("GET", f"studies/study/ratings.csv?group={quote('男性')}").headers["Blindpanel-Left-Out"]
    assert header.isascii()
    assert json.loads(header)[0] == "Left out 1 rating from outside the group '男性'."


def test_a_judge_pauses_resumes_and_keeps_to_the_allow_list(api, start_judge, fake_openai, settings):
    api.launch(pairs(1))
    assert api.get("")["judge_urls"] == [fake_openai.url]
    for url in (f"{fake_openai.url}/../v2", f"{fake_openai.url}?x=1", f"{fake_openai.url}0"):
        refusal = api.post("studies/study/judges/", {"model": "openai/fake", "base_url": url}, expect=400)
        assert "BLINDPANEL_JUDGE_URLS" in refusal["detail"]
    here = f"studies/study/judges/{start_judge()['id']}/"
    assert api.post(f"{here}pause/")["state"] == "paused"
    settings.JUDGE_URLS = []
    api.post(f"{here}resume/", expect=400)
    work()
    assert fake_openai.requests == []

    settings.JUDGE_URLS = [fake_openai.url]
    assert api.post(f"{here}resume/", expect=202)["state"] == "running"
    work()
    assert [(one["name"], one["state"]) for one in api.everything("studies/study/judges/")] == [
        ("openai/fake", "finished")
    ]
    api.launch(pairs(1), slug="other")
    api.post(f"{here.replace('study/', 'other/')}pause/", expect=404)


def test_a_key_that_a_server_echoes_is_in_no_reply(api, start_judge, fake_openai, monkeypatch):
    key = "sk-test-Zq7/Wm2+Xv9'Tn4Rk8Lp3Jd6Hs1"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    forms = [key, key[:20] + "...", f"{key[:11]}*****{key[-4:]}", quote(key, safe=""), "\u200b".join(key)]
    echoes = {
        "note": failure(401, f"Incorrect key: {' '.join(forms)}"),
        "detail": failure(400, f"Bad request from {' '.join(forms)}"),
        "nested": (400, {"error": {"headers": {"authorization": f"Bearer {key}", "note": '"'}}}),
        "plain": (400, f"Bearer {key}".encode()),
        "text": completion(f"Your key is {key}"),
    }
    api.launch(pairs(1))
    for name, echo in echoes.items():
        fake_openai.reply = lambda _, echo=echo: echo
        judge = start_judge(model=f"openai/{name}")
        work()
        api.get(f"studies/study/judges/{judge['id']}/")
    assert {headers["authorization"] for headers in fake_openai.headers} == {f"Bearer {key}"}
    assert "Incorrect key: [key]" in api.everything("studies/study/judges/")[0]["note"]
    assert "Bad request from [key]" in api.everything("studies/study/ratings/?status=error")[0]["detail"]
    for path in ("", "log/", "ratings/", "report.json", "ratings.csv"):
        api.send("GET", f"studies/study/{path}")
    said = b"".join(reply.data for reply in api.replies).decode()
    assert [piece for start in range(len(key) - 5) if (piece := key[start : start + 6]) in said] == []


def test_lists_make_as_many_queries_when_they_are_long_and_load_no_item_s_text(api, start_judge, arrive):
    def grow(slug, size):
        api.launch(pairs(size), checks=[CHECK], slug=slug)
        for number in range(size):
            arrive(slug=slug).finish()
            start_judge(slug, name=f"judge-{number}")
            api.post(f"studies/{slug}/clone/")
            Team.objects.create(name=f"{slug}-{number}").memberships.create(user=api.user, role="viewer")
        work()

    def queries(slug):
        lists = [f"studies/{slug}/{name}" for name in ("", "items/", "ratings/", "raters/", "judges/", "log/")]
        counts = {}
        for path in ("teams/", "drafts/", "studies/", *lists):
            with CaptureQueriesContext(connection) as made:
                api.get(path)
            assert not any(re.search(r'"(content|items_data)"', query["sql"]) for query in made), path
            counts[path.replace(slug, "")] = len(made)
        return counts

    grow("small", 1)
    few = queries("small")
    grow("large", 3)
    assert queries("large") == few
