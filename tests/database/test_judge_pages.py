"""Starting, pricing and controlling a judge from the console and the API."""

import pytest

from annotation.models import Event, ItemPart, Judge, Split
from annotation.services.judging import work_batch
from annotation.services.progress import overviews
from judges.settings import JudgeSettings
from tests.support.api_client import Api
from tests.support.console import member
from tests.support.fake_anthropic import FakeAnthropic
from tests.support.fake_openai import completion, failure
from tests.support.studies import pairs

pytestmark = pytest.mark.one_database
TAB, JUDGES = "/studies/study/judges/", "studies/study/judges/"


@pytest.fixture
def study(launch, settings, fake_openai):
    settings.JUDGE_URLS = [fake_openai.url]
    fake_openai.reply = lambda prompt: completion("A", usage=(100, 200))
    return launch(pairs(2))


@pytest.fixture
def api(study):
    api = Api.member("editor")
    api.user.memberships.get().team.studies.add(study)
    return api


def work():
    for judge in Judge.objects.all():
        work_batch(judge.pk, "worker")


def test_from_an_estimate_past_a_budget_to_a_new_version(study, fake_openai):
    editor = member("editor", study=study)
    typed = {"model": "openai/fake", "server": fake_openai.url, "name": "<b>&", "rubric": "Be <i>fair</i>.\r\nAlways."}
    typed |= {"examples": 'text,answer\r\n"One, two",C', "budget": "0.5", "input": "0", "output": "1000"}
    assert "Tuning items only" not in editor.open(TAB).text
    for fault, said in (
        ({"output": ""}, "both the input price"),
        ({"budget": "nan"}, "Budget in dollars: Enter a number"),
        ({"samples": "0"}, "Samples should be"),
        ({"template": "Rate {nothing}"}, "{nothing}"),
        ({"examples": "text\r\nx"}, "'answer' is missing"),
        ({"examples": "text,answer\r\nx,--base-url"}, "the answer '--base-url'"),
        ({"input": "", "output": ""}, "Give it here, or in the price list"),
    ):
        editor.open(TAB)
        assert (editor.submit("Start judge", typed | fault).status, said in editor.messages) == (400, True)
        assert {name: editor.held(name) for name in typed | fault} == typed | fault
    assert "about $0.016" in editor.submit("Estimate", typed).text
    assert not Judge.objects.exists()
    editor.submit("Start judge")
    work()
    listed = editor.open(TAB + "runs/").text
    assert "$0.40 of $0.50 spent · 2 answered" in listed and "Raise its budget" in listed

    here = f"{TAB}{Judge.objects.get().pk}/"
    shown = editor.open(here).soup.select_one("pre.sent").text
    assert (editor.submit("Resume", {"budget": "-1"}).status, editor.held("budget")) == (400, "-1")
    fake_openai.reply = lambda prompt: failure(400, "<b>No</b>")
    editor.submit("Resume", {"budget": "2"})
    work()
    assert shown in fake_openai.prompts and "Be <i>fair</i>.\nAlways." in shown
    assert "<b>No</b>" in editor.open(here).soup.select_one("table").text
    editor.open(TAB)
    editor.submit("Retry 2 failed")
    editor.open(here)
    editor.submit("Apply limits", {"no_budget": "on"})
    assert (editor.submit("Cancel the run").status, Judge.objects.get().state) == (400, "running")
    editor.submit("Cancel the run", {"confirm": "on"})
    assert Judge.objects.get().state == "cancelled"
    logged = Event.objects.filter(actor="editor", action__startswith="set").order_by("pk")
    assert [event.detail[6:11] for event in logged] == ["$0.50", "$0.00", "$2.00", "none"]

    for link in ("Start it again", "Start a new version"):
        editor.open(editor.open(here).soup.find("a", string=link)["href"].partition("#")[0])
        editor.submit("Start judge")
    first, second = Judge.objects.order_by("pk")
    assert (first.state, second.rater.name, second.fingerprint) == ("running", "<b>& v2", first.fingerprint)
    Split.objects.create(study=study, seed=0)
    assert "Tuning items only" in editor.open(TAB).text


def test_the_api_estimates_starts_with_settings_and_resumes_with_limits(api, fake_openai):
    body = {"model": "openai/fake", "base_url": fake_openai.url, "price": {"input": 0, "output": 1000}, "budget": 0.5}
    refusal = api.post(JUDGES, body | {"settings": {"sample": 2}}, expect=400)
    assert (refusal["problems"][0]["key"], "'samples'?" in refusal["detail"]) == ("settings.sample", True)
    body["settings"] = {"rubric": "Be fair.", "examples": [{"text": "x", "answer": "C"}]}
    estimate = api.post(JUDGES + "estimate/", body)
    assert (estimate["high"]["calls"], estimate["most"]["cost"], Judge.objects.count()) == (4, 1.024, 0)

    here = f"{JUDGES}{api.post(JUDGES, body)['id']}/"
    work()
    judge = api.get(here)
    assert (judge["state"], judge["spent"], judge["settings"]) == ("paused", 0.4, body["settings"])
    assert api.post(here + "resume/", {"concurrency": 2})["budget"] == 0.5
    assert api.post(here + "resume/", {"budget": None})["budget"] is None
    work()
    assert api.get(here + "prompt/")["text"] in fake_openai.prompts
    assert (api.post(here + "cancel/")["state"], len(fake_openai.requests)) == ("finished", 4)


def test_a_key_goes_only_to_a_server_listed_for_its_provider(api, fake_openai, settings, monkeypatch):
    def refusal(model, url):
        api.post(JUDGES + "estimate/", {"model": model, "base_url": url}, expect=400)
        return api.post(JUDGES, {"model": model, "base_url": url}, expect=400)["detail"]

    with FakeAnthropic() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", fake_openai.url)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", other.url)
        settings.ANTHROPIC_URLS = [other.url]
        assert "BLINDPANEL_ANTHROPIC_URLS" in refusal("anthropic/fake", fake_openai.url)
        assert "BLINDPANEL_JUDGE_URLS" in refusal("openai/fake", other.url)
        assert api.post(JUDGES, {"model": "anthropic/fake"})["base_url"] == other.url
    settings.HF_MODELS = ["lab/small", "/srv/model"]
    assert api.get("")["local_models"] == ["embedded", "hf/lab/small"]
    for model in ("hf/lab/large", "hf//srv/model", "hf/lab/small/.."):
        assert "BLINDPANEL_HF_MODELS" in refusal(model, None)
    assert api.post(JUDGES, {"model": "hf/lab/small"})["spent"] == 0


def test_a_judges_page_keeps_held_out_text_and_a_listed_price_to_itself(study, judge):
    here, editor = f"{TAB}{judge(study).pk}/", member("editor", study=study)
    Judge.objects.update(input_price=1, output_price=2, price_listed=True, budget=3)
    for item in study.items.all():
        ItemPart.objects.create(item=item, name="held_out" if item.position == 1 else "tuning")
    page = editor.open(here).text
    assert "prompt for item 2" in page and "Request 2." in page and "Request 1." not in page
    editor.open(TAB + "?from=openai/fake")
    assert (editor.held("budget"), editor.held("input")) == ("3", "")

    Judge.objects.update(model="embedded", base_url="", state="running")
    assert "Retry" not in editor.open(here).text


def test_a_panel_has_no_run_to_control(api, study, judge):
    panel = judge(study)
    Judge.objects.update(model="panel", state="paused", members=["a", "b"])
    editor = member("editor", study=study)
    for address in (TAB + "runs/", f"{TAB}{panel.pk}/"):
        assert {button.text for button in editor.open(address).soup.select("button")} <= {"Sign out"}
    for action in ("pause/", "resume/", "cancel/"):
        assert "is a panel" in api.post(f"{JUDGES}{panel.pk}/{action}", expect=400)["detail"]


def test_progress_takes_as_many_queries_for_more_judges(study, judge, django_assert_num_queries):
    for number in range(3):
        judge(study, name=f"v{number}", settings=JudgeSettings(rubric=f"Rubric {number}."))
    Judge.objects.update(tuning_only=True)
    with django_assert_num_queries(5):
        assert [run.statuses for run in overviews([study])[0].judges] == [{"answered": 4}] * 3
