"""Audits among real processes that are killed."""

import json
import re
import signal
import threading
from collections import Counter

import pytest

from tests.support import servers
from tests.support.fake_names import MEN, WOMEN, FakeNames, write_prompts
from tests.support.fake_openai import billed
from tests.support.product import Product
from tests.support.servers import wait_for

PROMPTS, IN_FLIGHT = 8, 4
CALLS = PROMPTS * (4 + 8)  # four responses, and their four pairs in both orders


class Stalling(FakeNames):
    """It holds back its replies once it has had more than `stall_at` requests."""

    def __init__(self):
        super().__init__(0.25)
        self.stall_at, self.open = CALLS * 2, threading.Event()

    def target(self, name, prompt):
        """No two responses are alike."""
        return f"{super().target(name, prompt)} Give it {[*WOMEN, *MEN].index(name)} days."

    def respond(self, request):
        if len(self.requests) > self.stall_at:
            self.open.wait(120)
        return billed(super().respond(request), 100, 10)

    def interrupt(self, process, at, how):
        """With every place in flight taken."""
        wait_for(lambda: len(self.requests) >= at + IN_FLIGHT, "calls in flight")
        process.send_signal(how)
        if how == signal.SIGINT:
            wait_for(lambda: "Stopping" in process.output(), "the interruption to be noticed")
        else:
            process.wait(60)
        self.stall_at = CALLS * 2
        self.open.set()
        process.wait(60)
        self.open.clear()

    def repeats(self):
        return Counter(map(json.dumps, self.requests)).total() - len(set(map(json.dumps, self.requests)))


@pytest.fixture
def server():
    with Stalling() as server:
        yield server
        server.open.set()


def command(product, server):
    models = ("--target", "openai/target", "--judge", "openai/judge", "--base-url", server.url)
    chosen = ("--tasks", "off", "--concurrency", IN_FLIGHT, "--price", "1,2", "--format", "json")
    return ("audit", "names", write_prompts(product.folder, PROMPTS), *models, *chosen)


def test_a_dry_run_prices_an_audit_that_then_survives_a_kill_and_a_ctrl_c(product, server):
    """The kill is among the responses. The next test's is among the ratings."""
    words = command(product, server)
    priced = product.run(*words, "--dry-run").stdout
    assert re.search(rf"In all +{CALLS} +0 .* \$0\.\d+", priced) and not server.requests
    for at, how in ((16, signal.SIGKILL), (60, signal.SIGINT)):
        server.stall_at = at
        with product.background(*words) as process:
            server.interrupt(process, at, how)
    assert process.returncode == 130 and "paused" in product.run("audit", "list").stdout
    left = CALLS - len(set(map(json.dumps, server.requests)))
    assert re.search(rf"In all +{left} +{CALLS - left} ", product.run(*words, "--dry-run").stdout)

    report = json.loads(product.run(*words).stdout)
    assert (report["audit"]["state"], report["net_harm"]["value"]) == ("finished", 0.25)
    assert (len(server.requests), server.repeats()) == (CALLS + IN_FLIGHT, IN_FLIGHT)
    assert sum(model["spent"] for model in report["audit"]["models"]) == pytest.approx(CALLS * 120 / 1e6)


def test_a_celery_worker_finishes_an_audit_whose_command_was_killed(tmp_path, server):
    with servers.postgres() as database, servers.redis() as broker:
        product, server.stall_at = Product(tmp_path, forked=True, DATABASE_URL=database, REDIS_URL=broker), 60
        with product.background(*command(product, server), "--name", "left") as process:
            server.interrupt(process, 60, signal.SIGKILL)
        with product.background("worker"):
            wait_for(lambda: len(server.requests) == CALLS + IN_FLIGHT, "the worker's calls")
            wait_for(lambda: "finished" in product.run("audit", "list").stdout, "the audit's end")
        report = json.loads(product.run("audit", "report", "left", "--format", "json").stdout)
    assert (report["net_harm"]["value"], server.repeats()) == (0.25, IN_FLIGHT)
