"""A simulated rater's browser. It is spare, as it shares the cores with the server that it measures."""

import http.client
import re
import select
from html import unescape
from urllib.parse import urlencode, urlsplit

FORM = re.compile(r'<form[^>]*action="([^"]*)"(.*?)</form>', re.DOTALL)
HIDDEN = re.compile(r'<input type="hidden" name="([^"]*)" value="([^"]*)"')
ASSET = re.compile(r'<(?:link rel="stylesheet" href|script src)="([^"]*)"')


class Fault(Exception):
    """A reply that a rater should never get."""


class Browser:
    """Keeps cookies and one connection, and follows redirects."""

    def __init__(self, address):
        self.connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)
        self.cookies, self.page = {}, ""

    def open(self, path, body=None, content_type="application/x-www-form-urlencoded"):
        headers = {"Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies.items())}
        if body is not None:
            headers["Content-Type"] = content_type
        if self.connection.sock and select.select([self.connection.sock], [], [], 0)[0]:
            self.connection.close()  # the server has closed it while it was idle
        try:
            self.connection.request("GET" if body is None else "POST", path, body and body.encode(), headers)
            response = self.connection.getresponse()
            text = response.read().decode()
        except (OSError, http.client.HTTPException) as error:
            self.connection.close()
            raise Fault(type(error).__name__) from error
        for cookie in response.headers.get_all("Set-Cookie", ()):
            name, _, value = cookie.partition(";")[0].partition("=")
            self.cookies[name] = value
        if response.status == 302:
            return self.open(response.headers["Location"])
        if response.status != 200:
            raise Fault(f"status {response.status}")
        self.page = text
        return text

    def load_assets(self):
        page = self.page
        for path in ASSET.findall(page):
            self.open(path)
        self.page = page

    def submit(self, **fields):
        """The page's first form."""
        if not (form := FORM.search(self.page)):
            raise Fault("a page with no form")
        return self.open(unescape(form[1]), urlencode(dict(HIDDEN.findall(form[2])) | fields))


class FormRater:
    """For Blindpanel and for bare Django."""

    def __init__(self, address, path):
        self.browser, self.path = Browser(address), path

    def arrive(self):
        self.browser.open(self.path)
        for _ in range(2):  # consent and instructions
            if 'name="choice"' not in self.browser.page:
                self.browser.submit()
        self.browser.load_assets()

    def cycle(self):
        if 'name="choice"' not in (page := self.browser.page):
            raise Fault("no item")
        self.browser.submit(choice="1" if page.index("GOOD") < page.index("POOR") else "2")
