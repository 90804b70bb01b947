"""For tests of backups, archives and stored releases."""

import gzip
import hashlib
import io
import json
import os
import shutil
import socket
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import pytest
from django.core.management.color import no_style
from django.db import connection

from annotation.formats.exports import EXPORTERS
from annotation.formats.snapshot_file import kind_of, verified
from annotation.services.backups.archiving import write_archive
from annotation.services.backups.installation import write_backup
from annotation.services.backups.private_file import private_file
from annotation.services.backups.schemas import scratch_database, tables_after, up_to_date
from annotation.services.database import prepare_database
from annotation.services.exporting import Selection, ratings_table
from annotation.services.judging import work_batch
from tests.releases.store import SECRET_KEY
from tests.support.fake_openai import billed, completion, prefers_good

RELEASES = Path(__file__).parents[1] / "releases"
# A judge's address is part of what it is, so a stored one needs an address that outlasts any port.
JUDGE_HOST = "judge.invalid"
JUDGE_URL = f"http://{JUDGE_HOST}/v1"


def stored_releases():
    """Oldest first."""
    folders = (path.parent for path in RELEASES.glob("*/expected.json"))
    return sorted(folders, key=lambda folder: [int(part) for part in folder.name.split(".")])


@cache
def latest(name):
    """With today's tables, so that a new migration neither slows nor changes the tests that build on it."""
    path = stored_releases()[-1] / name
    if (kind := kind_of(path)) is None:
        return path
    with up_to_date(verified(path, kind)) as current:
        return Path(shutil.copyfile(current.path, Path(_scratch().name, name)))


@cache
def _scratch():
    return TemporaryDirectory()


def unpacked(release, folder):
    (path := folder / "stored.sqlite3").write_bytes(gzip.decompress((release / "blindpanel.sqlite3.gz").read_bytes()))
    return path


@contextmanager
def on_an_empty_sqlite(folder):
    """Emptying a stored one saves the seconds that migrating takes."""
    with scratch_database(unpacked(stored_releases()[-1], folder)):
        prepare_database()
        connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(tables_after())))
        yield


@contextmanager
def serving_judges(server):
    """JUDGE_URL leads to this fake."""
    real = socket.getaddrinfo

    def resolve(host, port, *more, **options):
        return real(*(("127.0.0.1", server.server_port) if host == JUDGE_HOST else (host, port)), *more, **options)

    def reply(prompt):
        answer = prefers_good(prompt) if "GOOD" in prompt else completion("No" if len(prompt) % 3 else "Yes")
        return billed(answer, 100, 1)

    server.reply = reply
    with mock.patch("socket.getaddrinfo", resolve), mock.patch.dict(os.environ, no_proxy="*", NO_PROXY="*"):
        yield server


def worked_out(judge):
    while work_batch(judge.pk, "tester"):
        pass
    judge.refresh_from_db()
    return judge


def backed_up(path):
    with private_file(path, "backup") as file:
        write_backup(file)
    return verified(path, "backup")


def archived(study, path):
    with private_file(path, "archive") as file:
        write_archive(study, file)
    return verified(path, "archive")


def export_of(study, format="csv"):
    file = io.BytesIO()
    EXPORTERS[format](ratings_table(study, Selection(include_late=True, include_excluded=True)), file)
    return file.getvalue().decode()


def every_row():
    """As the ORM reads them, which the code under test does not use."""
    return {
        table: [
            {name: bytes(value) if isinstance(value, memoryview) else value for name, value in row.items()}
            for row in model._base_manager.order_by("pk").values()
        ]
        for table, model in tables_after().items()
    }


def figures(report):
    """The documented estimates' values. Intervals are left out, as their method may improve."""
    found = {f"humans.{name}": report["humans"][name] for name in ("alpha", "fleiss_kappa", "ac1", "raw_agreement")}
    for name, judge in report["judges"].items():
        found |= {f"judges.{name}.{key}": judge[key] for key in ("accuracy", "kappa")}
    return {f"{name}.{part}": one[part] for name, one in found.items() for part in ("value", "n")}


def rewritten(source, path, change):
    """With a right checksum. `change` edits the list of records, from the header to the totals."""
    records = [json.loads(line) for line in gzip.decompress(source.read_bytes()).splitlines()[:-1]]
    change(records)
    body = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records).encode()
    path.write_bytes(gzip.compress(body + b'{"sha256":"%s"}\n' % hashlib.sha256(body).hexdigest().encode(), 1))
    return path


def setting(table, column, value, row=0):
    """A change for `rewritten`."""

    def change(records):
        record = next(record for record in records if record.get("table") == f"annotation_{table}")
        record["rows"][row][record["columns"].index(column)] = value

    return change


@pytest.fixture
def home(tmp_path, settings, monkeypatch):
    """A restore writes to it. The secret key is the stored releases', as after a restart."""
    settings.HOME, settings.SECRET_KEY = tmp_path / "home", SECRET_KEY
    settings.HOME.mkdir()
    monkeypatch.setenv("BLINDPANEL_HOME", str(settings.HOME))
    return settings.HOME


@pytest.fixture
def models(fake_openai):
    with serving_judges(fake_openai):
        yield fake_openai
