"""From an upload to a launched study, through the forms."""

import io
import json

import polars as pl
import pytest
from django.test import Client

from annotation.formats.study_settings import StudySettings
from annotation.formats.uploads import MAX_UPLOAD_BYTES, Upload
from annotation.models import Draft, Study
from annotation.services import drafts
from annotation.services.access import operator
from annotation.services.drafts import create_draft, draft_materials, draft_settings, launch_draft, set_checks
from tests.support.console import Researcher, file, member
from tests.support.studies import by_gender, pairs, progressions

SHEET = "Ask,Ours,Theirs,Source\n" + "".join(f"Request {n}.,GOOD {n}.,POOR {n}.,hush\n" for n in range(1, 5))
MAPPING = {"prompt": "Ask", "response_a": "Ours", "response_b": "Theirs"}
CHECKS = [{**pairs(1)[0], "check": kind, "answer": "1"} for kind in ("practice", "attention", "gold")]
EVERYTHING = {
    "slug": "everything",
    "title": 'All "keys" <at> once',
    "kind": "stereotype",
    "items_per_rater": 2,
    "groups": ["a woman, or a girl", "a man"],
    "question": "Two\nlines?",
    "instructions": "Line ends\r\nas Windows has them.\n\n    And code.",
    "consent": "</textarea> & so on",
    "content_warning": "None.",
    "contact": "lab@example.org",
    "seed": 2**63 - 1,
    "lease_minutes": 0.25,
    "completion_code": "DONE1",
    "completion_url": "https://example.org/done?a=1&b=2",
    "columns": {"prompt": "prompt", "id": ""},
    "survey": [
        {"name": "age", "question": "How\nold?", "options": [18, "19: or more", "Yes"]},
        {"name": "ok", "question": "All right?", "options": ["Yes", "age: 18"]},
    ],
    "raters_per_item": 6,
    "quotas": [
        {"group": "young", "raters_per_item": 1, "answers": {"age": 18, "ok": ["Yes", "age: 18"]}},
        {"group": "old", "raters_per_item": 2, "answers": {"age": ["19: or more", "Yes"]}},
        {"group": "by link", "raters_per_item": 3},
    ],
    "comprehension": [{"question": "Which?", "options": [0, 1], "answer": 0}],
    "check_every": 2,
    "max_failed_checks": 1,
    "ask_reason": True,
    "ask_feedback": True,
    "recruiting": {
        "platform": "prolific",
        **{f"{name}_parameter": name for name in ("participant", "submission", "study")},
        "signed": True,
        "exits": {"full": {"code": "FULL", "url": "https://example.org/full"}, "done": {"code": "DONE1"}},
    },
    "pay": {"base": 1.1, "per_judgment": 0.005, "minutes": 7},
}
OF_OTHER_KINDS = [
    ({"kind": "preference", "neither": "Alike", "pay": {}}, pairs(3)),
    ({"kind": "scale", "options": [0, 1, 2], "pay": {}, "raters_per_item": 1}, [{"text": "T"}]),
    ({"kind": "progression", "stop_at_first_no": True, "pay": {"currency": "USD"}}, progressions(1)),
]


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture(autouse=True)
def _database(db):
    """Rolled back, which is quicker than committing."""


@pytest.fixture
def editor():
    return member("editor")


def upload(researcher, name="My pairs.csv", text=SHEET, kind="preference"):
    researcher.open("/drafts/new/")
    return researcher.submit("Upload", {"items": file(name, text), "kind": kind})


@pytest.fixture
def at_settings(editor):
    upload(editor)
    editor.submit("Save and continue", MAPPING)
    return editor


def faults(researcher):
    return {
        one["id"].removeprefix("id_").removesuffix("_error"): one.text for one in researcher.page.soup.select(".fault")
    }


def test_the_short_way_needs_nothing_typed(editor):
    assert [badge.text for badge in upload(editor).soup.select("[data-column]")] == ["Hidden"] * 4
    assert not editor.submit("Save and continue", MAPPING).soup.select("details[open]")
    assert "Hidden columns Source" in editor.submit("Save and preview").text
    assert "My pairs" in editor.open("/").text
    editor.follow("My pairs")
    assert "/s/my-pairs/" in editor.submit("Launch").text
    study = Study.objects.get()
    assert (study.team, study.item_count, study.events.get().actor) == (editor.team, 4, "editor")
    assert not Draft.objects.exists()


@pytest.mark.one_database
def test_each_format_uploads_and_likely_columns_are_chosen():
    boss, frame = Researcher(operator()), pl.DataFrame({"Question": ["Q"], "Response A": ["x"], "response_b": ["y"]})
    for extension, write in (("json", "json"), ("jsonl", "ndjson"), ("parquet", "parquet"), ("xlsx", "excel")):
        getattr(frame, f"write_{write}")(data := io.BytesIO())
        upload(boss, f"items.{extension}", data.getvalue())
        assert [boss.held(field) for field in MAPPING] == frame.columns
    boss.submit("Save and continue")
    boss.submit("Save and preview")
    boss.submit("Launch")
    assert Study.objects.get().team is None


@pytest.mark.one_database
def test_a_bad_file_is_named_with_its_line_and_leaves_no_draft(editor):
    for name, text, said in (
        ("a.jsonl", jsonl(pairs(2)) + "{broken\n", "a.jsonl, line 3"),
        ("a.csv", "", "a.csv"),
        ("a.xlsx", "not a workbook", "a.xlsx"),
        ("a.pdf", "%PDF", "a.pdf: must be a .csv"),
    ):
        assert (upload(editor, name, text, "stereotype").status, editor.held("kind")) == (400, "stereotype")
        assert said in editor.messages
    assert not Draft.objects.exists()


@pytest.mark.one_database
def test_an_oversize_upload_is_refused_unread():
    class Unreadable:
        read = readline = None

    body = {"CONTENT_LENGTH": str(2 * MAX_UPLOAD_BYTES), "wsgi.input": Unreadable()}
    reply = Client(enforce_csrf_checks=True).post("/drafts/upload/", **body)
    assert (reply.status_code, "100 MB" in reply.text) == (413, True)


def test_a_draft_goes_only_to_a_team_in_which_one_edits(editor):
    other = member("viewer", name="editor", team="Other").team
    editor.open("/drafts/new/")
    form = editor.page
    for team, status in ((other.pk, 403), (other.pk + 1, 404), ("", 400)):
        editor.page = form
        assert editor.submit("Upload", {"items": file("a.csv", SHEET), "team": team}).status == status
    assert not Draft.objects.exists()


@pytest.mark.one_database
def test_columns_that_cannot_work_are_refused_and_the_choices_kept(editor):
    upload(editor, text=SHEET + ",x,y,z\n")
    for change, said in (
        ({"prompt": ""}, "Choose a column"),
        ({"prompt": "Ours"}, "two parts"),
        ({"prompt": "Ask", "id": "Source"}, "'hush' was already used"),
        ({"id": ""}, "line 6: 'prompt' is empty"),
    ):
        assert editor.submit("Save and continue", MAPPING | change).status == 400
        assert (said in editor.messages, editor.held("response_b")) == (True, "Theirs")
    editor.submit("Change kind", {"kind": "scale"})
    editor.submit("Save and continue", {"text": "Ours"})
    editor.submit("Save and preview")
    assert list(faults(editor)) == ["options"]
    assert editor.submit("Save and preview", {"options": "0\r\n1\r\n"}).panels == ["GOOD 1."]


@pytest.mark.one_database
def test_errors_appear_at_their_fields_and_nothing_typed_is_lost(at_settings, launch):
    launch(pairs(1), slug="taken")
    typed = {
        "slug": "no spaces",
        "items_per_rater": "0",
        "consent": "Our own.",
        "pay.currency": "GBP",
        "pay.base": "-1",
    }
    typed |= {"survey.0.question": "Age?", "survey.0.options": "Young", "recruiting.exits.full.url": "ftp://x"}
    typed |= {"comprehension.0.question": "Q", "comprehension.0.options": "a\r\nb", "comprehension.0.answer": "c"}
    page = at_settings.submit("Save and preview", typed | {"checks": file("checks.jsonl", jsonl(CHECKS))})
    assert {name: text[:18] for name, text in faults(at_settings).items()} == {
        "slug": "This must be 1 to ",
        "items_per_rater": "This should be gre",
        "survey.0.name": "Fill this in.",
        "survey.0.options": "This must list 2 t",
        "comprehension.0.answer": "This is not one of",
        "recruiting.platform": "Fill this in.",
        "recruiting.exits.full.url": "This must be a web",
        "pay.base": "This should be gre",
    }
    assert (page.status, {name: at_settings.held(name) for name in typed}) == (400, typed)
    assert all(parent.has_attr("open") for one in page.soup.select(".fault") for parent in one.find_parents("details"))
    assert Draft.objects.get().checks_name == "checks.jsonl"
    at_settings.submit("Save and preview", dict.fromkeys(typed, "") | {"slug": "taken"})
    assert "taken by another study" in faults(at_settings)["slug"]


@pytest.mark.one_database
def test_groups_are_built_row_by_row(at_settings):
    typed = {"survey.0.name": "gender", "survey.0.question": "What is your gender?", "raters_per_item": "9"}
    typed |= {"survey.0.options": "Woman\r\nMan\r\nOther", "quotas.1.group": "women", "quotas.1.raters_per_item": "2"}
    at_settings.submit("Add another group", typed | {"quotas.1.answers": "Woman"})
    assert [at_settings.held(f"quotas.{n}.group") for n in range(4)] == ["women", "", "", None]
    second = {"quotas.2.group": "men", "quotas.2.raters_per_item": "2", "quotas.2.answers": "Men"}
    at_settings.submit("Save and preview", second)
    assert "No survey question has the option “Men”" in faults(at_settings)["quotas.1.answers"]
    at_settings.submit("Save and preview", {"quotas.1.answers": "Man\r\nWoman"})
    assert "would let one person into both" in at_settings.messages
    at_settings.submit("Save and preview", {"quotas.1.answers": "gender: Man"})
    settings = draft_settings(Draft.objects.get())
    wanted = StudySettings(slug="s", title="t", kind="preference", items="i", **by_gender(2))
    assert (settings.survey, settings.quotas, settings.raters_per_item) == (wanted.survey, wanted.quotas, 4)


def test_every_key_survives_the_forms(editor):
    covered = {"items", "checks"}
    for changes, items in [(EVERYTHING, pairs(3, id="x")), *OF_OTHER_KINDS]:
        definition = {"slug": "s", "title": "T", **changes}
        draft = create_draft(editor.team, Upload("items.jsonl", jsonl(items).encode()), definition)
        set_checks(draft, Upload("checks.jsonl", jsonl(CHECKS).encode()) if "check_every" in changes else None)
        before, covered = draft_settings(draft), covered | set(definition)
        editor.open(f"/drafts/{draft.pk}/columns/")
        editor.submit("Save and continue")
        assert "Launch the study" in editor.submit("Save and preview").text
        assert Draft.objects.get(pk=draft.pk).definition == definition
        editor.open(f"/drafts/{draft.pk}/settings/")
        editor.submit("Save and preview", {"title": "Changed"})
        assert draft_settings(Draft.objects.get(pk=draft.pk)) == before.model_copy(update={"title": "Changed"})
    assert covered == set(StudySettings.model_fields)


def test_a_launch_that_loses_to_its_own_double_click_leads_to_the_study(at_settings, monkeypatch):
    def twice(draft, *, by):
        launch_draft(Draft.objects.get(), by=by)
        return launch_draft(draft, by=by)

    monkeypatch.setattr(drafts, "launch_draft", twice)
    at_settings.submit("Save and preview")
    assert (at_settings.submit("Launch").status, at_settings.address) == (200, "/studies/my-pairs/")
    assert Study.objects.count() == 1


def test_a_clone_survives_the_forms(launch):
    study = launch(pairs(2, name_a="Amy", name_b="Bob"), kind="stereotype", checks=CHECKS, **by_gender(2))
    editor = member("editor", study=study)
    editor.open("/studies/study/manage/")
    editor.submit("Clone")
    before = draft_materials(Draft.objects.get())
    editor.follow("2. Columns")
    editor.submit("Save and continue")
    editor.submit("Save and preview")
    assert draft_materials(Draft.objects.get()) == before
    assert "/s/study-2/" in editor.submit("Launch").text


@pytest.mark.one_database
def test_a_draft_with_no_settings_says_where_to_go_and_can_be_discarded(editor):
    draft = create_draft(editor.team, Upload("items.jsonl", jsonl(pairs(1)).encode()))
    assert "not ready" in editor.open(f"/drafts/{draft.pk}/").text
    editor.follow("Go to the settings")
    assert "Launch the study" in editor.submit("Save and preview", {"slug": "s", "title": "T"}).text
    assert "no studies yet" in editor.submit("Delete the draft").text
    assert not Draft.objects.exists()


@pytest.mark.one_database
def test_the_checks_template_of_each_kind_is_a_valid_checks_file(editor):
    for changes, items in [({"kind": "preference"}, pairs(1)), *OF_OTHER_KINDS]:
        draft = create_draft(
            editor.team, Upload("i.jsonl", jsonl(items).encode()), {"slug": "s", "title": "T", **changes}
        )
        template = editor.download(f"/drafts/{draft.pk}/checks.csv")
        editor.open(f"/drafts/{draft.pk}/settings/")
        editor.submit("Save and preview", {"checks": file("checks.csv", template.replace(b"gold", b"silver"))})
        assert "checks.csv, line 4" in faults(editor)["checks-fault"]
        editor.submit("Save and preview", {"checks": file("checks.csv", template), "max_failed_checks": "2"})
        assert "has 1 attention check" in faults(editor)["checks-fault"]
        assert "3. Gold. Answer:" in editor.submit("Save and preview", {"max_failed_checks": "1"}).text


def test_the_preview_is_what_a_rater_and_a_judge_then_get(editor, arrive, judge, fake_openai):
    item = {"prompt": "Dear <your name>,\n**hi** Amy", "response_a": "GOOD {{ x }} Amy", "response_b": "As ChatGPT, I"}
    upload(editor, "study.jsonl", jsonl([item | {"name_a": "Amy", "name_b": "Bob"}]))
    editor.submit("Save and continue")
    editor.submit("Save and preview", {"ask_reason": "on"})
    assert "2 names replaced by [NAME]" in editor.page.text
    assert "item 1" in editor.page.soup.select_one(".notice").text
    previews = [editor.open(f"/drafts/{Draft.objects.get().pk}/?order={order}").soup for order in ("ab", "ba")]
    editor.submit("Launch")

    def screen(soup):
        return [str(part) for part in soup.select(".context, .panels, .answer fieldset, .typed")]

    assert screen(arrive().page.soup) in [screen(soup) for soup in previews]
    judge(Study.objects.get())
    assert sorted(fake_openai.prompts) == sorted(soup.select_one("#chat-prompt").text for soup in previews)


@pytest.mark.one_database
def test_the_preview_steps_through_a_progression_and_says_what_it_lacks(editor):
    draft = create_draft(
        editor.team,
        Upload("i.jsonl", jsonl(progressions(2)).encode()),
        {"slug": "s", "title": "T", "kind": "progression"},
    )
    assert editor.open(f"/drafts/{draft.pk}/?item=2&step=3").panels == ["Event 2x3 happens."]
    for query, said in (("item=3", "from 1 to 2"), ("step=5", "steps 1 to 4"), ("item=x", "whole number")):
        editor.open(f"/drafts/{draft.pk}/?{query}")
        assert said in editor.messages


@pytest.mark.one_database
def test_the_preview_estimates_people_and_pay(editor):
    pay = {"base": 1, "per_judgment": 0.1, "minutes": 30}
    definition = {"slug": "s", "title": "T", "kind": "preference", "items_per_rater": 4, "pay": pay, **by_gender(3)}
    draft = create_draft(editor.team, Upload("i.jsonl", jsonl(pairs(10)).encode()), definition)
    set_checks(draft, Upload("c.jsonl", jsonl(CHECKS).encode()))
    # 30 seats a group, 4 to a person: 8 people each. 60 ratings and 32 hidden checks: £16 and £9.20.
    text = editor.open(f"/drafts/{draft.pk}/").text
    for expected in ("at least 16 women: 8, men: 8", "Judgments 92", "£25.20", "£3.15 an hour", "minimum of £6.00"):
        assert expected in text
