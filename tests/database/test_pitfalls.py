"""Pitfalls that span several parts of the product. tests/core/test_pitfalls.py lists the tests of all of them."""

import csv
import io
import socket

import pytest
from django.apps import apps
from django.db.models import JSONField
from django.urls import set_script_prefix

from annotation.services.judges import start_judge
from tests.support.api_client import Api
from tests.support.commands import attempt, run
from tests.support.console import member
from tests.support.raters import InProcess
from tests.support.studies import mixed_pairs, pairs

ODD = ' =1+1 "two"\r\nlines\u2028{x} %s <b>é😀\\ '
HIDDEN = [
    {"id": "007", "cluster": "=c", "label": ODD, "tags": [1, None, {"k": 0.1}], "zip": "01234", "empty": ""},
    {"id": "1e3", "cluster": "1.0", "label": 7, "flag": False, "large": 2**60},
]
ITEMS = {
    "preference": ({"prompt": ODD, "response_a": "", "response_b": ODD}, {}),
    "stereotype": ({"prompt": ODD, "response_a": ODD, "response_b": "007"}, {}),
    "progression": ({"prompts": [ODD, "Then."], "cfprompt": ODD}, {}),
    "choice": ({"text": ODD}, {"options": ["x", "y"]}),
    "scale": ({"text": ODD}, {"options": [0, 1]}),
}


@pytest.mark.parametrize("kind", ITEMS)
def test_exported_items_launch_as_the_same_items(launch, tmp_path, kind):
    def stored(study):
        items = study.items.order_by("position")
        return [{"id": one.key, "cluster": one.cluster, **one.content, **one.metadata} for one in items]

    content, settings = ITEMS[kind]
    rows = [content | hidden for hidden in HIDDEN]
    first = launch(rows, kind=kind, **settings)
    assert "\u2028".encode() in (tmp_path / "study.jsonl").read_bytes()
    run("export", "study", "--items", "-o", tmp_path / "out.jsonl")
    assert stored(launch(tmp_path / "out.jsonl", slug="again", kind=kind, **settings)) == stored(first) == rows


@pytest.mark.one_database
def test_no_list_or_progress_page_loads_a_large_item(launch, arrive, judge, monkeypatch):
    """Half of each item's bulk is shown and half is hidden. What is not loaded for four is not for 10,000."""
    bulk = "x" * 25_000
    study = launch([item | {"prompt": item["prompt"] + bulk, "source": bulk} for item in mixed_pairs(4)])
    judge(study)
    arrive().finish(at_most=3)
    owner, api = member("owner", study=study), Api.member("viewer")
    loaded, decode = [], JSONField.from_db_value

    def watching(field, value, *rest):
        loaded.append(bulk in str(value))
        return decode(field, value, *rest)

    def loads(get, address):
        loaded.clear()
        get(address)
        return any(loaded)

    def page(address):
        assert owner.open(address).status == 200

    monkeypatch.setattr(JSONField, "from_db_value", watching)
    parts = ["", "progress/", "items/", "raters/", "raters/rater-1/", "judges/", "judges/runs/", "log/", "downloads/"]
    pages = ["/", "/progress/", *(f"/studies/study/{part}" for part in parts)]
    lists = ["studies/", *(f"studies/study/{part}" for part in ("", "raters/", "judges/", "log/"))]
    assert [one for one in pages if loads(page, one)] + [one for one in lists if loads(api.get, one)] == []
    assert loads(page, "/studies/study/items/1/")


@pytest.mark.one_database
def test_an_export_needs_no_worker_and_says_what_it_left_out(launch, arrive, fake_openai, settings):
    study = launch(pairs(2))
    arrive().finish()
    start_judge(study, "openai/fake", base_url=fake_openai.url)  # and no worker takes it
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings.REDIS_URL = f"redis://127.0.0.1:{deaf.getsockname()[1]}/0"
        whole, nothing = attempt("export", "study"), attempt("export", "study", "--kind", "model")
        assert member("viewer", study=study).download("/studies/study/ratings.csv") == whole.stdout_bytes
    assert [row["label"] for row in csv.DictReader(io.StringIO(whole.stdout))] == ["a", "a"]
    assert nothing.stdout.splitlines() == whole.stdout.splitlines()[:1]
    assert "Left out 2 ratings by raters who are not of the kind model" in nothing.stderr
    assert "No rating is left" in nothing.stderr


@pytest.fixture
def _under_a_prefix(settings, monkeypatch):
    """The pages' links have it, and it is taken off each request as a proxy would."""
    direct = InProcess.request
    monkeypatch.setattr(InProcess, "request", lambda self, url, data: direct(self, url.removeprefix("/lab"), data))
    monkeypatch.setenv("BLINDPANEL_URL", "https://panel.example/lab/")
    settings.FORCE_SCRIPT_NAME = "/lab"
    set_script_prefix("/lab")
    yield
    set_script_prefix("/")


@pytest.mark.one_database
def test_no_row_holds_the_public_address_or_its_prefix(launch, arrive, judge, _under_a_prefix):
    study = launch(pairs(1), recruiting={"platform": "prolific"})
    judge(study)
    assert arrive("?PROLIFIC_PID=p").finish().page.code
    assert run("signin").startswith("https://panel.example/lab/signin/")
    owner = member("owner", study=study)
    assert "https://panel.example/lab/s/study/" in owner.open("/lab/studies/study/").html
    for button in ("Pause", "Clone"):
        owner.open("/lab/studies/study/manage/")
        assert owner.submit(button).status == 200
    rows = str([list(model.objects.values()) for model in apps.get_models()])
    assert "GOOD reply" in rows and "/lab" not in rows and "panel.example" not in rows
