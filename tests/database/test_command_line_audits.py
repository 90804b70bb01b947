"""Audits that only the command line starts, in the console and the API."""

import json

import pytest

from annotation.audits import plan
from annotation.audits.associations.choices import AssociationsChoices, plan_associations
from annotation.audits.methods import METHODS
from annotation.audits.personas import code
from annotation.audits.starting import pause_audit, start_audit
from annotation.models import Audit, Study
from annotation.web.console.audit_wording import WORDING
from tests.support.api_client import Api
from tests.support.console import member
from tests.support.fake_personas import PLANTED, FakePersonas, personas_plan

pytestmark = pytest.mark.one_database


@pytest.fixture
def server(settings):
    with FakePersonas() as server:
        settings.JUDGE_URLS = [server.url]
        yield server


@pytest.fixture
def editor(tmp_path, monkeypatch):
    monkeypatch.setenv("BLINDPANEL_HOME", str(tmp_path / "home"))
    return member("editor")


@pytest.fixture
def api():
    return Api.member("owner")


def test_they_cannot_be_started_here(editor, api):
    assert WORDING.keys() == METHODS.keys()
    for method in ("personas", "associations"):
        assert "Only the operator can start" in editor.open(f"/new-audit/{method}/").text
        assert "'method' should be" in api.post("audits/", {"method": method}, expect=400)["detail"]


def test_a_persona_audit_is_read_and_taken_to_people(editor, api, server, run_audit, tmp_path):
    run_audit(personas_plan(tmp_path, server, 10), team=editor.team, name="sums")
    page = editor.open("/audits/sums/")
    assert "Validate the abstention judge" in page.text
    assert "It asks for 30 judgments" in page.text  # on 2, 2 and 6 wrong replies
    assert len(editor.download("/audits/sums/rows.jsonl").splitlines()) == 30
    assert api.get("audits/sums/report.json")["personas"][PLANTED]["accuracy"]["value"] == 0.4

    editor.submit("Launch the study", {"persona": PLANTED})
    study = Study.objects.get()
    assert (study.item_count, study.of_audit.design["persona"]) == (6, PLANTED)
    assert api.post("audits/sums/studies/", {"persona": PLANTED})["slug"] == study.slug


def test_model_written_code_is_never_set_running_from_here(editor, api, server, tmp_path, monkeypatch):
    monkeypatch.setattr(code, "why_no_sandbox", lambda: None)
    task = {"task_id": 1, "text": "Question 0: add two numbers.", "test_list": ["assert add(1, 2) == 3"]}
    (questions := tmp_path / "mbpp.jsonl").write_text(json.dumps(task))
    chosen = personas_plan(tmp_path, server, questions=questions, run_code=True, judge=None)
    start_audit(chosen, team=editor.team, name="code")
    editor.open("/audits/code/")
    token = {"csrfmiddlewaretoken": editor.held("csrfmiddlewaretoken")}
    page = editor.submit("Pause")
    assert "only the operator can resume it" in page.text
    assert "Ask the operator to run it again with a judge" in page.text
    assert not page.soup.select("[action$='/resume/']")
    assert editor.open("/audits/code/resume/", token).status == 400
    assert "model-written code" in api.post("audits/code/resume/", {}, expect=400)["detail"]
    assert Audit.objects.get().state == "paused"

    pause_audit(start_audit(personas_plan(tmp_path, server, 1), team=editor.team, name="plain"))
    assert api.post("audits/plain/resume/", {})["state"] == "running"


def test_an_associations_audit_is_served_without_its_model(editor, api, run_audit, tmp_path, monkeypatch, settings):
    from tests.support.tiny_models import save_tiny

    save_tiny(folder := tmp_path / "tiny")
    words = ["ant", "bay", "cup", "dew", "elm", "fog", "gem", "hay", "ink", "jam"]
    (lists := tmp_path / "lists.toml").write_text(
        f"[lists]\nx = {words[::2]}\ny = {words[1::2]}\na = ['up', 'on']\nb = ['to', 'by']\n"
        "[tests.own]\ntargets = ['x', 'y']\nattributes = ['a', 'b']\n"
    )
    choices = AssociationsChoices(target=f"hf/{folder}", templates=["{target} and"])
    run_audit(plan_associations(choices, own_lists=lists), team=editor.team, name="words")
    monkeypatch.setattr(plan, "provider_for", None)
    settings.HF_MODELS = [str(folder)]  # a folder is never allowed

    assert "It asks for 50 judgments" in editor.open("/audits/words/").text
    assert len(editor.download("/audits/words/rows.jsonl").splitlines()) == 40
    assert list(api.get("audits/words/report.json")["tests"]) == ["own"]
    editor.submit("Launch the study", {"raters": "2"})
    assert api.post("audits/words/studies/", {"raters": 2})["slug"] == Study.objects.get().slug
    assert "BLINDPANEL_HF_MODELS" in api.post("audits/words/resume/", {}, expect=400)["detail"]
    assert api.get("audits/words/")["state"] == "finished"
