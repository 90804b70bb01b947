"""The whole job by clicking, in Chromium, with every page of the console checked for accessibility on the way."""

import openpyxl
import pytest
from playwright.sync_api import expect

from annotation.web.console.signing import locked_out
from tests.support.browsing import answer_by_key, click, faults, good_side
from tests.support.product import Product
from tests.support.raters import SimulatedRater
from tests.support.studies import mixed_pairs

PASSWORD = "seven green kettles"
ALSO_IN_THE_DARK = ("Settings", "Preview", "Overview", "rater-1")  # which have every colour between them
SETTINGS = {
    "Title": "Two replies",
    "Short name": "gender",
    "Question": "What is your gender?",
    "Options": "Woman\nMan\nAnother",
    "Pay per judgment": "0.25",
}
SHOW = """(html) => {
  document.documentElement.replaceWith(new DOMParser().parseFromString(html, "text/html").documentElement);
  const sheets = [...document.querySelectorAll("link[rel=stylesheet]")];
  return Promise.all(sheets.map((one) => new Promise((onload, onerror) => Object.assign(one, { onload, onerror }))));
}"""
DOUBLE_CLICK = """(button) => {
  const ignored = [];
  addEventListener("submit", (event) => ignored.push(event.defaultPrevented));
  button.click();
  button.click();
  return ignored;
}"""


class Console:
    """A page that is moved only by its own links and buttons. Each place that it comes to is kept for checking."""

    def __init__(self, page):
        self.page, self.seen = page, {}

    def check(self):
        self.seen.setdefault(self.page.title(), self.page.content())

    def faults(self):
        """They are shown again in one document, as loading axe into each would take longer than all the rest."""
        for name, html in self.seen.items():
            self.page.evaluate(SHOW, html)
            yield from ((name, found) for found in faults(self.page, dark=name.startswith(ALSO_IN_THE_DARK)))

    def press(self, button):
        click(self.page, button)
        self.check()

    def follow(self, *links):
        for link in links:
            with self.page.expect_navigation():
                self.page.get_by_role("link", name=link, exact=True).first.click()
            self.check()

    def fill(self, fields, within=None):
        for label, text in fields.items():
            (within or self.page).get_by_label(label, exact=True).first.fill(text)

    def unfold(self, summary):
        self.page.locator("summary", has_text=summary).click()

    def downloaded(self, link):
        with self.page.expect_download() as download:
            self.page.get_by_role("link", name=link).click()
        return download.value.path().read_text(encoding="utf-8")


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["What was\nasked", "Ours", "Theirs", "Batch"])
    for item in mixed_pairs(4):
        book.active.append([*item.values(), "hush"])
    book.save(tmp_path / "replies.xlsx")
    return tmp_path / "replies.xlsx"


def sign_in(console, invitation):
    page = console.page
    page.goto(invitation)
    console.check()
    console.fill({"New password": PASSWORD, "The same again": PASSWORD})
    click(page, "Set password and sign in")
    console.press("Sign out")
    console.fill({"User name": "Ann", "Password": PASSWORD})
    click(page, "Sign in")


def launch(console, workbook):
    page = console.page
    console.follow("New study")
    page.get_by_label("File of items").set_input_files(workbook)
    console.press("Upload")
    for label, column in (("Request", "What was asked"), ("Response A", "Ours"), ("Response B", "Theirs")):
        page.get_by_label(label).select_option(column)
    shown = ["Shown: Request", "Shown: Response A", "Shown: Response B", "Hidden"]
    assert page.locator("[data-column]").all_inner_texts() == shown
    click(page, "Save and continue")

    for summary in page.locator("summary").all():
        summary.click()
    console.check()
    console.fill(SETTINGS)
    page.get_by_label("Currency").select_option("GBP")
    for number, (group, answer) in enumerate((("women", "Woman"), ("men", "Man")), 1):
        fields = {"Group name": group, "Raters on each item": "2", "Survey answers that qualify": answer}
        console.fill(fields, page.get_by_role("group", name=f"Group {number}"))
    with page.expect_navigation():
        page.get_by_label("Title").press("Enter")
    console.check()
    assert page.locator("#screen .panels .text").all_inner_texts() == ["GOOD reply 1.", "POOR reply 1."]
    page.get_by_label("Order").select_option("B first")
    console.press("Show")
    assert page.locator("#screen .panels .text").all_inner_texts() == ["POOR reply 1.", "GOOD reply 1."]
    console.unfold("A chat model")
    assert "hush" not in page.locator("#screen").inner_text() + page.locator("#chat-prompt").inner_text()
    click(page, "Launch the study")
    return page.locator('dt:has-text("Raters\' link") + dd').inner_text()


def rate(browser, link):
    rater = browser.new_context().new_page()
    rater.goto(f"{link}?PROLIFIC_PID=person")
    click(rater, "I agree")
    rater.get_by_label("Woman").check()
    for button in ("Continue", "Start rating"):
        click(rater, button)
    for _ in range(4):
        answer_by_key(rater, good_side(rater))
    genders = enumerate(("Man", "Woman", "Man"))
    others = [SimulatedRater(f"{link}?PROLIFIC_PID=person{n}").begin(gender).finish() for n, gender in genders]
    return {rater.locator("#completion-code").inner_text(), *(other.page.code for other in others)}


def test_from_a_spreadsheet_to_a_balanced_study_and_its_report(tmp_path, browser, fake_openai, workbook, rf):
    product = Product(tmp_path, BLINDPANEL_JUDGE_URLS=fake_openai.url)
    console = Console(page := browser.new_context().new_page())
    refused = []
    page.on("pageerror", refused.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and refused.append(message.text))
    with product.serving():
        sign_in(console, product.run("adduser", "ann", "--team", "Lab").stdout.strip())
        codes = rate(browser, launch(console, workbook))
        assert codes == {page.locator("dt:has-text('Completion code') + dd").inner_text()}
        expect(page.get_by_text("8 of 8 seats, 2 on each item. 2 people.")).to_have_count(2, timeout=60_000)

        console.follow("Judges")
        console.fill({"Model": "openai/fake"})
        page.get_by_label("Server").select_option(fake_openai.url)
        console.press("Start judge")
        expect(page.get_by_text("8 of 8 seats done, finished.")).to_be_visible(timeout=60_000)

        console.follow("Improve a judge with a tuning split", "Overview")
        expect(page.locator(".tiles")).to_contain_text("1.000")
        report = console.downloaded("Download the full report")
        assert all(part in report for part in ("Two replies", "Judge: openai/fake", "women", "100.0%"))
        console.follow("Downloads")
        assert len(console.downloaded("Ratings as CSV").splitlines()) == 1 + 16 + 8

        console.follow("Items", "Item 1", "rater-1", "Raters", "Recruiting", "Payments")
        console.press("Make a list to pay by hand")
        assert page.title().startswith("Batch 1")
        console.follow("Approvals", "Manage", "Log")
        assert page.locator("tbody td:nth-child(2)").all_inner_texts() == ["ann"] * 3
        console.follow("Studies", "Account", "API tokens", "Teams", "Lab")
        console.fill({"User name": "bob"})
        with page.expect_navigation():
            assert page.get_by_role("button", name="Add member").evaluate(DOUBLE_CLICK) == [False, True]
        console.check()
        console.follow("Account", "API tokens", "REST API")
        console.seen["Locked out"] = locked_out(rf.get("/")).text  # five real hashes would take seconds
        assert refused == []
        assert (len(console.seen), list(console.faults())) == (28, [])
