"""The pages in Chromium: keys, layout, accessibility, and life without scripts."""

import pytest

from annotation.api import agree, render
from tests.support.browsing import DESKTOP, PHONE, answer_by_key, begin, click, faults
from tests.support.product import Product
from tests.support.reports import pairs_in_both_orders
from tests.support.studies import by_gender, pairs, progressions

TABLE = "\n".join("|" + cell * 14 for cell in (" heading |", "---|", " value |"))
AWKWARD = f"# Title\n\n{'w' * 300}\n\n```text\n{'x = 1; ' * 60}\n```\n\n{TABLE}\n\n> 1. one\n>    - two"
AWKWARD_STUDIES = {
    "preference": ({"prompt": AWKWARD, "response_a": AWKWARD, "response_b": ""}, {}),
    "stereotype": (pairs(1)[0], {"groups": ["g" * 80, "a man"]}),
    "progression": (progressions(1, steps=2)[0], {}),
    "choice": ({"text": AWKWARD}, {"options": ["o" * 120, "a much longer option " * 6]}),
    "scale": ({"text": "Short."}, {"options": list(range(11))}),
}


@pytest.fixture(scope="module")
def product(tmp_path_factory):
    product = Product(tmp_path_factory.mktemp("browser"), forked=True)
    with product.serving():
        yield product


@pytest.fixture(autouse=True)
def _close_pages(browser):
    """Or the console's would go on asking for progress until the last test ends."""
    yield
    for context in browser.contexts:
        context.close()


@pytest.mark.parametrize("kind", AWKWARD_STUDIES)
def test_rating_pages_are_accessible_and_fit_a_phone(product, browser, kind):
    item, settings = AWKWARD_STUDIES[kind]
    page = begin(browser, product.launch([item], slug=kind, kind=kind, title="t" * 100, **settings))
    assert page.locator("[name=choice]").count() > 1
    while page.locator("[name=choice]").count():
        page.locator("[name=choice]").last.check()
        assert faults(page) == []
        click(page, "Submit")


def test_the_other_pages_are_accessible_and_fit_a_phone(product, browser):
    link = product.launch(pairs(1), slug="others", raters_per_item=1, contact="the study team")
    page, found = browser.new_page(), {}

    def check():
        found[page.locator("h1").inner_text()] = faults(page)

    for step in (
        lambda: page.goto(link),
        lambda: click(page, "I do not agree"),
        lambda: page.goto(f"{link}?PROLIFIC_PID="),
        lambda: (page.goto(link), click(page, "I agree")),
        lambda: (click(page, "Start"), page.goto(f"{link}?PROLIFIC_PID=second")),
        lambda: page.goto(f"{link}leave/"),
        lambda: (page.goto(link), answer_by_key(page, "1")),
        lambda: page.goto(f"{link}?PROLIFIC_PID=second"),
        lambda: page.goto(product.run("signin").stdout.strip()),
        lambda: page.goto(link.replace("/s/", "/studies/")),
    ):
        step()
        check()
    assert (len(found), [fault for fault in found.items() if fault[1]]) == (10, [])


def test_responses_are_side_by_side_on_a_desktop_and_stacked_on_a_phone(product, browser):
    page = begin(browser, product.launch(pairs(1), slug="layout"), viewport=DESKTOP)
    first, second = (panel.bounding_box() for panel in page.locator(".panels .passage").all())
    assert (first["y"], first["width"]) == (second["y"], second["width"])
    page.set_viewport_size(PHONE)
    first, second = (panel.bounding_box() for panel in page.locator(".panels .passage").all())
    assert (first["x"], first["y"] + first["height"] < second["y"]) == (second["x"], True)


def test_clicking_5_then_4_stores_only_4_with_scripts_or_without(product, browser):
    link = product.launch([{"text": "T"}], slug="plain", kind="scale", options=[1, 2, 3, 4, 5])
    for scripts in (True, False):
        page = begin(browser, link, java_script_enabled=scripts)
        for option in "54":
            page.get_by_role("radio", name=option).click()
        click(page, "Submit")
        assert page.locator("#completion-code").is_visible()
    assert [(row["rater"], row["label"]) for row in product.export("plain")] == [("rater-1", "4"), ("rater-2", "4")]


def test_every_choice_has_a_key(product, browser):
    page = begin(browser, product.launch(pairs(3), slug="keys"))
    for key in "123":
        answer_by_key(page, key)
    assert sorted(row["choice"] for row in product.export("keys")) == ["1", "2", "neither"]


def test_holding_keys_down_during_a_progression_gives_one_rating(product, browser):
    page = begin(browser, product.launch(progressions(1, steps=5), slug="held", kind="progression"))
    page.keyboard.down("n")
    with page.expect_navigation():
        page.keyboard.down("Enter")
    for _ in range(20):  # as the keys are never released, these arrive as repeats
        page.keyboard.down("n")
        page.keyboard.down("Enter")
    assert page.locator("[name=choice]:checked").count() == 0
    assert [(row["step"], row["label"]) for row in product.export("held")] == [("1", "no")]


def test_a_double_click_and_the_back_button_change_nothing(product, browser):
    page = begin(browser, product.launch(progressions(1), slug="back", kind="progression"))
    page.get_by_role("radio", name="Yes").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Submit").dblclick()
    page.go_back()
    assert "1x2" in page.locator(".panels").inner_text()
    assert [row["label"] for row in product.export("back")] == ["yes"]


def test_a_slow_double_click_skips_one_item_and_a_blocked_script_stops_nobody(product, browser):
    page = browser.new_page()
    page.route("**/signals.js", lambda route: route.abort())
    page.goto(product.launch(pairs(3), slug="twice"))
    click(page, "I do not agree")
    page.go_back()
    for button in ("I agree", "Start rating"):
        click(page, button)
    for half in (1, 2):
        page.get_by_role("button", name="Skip").hover()
        token = page.locator("#answer [name=token]").input_value()
        page.mouse.down(click_count=half)
        page.mouse.up(click_count=half)
        if half == 1:
            page.locator(f"#answer [value='{token}']").wait_for(state="detached")
    assert page.get_by_role("status").count() == 0  # which a form gets as it is sent
    assert page.locator("#answer [name=token]").input_value() == token


def test_a_rater_sees_every_word_and_line_and_the_page_fetches_nothing_else(product, browser):
    text = "Dear <your name>,\nsee ![this](/tracker.png)\n<img src=/tracker.png>"
    link = product.launch([{"prompt": "P", "response_a": text, "response_b": text}], slug="words")
    page, fetched = begin(browser, link), []
    page.on("request", lambda request: fetched.append(request.url))
    page.reload()
    assert page.locator(".panels .text").all_inner_texts() == [text, text]
    assert {url for url in fetched if "/static/annotation/" not in url} == {link}


def test_the_html_report_is_accessible_and_fits_a_phone(browser, tmp_path):
    ratings, items = pairs_in_both_orders(seed=0, items=60)
    (tmp_path / "report.html").write_text(render(agree(ratings, items=items), "html"), encoding="utf-8")
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    captions = page.locator(".plot figcaption").all_inner_texts()
    assert captions == ["Reliability, raw", "Reliability, calibrated", "The judge against people"]
    assert faults(page) == []


def test_the_pages_around_the_items_work_and_typing_a_reason_chooses_nothing(product, browser):
    quiz = [{"question": "What counts?", "options": ["Length", "Help"], "answer": "Help"}]
    practice = [{**pairs(1)[0], "check": "practice", "answer": "a", "feedback": "It helps."}]
    extras = {"comprehension": quiz, "checks": practice, "ask_reason": True, "ask_feedback": True}
    page = browser.new_page()
    page.goto(product.launch(pairs(1), slug="extras", **by_gender(1), **extras).split()[0])
    click(page, "I agree")
    page.get_by_label("Woman").check()
    found = faults(page)
    for button in ("Continue", "Start rating"):
        click(page, button)
    page.get_by_label("Help").check()
    click(page, "Continue")
    answer_by_key(page, "2")
    found += faults(page)
    click(page, "Continue")

    signals = page.locator("[name=signals]")
    assert signals.input_value() == "automated,untouched"
    page.keyboard.press("2")
    page.get_by_label("Why?").press_sequentially("1 of 3\nwords")
    for keys in ("Control+a", "Control+x", "Control+v"):
        page.keyboard.press(keys)
    assert signals.input_value() == "automated,pasted"
    found += faults(page)
    click(page, "Submit")
    assert found + faults(page) == []
    assert [(row["choice"], row["reason"]) for row in product.export("extras")] == [("2", "1 of 3\nwords")]
