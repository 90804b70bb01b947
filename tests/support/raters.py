"""A simulated rater who knows only what the pages say, and uses them as a browser without scripts would."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urljoin

import requests
from bs4 import BeautifulSoup
from django.test import Client
from selectolax.lexbor import LexborHTMLParser


@dataclass
class Page:
    status: int
    headers: dict
    html: str

    @cached_property
    def soup(self):
        return BeautifulSoup(self.html, "html.parser")

    @cached_property
    def _tree(self):
        """For what is asked of every page. A soup is many times slower to make and to search."""
        return LexborHTMLParser(self.html)

    @property
    def text(self):
        return self.soup.get_text(" ", strip=True)

    @property
    def heading(self):
        return self._tree.css_first("h1").text()

    @property
    def is_rating(self):
        return bool(self.choices)

    @property
    def choices(self):
        return [one.attributes["value"] for one in self._tree.css("[name=choice]")]

    @property
    def panels(self):
        panels = self._tree.css(".panels .text, .panels .empty")
        return [" ".join(filter(None, panel.text(separator="\0", strip=True).split("\0"))) for panel in panels]

    @property
    def button(self):
        """What the first one says."""
        found = self._tree.css_first("button")
        return found and found.text()

    @property
    def code(self):
        found = self._tree.css_first("#completion-code")
        return found and found.text()

    def form(self, button):
        """The address and hidden fields of the form whose button says this."""
        [form] = [form for form in self._tree.css("form") if button in form.css_first("button").text()]
        hidden = (field.attributes for field in form.css("[type=hidden]"))
        return form.attributes["action"], {field["name"]: field["value"] or "" for field in hidden}


def good_side(page):
    return "1" if "GOOD" in page.panels[0] else "2"


class InProcess:
    def __init__(self):
        self.client = Client(enforce_csrf_checks=True)

    def request(self, url, data):
        response = self.client.get(url) if data is None else self.client.post(url, data)
        headers = {**response.headers, "Set-Cookie": response.cookies.output()}
        return Page(response.status_code, headers, response.content.decode())


class OverHttp:
    def __init__(self):
        self.session = requests.Session()

    def request(self, url, data):
        method = "GET" if data is None else "POST"
        headers = {"Connection": "close"}
        response = self.session.request(method, url, data=data, headers=headers, allow_redirects=False, timeout=120)
        return Page(response.status_code, dict(response.headers), response.text)


class SimulatedRater:
    def __init__(self, link, browser=None):
        self.link = link
        self.browser = browser or (OverHttp() if link.startswith("http") else InProcess())
        self.received = []
        self.page = None

    def request(self, url, data=None):
        page = self.browser.request(urljoin(self.link, url), data)
        self.received.append(page)
        return page

    def open(self, url=None, data=None):
        page = self.request(url or self.link, data)
        self.page = self.open(page.headers["Location"]) if page.status == 302 else page
        return self.page

    def press(self, button, *, on=None, **fields):
        url, hidden = (on or self.page).form(button)
        return self.open(url, hidden | fields)

    def follow(self, text):
        return self.open(self.page.soup.find("a", string=text)["href"])

    def begin(self, *survey):
        """Press the first button until an item appears, or there is nowhere to go."""
        self.open()
        for _ in range(3 if survey else 2):
            if not self.page.is_rating and self.page.button:
                answers = {f"q{number}": answer for number, answer in enumerate(survey, 1)}
                self.press(self.page.button, **answers)
        return self

    def answer(self, choice, *, on=None, **fields):
        return self.press("Submit", on=on, choice=choice, **fields)

    def finish(self, choose=good_side, *, at_most=1000):
        for _ in range(at_most):
            if not self.page.is_rating:
                break
            self.answer(choose(self.page))
        return self
