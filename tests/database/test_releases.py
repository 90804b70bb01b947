"""Every stored release opens whole in this one, and its studies go on. Nothing in tests/releases may change."""

import csv
import io
import json
import sqlite3
from contextlib import closing
from importlib.metadata import version

import pytest
from django.db import connection

from annotation.audits.reporting import audit_report
from annotation.formats.snapshot_file import verified
from annotation.models import Audit, Flight, Judge, Study, Team
from annotation.services.access import holder_of
from annotation.services.backups.installation import restore_backup
from annotation.services.backups.schemas import scratch_database
from annotation.services.backups.unarchiving import unarchive_study
from annotation.services.database import prepare_database
from annotation.services.judges import resume_judge
from annotation.services.leases import WORKERS_PATIENCE
from annotation.services.prolific_access import token_problem
from annotation.services.reporting import study_report
from tests.support.copies import (
    backed_up,
    every_row,
    export_of,
    figures,
    stored_releases,
    unpacked,
    worked_out,
)
from tests.support.copies import home as home
from tests.support.copies import models as models
from tests.support.raters import SimulatedRater

each_release = pytest.mark.parametrize("release", stored_releases(), ids=lambda folder: folder.name)
# What a restore changes, as no worker of the old installation lives on.
RUNS = ("annotation_judge", "annotation_flight")
DJANGOS_OWN = ("django_migrations", "sqlite_sequence")


def raw_rows(path, columns=None):
    """Each table's columns, and its rows in those that are given."""
    with closing(sqlite3.connect(path)) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        columns = columns or {
            table: ", ".join(f'"{row[1]}"' for row in database.execute(f"PRAGMA table_info({table})"))
            for table in tables
            if table not in DJANGOS_OWN
        }
        return columns, {table: set(database.execute(f"SELECT {own} FROM {table}")) for table, own in columns.items()}


def cells(row, names):
    """PostgreSQL has its own order for an object's keys."""
    return {name: json.loads(row[name]) if row[name].startswith("{") else row[name] for name in names}


def check_exports(release):
    """A later export may have more columns."""
    for path in release.glob("*.csv"):
        stored = list(csv.DictReader(io.StringIO(path.read_bytes().decode(), newline="")))
        now = csv.DictReader(io.StringIO(export_of(Study.objects.get(slug=path.stem)), newline=""))
        assert stored and [cells(row, stored[0]) for row in now] == [cells(row, row) for row in stored], path.name


def check_reports(expected, slugs):
    for slug in slugs:
        assert figures(study_report(Study.objects.get(slug=slug))) == pytest.approx(expected["reports"][slug]), slug


def go_on(expected, models, later):
    person = expected["half_done_rater"]
    rater = SimulatedRater(person["link"])
    assert person["sees"] in rater.open().text
    assert rater.finish(lambda page: "yes").page.code == person["code"]
    assert SimulatedRater("/s/preference/?PROLIFIC_PID=newcomer").begin().finish().page.code

    half = expected["half_done_judge"]
    later(seconds=WORKERS_PATIENCE.total_seconds())
    judge = worked_out(resume_judge(Judge.objects.get(rater__study__slug=half["study"], rater__name=half["name"])))
    assert (judge.state, len(models.requests)) == ("finished", half["calls_left"])
    assert judge.unconfirmed == pytest.approx(0.25) and not Flight.objects.exists()


@pytest.mark.one_database
def test_this_release_is_stored():
    assert version("blindpanel") in [folder.name for folder in stored_releases()], "python -m tests.releases.store"


@each_release
def test_its_database_and_its_backup_hold_the_same_rows_and_go_on(release, tmp_path, home, models, later):
    expected, path = json.loads((release / "expected.json").read_text()), unpacked(release, tmp_path)
    columns, before = raw_rows(path)
    assert all(rows for table, rows in before.items() if table.startswith("annotation_"))
    with scratch_database(path):
        prepare_database()
        migrated, moving = every_row(), backed_up(tmp_path / "moving")
    for table, rows in raw_rows(path, columns)[1].items():
        assert before[table] <= rows, table

    restore_backup(verified(release / "installation.backup", "backup"), moved=True)
    for table, rows in every_row().items():
        assert table in RUNS or not table.startswith(("annotation_", "auth_user")) or rows == migrated[table], table
    assert (home / "secret_key").read_text().strip() == expected["secret_key"]
    assert {path.name for path in home.glob("*/*")} >= {"1-0123abcd", "lab--model"}

    if connection.vendor == "sqlite":  # the very file, as an upgrade finds it
        with closing(sqlite3.connect(path)) as stored:
            stored.backup(connection.connection)
    else:
        restore_backup(moving, replace=True, moved=True)
    check_exports(release)
    check_reports(expected, expected["reports"] if connection.vendor == "sqlite" else ["preference"])
    success = {name: one["success"]["value"] for name, one in audit_report(Audit.objects.get())["models"].items()}
    assert success == pytest.approx(expected["audit_success"])
    assert holder_of(expected["made_up_api_token"]) and token_problem(Team.objects.get()) is None
    go_on(expected, models, later)


@each_release
def test_its_archives_open_side_by_side_and_go_on(release, home, models, later):
    expected = json.loads((release / "expected.json").read_text())
    for path in sorted(release.glob("*.archive")):
        unarchive_study(verified(path, "archive"), moved=True)
    check_exports(release)
    go_on(expected, models, later)
