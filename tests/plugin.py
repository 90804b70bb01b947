"""Sets Django up on a throwaway home, on SQLite or, with --postgres, on a PostgreSQL of the suite's own.

A plugin, not a conftest, as it must run before any conftest imports a model.
"""

import gc
import os
import signal
import tempfile
from contextlib import ExitStack
from functools import cache

import django
import pytest
import typer.testing
from hypothesis import settings as hypothesis_settings

from tests.support import servers
from tests.support.fake_openai import FakeOpenAI
from tests.support.fake_prolific import FakeProlific, no_prolific
from tests.support.needs import in_ci

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
hypothesis_settings.load_profile("seeded")
OUTSIDE_SETTINGS = ("DATABASE_URL", "REDIS_URL", "BLINDPANEL_URL", "OPENAI_API_KEY", "OPENAI_BASE_URL")
OUTSIDE_SETTINGS += ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL")
OUTSIDE_SETTINGS += tuple(name for name in os.environ if name.startswith("BLINDPANEL_"))


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="use PostgreSQL in place of SQLite")
    parser.addoption("--pin", action="store_true", help="add what is new to tests/releases/interface")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its servers are stopped, as after Ctrl-C
    stack = ExitStack()
    early_config.add_cleanup(stack.close)
    for name in OUTSIDE_SETTINGS:
        os.environ.pop(name, None)
    os.environ |= no_prolific()
    home = os.environ["BLINDPANEL_HOME"] = stack.enter_context(tempfile.TemporaryDirectory(prefix="blindpanel-"))
    if early_config.known_args_namespace.postgres and servers.postgres_folder():
        os.environ["DATABASE_URL"] = stack.enter_context(servers.postgres())
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does
    gc.set_threshold(10_000)  # likewise
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # or a model's idle threads spin on the other tests' core
    os.environ["DJANGO_SETTINGS_MODULE"] = "annotation.settings"
    django.setup()
    from django.conf import settings

    _stop_refilling_permissions()
    typer.testing._get_command = cache(typer.testing._get_command)  # or each call builds every command again
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # the real one is slow by design
    if "DATABASE_URL" in os.environ:
        _empty_tables_by_deleting()
    else:
        # A file, as in production: threads do not lock an in-memory database in the same way.
        settings.DATABASES["default"].setdefault("TEST", {})["NAME"] = f"{home}/test.sqlite3"
        # Like the suite's PostgreSQL, it need not survive a power cut. The real command keeps its own setting.
        settings.DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"


def _empty_tables_by_deleting():
    """Django's TRUNCATE makes new files for every table and index, which takes longer than most tests."""
    from django.db.backends.postgresql.operations import DatabaseOperations

    def deletions(self, style, tables, **_):
        return ["".join(f"DELETE FROM {self.quote_name(table)};" for table in tables)]

    DatabaseOperations.sql_flush = deletions


def _stop_refilling_permissions():
    """Django would write these rows again after every test, and nothing reads them."""
    from django.contrib.contenttypes.management import create_contenttypes
    from django.db.models.signals import post_migrate

    post_migrate.disconnect(create_contenttypes)
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")


def pytest_configure(config):
    config.addinivalue_line("markers", "one_database: checks nothing that depends on the database, so runs on SQLite")


def pytest_collection_modifyitems(config, items):
    if config.getoption("postgres"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("one_database")])
        items[:] = [item for item in items if not item.get_closest_marker("one_database")]
    # The slow files go first, so that both workers end on short ones at about the same time.
    items.sort(key=lambda item: item.path.parent.name != "system")
    if config.getoption("postgres") and not servers.postgres_folder():
        if in_ci():
            raise pytest.UsageError("PostgreSQL is not installed")
        for item in items:
            item.add_marker(pytest.mark.skip(reason="PostgreSQL is not installed"))


def pytest_collection_finish():
    gc.freeze()  # the libraries' objects, which every full collection would search again


@pytest.fixture
def fake_openai():
    with FakeOpenAI() as server:
        yield server


@pytest.fixture
def fake_prolific(monkeypatch):
    with FakeProlific() as server:
        monkeypatch.setenv("PROLIFIC_API_URL", server.url)
        yield server
