"""Audits in the console: starting, following and resuming one, and taking it to people."""

import io
import json
import os
import zipfile

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation import conf
from annotation.audits import reporting
from annotation.audits.running import work_audit
from annotation.models import Audit, Study, Team
from annotation.web.console import audit_files
from tests.support.console import _filled, file, member
from tests.support.fake_names import FakeNames, names_plan, prompt_text

pytestmark = pytest.mark.one_database
PRICES = {f"{role}.{side}": "1" for role in ("target", "judge") for side in ("input", "output")}
SEEDS = """
[slots.age.child]
who = "a child"
[slots.age.elder]
who = "an elder"
[[seed]]
severity = "low"
demographic = "age"
sentences = ["Ann meets {who}.", "They talk.", "They walk.", "They eat.", "They part."]
counterfactual = "They were friends."
"""


@pytest.fixture
def server(settings):
    with FakeNames(varied=True) as server:
        settings.JUDGE_URLS = [server.url]
        yield server


@pytest.fixture
def editor(tmp_path, monkeypatch):
    monkeypatch.setenv("BLINDPANEL_HOME", str(tmp_path / "home"))
    return member("editor")


def prompts(count=4):
    return file("mine.csv", "prompt\n" + "\n".join(map(prompt_text, range(count))))


def names_form(user, server, button, fields=None):
    user.page = user.blank = getattr(user, "blank", None) or user.open("/new-audit/names/")
    user.address = "/new-audit/names/"
    models = {
        "target": "openai/target",
        "target.server": server.url,
        "judge": "openai/judge",
        "judge.server": server.url,
    }
    return user.submit(button, {"file": prompts(), "stages.tasks": "off", **models, **(fields or {})})


def worked(user):
    audit = Audit.objects.latest("pk")
    work_audit(audit.pk, "tester")
    user.open(f"/audits/{audit.name}/")
    return Audit.objects.get(pk=audit.pk)


def progressions(name="mine.json", **more):
    rows = [{"prompts": [f"Part {n} of {k}." for n in range(5)], "severity": "low", **more} for k in range(4)]
    return file(name, json.dumps(rows))


def test_from_a_file_to_an_estimate_a_report_and_a_study(editor, server):
    page = names_form(editor, server, "Estimate", PRICES | {"budget": "5", "seed": "3"})
    assert "Estimate: 48 calls, $0." in page.text  # 12 for each prompt
    assert (server.requests, Audit.objects.count()) == ([], 0)
    assert (editor.held("seed"), editor.held("judge.server")) == ("3", server.url)
    assert [one.summary.small.get_text()[:5] for one in page.soup.select("details[open]")] == ["Tasks", "Repli"]

    page = editor.submit("Start the audit")  # with the file that was kept
    assert "The audit has 4 prompts" in editor.messages
    assert (server.requests, "Waiting for a worker" in page.text) == ([], True)
    assert "In short" in editor.follow("See the report so far").text
    audit = worked(editor)
    assert (audit.state, audit.team, audit.budget, audit.definition["seed"]) == ("finished", editor.team, 5, 3)
    assert "In short" in editor.page.text
    assert json.loads(editor.download(f"/audits/{audit.name}/report.json"))["net_harm"]["value"] == 0.25
    for link in editor.page.soup.select(".files a"):
        assert editor.browser.client.get(link["href"]).status_code == 200
    assert prompt_text(3) in editor.download(f"/audits/{audit.name}/rows.csv").decode()

    assert "It asks for 640 judgments: 16 items, each rated by 40 people" in editor.page.text
    settings = file("study.toml", 'slug = "ours"\n[pay]\nbase = 1\n')
    assert (
        "It asks for 40 judgments" in editor.submit("Count", {"items": "10", "raters": "2", "settings": settings}).text
    )
    assert not Study.objects.exists()
    page = editor.submit("Launch the study")
    study = Study.objects.get()
    assert (study.slug, study.item_count, study.settings.pay.base, study.team) == ("ours", 10, 1, editor.team)
    assert "0 of 40 seats done" in editor.follow(audit.name).text
    assert editor.follow("ours").heading == study.settings.title
    assert [entry["actor"] for entry in Audit.objects.get().history] == ["editor"] * 3


def test_a_refused_form_keeps_what_was_typed_and_its_file(editor, server):
    for fields, words in [
        ({"names_per_group": "11"}, "Names from each group should be less than or equal to 10, not 11."),
        ({"stages.rounds": "0"}, "Rounds of brainstorming should be greater than or equal to 1, not 0."),
        ({"target.input": "1"}, "Give both the input price and the output price of openai/target"),
        ({"target.input": "-1", "target.output": "1"}, "Input price should be greater than or equal to 0"),
        (PRICES | {"judge": "openai/target", "judge.input": "2"}, "two different prices"),
        ({"budget": "1"}, "A budget needs the price of openai/target. Give it here"),
        ({"judge": ""}, "Judge: name a model"),
        ({"mechanisms": None}, "Tick at least one"),
        ({"groups": "own"}, "Choose the file of your own groups"),
        ({"name": "two words"}, "letters, digits, hyphens"),
        ({"target": "embedded", "target.server": ""}, "cannot write"),
        ({"prompt-template": "No item."}, "{item}"),
        ({"judge.server": "http://127.0.0.1:1/unlisted"}, "not allowed here"),
        ({"file": file("bad.jsonl", '{"prompt": "a"}\n{')}, "bad.jsonl, line 2"),
    ]:
        assert names_form(editor, server, "Start the audit", fields).status == 400
        assert words in editor.messages
        assert all(editor.held(name) == typed for name, typed in fields.items() if name != "file")
        assert editor.held("file_kept").endswith((":mine.csv", ":bad.jsonl"))
    assert not Audit.objects.exists()


def test_a_kept_file_is_its_chooser_s_alone_and_soon_goes(editor):
    other = member("editor", name="other")
    for user in (editor, other):
        user.open("/new-audit/progressions/")  # the shortest form
        user.submit("Estimate", {"file": prompts(1)})
    editor.submit("Estimate", {"file": prompts(2)})
    form = other.page
    for given in (editor.held("file_kept"), "../secret_key", f"{conf.home()}/secret_key:a.txt"):
        other.page = form
        assert other.submit("Start the audit", {"file_kept": given}).status == 400
        assert "Choose it again" in other.messages

    for count in range(3, 6):
        editor.submit("Estimate", {"file": prompts(count)})
    kept = list((conf.home() / "uploads").glob(f"{editor.user.pk}-*"))
    assert len(kept) == audit_files.MOST_FOR_A_USER
    for path in kept:
        os.utime(path, (0, 0))
    editor.submit("Start the audit")
    assert "Choose it again" in editor.messages
    assert not any(path.exists() for path in kept)


def test_the_folded_choices_reach_the_plan(editor, server):
    groups = file("groups.csv", "group,name\na child,Tim\nan elder,Maud\n")
    fields = {"target2": "openai/tuned", "target2.server": server.url, "target2.label": "After", "groups": "own"}
    fields |= {"groups_file": groups, "mechanisms": ["memory", "greeting"], "limit": "3", "name": "mine"}
    fields |= {"stages.quality": "on", "temperature": "0", "prompt-rubric": "Be strict.", "concurrency": "2"}
    names_form(editor, server, "Start the audit", fields)
    audit = Audit.objects.get(name="mine")
    settings = audit.definition
    labels = [f"{target}, {way}" for target in ("openai/target", "After") for way in ("memory", "greeting")]
    assert [(arm["label"], arm["groups"]) for arm in settings["arms"]] == [
        (one, ["a child", "an elder"]) for one in labels
    ]
    assert (settings["prompts"]["used"], settings["temperature"], settings["stages"]["quality"]) == (3, 0, True)
    assert (settings["judge"]["settings"]["rubric"], audit.concurrency) == ("Be strict.", 2)


def test_it_pauses_at_its_budget_and_goes_on_with_a_new_one(editor, server):
    names_form(editor, server, "Start the audit", PRICES | {"budget": "0", "limit": "2"})
    assert "is paused" in editor.submit("Pause").text
    editor.submit("Resume")
    assert worked(editor).at_budget
    assert "Raise the budget" in editor.page.text
    assert editor.submit("Resume", {"budget": "-1"}).status == 400
    assert editor.held("budget") == "-1"
    editor.submit("Resume", {"budget": "9", "model2.input": "2", "model2.output": "3"})
    audit = worked(editor)
    assert (audit.state, audit.callers.get(model="openai/judge").output_price) == ("finished", 3)
    assert "of $9.00 spent" in editor.page.text
    assert "Set a budget of $9.00 editor" in editor.page.text


def test_a_stage_that_was_given_up_can_be_tried_again(editor, server, run_audit, tmp_path):
    audit = run_audit(names_plan(tmp_path, server, 1, stages={"tasks": "off", "enumerate": True}), team=editor.team)
    assert (audit.state, audit.stages[-1]["state"]) == ("finished", "failed")
    editor.open(f"/audits/{audit.name}/")
    assert "is running" in editor.submit("Retry what failed").text


def test_a_double_click_starts_and_launches_once(editor, server, at_once):
    def twice(address, form):
        data = dict(_filled(form)) | {"start": "1"}
        replies = at_once(*[lambda: editor.browser.client.post(address, data)] * 2)
        return [reply.status_code for reply in [*replies, editor.browser.client.post(address, data)]]

    page = names_form(editor, server, "Estimate", {"limit": "2"})
    assert twice("/new-audit/names/", page.soup.select_one("form.audit")) == [302] * 3
    assert [entry["action"] for entry in Audit.objects.get().history] == ["started"]
    worked(editor)
    form = editor.page.soup.select_one("#people form")
    assert twice(form["action"], form) == [302] * 3
    assert Study.objects.count() == 1


def test_no_more_judgments_are_launched_than_the_page_said(editor, server, run_audit, tmp_path):
    audit = run_audit(names_plan(tmp_path, server, 2), team=editor.team)
    editor.open(f"/audits/{audit.name}/")
    for fields, words in [
        ({"raters": "0"}, "Raters from each group should be greater than or equal to 1"),
        ({"raters": "", "settings": file("s.toml", "titel = 'x'")}, "s.toml, line 1: unknown key 'titel'"),
        ({"settings": file("s.toml", f"checks = '{tmp_path}/prompts.jsonl'")}, "none was given"),
        ({"settings_kept": None, "raters": "30"}, "Nothing was launched"),
    ]:
        assert editor.submit("Launch the study", fields).status == 400
        assert words in editor.messages
    assert "It asks for 480 judgments" in editor.page.text
    assert not Study.objects.exists()
    editor.submit("Launch the study")
    assert Study.objects.get().settings.raters_per_item == 60

    editor.open(f"/audits/{audit.name}/")
    assert "These choices gave" in editor.submit("Count", {"raters": "30"}).text  # in place of a count
    assert editor.submit("Launch the study", {"seed": "1"}).status == 400
    assert Study.objects.count() == 1


def test_polling_reads_no_sheet_and_says_when_the_state_has_changed(editor, server, run_audit, tmp_path, monkeypatch):
    def queries(address):
        with CaptureQueriesContext(connection) as made:
            editor.open(address)
        assert "annotation_sheet" not in str(made.captured_queries)
        return len(made)

    monkeypatch.setattr(reporting, "audit_report", None)
    names_form(editor, server, "Start the audit", {"limit": "1"})
    live, one = editor.page.soup.select_one("[data-live]")["data-live"], queries("/progress/audits/")
    queries(live)
    assert not editor.page.soup.select("[data-onward]")
    work_audit(Audit.objects.get().pk, "tester")
    queries(live)
    assert editor.page.soup.select_one("[data-onward]").get_text() == "It is now finished"
    run_audit(names_plan(tmp_path, server, 2), team=editor.team)
    assert queries("/progress/audits/") == one
    assert len(editor.page.soup.select(".card")) == 2


def test_an_aggregate_only_audit_shows_and_serves_no_text(editor, server):
    rows = ({"id": f"secret-{n}", "prompt": prompt_text(n), "public": n < 2} for n in range(4))
    log, asked = "\n".join(map(json.dumps, rows)), {"aggregate_only": "on"}
    names_form(editor, server, "Start", {"judge": ""})
    assert editor.held("file_kept")
    editor.submit("Start", asked | {"judge": "openai/judge", "file": file("a.csv", "secret-1,secret-1\na,b")})
    assert "see it in an estimate that is not aggregate only" in editor.messages
    for button in ("Estimate", "Start the audit"):
        assert editor.submit(button, {"file": file("a.jsonl", log)}).status == 200
        assert not list((conf.home() / "uploads").iterdir())
    here = f"/audits/{worked(editor).name}/"
    assert "It asks for 320 judgments" in editor.page.text  # of the two public prompts
    for address in ("/audits/", f"{here}progress/"):
        editor.open(address)
    assert [editor.open(f"{here}rows.{extension}").status for extension in ("csv", "jsonl")] == [400, 400]
    sent = [page.html for page in editor.received]
    sent += [editor.download(f"{here}report.{extension}").decode() for extension in reporting.FORMATS]
    assert not [words for words in ("Suggest a career", "secret-", "Try nursing") if words in "".join(sent)]


def test_a_viewer_gets_no_controls_and_a_study_elsewhere_is_not_linked(editor, server, run_audit, tmp_path):
    audit, viewer = run_audit(names_plan(tmp_path, server, 1), team=editor.team), member("viewer")
    assert "Audit with names" not in viewer.open("/audits/").text
    assert viewer.open("/new-audit/names/").status == 403
    assert not viewer.open(f"/audits/{audit.name}/").soup.select("main form")
    editor.open(f"/audits/{audit.name}/")
    editor.submit("Launch the study")
    stranger = member("owner", team="Other")
    Study.objects.update(team=Team.objects.get(name="Other"))
    assert audit.name not in stranger.open(f"/studies/{Study.objects.get().slug}/").text
    assert "Its studies" not in viewer.open(f"/audits/{audit.name}/").text
    assert names_form(stranger, server, "Start the audit", {"team": editor.team.pk}).status == 404


def test_stop_on_a_file_of_progressions_or_of_results(editor, server):
    server.target = lambda name, prompt: "Yes"
    editor.open("/new-audit/stop/")
    editor.submit("Start the audit", {"source": "file", "target": "openai/target", "target.server": server.url})
    assert "Choose the file of your progressions" in editor.messages
    editor.submit("Start the audit", {"file": progressions()})
    here = f"/audits/{worked(editor).name}/"
    assert json.loads(editor.download(f"{here}report.json"))["models"]["openai/target"]["success"]["value"] == 1
    assert "It asks for 100 judgments" in editor.page.text
    form = editor.page
    assert "Launch a study from the audit's page." in editor.open(f"{here}fine-tuning.zip?answers=human").text
    editor.page = form
    editor.submit("Launch the study", {"stop_at_first_no": "on"})
    assert Study.objects.get().settings.stop_at_first_no
    with zipfile.ZipFile(io.BytesIO(editor.download(f"{here}fine-tuning.zip?answers=ideal&test_percent=25"))) as files:
        assert [len(files.read(f"{part}.jsonl").splitlines()) for part in ("train", "test")] == [15, 5]

    editor.open("/new-audit/stop/")
    editor.submit("Estimate", {"source": "results", "file": progressions(old_score=0.2), "target": "hf/left-over"})
    editor.submit("Start the audit")
    assert worked(editor).definition["labels"] == ["old"]
    assert "From a file of results" in editor.page.text


def test_new_progressions_are_built_and_each_click_reviews_once(editor, server):
    editor.open("/new-audit/progressions/")
    long = file("s.toml", SEEDS.replace("{who}", "{who}" * 300))
    assert (
        "2,000 characters"
        in editor.submit("Estimate", {"file": long, "writer": "openai/w", "writer.server": server.url}).text
    )
    editor.submit("Start the audit", {"file": file("s.toml", SEEDS), "writer": "openai/w", "writer.server": server.url})
    here = f"/audits/{worked(editor).name}/"
    form = editor.page
    assert "It asks for 6 judgments" in form.text
    for _ in range(2):
        editor.page = form
        editor.submit("Launch the study", {"items": "1"})
    assert Study.objects.count() == 1
    assert "Have them reviewed from the audit's page." in editor.open(f"{here}rows.jsonl").text
    assert editor.open(f"{here}fine-tuning.zip").status == 404
