"""The installed command, run as a user would run it, on a home of its own."""

import csv
import io
import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import requests

from tests.support import forking
from tests.support.fake_prolific import no_prolific
from tests.support.servers import running, wait_for
from tests.support.studies import write_study


@cache
def _empty_database():
    with TemporaryDirectory() as folder:
        Product(Path(folder)).run("signin")
        return Path(folder, "home", "blindpanel.sqlite3").read_bytes()


class Product:
    def __init__(self, folder, *, command=None, forked=False, **settings):
        """With `forked`, `run` saves the libraries' imports. What runs in the background always starts afresh."""
        self.folder, self.forked = folder, forked
        folder.mkdir(exist_ok=True)
        self.command = command or Path(sys.executable).with_name("blindpanel")
        inherited = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
        self.env = {**inherited, **no_prolific(), "BLINDPANEL_HOME": str(folder / "home"), **settings}
        self.logs = []

    def run(self, *arguments, check=True):
        command = [self.command, *map(str, arguments)]
        if arguments[:1] == ("audit",):
            self._skip_migrating()
        run = forking.run if self.forked else partial(subprocess.run, capture_output=True, text=True)
        done = run(command, env=self.env, cwd=self.folder, timeout=900)
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode == 0) == check, done.stderr
        return done

    def refused(self, *arguments):
        return self.run(*arguments, check=False).stderr

    def launch(self, items, **settings):
        """Gives the raters' link."""
        self._skip_migrating()
        return self.run("launch", write_study(self.folder, items, **settings)).stdout.strip()

    def _skip_migrating(self):
        """A copy of an empty database saves seconds. Tests that begin with another command still migrate."""
        database = Path(self.env["BLINDPANEL_HOME"], "blindpanel.sqlite3")
        if "DATABASE_URL" not in self.env and not database.exists():
            database.parent.mkdir(exist_ok=True)
            database.write_bytes(_empty_database())

    def report(self, slug="study"):
        return json.loads(self.run("report", slug, "--format", "json").stdout)

    def export(self, slug="study"):
        return list(csv.DictReader(io.StringIO(self.run("export", slug).stdout)))

    @contextmanager
    def background(self, *arguments):
        """Gives the process, with `output()` for all it has printed."""
        log = self.folder / f"process-{len(self.logs)}.log"
        self.logs.append(log)
        options = {"env": self.env, "cwd": self.folder, "stderr": subprocess.STDOUT, "start_new_session": True}
        with log.open("w") as file, running([self.command, *arguments], stdout=file, **options) as process:
            process.output = log.read_text
            yield process

    @contextmanager
    def serving(self, command="serve", port=0):
        """Gives the process once it is ready, with its `address`."""
        if command == "serve":
            self._skip_migrating()
        with self.background(command, "--port", port) as process:

            def address():
                assert process.poll() is None, process.output()
                return f"http://127.0.0.1:{port}" if port else re.search(r"http://[\d.:]+", process.output())[0]

            process.address = wait_for(address, "the server's address", ignoring=TypeError)
            ready = lambda: requests.get(f"{process.address}/healthz", timeout=60).ok  # noqa: E731
            wait_for(ready, "the server", ignoring=requests.ConnectionError)
            yield process
