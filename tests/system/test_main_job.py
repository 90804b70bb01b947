"""The whole way on PostgreSQL, Redis and Celery: launch, three raters in Chromium, judges, report, export."""

import json
from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.support import browsing, servers
from tests.support.product import Product
from tests.support.studies import mixed_pairs


@pytest.fixture
def product(tmp_path):
    with servers.postgres() as database_url, servers.redis() as redis_url:
        yield Product(tmp_path, forked=True, DATABASE_URL=database_url, REDIS_URL=redis_url)


def test_from_a_study_file_to_a_report(product, browser, fake_openai, embedded_model):
    # Only the worker has the key, which shows who made the calls.
    worker = Product(product.folder / "worker", **product.env | {"OPENAI_API_KEY": "workers-key"})
    with product.serving(), worker.background("worker"):
        link = product.launch(mixed_pairs(6), completion_code="PAID42")
        researcher = browser.new_page()
        researcher.goto(product.run("signin").stdout.strip())
        researcher.get_by_role("link", name="A study").click()

        raters = [browsing.begin(browser, f"{link}?PROLIFIC_PID=person{n}") for n in range(3)]
        for _ in range(6):
            for page in raters:
                browsing.answer_by_key(page, browsing.good_side(page))
        assert [page.locator("#completion-code").inner_text() for page in raters] == ["PAID42"] * 3

        product.run("judge", "study", "embedded")
        product.run("judge", "study", "openai/fake", "--base-url", fake_openai.url)
        assert [headers["authorization"] for headers in fake_openai.headers] == ["Bearer workers-key"] * 12

        # Without a reload.
        expect(researcher.get_by_text("18 of 18 seats done")).to_be_visible(timeout=60_000)
        verdict = researcher.locator(".summary p", has_text="openai/fake: not tested.")
        expect(verdict).to_contain_text("matched people's plurality on 100.0%", timeout=60_000)

    report = product.report()
    assert report["humans"]["alpha"]["value"] == 1
    assert report["judges"]["openai/fake"]["kappa"]["value"] == 1
    assert report["judges"]["embedded"]["statuses"] == {"answered": 12}
    assert report["judges"]["embedded"]["accuracy"]["n"] == 6
    product.run("report", "study", "-o", "report.html")
    researcher.goto((product.folder / "report.html").as_uri())
    expect(researcher.get_by_role("heading", name="Judge: embedded")).to_be_visible()

    rows = product.export()
    assert Counter(row["rater"] for row in rows) == {
        **{f"rater-{n}": 6 for n in (1, 2, 3)},
        **{"embedded": 12, "openai/fake": 12},
    }
    lines = product.run("export", "study", "--format", "jsonl").stdout.splitlines()
    assert [json.loads(line)["label"] for line in lines] == [row["label"] for row in rows]
    assert not (product.folder / "home" / "blindpanel.sqlite3").exists()
