"""Moving one study to another installation."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.apps import apps
from django.db import connection
from typer.testing import CliRunner

from annotation.cli import app
from annotation.errors import UserError
from annotation.formats.snapshot_file import verified
from annotation.models import Assignment, AuditStudy, BonusBatch, Judge, ModelCall, Rating, Study, Team
from annotation.services.backups import arriving
from annotation.services.backups.archiving import CARRIED, LEFT_OUT
from annotation.services.backups.installation import restore_backup
from annotation.services.backups.unarchiving import unarchive_study
from annotation.services.judges import reopen, resume_judge
from annotation.services.leases import unattended
from annotation.services.payroll import payroll
from annotation.services.reporting import study_report
from annotation.services.rereading import reread_judge
from judges.settings import JudgeSettings
from tests.support.copies import (
    archived,
    every_row,
    export_of,
    latest,
    on_an_empty_sqlite,
    rewritten,
    setting,
    worked_out,
)
from tests.support.copies import home as home
from tests.support.fake_openai import completion
from tests.support.raters import SimulatedRater
from tests.support.studies import pairs

pytestmark = pytest.mark.usefixtures("home")
once = pytest.mark.one_database


def stored(slug):
    return verified(latest(f"{slug}.archive"), "archive")


def restore_all():
    restore_backup(verified(latest("installation.backup"), "backup"), moved=True)


def labels(judge):
    return set(Rating.objects.filter(assignment__rater=judge.rater).values_list("label", flat=True))


@once
def test_every_table_is_carried_or_listed_as_left_out():
    assert sorted([*CARRIED, *LEFT_OUT], key=str) == sorted(apps.get_app_config("annotation").get_models(), key=str)
    order = list(CARRIED)
    for at, model in enumerate(order):
        for field in model._meta.concrete_fields:
            assert field.related_model in (None, *order[:at]) or field is Study.team.field, field


@once
def test_the_commands_say_what_a_file_holds(launch, tmp_path):
    def said(*arguments):
        done = CliRunner().invoke(app, list(map(str, arguments)))
        return done.output + str(done.exception or "")

    launch(pairs(2))
    Team.objects.create(name="Lab")
    archive, backup = tmp_path / "a", tmp_path / "b"
    assert "1 study, 2 items. The file holds raters' platform ids" in said("archive", "study", archive)
    assert "Keep the file private" in said("backup", backup)
    assert "A whole archive of study" in said("unarchive", archive, "--check")
    assert "A whole backup: 1 study, 2 items" in said("restore", backup, "--check")
    assert "Use `blindpanel unarchive`" in said("restore", archive) and Study.objects.count() == 1
    assert "/s/twin/" in said("unarchive", archive, "--slug", "twin", "--team", "Lab")
    assert Study.objects.get(slug="twin").team.name == "Lab"

    Study.objects.all().delete()  # as if the disk were lost
    assert "still holds 1 study, 2 items" in said("backup", backup)
    assert "A whole backup: 1 study" in said("restore", backup, "--check")
    for _ in range(2):
        assert "Backed up no studies" in said("backup", tmp_path / "new")


def test_a_study_goes_to_sqlite_and_back_whole(tmp_path, launch, arrive):
    restore_all()
    study = Study.objects.get(slug="preference")
    Judge.objects.filter(state="running").update(state="paused")
    facts = lambda own: (own.created_at, own.link_key, export_of(own), export_of(own, "jsonl"), study_report(own))  # noqa: E731
    before, archive = facts(study), archived(study, tmp_path / "out")
    assert archive.path.stat().st_mode & 0o777 == 0o600
    with on_an_empty_sqlite(tmp_path):
        unarchive_study(stored("progression"))
        added = unarchive_study(archive, moved=True)
        assert "'half' is paused until you resume it. That sends your API key to http://judge" in added.notes[0]
        there = added.study
        assert facts(there) == before
        back = archived(there, tmp_path / "back")
    for table, total in archive.totals.items():
        assert back.totals[table].rows == total.rows + (table == "annotation_event"), table

    others = every_row()
    Study.objects.filter(pk=study.pk).update(slug="original")
    assert facts(unarchive_study(back, moved=True).study) == before
    for table, rows in every_row().items():
        assert table == "annotation_study" or rows[: len(others[table])] == others[table], table
    launch(pairs(1))
    assert arrive().finish().page.code


def test_people_in_other_studies_answer_while_it_arrives_unseen(launch, arrive, monkeypatch):
    launch(pairs(20))
    rater, adapt = arrive(), arriving.Arrival._adapt

    def answer():
        try:
            return rater.answer("1").is_rating, SimulatedRater("/s/preference/").open().status, unattended(Judge)
        finally:
            connection.close()

    def adapt_after_an_answer(arrival, model, columns):
        assert pool.submit(answer).result(60) == (True, 404, [])
        adapt(arrival, model, columns)

    monkeypatch.setattr(arriving.Arrival, "_adapt", adapt_after_an_answer)
    with ThreadPoolExecutor(1) as pool:
        notes = unarchive_study(stored("preference")).notes
    assert Rating.objects.filter(assignment__study__slug="study").count() >= 10
    assert "'half' was running" in notes[0] and "judge.invalid" in notes[0] and not unattended(Judge)


def test_no_half_study_remains_and_no_row_reaches_another_study(launch, arrive, tmp_path):
    other = launch(pairs(1), slug="other")
    team = Team.objects.create(name="Lab")
    rows, source = every_row(), latest("preference.archive")
    for change, why in [
        (setting("event", "study_id", other.pk + 1000), "does not hold"),
        (setting("study", "team_id", team.pk), "does not hold"),
        (setting("rating", "status", "skipped"), "do not fit"),
        (setting("event", "at", "yesterday"), "wrong kind"),
        (setting("study", "definition", "{}"), "cannot be read"),
        (setting("study", "item_count", 99), "items are missing"),
        (lambda records: records.pop(-2), "does not hold the rows"),
        (lambda records: records[-2].update(table="auth_user"), "does not belong"),
        (lambda records: records.insert(-1, {"file": "secret_key", "data": ""}), "holds a file"),
        (lambda records: records[-1]["totals"]["annotation_item"].update(ids=[0, 2**62]), "span"),
        (lambda records: records[0].update(about={}), "does not describe"),
    ]:
        with pytest.raises(UserError, match=why):
            unarchive_study(verified(rewritten(source, tmp_path / "bad", change), "archive"))
        assert every_row() == rows
    for slug, why in (("other", "already a study"), ("../up", "will not do")):
        with pytest.raises(UserError, match=why):
            unarchive_study(stored("preference"), slug=slug)
    assert unarchive_study(stored("preference"), team=team).study.team == team


@once
def test_under_a_new_slug_people_keep_their_place_or_the_study_is_closed():
    person = json.loads(latest("expected.json").read_text())["half_done_rater"]
    added = unarchive_study(stored("progression"), slug="renamed")
    assert (added.study.state, added.study.settings.slug) == ("open", "renamed") and "link has changed" in added.notes[
        0
    ]
    assert person["sees"] in SimulatedRater(person["link"].replace("progression", "renamed")).open().text
    assert SimulatedRater("/s/renamed/?PROLIFIC_PID=person-0").open().code == person["code"]

    added = unarchive_study(stored("scale"), slug="with-strangers")  # one came by cookie, and one was erased
    assert added.study.state == "closed" and "2 raters came with no platform id" in added.notes[1]
    assert "meet the same items" in added.study.events.get(action="closed").detail


@once
def test_a_cookie_leads_back_to_the_same_place(launch, arrive, tmp_path):
    study = launch(pairs(3))
    rater = arrive().finish(at_most=1)
    shown, archive = rater.page, archived(study, tmp_path / "archive")
    study.delete()
    unarchive_study(archive)
    assert rater.open().panels == shown.panels
    assert rater.answer("1", on=shown).heading == "Item 3"


@once
def test_payments_move_with_their_history_and_are_in_doubt_unless_the_original_has_stopped():
    restore_all()
    original = Study.objects.get(slug="paid")
    sums = lambda study: sorted((one.rater.name, one.paid, one.held, one.owed) for one in payroll(study))  # noqa: E731
    moved = unarchive_study(stored("paid"), slug="moved", moved=True)
    assert sums(moved.study) == sums(original) and "belonged to the team" in moved.notes[-1]
    batch = moved.study.bonus_batches.get(state="paid")
    assert moved.study.events.get(action="payment paid").detail.startswith(f"batch {batch.pk}: ")

    copy = unarchive_study(stored("paid"), slug="copy").study
    assert sorted(copy.bonus_batches.values_list("state", flat=True)) == ["paid", *[BonusBatch.State.UNKNOWN] * 3]
    assert not any(one.owed for one in payroll(copy))


@once
def test_a_study_is_tied_again_only_to_its_own_audit():
    assert "is not here" in unarchive_study(stored("of-audit")).notes[0]
    Study.objects.all().delete()
    restore_all()
    assert "already has the original" in unarchive_study(stored("of-audit"), slug="twin").notes[1]
    design = AuditStudy.objects.get().design
    Study.objects.filter(slug="of-audit").delete()
    study = unarchive_study(stored("of-audit")).study
    assert AuditStudy.objects.get(study=study).design == design


def test_a_judge_resumes_with_no_repeated_call_even_for_replies_not_yet_rated(launch, judge, fake_openai, tmp_path):
    study = launch(pairs(3))
    run = judge(study, settings=JudgeSettings(samples=2))
    export = [row.split(",")[:4] for row in export_of(study).splitlines()]
    reopen(Assignment.objects.filter(rater=run.rater, item__position=3), 1)  # as if killed before rating them
    judge(launch(pairs(1, prompt="Another study's secret."), slug="other"))
    archive, sent = archived(study, tmp_path / "archive"), len(fake_openai.requests)
    assert archive.totals["annotation_modelcall"].rows == 12
    Study.objects.all().delete()
    ModelCall.objects.all().delete()

    added = unarchive_study(archive)
    assert "Added 4 stored replies" in added.notes[0]
    run = worked_out(resume_judge(Judge.objects.get()))
    assert (run.state, len(fake_openai.requests), reread_judge(run)) == ("finished", sent, 0)
    assert [row.split(",")[:4] for row in export_of(added.study).splitlines()] == export


def test_its_replies_neither_replace_nor_answer_for_those_of_other_studies(launch, judge, fake_openai, tmp_path):
    fake_openai.reply, honest = (lambda prompt: completion("C")), fake_openai.reply
    study = launch(pairs(2))
    judge(study)
    archive = archived(study, tmp_path / "archive")
    Study.objects.all().delete()
    ModelCall.objects.all().delete()
    fake_openai.reply = honest
    judge(launch(pairs(1), slug="earlier"))

    assert unarchive_study(archive).notes == []
    assert labels(judge(launch(pairs(2), slug="later"))) == {"a"}
    arrived = Judge.objects.get(rater__study__slug="study")
    assert (reread_judge(arrived), labels(arrived)) == (0, {"tie"})

    Study.objects.filter(slug="later").delete()
    ModelCall.objects.filter(request__contains="Request 2").exclude(endpoint__contains="archived").delete()
    assert "Added 2 stored replies" in unarchive_study(archive, slug="trusted", share_replies=True).notes[-1]
    assert labels(judge(launch(pairs(2), slug="last"))) == {"a", "tie"}
