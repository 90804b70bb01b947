"""Backing up an installation and restoring it."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.sessions.models import Session
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from annotation.errors import UserError
from annotation.formats.snapshot_file import Writer, verified
from annotation.models import Assignment, BonusBatch, Flight, Judge, Rater, Rating, SignInLink, Study
from annotation.services import access, batches, bonuses, payment_lists
from annotation.services.backups.installation import others_are_connected, restore_backup
from annotation.services.backups.rows import TYPES, fields_of, kind_of
from annotation.services.backups.schemas import scratch_database, tables_after
from annotation.services.backups.unarchiving import unarchive_study
from annotation.services.leases import unattended
from annotation.services.payroll import payroll
from annotation.services.reporting import study_report
from tests.database.test_migrations import store_as_first_released
from tests.support.console import Researcher
from tests.support.copies import (
    backed_up,
    every_row,
    export_of,
    latest,
    on_an_empty_sqlite,
    rewritten,
    setting,
)
from tests.support.copies import home as home
from tests.support.paid_study import PaidStudy
from tests.support.raters import good_side
from tests.support.servers import wait_for
from tests.support.studies import mixed_pairs, pairs

pytestmark = pytest.mark.usefixtures("home")
once = pytest.mark.one_database
RATERS = 4


def stored():
    return verified(latest("installation.backup"), "backup")


@once
def test_every_kind_of_field_can_be_carried():
    assert {kind_of(field) for model in tables_after().values() for field in fields_of(model).values()} <= set(TYPES)


def test_a_backup_taken_under_load_restores_to_the_same_report(launch, arrive, tmp_path, monkeypatch):
    study = launch(mixed_pairs(400), raters_per_item=RATERS)
    raters = [arrive(f"?PROLIFIC_PID=person-{n}") for n in range(RATERS)]
    acknowledged, stop = [], threading.Event()

    def rate(number):
        try:
            while not stop.is_set() and (page := raters[number].page).is_rating:
                token = page.form("Submit")[1]["token"]
                assert raters[number].answer("neither" if len(acknowledged) % 5 == 0 else good_side(page)).status == 200
                acknowledged.append(token)
        finally:
            connection.close()

    def rows_while_people_answer(writer, table, *rest, write=Writer.rows):
        """However quick the machine, answers arrive between the tables, and none waits for the backup."""
        if table in ("annotation_study", "annotation_rater", "annotation_assignment"):
            so_far = len(acknowledged)
            wait_for(lambda: len(acknowledged) > so_far + RATERS, "more answers", every=0.005)
        write(writer, table, *rest)

    with ThreadPoolExecutor(RATERS) as pool, monkeypatch.context() as patch:
        crowd = pool.map(rate, range(RATERS))
        try:
            patch.setattr(Writer, "rows", rows_while_people_answer)
            wait_for(lambda: len(acknowledged) >= 40, "some answers", every=0.005)
            before, backup = set(acknowledged), backed_up(tmp_path / "backup")
        finally:
            stop.set()
        list(crowd)

    with on_an_empty_sqlite(tmp_path):
        restore_backup(backup)
        kept = dict(Rating.objects.values_list("assignment__token", "pk"))
        assert before <= kept.keys() < set(acknowledged)
        assert Assignment.objects.filter(state="done").count() == len(kept)
        assert sum(Rater.objects.values_list("judgments", flat=True)) == len(kept)
        copy = Study.objects.get()
        report, export = study_report(copy), export_of(copy)
    with transaction.atomic():
        Assignment.objects.filter(state="done").exclude(token__in=kept).update(state="expired")
        Rating.objects.exclude(pk__in=kept.values()).delete()
        assert export_of(study) == export and report["humans"]["alpha"]["n"] > 0
        assert study_report(study) == report
        transaction.set_rollback(True)

    restore_backup(backup, replace=True)
    assert export_of(Study.objects.get()) == export
    assert arrive("?PROLIFIC_PID=person-0").answer("1").is_rating and Rating.objects.count() == len(kept) + 1


def test_every_value_survives_a_trip_through_both_databases(tmp_path, home):
    restore_backup(stored(), moved=True)
    Rating.objects.filter(pk=Rating.objects.first().pk).update(seconds=0.1 + 0.2, reason="\\N\t\\ \r\n😀\u2028")
    Judge.objects.update(spent=1e-300, input_tokens=2**62, members=["null", None])
    rows, backup = every_row(), backed_up(tmp_path / "backup")
    assert backup.path.stat().st_mode & 0o777 == (home / "secret_key").stat().st_mode & 0o777 == 0o600
    with on_an_empty_sqlite(tmp_path):
        restore_backup(backup, moved=True)
        assert every_row() == rows
        back = backed_up(tmp_path / "back")
    restore_backup(back, replace=True, moved=True)
    assert every_row() == rows


@once
def test_data_is_replaced_only_on_request_and_is_backed_up_first(launch, arrive, home):
    access.new_sign_in_secret()  # as a first start does
    restore_backup(stored())
    launch(pairs(1))
    arrive().finish()
    rows = every_row()
    with pytest.raises(UserError, match=r"already holds data.*--replace"):
        restore_backup(stored())
    assert every_row() == rows

    replaced = restore_backup(stored(), replace=True).replaced
    assert replaced.parent == home and not Study.objects.filter(slug="study").exists()
    restore_backup(verified(replaced, "backup"), replace=True, moved=True)
    assert every_row() == rows


def test_another_connection_is_noticed():
    other = connection.copy()
    other.ensure_connection()
    try:
        with other.cursor() as cursor:
            cursor.execute("SELECT 1 FROM annotation_study")
        assert others_are_connected()
    finally:
        other.close()


def a_file(name):
    return lambda records: records.insert(1, {"file": name, "data": "eA=="})


def test_a_restore_that_fails_changes_nothing(launch, tmp_path, home):
    (home / "secret_key").write_text("own")
    for change, why in [
        (setting("rating", "assignment_id", 10**9), "do not fit"),
        (setting("rating", "step", "one"), "wrong kind"),
        (setting("item", "content", "{"), "do not fit"),
        (setting("item", "key", "\ud800"), "do not fit"),
        (setting("item", "position", 10**30), "do not fit"),
        (lambda records: records.pop(-2), "does not hold the rows"),
        (lambda records: records[-2].update(table="django_migrations"), "does not belong"),
        (lambda records: records[-2].update(columns=["x"] * len(records[-2]["columns"])), "columns"),
        (lambda records: records[0]["migrations"].append(["annotation", "9999_later"]), "newer Blindpanel"),
        (lambda records: records[0]["migrations"].pop(0), "has gaps"),
        *((a_file(name), "does not belong") for name in ("../out", "uploads/../../out", str(tmp_path / "out"))),
        *((a_file(name), "does not belong") for name in ("uploads/..", "blindpanel.sqlite3")),
    ]:
        with pytest.raises(UserError, match=why):
            restore_backup(verified(rewritten(stored().path, tmp_path / "bad", change), "backup"))
        assert not Study.objects.exists()
    launch(pairs(1))
    rows, late = every_row(), rewritten(stored().path, tmp_path / "bad", lambda records: records.pop(1))
    with pytest.raises(UserError, match="no secret key"):
        restore_backup(verified(late, "backup"), replace=True)
    assert every_row() == rows and (home / "secret_key").read_text() == "own"
    assert not (tmp_path / "out").exists() and not list(home.glob(".restoring*"))
    launch(pairs(1), slug="next")


@once
def test_a_paid_run_waits_for_its_owner_and_keeps_its_lost_calls_on_the_books():
    notes = restore_backup(stored()).notes
    judge = Judge.objects.get(rater__name="half")
    assert (judge.state, judge.worker, judge.unconfirmed) == ("paused", "", 0.25) and "Check its budget" in judge.note
    assert "Paused 1 run" in notes[0] and not unattended(Judge)
    assert not (Flight.objects.exists() or SignInLink.objects.exists() or Session.objects.exists())

    restore_backup(stored(), replace=True, moved=True)
    assert unattended(Judge) == [judge.pk]


def test_what_was_paid_after_the_backup_is_not_paid_again(tmp_path, fake_prolific):
    paid = PaidStudy(tmp_path, fake_prolific, raters_per_item=3)
    for _ in range(3):
        paid.work()
    [prepared] = bonuses.prepare(paid.study, ["rater-1"], by=paid.owner).batches
    [listed] = payment_lists.issue_lists(paid.study, ["rater-2"], by=paid.owner)
    backup = backed_up(tmp_path / "backup")
    bonuses.pay(prepared, total_cents=prepared.total_cents, by=paid.owner)

    assert "3 batches of payments may have been paid" in restore_backup(backup, replace=True).notes[0]
    assert [(one.owed, one.held) for one in payroll(paid.study)] == [(0, 14)] * 3
    prepared, listed, owed = BonusBatch.objects.order_by("pk")
    for attempt in (
        lambda: bonuses.pay(prepared, total_cents=prepared.total_cents, by=paid.owner),
        lambda: bonuses.prepare(paid.study, by=paid.owner),
        lambda: payment_lists.issue_lists(paid.study, by=paid.owner),
        lambda: payment_lists.batch_list(listed, form="prolific", by=paid.owner),
        lambda: batches.cancel(owed, by=paid.owner),
    ):
        with pytest.raises(UserError) as refusal:
            attempt()
        assert "sent to Prolific" not in str(refusal.value)
    assert "no reply" not in Researcher(paid.owner).open("/studies/study/payments/").text
    assert "may have been paid since" in Researcher(paid.owner).open(f"/studies/study/payments/{owed.pk}/").text
    batches.mark_paid(prepared, by=paid.owner)
    batches.cancel(owed, checked=True, by=paid.owner)
    assert sorted((one.paid, one.owed) for one in payroll(paid.study)) == [(0, 0), (0, 14), (14, 0)]


@once
def test_files_with_an_earlier_releases_tables_are_migrated_as_they_are_read(tmp_path, arrive, home):
    """At 0002, so that both a migration of data and migrations of tables come after it."""
    with scratch_database(tmp_path / "old.sqlite3"):
        store_as_first_released()
        executor = MigrationExecutor(connection)
        others = [key for key in executor.loader.graph.leaf_nodes() if key[0] != "annotation"]  # as in any real one
        executor.migrate([("annotation", "0002_teams_panels_and_checks"), *others])
        (home / "prices.toml").write_text("# mine")
        backup = backed_up(tmp_path / "backup")
    (home / "prices.toml").unlink()
    assert "annotation_audit" not in json.dumps(list(backup.totals))

    def as_archive(records):
        records[0] |= {"blindpanel": "archive", "about": {"slug": "study"}}
        records[:] = [record for record in records if "file" not in record]

    restore_backup(backup)
    archive = verified(rewritten(backup.path, tmp_path / "archive", as_archive), "archive")
    unarchive_study(archive, slug="again")
    assert (home / "prices.toml").read_text() == "# mine"
    assert list(Rater.objects.filter(kind="human").values_list("judgments", flat=True)) == [1, 1]
    assert export_of(Study.objects.get(slug="study")) == export_of(Study.objects.get(slug="again"))
    for slug in ("study", "again"):
        assert arrive("?PROLIFIC_PID=p", slug).answer("2").code == "PAID42"
