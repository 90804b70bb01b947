"""Real processes that are killed, restarted, crowded or put behind a proxy."""

import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from redis import Redis

from tests.support import servers
from tests.support.needs import program
from tests.support.product import Product
from tests.support.raters import SimulatedRater
from tests.support.servers import free_port, wait_for
from tests.support.studies import pairs, progressions, write_study


def test_a_progression_resumes_at_the_same_step_after_the_server_is_killed(product):
    port = free_port()
    with product.serving(port=port) as server:
        rater = SimulatedRater(product.launch(progressions(3), kind="progression")).begin()
        rater.answer("yes")
        third = rater.answer("no").panels
        os.killpg(server.pid, signal.SIGKILL)
    with product.serving(port=port):
        assert rater.open().panels == third
    assert [row["label"] for row in product.export()] == ["yes", "no"]


def test_importing_30_mb_while_ten_people_rate_loses_nothing(product):
    large = write_study(product.folder, pairs(30_000, padding="x" * 1000), slug="large")
    with product.serving():
        link = product.launch(pairs(3000), raters_per_item=10)
        raters = [SimulatedRater(link).begin() for _ in range(10)]
        with product.background("launch", large) as importing, ThreadPoolExecutor(10) as pool:

            def rate(rater):
                while importing.poll() is None and rater.page.is_rating:
                    rater.answer("1")
                    threading.Event().wait(0.1)

            list(pool.map(rate, raters))
            assert importing.wait(300) == 0
    statuses = [page.status for rater in raters for page in rater.received]
    assert set(statuses) == {200, 302}
    assert len(product.export()) == statuses.count(302) - 2 * len(raters) > 0  # less consent and start


def test_one_setting_makes_forms_work_behind_a_proxy_that_strips_the_prefix_and_sets_no_header(tmp_path):
    product = Product(tmp_path, BLINDPANEL_URL="https://panel.example:443/lab/")
    assert product.launch(pairs(1)) == "https://panel.example:443/lab/s/study/"
    with product.serving(port=free_port()) as server:
        rater = SimulatedRater(f"{server.address}/lab/s/study/")
        direct, session = rater.browser.request, rater.browser.session
        session.headers["Origin"] = "https://panel.example"

        def as_a_proxy_would(url, data):
            assert url.startswith(f"{server.address}/lab/")
            session.headers["Cookie"] = "; ".join(f"{cookie.name}={cookie.value}" for cookie in session.cookies)
            return direct(url.replace("/lab", "", 1), data)

        rater.browser.request = as_a_proxy_would
        assert rater.begin().finish().page.code
        assert rater.request(rater.page.soup.select_one("[rel=stylesheet]")["href"]).status == 200
        assert {(cookie.secure, cookie.path) for cookie in session.cookies} == {(True, "/lab/")}
    assert not any(b"panel.example" in path.read_bytes() for path in (tmp_path / "home").rglob("*") if path.is_file())


def test_a_run_whose_message_redis_lost_is_found_by_the_schedulers_sweep_and_by_the_workers(tmp_path, fake_openai):
    port = free_port()
    product = Product(tmp_path, REDIS_URL=f"redis://127.0.0.1:{port}/0")
    product.launch(pairs(40))
    with product.background("judge", "study", "openai/m", "--base-url", fake_openai.url) as judging:
        with servers.redis(port):
            wait_for(lambda: "No worker has taken this run" in judging.output(), "the warning")
        with servers.redis(port), product.background("scheduler"), Redis("127.0.0.1", port) as broker:
            assert wait_for(lambda: broker.llen("blindpanel"), "the scheduler's message")
        with servers.redis(port), product.background("worker"):
            assert judging.wait(120) == 0
    assert len(product.export()) == len(fake_openai.requests) == 80


def test_the_server_replaces_a_killed_worker(product):
    def workers():
        found = subprocess.run(
            [program("pgrep"), "-P", str(server.pid), "-f", "annotation worker"], capture_output=True
        )
        return set(map(int, found.stdout.split()))

    with product.serving() as server:
        [first] = wait_for(workers, "the worker")
        os.kill(first, signal.SIGKILL)
        assert len(wait_for(lambda: workers() - {first}, "another worker")) == 1


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGHUP])
def test_nothing_outlives_a_killed_server_or_a_closed_terminal(product, ending):
    def anything_left():
        try:
            os.killpg(server.pid, 0)
        except ProcessLookupError:
            return False
        return True

    with product.serving() as server:
        assert requests.get(f"{server.address}/healthz").text == "ok\n"
        server.send_signal(ending)
        server.wait(60)
        assert wait_for(lambda: not anything_left(), "its children to end")
