"""Readiness, the metrics, and what a request leaves in the log."""

import io
import logging
from contextlib import contextmanager
from pathlib import Path

import pytest
from django.db import IntegrityError, connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from annotation.models import Rater
from annotation.services.judges import start_judge
from annotation.services.presence import post_note
from annotation.services.roll_call import report_in
from annotation.services.vital_signs import held_seats
from annotation.web import observing
from tests.support.logged import logged
from tests.support.servers import free_port
from tests.support.studies import pairs

TOKEN, PLATFORM_ID = "for-monitors-alone", "5f3a9c0e5f3a9c0e5f3a9c0e"
LOGGERS = ("annotation", "annotation.requests", "django")


@contextmanager
def without_table(name):
    with connection.cursor() as cursor:
        cursor.execute(f"ALTER TABLE {name} RENAME TO elsewhere")
        try:
            yield
        finally:
            cursor.execute(f"ALTER TABLE elsewhere RENAME TO {name}")


@pytest.fixture
def scrape(monkeypatch):
    """Gives the samples, by name and then label values."""
    monkeypatch.setenv("BLINDPANEL_METRICS_TOKEN", TOKEN)

    def scrape():
        text = Client().get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text
        samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
        return {(one.name.removeprefix("blindpanel_"), *one.labels.values()): one.value for one in samples}

    return scrape


def test_readiness_names_the_part_that_fails_and_needs_no_redis(client, settings):
    def state():
        reply = client.get("/readyz")
        return reply.status_code, *reply.json().values()

    settings.REDIS_URL = f"redis://127.0.0.1:{free_port()}/0"
    assert state() == (200, True, "ok", "ok")
    recorder = MigrationRecorder(connection)
    with transaction.atomic():
        recorder.record_unapplied("annotation", "0001_initial")
        assert state() == (503, False, "ok", "pending")
        recorder.record_applied("annotation", "9999_later")
        assert state() == (503, False, "ok", "newer")
        transaction.set_rollback(True)
    with without_table("django_migrations"):
        assert state() == (503, False, "failing", "unknown")


@pytest.mark.one_database
def test_metrics_are_off_without_a_token_and_then_need_it(client, monkeypatch):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    monkeypatch.setenv("BLINDPANEL_METRICS_TOKEN", TOKEN)
    given = ("", "Bearer", "Bearer é", f"Token {TOKEN}", f"Bearer {TOKEN}x", f"bearer {TOKEN}")
    statuses = [client.get("/metrics", headers={"Authorization": one}).status_code for one in given]
    assert statuses == [401] * 5 + [200]


def test_the_metrics_follow_a_study_and_name_nothing_in_it(scrape, launch, arrive, later, fake_openai):
    before = scrape()
    study = launch(pairs(3), slug="private-slug")
    rater = arrive(f"?PROLIFIC_PID={PLATFORM_ID}", slug="private-slug")
    rater.answer("1")
    rater.answer("2")
    start_judge(study, "openai/private-model", base_url=fake_openai.url)
    Client().generic("PRIVATE", "/private/path")
    now = scrape()
    assert "private" not in str(now).lower() and PLATFORM_ID not in str(now)
    assert [now[name,] for name in ("database_up", "people", "answers", "seats_held", "workers")] == [1, 1, 2, 1, 0]
    assert (now["studies", "open"], now["runs", "judge", "running"], now["unattended_runs", "judge"]) == (1, 1, 0)

    def more(*key):
        return now[key] - before.get(key, 0)

    route, posts = "/s/<slug:slug>/", sum(page.status == 302 for page in rater.received)
    assert more("requests_total", "POST", route, "302") == posts >= 3
    assert (
        more("request_seconds_count", "POST", route) == more("request_seconds_bucket", "+Inf", "POST", route) == posts
    )
    assert more("requests_total", "other", "none", "404") == 1
    later(hours=2)
    assert (scrape()["seats_held",], scrape()["unattended_runs", "judge"]) == (0, 1)


def test_what_cannot_be_found_out_is_left_out_of_the_metrics(scrape, settings):
    settings.REDIS_URL = f"redis://127.0.0.1:{free_port()}/0"
    with without_table("annotation_rater"):
        now = scrape()
    assert (now["database_up",], now["broker_up",]) == (0, 0) and now["disk_free_bytes",] > 0
    assert not {("answers",), ("workers",)} & set(now)


@pytest.mark.one_database
def test_an_embedded_worker_counts_for_as_long_as_it_holds_its_lock(scrape, settings):
    (folder := settings.HOME / "workers").mkdir(exist_ok=True)
    (dead := folder / f"{'0' * 16}.mark").write_text('{"host": "here", "process": 1, "keys": []}')
    try:
        report_in()
        assert scrape()["workers",] == 1
    finally:
        post_note("")
        dead.unlink()


def test_held_seats_are_counted_without_reading_the_others():
    with transaction.atomic():
        if connection.vendor == "postgresql":
            connection.cursor().execute("SET LOCAL enable_seqscan = off")  # as it would choose for a large table
        assert "one_lease_a_person" in held_seats().explain()


def test_a_database_errors_detail_stays_out_of_the_log(launch):
    study = launch(pairs(1))
    Rater.objects.create(study=study, name="one", identity=PLATFORM_ID)
    with pytest.raises(IntegrityError) as clash:
        Rater.objects.create(study=study, name="two", identity=PLATFORM_ID)
    assert (PLATFORM_ID in str(clash.value)) == (connection.vendor == "postgresql")
    with logged("annotation") as log:
        logging.getLogger("annotation").error("It failed: %s", clash.value, exc_info=clash.value)
    assert PLATFORM_ID not in log.getvalue() and "identity" in log.lines[0]["error"]


@pytest.mark.one_database
def test_only_failed_and_slow_requests_are_logged_unasked(launch, monkeypatch):
    launch(pairs(1))
    client, link = Client(enforce_csrf_checks=True, raise_request_exception=False), f"/s/study/?id={PLATFORM_ID}"
    monkeypatch.setattr(observing, "SLOW_SECONDS", 600)
    with logged(*LOGGERS, level=logging.WARNING) as log:
        client.get(link)
        client.get("/nowhere")
        client.post(link)
        with without_table("annotation_signinlink"):
            failed = client.get("/signin/planted/")
        monkeypatch.setattr(observing, "SLOW_SECONDS", 0)
        client.get(link)
    assert [(line["level"], line["message"], line.get("route"), line.get("status")) for line in log.lines] == [
        ("warning", "A request was refused.", "/s/<slug:slug>/", 403),
        ("error", "A request has raised an error.", None, None),
        ("error", "A request has failed.", "/signin/<slug:secret>/", 500),
        ("warning", "A request was slow.", "/s/<slug:slug>/", 200),
    ]
    assert log.lines[1]["request_id"] == log.lines[2]["request_id"] == failed["X-Request-ID"]
    assert "annotation_signinlink" in log.lines[1]["error"] and "planted" not in log.getvalue()


@pytest.mark.one_database
def test_a_request_that_is_turned_away_before_its_view_is_known_by_its_route(client):
    with logged(*LOGGERS) as log:
        client.post("/s/study/", CONTENT_LENGTH=str(2 << 20))
    assert [(line["route"], line["status"]) for line in log.lines] == [("/s/<slug:slug>/", 413)]


@pytest.mark.one_database
def test_a_log_on_a_full_disk_costs_no_answer(launch, arrive, exported, capfd):
    if not Path("/dev/full").exists():
        pytest.skip("this system has no /dev/full")
    study = launch(pairs(2))
    with io.TextIOWrapper(io.FileIO("/dev/full", "w"), write_through=True) as full, logged(*LOGGERS, stream=full):
        rater = arrive().finish()
    assert {page.status for page in rater.received} == {200, 302}
    assert (len(exported(study)), capfd.readouterr().err) == (2, "")
