"""What a researcher has going on beside the crowd. Each gives a function that says how much it did."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from tests.support.fake_openai import FakeOpenAI, billed, prefers_good
from tests.support.needs import program
from tests.support.servers import wait_for

REPLY_SECONDS = 0.5


@contextmanager
def judge_running(served):
    def slowly(prompt):
        time.sleep(REPLY_SECONDS)
        return billed(prefers_good(prompt), 400, 1)

    with FakeOpenAI() as server:
        server.reply = slowly
        with served.product.background("judge", "study", "openai/m", "--base-url", server.url) as judge:
            wait_for(lambda: server.requests, "the judge's first call")
            yield lambda: f"the judge made {len(server.requests):,} calls"
            assert judge.poll() is None, "the judge ended before the crowd did, so give it more --items"


@contextmanager
def console_open(served):
    """The study's page in Chromium, which keeps its counts and its report current."""
    link, statuses = served.product.run("signin").stdout.strip(), []
    opened, done = threading.Event(), threading.Event()

    def watch():
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-quic"]).new_page()
            page.goto(served.address + urlsplit(link).path)
            page.on("response", lambda response: statuses.append(response.status))
            page.goto(f"{served.address}/studies/study/")
            page.wait_for_selector("[data-live]")
            opened.set()
            while not done.is_set():
                page.wait_for_timeout(500)

    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(watch)
        try:
            wait_for(lambda: opened.is_set() or (watching.done() and watching.result()), "the console")
            yield lambda: f"the console made {len(statuses)} requests, {sum(s >= 400 for s in statuses)} failed"
        finally:
            done.set()
