"""Judges' runs among real processes that are killed, and servers that fail."""

import json
import os
import random
import re
import signal
import threading
from collections import Counter
from contextlib import ExitStack

import pytest

from tests.support import servers
from tests.support.fake_openai import HANG_UP, billed, completion, failure, prefers_good
from tests.support.product import Product
from tests.support.servers import free_port, wait_for
from tests.support.studies import mixed_pairs, pairs

TIMEOUT = 10
# A call's fate, with its weight among 1,000 and the status that it must end in.
FATES = {
    "plain": (780, "answered"),
    "429 once": (50, "answered"),
    "500 once": (50, "answered"),
    "hang-up once": (10, "answered"),
    "timeout once": (3, "answered"),
    "refusal": (30, "refused"),
    "cut off": (30, "cut_off"),
    "empty": (30, "unparseable"),
    "too long": (10, "too_long"),
    "500 always": (7, "error"),
}


class Unreliable:
    """Whatever comes with a failure is the wrong letter, so that reading it as a verdict would show."""

    def __init__(self):
        self.seen, self.delivered = Counter(), Counter()
        self.open = threading.Event()
        self.stall_at = 1500

    @staticmethod
    def fate(item, good_first):
        weights = [weight for weight, _ in FATES.values()]
        return random.Random(f"{item}/{good_first}").choices(list(FATES), weights)[0]

    def __call__(self, prompt):
        call = int(re.search(r"Request (\d+)", prompt)[1]), prompt.index("GOOD") < prompt.index("POOR")
        self.seen[call] += 1
        fate, wrong = self.fate(*call), "B" if call[1] else "A"
        if len(self.seen) > self.stall_at:
            self.open.wait(120)
        if fate == "500 always" or (fate.endswith("once") and self.seen[call] == 1):
            if fate == "timeout once":
                threading.Event().wait(TIMEOUT + 1)
                return completion(wrong)
            return HANG_UP if fate == "hang-up once" else failure(int(fate[:3]), wrong)
        if fate == "too long":
            return failure(400, wrong, code="context_length_exceeded")
        self.delivered[call] += 1
        spoilt = {"refusal": {"refusal": "No."}, "cut off": {"finish": "length"}}
        if fate in spoilt:
            return completion(wrong, top={wrong: 0.9}, **spoilt[fate])
        return completion("") if fate == "empty" else prefers_good(prompt)


def test_2000_pairs_finish_with_no_wrong_label_across_a_killed_worker_and_a_restart_of_redis(tmp_path, fake_openai):
    port, server = free_port(), Unreliable()
    fake_openai.reply = server
    command = ("judge", "study", "openai/m", "--base-url", fake_openai.url, "--timeout", TIMEOUT)
    with servers.postgres() as database, ExitStack() as stack, ExitStack() as first_redis:
        broker = first_redis.enter_context(servers.redis(port))
        product = Product(tmp_path, forked=True, DATABASE_URL=database, REDIS_URL=broker)
        product.launch(mixed_pairs(2000))
        doomed, judging = (stack.enter_context(product.background(*words)) for words in (["worker"], command))
        wait_for(lambda: server.seen, "the first call")
        stack.enter_context(product.background("worker"))
        wait_for(lambda: len(server.seen) > server.stall_at, "calls in flight", seconds=300)
        os.killpg(doomed.pid, signal.SIGKILL)
        first_redis.close()
        server.open.set()
        with servers.redis(port):
            assert judging.wait(400) == 0, judging.output()
            stack.close()
        rows, statuses = product.export(), product.report()["judges"]["openai/m"]["statuses"]

    assert len(rows) == 4000
    for row in rows:
        good = "a" if int(row["item"]) % 2 else "b"
        status = FATES[server.fate(int(row["item"]), row["order"][0] == good)][1]
        assert (row["status"], row["label"]) == (status, good if status == "answered" else "")
    assert statuses == Counter(row["status"] for row in rows)
    assert set(statuses) == {status for _, status in FATES.values()}
    assert 0 < server.delivered.total() - len(server.delivered) <= 32


def test_four_workers_that_take_over_in_turn_spend_most_of_a_budget_and_no_more(product, fake_openai):
    product.launch(pairs(600))
    limits = ("--budget", 0.4, "--price", "1,1", "--concurrency", 4)  # 800 calls' worth
    command = ("judge", "study", "openai/m", "--base-url", fake_openai.url, *limits)
    processes, killed, lock = {}, set(), threading.Lock()

    def callers():
        """Each process has a key of its own."""
        return Counter(headers["authorization"].removeprefix("Bearer ") for headers in fake_openai.headers)

    def kill_each_but_the_last_at_its_fiftieth_call(prompt):
        with lock:
            for key, count in callers().items():
                if count >= 50 and key not in killed and len(killed) < 4:
                    killed.add(key)
                    processes[key].kill()
        return billed(prefers_good(prompt), 499, 1)

    def run():
        return json.loads(product.run("judges", "study", "--format", "json").stdout)[0]

    fake_openai.reply = kill_each_but_the_last_at_its_fiftieth_call
    with ExitStack() as stack:
        for number, words in enumerate([command, *[["worker"]] * 4]):
            key = product.env["OPENAI_API_KEY"] = f"key-of-process-{number}"
            processes[key] = stack.enter_context(product.background(*words))
        wait_for(lambda: len(callers()) == 5 and len(fake_openai.requests) > 700, "each to have had the run")
        wait_for(lambda: "budget" in run()["note"], "the budget", every=1)
    assert 0.9 * 0.4 <= len(fake_openai.requests) * 500 / 1e6 <= 0.4
    kept = [path.read_bytes() for path in product.folder.rglob("*") if path.is_file()]
    assert not any(b"key-of-process" in content for content in kept)


@pytest.mark.parametrize("interruption", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_judge_resumes_and_repeats_only_calls_in_flight(product, fake_openai, interruption):
    product.launch(pairs(50))
    command, release = ("judge", "study", "openai/m", "--base-url", fake_openai.url), threading.Event()

    def stall_after_twenty(prompt):
        if fake_openai.prompts.index(prompt) >= 20:
            release.wait(120)
        return prefers_good(prompt)

    fake_openai.reply = stall_after_twenty
    with product.background(*command) as judging:
        wait_for(lambda: len(fake_openai.requests) == 20 + 32, "every place to be taken")
        judging.send_signal(interruption)
        if interruption == signal.SIGINT:
            wait_for(lambda: "Ctrl-C again" in judging.output(), "the signal to arrive")
        release.set()
        assert judging.wait(120) != 0
    product.run(*command)
    assert [row["label"] for row in product.export()] == ["a"] * 100
    assert len(fake_openai.requests) == (100 if interruption == signal.SIGINT else 132)


def test_a_second_ctrl_c_leaves_the_run_paused(product, fake_openai):
    product.launch(pairs(5))
    release = threading.Event()
    fake_openai.reply = lambda prompt: release.wait(120) and prefers_good(prompt)
    with product.background("judge", "study", "openai/m", "--base-url", fake_openai.url) as judging:
        wait_for(lambda: fake_openai.requests, "a call")
        judging.send_signal(signal.SIGINT)
        wait_for(lambda: "Ctrl-C again" in judging.output(), "the offer")
        judging.send_signal(signal.SIGINT)
        assert judging.wait(60) == 130
    release.set()
    assert product.report()["judges"]["openai/m"]["state"] == "paused"
