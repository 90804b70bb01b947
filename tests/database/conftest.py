"""These tests run twice, on SQLite and on PostgreSQL, with real commits unless their file says otherwise."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from annotation.audits.running import work_audit
from annotation.audits.starting import start_audit
from annotation.formats.ratings_table import write_csv
from annotation.services.exporting import Selection, ratings_table
from annotation.services.judges import start_judge
from annotation.services.judging import work_batch
from annotation.services.launching import launch_study
from judges import backoff
from tests.support.raters import SimulatedRater
from tests.support.studies import write_study


@pytest.fixture(autouse=True)
def _database(transactional_db):
    pass


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(backoff, "FIRST_WAIT", 0.01)


@pytest.fixture
def launch(tmp_path):
    return lambda items, **settings: launch_study(write_study(tmp_path, items, **settings)).study


@pytest.fixture
def arrive():
    """A new browser at the study's link, taken as far as its first item."""
    return lambda query="", slug="study", survey=(): SimulatedRater(f"/s/{slug}/{query}").begin(*survey)


@pytest.fixture
def exported():
    def exported(study, **options):
        text = io.StringIO(newline="")
        write_csv(ratings_table(study, Selection(**options)), text)
        return list(csv.DictReader(io.StringIO(text.getvalue(), newline="")))

    return exported


@pytest.fixture
def judge(fake_openai, transactional_db):
    """Runs a judge until it finishes or pauses."""

    def judge(study, *, model="openai/fake", base_url=fake_openai.url, **options):
        run = start_judge(study, model, base_url=base_url, **options)
        while work_batch(run.pk, "tester"):
            pass
        run.refresh_from_db()
        return run

    return judge


@pytest.fixture
def run_audit(transactional_db):
    """Runs an audit until it finishes or pauses."""

    def run_audit(plan, **options):
        audit = start_audit(plan, **options)
        work_audit(audit.pk, "tester")
        audit.refresh_from_db()
        return audit

    return run_audit


@pytest.fixture
def later(monkeypatch):
    """Moves the clock on."""

    def later(**duration):
        before = timezone.now
        monkeypatch.setattr(timezone, "now", lambda: before() + timedelta(**duration))

    return later


@pytest.fixture
def at_once(transactional_db):
    """Runs each function in a thread with its own connection, all released together."""

    def at_once(*functions):
        barrier = Barrier(len(functions))

        def run(function):
            barrier.wait()
            try:
                return function()
            finally:
                connection.close()

        with ThreadPoolExecutor(len(functions)) as pool:
            return list(pool.map(run, functions))

    return at_once
