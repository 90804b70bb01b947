"""A launched study's pages and actions."""

import csv
import io
import json
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import clear_script_prefix
from django.utils import timezone

from annotation.formats.uploads import Upload
from annotation.models import Event, Judge, Rating, Study, Team
from annotation.services.access import new_api_token, operator
from annotation.services.drafts import create_draft
from annotation.services.events import log
from annotation.web.console import pages
from annotation.web.wsgi import application
from tests.support.console import Researcher, file, member
from tests.support.studies import by_gender, mixed_pairs, pairs, progressions

AT = "/studies/study/"
LISTS = ["/", "/progress/", "/teams/", *(AT + page for page in ("", "progress/", "findings/", "items/", "raters/"))]
LISTS += [AT + page for page in ("raters/rater-1/", "judges/", "judges/runs/", "downloads/", "log/")]
GOLD = [{**pairs(1)[0], "check": "gold", "answer": "a"}]


@pytest.fixture(autouse=True)
def _database(db):
    """Rolled back, which is quicker than committing."""


def test_every_action_is_done_and_logged_with_its_user(launch, arrive, settings, fake_openai):
    settings.JUDGE_URLS = [fake_openai.url]
    study = launch(pairs(2), **by_gender(1))
    arrive(survey=["Woman"]).finish()
    owner, editor, boss = member("owner"), member("editor"), Researcher(operator())
    more = file("more.jsonl", json.dumps(pairs(3)[2]))
    for who, page, button, fields, action in (
        (boss, "manage/", "Move", {}, "moved"),
        (editor, "manage/", "Pause", {}, "paused"),
        (editor, "manage/", "Resume", {}, "resumed"),
        (editor, "manage/", "Raise", {"raters": "3"}, "raised raters per item"),
        (editor, "manage/", "Add items", {"items": more}, "added items"),
        (editor, "manage/", "Clone", {}, "cloned"),
        (editor, "judges/", "Start judge", {"model": "openai/fake", "server": fake_openai.url}, "started a judge"),
        (editor, "judges/", "Pause", {}, "paused a judge"),
        (owner, "judges/", "Resume", {}, "started a judge"),
        (editor, "raters/rater-1/", "Exclude", {"reason": "Too quick"}, "excluded"),
        (editor, "raters/rater-1/", "Reinstate", {}, "reinstated"),
        (owner, "raters/rater-1/", "Erase", {"confirm": "on"}, "erased"),
        (editor, "manage/", "Close", {"confirm": "on"}, "closed"),
    ):
        before = Event.objects.count()
        who.open(AT + page)
        assert (who.submit(button, fields).status, Event.objects.count()) == (200, before + 1)
        newest = owner.open(AT + "log/").soup.select("tbody tr:first-child td")
        assert [cell.text for cell in newest[1:3]] == [who.user.username, action.capitalize()]
    study = Study.objects.get(pk=study.pk)
    assert (study.state, study.item_count, list(study.pools.values())) == ("closed", 3, [3, 1])
    assert (Judge.objects.get().state, Rating.objects.count()) == ("running", 0)


def test_a_refused_action_changes_nothing_says_why_and_keeps_the_input(launch, arrive):
    owner = member("owner", study=launch(pairs(2)))
    arrive().finish()
    for page, button, fields, said in (
        ("manage/", "Close", {}, "Tick the box"),
        ("manage/", "Raise", {"raters": "2"}, "cannot be taken away"),
        ("manage/", "Raise", {"raters": "²"}, "whole number"),
        ("manage/", "Add items", {}, "Choose a file"),
        ("judges/", "Start judge", {"model": "gpt", "name": "Mine"}, "Unknown model"),
        ("raters/rater-1/", "Exclude", {"reason": "x" * 501}, "up to 500"),
        ("raters/rater-1/", "Erase", {}, "Tick the box"),
    ):
        owner.open(AT + page)
        assert (owner.submit(button, fields).status, said in owner.messages) == (400, True)
        assert {name: owner.held(name) for name in fields} == fields
    assert owner.open(AT + "pause/").status == 200  # by GET
    assert (Event.objects.count(), Study.objects.get().state, Rating.objects.count()) == (1, "open", 2)


@pytest.mark.one_database
def test_a_judge_cannot_be_sent_to_a_server_that_is_not_listed(launch, fake_openai):
    editor = member("editor", study=launch(pairs(1)))
    editor.open(AT + "judges/")
    editor.submit("Start judge", {"model": "openai/fake", "server": fake_openai.url})
    assert ("not allowed here" in editor.messages, Judge.objects.count()) == (True, 0)


@pytest.mark.one_database
def test_added_items_get_the_blinding_check(launch):
    editor = member("editor", study=launch(pairs(1), title="GPT-4 against ours"))
    for item, said in ((pairs(2)[1], False), (pairs(3)[2] | {"response_a": "As ChatGPT, I agree."}, True)):
        editor.open(AT + "manage/")
        editor.submit("Add items", {"items": file("more.jsonl", json.dumps(item))})
        assert [part in editor.messages for part in ("Blinding:", "Ids: '3'", "Added 1 item")] == [said, said, True]


@pytest.mark.one_database
def test_an_address_under_a_path_prefix_may_lack_its_closing_slash(settings, rf, transactional_db):
    settings.FORCE_SCRIPT_NAME, replies = "/lab", []
    for path in ("/lab", "/lab/s/study"):
        application(rf.get(path).environ, lambda status, headers: replies.append(dict(headers).get("Location")))
    clear_script_prefix()
    assert replies == ["/lab/", "/lab/s/study/"]


def test_only_the_operator_moves_a_study(launch):
    owner = member("owner", study=launch(pairs(1)))
    other = member("owner", team="Other").team
    form = owner.open(AT + "manage/").form("Clone")[1]
    assert owner.open(AT + "move/", {"team": other.pk, **form}).status == 403
    assert Study.objects.get().team == owner.team


@pytest.mark.one_database
def test_nobody_sees_a_button_or_link_that_their_role_cannot_use(launch, arrive, judge):
    study = launch(pairs(1), raters_per_item=2)
    judge(study)
    arrive().finish()
    viewer, editor = member("viewer", study=study), member("editor")
    links = set()
    for address in [*LISTS, AT + "items/1/"]:
        soup = viewer.open(address).soup
        assert {button.text for button in soup.select("button")} <= {"Sign out", "Apply"}
        links |= {link["href"] for link in soup.select("a[href^='/']") if "." not in link["href"]}
    assert {viewer.open(link).status for link in links} == {200}
    assert "Erase" not in editor.open(AT + "raters/rater-1/").text
    assert "Find a rater" not in editor.open(AT + "raters/").text


def test_lists_take_as_many_queries_when_they_are_long_and_load_no_item_body(launch, arrive, judge):
    study = launch(mixed_pairs(3), checks=GOLD, **by_gender(2))
    owner = member("owner", study=study)
    judge(study)
    arrive(survey=["Woman"]).answer("1")

    def counts():
        found = {}
        for address in [*LISTS, f"/teams/{owner.team.pk}/", AT + "items/1/"]:
            with CaptureQueriesContext(connection) as queries:
                assert owner.open(address).status == 200
            assert any('"content"' in query["sql"] for query in queries) == address.endswith("items/1/"), address
            assert not any("items_data" in query["sql"] for query in queries)
            found[address] = len(queries)
        return found

    arrive(survey=["Man"]).finish()
    few = counts()
    for number, gender in enumerate(["Woman", "Man"]):
        arrive(survey=[gender]).finish()
        judge(study, name=f"judge-{number}")
        member("viewer", name=f"viewer-{number}")
        team = member("owner", team=f"Team {number}", study=launch(pairs(1), slug=f"other-{number}")).team
        create_draft(team, Upload("a.jsonl", json.dumps(pairs(1)[0]).encode()))
    owner.open(AT + "manage/")
    owner.submit("Add items", {"items": file("a.jsonl", "\n".join(map(json.dumps, pairs(70)[3:])))})
    assert counts() == few
    assert few[AT + "progress/"] <= 13


def test_long_lists_have_pages(launch, arrive, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_SIZE", 2)
    study = launch(pairs(3))
    viewer = member("viewer", study=study)
    for _ in range(3):
        arrive().finish()
    for action in ("paused", "resumed"):
        log(study, None, action)
    for address in ("items/", "raters/", "log/", "items/1/", "raters/rater-1/"):
        assert len(viewer.open(AT + address).soup.select("tbody tr")) == 2
        last = viewer.open(AT + address + viewer.page.soup.select_one("[rel=next]")["href"])
        assert (len(last.soup.select("tbody tr")), "3 to 3 of 3" in last.text) == (1, True)
    assert [viewer.open(AT + end).status for end in ("items/?page=x", "items/4/", "raters/nobody/")] == [200, 404, 404]


def test_the_overview_has_groups_agreement_pace_and_an_underpay_warning(launch, arrive):
    study = launch(mixed_pairs(2), **by_gender(1), recruiting={"platform": "prolific"}, pay={"base": 0.01})
    viewer = member("viewer", study=study)
    assert "Nobody has answered yet" in viewer.open(AT).text
    for gender in ("Woman", "Man"):
        arrive(f"?PROLIFIC_PID={gender}", survey=[gender]).finish()
    study.raters.update(created_at=timezone.now() - timedelta(minutes=20))
    text = viewer.open(AT).text
    for expected in (
        "Group: men 2 of 2 seats",
        "Agreement among people 1.000",
        "Median time for a person 20.",
        "£0.03 an hour is below Prolific's minimum of £6.00",
        "Link for women",
        f"Screened out {study.settings.exit_for('screened_out').code}",
    ):
        assert expected in text


def test_a_rater_is_found_by_an_id_that_no_page_shows(launch, arrive):
    owner = member("owner", study=launch(pairs(1), ask_feedback=True))
    for platform_id in ("5f00first", "5f00second"):
        arrive(f"?PROLIFIC_PID={platform_id}").finish()
    owner.open(AT + "raters/")
    assert owner.submit("Find", {"platform_id": "5f00nobody"}).status == 400
    assert owner.submit("Find", {"platform_id": " 5f00second "}).soup.h2.text == "rater-2"
    for address in [*LISTS, AT + "items/1/"]:
        owner.open(address)
    assert "5f00" not in str([(page.html, page.headers) for page in owner.received])


@pytest.mark.one_database
def test_flags_are_listed_as_evidence_with_the_checks(launch, arrive):
    viewer = member("viewer", study=launch(pairs(3), checks=GOLD, ask_reason=True))
    arrive().finish()
    scripted = arrive()
    while scripted.page.is_rating:
        scripted.answer("neither", signals="automated")
    rows = viewer.open(AT + "raters/").soup.select("tbody tr")
    assert ["1 of 1" in rows[0].text, "0 of 1" in rows[1].text, "Scripted" in rows[1].text] == [True] * 3
    assert "not grounds for rejection" in viewer.page.text
    assert "rater-2" in viewer.open(AT + "raters/?show=flagged").text
    assert "Nobody is in this list" in viewer.open(AT + "raters/?show=excluded").text
    assert "1. Gold Failed tie a" in viewer.open(AT + "raters/rater-2/").text


def test_downloads_say_what_a_filter_leaves_out(launch, arrive):
    editor = member("editor", study=launch(pairs(2, note="n"), **by_gender(1)))
    for gender in ("Woman", "Man"):
        arrive(survey=[gender]).finish()
    editor.open(AT + "raters/rater-2/")
    assert "pay is not affected" in editor.submit("Exclude", {"reason": "A test"}).text
    for query, said, raters in (
        ("", "Left out 2 ratings by excluded raters", ["rater-1"] * 2),
        ("group=men", "No rating is left to export", []),
        ("group=men&include_excluded=on", "2 ratings from outside the group", ["rater-2"] * 2),
    ):
        assert said in editor.open(f"{AT}downloads/?{query}").text
        link = editor.page.soup.select_one("[aria-label='Ratings as CSV']")["href"]
        assert [row["rater"] for row in csv.DictReader(io.StringIO(editor.download(link).decode()))] == raters
    assert "There is no rater 'x'" in editor.open(AT + "downloads/?rater=x").text
    assert [json.loads(line)["note"] for line in editor.download(AT + "items.jsonl").splitlines()] == ["n", "n"]


@pytest.mark.parametrize("kind", ["progression", "scale"])
@pytest.mark.one_database
def test_an_item_of_another_kind_shows_its_text_and_labels(launch, arrive, kind):
    items, settings, label = (
        (progressions(1, 2), {}, "no") if kind == "progression" else ([{"text": "T!"}], {"options": [0, 1]}, "0")
    )
    viewer = member("viewer", study=launch(items, kind=kind, **settings))
    arrive().finish(lambda page: label)
    page = viewer.open(AT + "items/1/")
    assert page.panels == [items[0].get("text") or items[0]["cfprompt"]]
    assert label in [cell.text for cell in page.soup.select("tbody td")]


@pytest.mark.one_database
def test_text_stays_text_on_every_page(launch, arrive, judge):
    text = "\"'><x-evil a='{{7|add:7}}'>"
    survey = [{"name": "q", "question": text, "options": [text, "b"]}]
    quotas = [{"group": text, "raters_per_item": 1, "answers": {"q": text}}]
    item = {"id": text, "prompt": text, "response_a": f"GOOD {text}", "response_b": text, text: text}
    settings = {"title": text, "ask_reason": True, "ask_feedback": True, "consent": text, "completion_code": text}
    check = item | {"check": "practice", "answer": "a", "feedback": text}
    study = launch([item], survey=survey, quotas=quotas, **settings)
    owner = member("owner", team=text, study=study)
    judge(study, name=text)
    arrive(survey=[text]).answer("1", reason=text)
    study.raters.update(feedback=text)
    owner.open(AT + "raters/rater-1/")
    owner.submit("Exclude", {"reason": text})
    new_api_token(owner.user, text)
    owner.open(AT + "manage/")
    owner.submit("Clone")
    owner.submit("Save and preview", {"checks": file("c.jsonl", json.dumps(check))})
    owner.follow("2. Columns")
    for address in [*LISTS, AT + "items/1/", f"/teams/{Team.objects.get().pk}/", "/drafts/new/", "/account/tokens/"]:
        owner.open(address)
    for page in (page for page in owner.received if page.status != 302):
        assert (page.status, "<x-evil" in page.html, text in page.text) == (200, False, True), page.text[:60]
