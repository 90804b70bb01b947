"""A running Blindpanel with a crowd and a judge at work, and the ways to break it. Each mends what it broke."""

import os
import random
import re
import signal
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support import servers
from tests.support.fake_openai import FakeOpenAI, prefers_good
from tests.support.faults import disks
from tests.support.faults.crowd import Crowd
from tests.support.faults.tally import discrepancies
from tests.support.product import Product
from tests.support.servers import free_port, wait_for
from tests.support.studies import mixed_pairs

RATERS_PER_ITEM = 3
CALL_SECONDS = 1  # so that the judge always has calls in flight, and lasts the whole run
TRIES = 30
TRACEBACK = re.compile(r'^Traceback|"error": "')  # Python's own, or a record with an exception


@contextmanager
def busy_site(folder, *, postgres, raters=8, items=1500, megabytes=96):
    """On SQLite with the embedded worker, or on PostgreSQL with Redis and a Celery worker.

    The database is on a small disk where one may be mounted.
    """
    with ExitStack() as stack:
        site = Site(stack, folder, postgres=postgres, disk=stack.enter_context(disks.small_disk(megabytes)))
        site.open(raters, items)
        yield site


class Site:
    run_up = 0.02  # the most seconds of full load before a kill

    def __init__(self, stack, folder, *, postgres, disk):
        self.stack, self.disk, self.port, self.redis_port = stack, disk, free_port(), free_port()
        self.random, self.kills, self.rows = random.Random(0), Counter(), None
        self.model = stack.enter_context(FakeOpenAI())
        self.model.reply = lambda prompt: time.sleep(CALL_SECONDS) or prefers_good(prompt)
        self.postgres = stack.enter_context(servers.postgres_server(tables_in=disk)) if postgres else None
        self._redis, self._server, self._worker, self._crowd = (stack.enter_context(ExitStack()) for _ in range(4))
        if postgres:
            settings = {"DATABASE_URL": self.postgres.url, "REDIS_URL": self._start_redis()}
        else:
            settings = {"BLINDPANEL_HOME": str(disk / "home")} if disk else {}
        self.product = Product(folder, **settings)

    def open(self, raters, items):
        self.product.launch(mixed_pairs(items), raters_per_item=RATERS_PER_ITEM, ask_reason=True)
        self._start_server()
        if self.postgres:
            self._start_worker()
        judge = ("judge", "study", "openai/m", "--base-url", self.model.url, "--concurrency", 2)
        with self.product.background(*judge) as command:
            self.wait_for_judge()
            command.kill()  # which leaves the run to the worker
        self.crowd = self._crowd.enter_context(Crowd(self.port, "study", raters))
        with self.crowd.rush():
            pass

    def kill_server(self):
        """Its whole process group: gunicorn's master, its workers and, on SQLite, the judge's worker."""

        def kill(leader):
            os.killpg(leader, signal.SIGKILL)
            self._server.close()
            wait_for(lambda: not group_of(leader), "the port to be free")
            self._start_server()

        self._kill_mid_answer("server", lambda: self.server.pid, kill)

    def kill_web_worker(self):
        def oldest():
            """Its replacement takes a moment to get its share of the crowd."""
            return self.crowd.wait_for(lambda: self._children(judging=False), "a web worker")[0]

        def kill(victim):
            os.kill(victim, signal.SIGKILL)
            wait_for(lambda: victim not in group_of(self.server.pid), "its end", every=0.05)

        self._kill_mid_answer("web worker", oldest, kill)

    def kill_judge_worker(self):
        self.wait_for_judge()
        with self.crowd.rush():
            self.crowd.wait_until_posting()
            [victim] = [self.worker.pid] if self.postgres else self._children(judging=True)
            os.kill(victim, signal.SIGKILL)
        if self.postgres:
            self._worker.close()
            self._start_worker()
        self.wait_for_judge()  # a worker that found no database at its start would leave, like any command
        self.kills["judge worker"] += 1

    def restart_postgres(self, *, crash, seconds=0):
        """It stays down until a rater's answer has been put off, and for `seconds` more."""
        with self.crowd.rush():
            self.crowd.wait_until_posting()
            before = self._put_off()
            self.postgres.stop(crash=crash)
            self.crowd.wait_for(lambda: self._put_off() > before, "the outage page")
            time.sleep(seconds)
            self.postgres.start()
            mended = time.monotonic()
        return time.monotonic() - mended

    def restart_redis(self):
        """Everyone is served while it is down. It comes back empty."""
        with self.crowd.rush():
            self.crowd.wait_until_posting()
            self._redis.close()
        self._start_redis()

    def fill_disk(self, *, quota=False):
        """Until each rater could have been put off twice. Nothing is restarted. A quota cannot bind PostgreSQL."""
        self.wait_for_judge()
        processes = group_of(self.server.pid)
        with self.crowd.rush():
            enough = self._put_off() + 2 * len(self.crowd.raters)
            with disks.over_quota(processes) if quota else disks.filled(self.disk) as keep_full:
                self.crowd.wait_for(lambda: keep_full() or self._put_off() >= enough, "the outage page")
            mended = time.monotonic()
        assert group_of(self.server.pid) == processes, "a process died for want of room"
        return time.monotonic() - mended

    def wait_for_judge(self):
        """More calls than a dead worker could have had on their way."""
        enough = len(self.model.requests) + 3
        wait_for(lambda: len(self.model.requests) >= enough, "the judge to go on")

    def finish(self):
        """Sends the crowd home, and gives all that is wrong with the export and the logs."""
        self.wait_for_judge()
        self._crowd.close()
        self.rows = self.product.export()
        found = discrepancies(self.crowd.answers, self.rows, raters_per_item=RATERS_PER_ITEM)
        judged = [row for row in self.rows if row["kind"] == "model"]
        if wrong := [row for row in judged if row["label"] != "ba"[int(row["item"]) % 2]]:
            found["judged wrongly"] = wrong
        if not judged or len(judged) != len({(row["item"], row["order"]) for row in judged}):
            found["judged twice or never"] = len(judged)
        lines = [line for log in self.product.logs for line in log.read_text().splitlines()]
        if tracebacks := [line for line in lines if TRACEBACK.search(line)]:
            found["tracebacks"] = tracebacks[:5]
        return found

    def _kill_mid_answer(self, kind, choose, kill):
        """A kill counts only if it cut off an answer that had been sent."""
        for _ in range(TRIES):
            before, victim = self.crowd.met("POST cut"), choose()
            with self.crowd.rush():
                self.crowd.wait_until_posting()
                time.sleep(self.random.uniform(0, self.run_up))  # to land in any part of a request
                kill(victim)
            if self.crowd.met("POST cut") > before:
                self.kills[kind] += 1
                return
        raise AssertionError(f"{TRIES} kills of a {kind} met no answer on its way")

    def _put_off(self):
        return self.crowd.met("POST 503") + self.crowd.met("GET 503")

    def _children(self, *, judging):
        def is_judging(process):
            return Path(f"/proc/{process}/cmdline").read_bytes().endswith(b"worker\0")

        return [one for one in group_of(self.server.pid) if one != self.server.pid and is_judging(one) == judging]

    def _start_server(self):
        self.server = self._server.enter_context(self.product.serving(port=self.port))

    def _start_worker(self):
        self.worker = self._worker.enter_context(self.product.background("worker"))

    def _start_redis(self):
        return self._redis.enter_context(servers.redis(self.redis_port))


def group_of(leader):
    """The living processes of a group that these tests started."""
    found = []
    for process in (int(path.name) for path in Path("/proc").glob("[0-9]*")):
        try:
            if os.getpgid(process) == leader and ") Z " not in Path(f"/proc/{process}/stat").read_text():
                found.append(process)
        except OSError:  # it has just ended
            continue
    return sorted(found)
