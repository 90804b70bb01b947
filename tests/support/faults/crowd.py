"""Simulated raters who send an answer again until they are told that it is saved, as the rating page does.

They read pages with patterns, as parsing them would take more of the machine than serving them does.
"""

import html
import random
import re
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from http.client import HTTPConnection, HTTPException
from http.cookies import SimpleCookie
from urllib.parse import urlencode

from tests.support.faults.tally import Acknowledged
from tests.support.servers import wait_for

HIDDEN = re.compile(r'<input type="hidden" name="([^"]*)" value="([^"]*)"')
IDLE_SECONDS = 15  # between one rater's answers, while nothing is being broken
LONGEST_WAIT = 0.5  # far less than the page's, so that the first one back is not left to rush alone


def hidden_fields(page):
    """Of its first form."""
    return {name: html.unescape(value) for name, value in HIDDEN.findall(page.partition("</form>")[0])}


class Crowd:
    """For a study of `mixed_pairs` that asks for reasons. It answers for the length of a `with` block."""

    def __init__(self, port, slug, size):
        self.port, self.slug = port, slug
        self.leaving = threading.Event()
        self.raters = [_Rater(self, f"sim{number}") for number in range(size)]
        self.abandoned = False

    def __enter__(self):
        for rater in self.raters:
            rater.start()
        return self

    def __exit__(self, error, *_):
        """Each first sees their last answer through, unless the run has already failed."""
        self.abandoned = error is not None
        self.leaving.set()
        for rater in self.raters:
            rater.rushing.set()
        try:
            if not error:
                self.wait_for(lambda: not any(rater.is_alive() for rater in self.raters), "the raters to leave")
        finally:
            self.abandoned = True

    @property
    def answers(self):
        return [answer for rater in self.raters for answer in rater.answers]

    def met(self, mishap):
        """How many requests were "POST cut", "GET refused", "POST 503" and so on."""
        return sum(rater.mishaps[mishap] for rater in self.raters)

    def wait_for(self, condition, what):
        def checked():
            result = condition()
            for rater in self.raters:
                if rater.error:
                    raise rater.error
            return result

        return wait_for(checked, what, every=0.01)

    @contextmanager
    def rush(self):
        """Everyone answers without pause. The block ends once each has had an answer saved after its last line."""
        for rater in self.raters:
            rater.rushing.set()
        yield
        before = {rater: len(rater.answers) for rater in self.raters}

        def all_served():
            for rater, count in before.items():
                if len(rater.answers) > count:
                    rater.rushing.clear()
            return not any(rater.rushing.is_set() for rater in self.raters)

        self.wait_for(all_served, "everyone to be served")

    def wait_until_posting(self):
        self.wait_for(lambda: any(rater.awaiting == "POST" for rater in self.raters), "an answer to be on its way")


class _Rater(threading.Thread):
    def __init__(self, crowd, name):
        super().__init__(name=name, daemon=True)
        self.crowd, self.link = crowd, f"/s/{crowd.slug}/?PROLIFIC_PID={name}"
        self.random, self.cookies = random.Random(name), SimpleCookie()
        self.answers, self.mishaps, self.rushing = [], Counter(), threading.Event()
        self.awaiting = self.error = self.sent_at = None

    def run(self):
        try:
            while not self.crowd.leaving.is_set():
                self._take(self._deliver(None))
        except Exception as error:
            self.error = error

    def _take(self, page):
        form = hidden_fields(page)
        if 'name="choice"' not in page:
            assert form.get("do") in ("consent", "start"), page
            self._deliver(form)
            return
        self.rushing.wait(IDLE_SECONDS)
        item, choice = re.search(r"Request (\d+)", page)[1], self.random.choice(["1", "2", "neither"])
        a_is_first = (page.index("GOOD reply") < page.index("POOR reply")) == (int(item) % 2 == 1)
        label = "tie" if choice == "neither" else "a" if (choice == "1") == a_is_first else "b"
        mark = f"answer {len(self.answers)} of {self.name}"
        self._deliver(form | {"choice": choice, "reason": mark})
        self.answers.append(Acknowledged(self.name, mark, item, label, self.sent_at))

    def _deliver(self, form):
        """Until a form is acknowledged, or a page comes. Any other reply than an outage's is a failure."""
        method, failures = "POST" if form else "GET", 0
        while not self.crowd.abandoned:
            try:
                reply, page = self._request(method, form)
            except ConnectionRefusedError:
                self.mishaps[f"{method} refused"] += 1
            except (OSError, HTTPException):
                self.mishaps[f"{method} cut"] += 1
            else:
                if reply.status == (302 if form else 200):
                    return page
                assert reply.status in (429, 503), f"{method} got {reply.status}: {page}"
                assert reply.headers["Retry-After"]
                if form and reply.status == 503:
                    assert hidden_fields(page) == form, page
                self.mishaps[f"{method} {reply.status}"] += 1
            time.sleep(min(0.05 * 2**failures, LONGEST_WAIT) * random.uniform(0.5, 1))
            failures += 1
        raise TimeoutError(f"{self.name} was never served")

    def _request(self, method, form):
        cookies = "; ".join(f"{name}={cookie.value}" for name, cookie in self.cookies.items())
        headers = {"Cookie": cookies, "Content-Type": "application/x-www-form-urlencoded", "Connection": "close"}
        # A new connection each time, so that one which breaks had a request on it.
        with closing(HTTPConnection("127.0.0.1", self.crowd.port, timeout=120)) as connection:
            self.sent_at = datetime.now(UTC)
            connection.request(method, self.link, form and urlencode(form).encode(), headers)
            self.awaiting = method
            try:
                reply = connection.getresponse()
                page = reply.read().decode()
            finally:
                self.awaiting = None
        if reply.status == 200 and "</html>" not in page:
            raise ConnectionResetError  # with no length given, a page that was cut short looks whole
        for header in reply.headers.get_all("Set-Cookie", []):
            self.cookies.load(header)
        return reply, page
