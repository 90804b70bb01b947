"""A rater in Chromium meets an outage. The page's clock is ours, so no wait is sat through."""

import os
import signal
import sqlite3
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler

import pytest
from playwright.sync_api import Error, expect

from tests.support.browsing import answer_by_key, click, faults
from tests.support.faults.disks import over_quota
from tests.support.faults.site import group_of
from tests.support.loopback import LoopbackServer
from tests.support.product import Product
from tests.support.servers import free_port, wait_for
from tests.support.studies import pairs

PATIENCE = 120_000
LOSE_THE_REPLY = "lost"


class Site:
    def __init__(self, folder):
        self.product, self.port, self.running = Product(folder), free_port(), ExitStack()
        # With a broker named, the server starts no worker, which these tests have no use for.
        self.product.env["REDIS_URL"] = f"redis+socket://{folder}/no-redis"
        self.product.launch(pairs(20), raters_per_item=20, ask_reason=True)
        self.link = f"http://127.0.0.1:{self.port}/s/study/"

    def start(self):
        self.server = self.running.enter_context(self.product.serving(port=self.port))

    def kill(self):
        os.killpg(self.server.pid, signal.SIGKILL)
        self.running.close()
        wait_for(lambda: not group_of(self.server.pid), "the port to be free")

    def stored(self, reason):
        """The choices given with it. Read from the file, as each export would start the command."""
        with closing(sqlite3.connect(self.product.folder / "home" / "blindpanel.sqlite3")) as database:
            return [row[0] for row in database.execute("SELECT choice FROM annotation_rating WHERE reason=?", [reason])]


class Relay(BaseHTTPRequestHandler):
    """A proxy that deals each request the next of its server's `fates`, and passes the rest on."""

    def relay(self):
        fates, body = self.server.fates[self.command], self.rfile.read(int(self.headers["Content-Length"] or 0))
        fate = fates.pop(0) if fates else None
        status, headers, page = fate, [("Retry-After", "50")] if fate == 429 else [], b"<h1>From a proxy</h1>"
        if fate in (None, LOSE_THE_REPLY):
            with closing(HTTPConnection("127.0.0.1", self.server.behind)) as upstream:
                upstream.request(self.command, self.path, body, dict(self.headers))
                reply = upstream.getresponse()
                status, headers, page = reply.status, reply.getheaders(), reply.read()
        if fate != LOSE_THE_REPLY:
            self.send_response_only(status)
            for header in headers:
                if header[0] not in ("Connection", "Transfer-Encoding"):
                    self.send_header(*header)
            self.end_headers()
            self.wfile.write(page)

    do_GET = do_POST = relay


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("outage"))
    with site.running:
        site.start()
        yield site


@pytest.fixture
def page(site, browser):
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE)
        context.clock.install()
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield at_first_item(page, site)
        assert errors == []


@pytest.fixture
def proxy(site, page):
    with LoopbackServer(Relay) as proxy:
        proxy.behind, proxy.fates, proxy.link = site.port, {"GET": [], "POST": []}, f"{proxy.url}/s/study/"
        page.goto(proxy.link)
        yield proxy


def at_first_item(page, site):
    page.goto(site.link)
    for button in ("I agree", "Start rating"):
        click(page, button)
    return page


def submit(page, reason):
    page.get_by_label("Why?").fill(reason)
    page.get_by_role("radio").nth(1).check()
    page.get_by_role("button", name="Submit").click()


def says(page, words):
    expect(page.get_by_role("status")).to_contain_text(words, timeout=PATIENCE)


def reaches(page, heading):
    """With no help from the rater."""

    def there():
        page.clock.fast_forward(16_000)
        return page.locator("h1").text_content() == heading

    wait_for(there, heading, every=0.5)


def requests_of(page):
    seen = []
    page.on("request", lambda request: seen.append(request.method))
    return seen


def test_an_answer_takes_one_post_and_one_get_and_the_next_page_starts_afresh(page):
    page.get_by_label("Why?").press("Control+v")
    seen = requests_of(page)
    page.get_by_role("radio").first.check()
    click(page, "Submit")
    assert page.locator("[name=signals]").input_value() == "automated,untouched"
    assert (page.title(), page.locator(":focus").text_content()) == ("Item 2 · A study", "Item 2")
    answer_by_key(page, "2")
    assert (seen, page.evaluate("sessionStorage.length")) == (["POST", "GET"] * 2, 0)


def test_a_dead_server_costs_no_answer_whether_the_tab_waits_or_is_reloaded(site, page):
    reloaded = page.context.new_page()
    reloaded.on("dialog", lambda warning: warning.accept())
    reloaded.goto(f"{site.link}?PROLIFIC_PID=impatient")
    for button in ("I agree", "Start rating"):
        click(reloaded, button)
    site.kill()
    for tab, reason in ((page, "waited"), (reloaded, "reloaded")):
        submit(tab, reason)
        says(tab, "not saved yet")
    page.keyboard.press("1")
    assert page.get_by_role("radio").nth(1).is_checked()
    assert faults(page) == []
    with pytest.raises(Error, match="REFUSED"):
        reloaded.reload()

    site.start()
    reloaded.goto(f"{site.link}?PROLIFIC_PID=impatient")
    for tab, reason in ((page, "waited"), (reloaded, "reloaded")):
        reaches(tab, "Item 2")
        assert site.stored(reason) == ["2"]


def test_a_hung_server_is_given_up_on_and_asked_again(site, page):
    seen = requests_of(page)
    os.killpg(site.server.pid, signal.SIGSTOP)
    try:
        submit(page, "hung")
        page.clock.fast_forward(4000)
        says(page, "Still sending")
        page.clock.fast_forward(35_000)
        says(page, "not saved yet")
    finally:
        os.killpg(site.server.pid, signal.SIGCONT)
    reaches(page, "Item 2")
    assert (site.stored("hung"), seen.count("POST") > 1) == (["2"], True)


def test_a_proxys_error_pages_and_a_lost_reply_are_outlasted_and_retry_after_is_obeyed(site, page, proxy):
    proxy.fates["POST"] = [429, 502, 503, 504, 404, 200, LOSE_THE_REPLY]
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 600"))
    submit(page, "proxied")
    says(page, "not saved yet")
    page.clock.run_for(49_000)
    assert len(proxy.fates["POST"]) == 6
    with page.expect_request(proxy.link):
        page.get_by_role("button", name="Try now").click()
    reaches(page, "Item 2")
    assert (site.stored("proxied"), proxy.fates["POST"]) == (["2"], [])


def test_a_saved_answer_is_called_saved_and_not_sent_again_when_only_the_next_page_fails(site, page, proxy):
    proxy.fates["GET"] = [429, 502]
    seen = requests_of(page)
    submit(page, "saved")
    says(page, "Your answer is saved")
    assert site.stored("saved") == ["2"]
    reaches(page, "Item 2")
    assert seen == ["POST", "GET", "GET", "GET"]


def test_a_consent_that_never_arrived_is_not_given_for_the_next_person(page, proxy):
    page.on("dialog", lambda warning: warning.accept())
    page.goto(f"{proxy.link}?PROLIFIC_PID=lab-computer")
    proxy.fates["POST"] = [502] * 100
    page.get_by_role("button", name="I agree").click()
    says(page, "not saved yet")
    page.reload()
    assert (page.get_by_role("status").count(), page.evaluate("sessionStorage.length")) == (0, 0)


def test_a_refusal_is_shown_and_a_fault_that_keeps_coming_traps_nobody(site, page):
    other = page.context.new_page()
    other.goto(site.link)
    answer_by_key(other, "1")
    submit(page, "second thoughts")
    reaches(page, "You had already answered this")
    page.get_by_role("link", name="Continue").click()

    page.get_by_role("radio").first.wait_for()
    page.evaluate("document.getElementById('answer').noValidate = true")
    click(page, "Submit")
    assert page.get_by_role("alert").text_content() == "Choose one of the answers, then submit."

    with closing(sqlite3.connect(site.product.folder / "home" / "blindpanel.sqlite3", 120)) as database:
        database.execute("CREATE TRIGGER bug BEFORE INSERT ON annotation_rating BEGIN SELECT RAISE(ABORT, 'bug'); END")
        seen = requests_of(page)
        submit(page, "faulted")
        reaches(page, "Your answer is not saved yet")
        database.execute("DROP TRIGGER bug")
    click(page, "Send it again")
    assert (site.stored("faulted"), seen.count("POST")) == (["2"], 4)


def test_the_servers_own_page_sends_the_form_again_by_itself_or_by_its_button(site, page, browser):
    plain = at_first_item(browser.new_context(java_script_enabled=False).new_page(), site)
    with over_quota(group_of(site.server.pid)):
        submit(plain, "by button")
        expect(plain.locator("h1")).to_have_text("Your answer is not saved yet", timeout=PATIENCE)
        page.get_by_label("Why?").fill("by itself")
        page.get_by_role("radio").nth(1).check()
        with page.expect_navigation():
            page.evaluate("document.getElementById('answer').submit()")  # as before the script has arrived
        says(page, "Trying again")
        assert faults(page) == []
    click(plain, "Send it again")
    reaches(page, "Item 2")
    answer_by_key(page, "1")  # so its scripts came with it
    assert site.stored("by button") == site.stored("by itself") == ["2"]
