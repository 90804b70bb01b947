"""Real servers on loopback, started and stopped by the tests."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg
import redis as redis_client

from tests.support.needs import lacking, program


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, what, *, seconds=120, every=0.1, ignoring=()):
    """The deadline only keeps a broken run from hanging; no test is about speed."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if result := condition():
                return result
        except ignoring:
            pass
        time.sleep(every)
    raise TimeoutError(f"gave up waiting for {what}")


@contextmanager
def running(command, *, stop=signal.SIGTERM, **options):
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([str(part) for part in command], **quiet | options)
    try:
        yield process
    finally:
        process.send_signal(stop)
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def postgres_folder():
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")]
    return next((Path(path).resolve().parent for path in found if path), None)


class Postgres:
    """One cluster, which can be stopped and started again at the same `url`."""

    def __init__(self, command, url, account):
        self.command, self.url, self.account = command, url, account
        self._running = ExitStack()

    def start(self):
        self.process = self._running.enter_context(running(self.command, stop=signal.SIGINT, **self.account))
        wait_for(lambda: psycopg.connect(self.url), "PostgreSQL", ignoring=psycopg.OperationalError).close()

    def stop(self, *, crash=False):
        """A crash is PostgreSQL's immediate mode: no checkpoint, so the next start replays the log."""
        if crash:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait(120)
        self._running.close()


@contextmanager
def postgres_server(*, tables_in=None, durable=False):
    """`tables_in` is a folder for all but the write-ahead log. `durable` leaves PostgreSQL its own defaults."""
    programs = postgres_folder() or lacking("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory(prefix="blindpanel-postgres-") as folder:
        account = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            account |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
        data, port = f"{tables_in or folder}/data", free_port()
        options = ["--username=tester", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        options += [f"--waldir={folder}/wal"] if tables_in else []
        subprocess.run([programs / "initdb", *options, data], check=True, capture_output=True, **account)
        command = [programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", folder]
        # No fsync. And statistics taken between tests would have it plan the next one's queries for empty tables.
        command += [] if durable else ["-F", "-c", "autovacuum=off"]
        server = Postgres(command, f"postgresql://tester@127.0.0.1:{port}/postgres", account)
        try:
            server.start()
            yield server
        finally:
            server.stop()


@contextmanager
def postgres(**options):
    """Gives a DATABASE_URL."""
    with postgres_server(**options) as server:
        yield server.url


@contextmanager
def redis(port=None):
    """Gives a REDIS_URL. Nothing is saved, so a restart loses every message."""
    port = port or free_port()
    with running([program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]):
        with redis_client.Redis("127.0.0.1", port) as client:
            wait_for(client.ping, "Redis", ignoring=redis_client.ConnectionError)
        yield f"redis://127.0.0.1:{port}/0"
