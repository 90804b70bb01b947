"""The doctor's checks, one by one. tests/system/test_monitoring.py runs the command."""

import json
import shutil
import sqlite3
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.db import connection

from annotation.cli.checkup import database, installation, providers, workers
from annotation.cli.checkup.findings import examined, failure, ok
from annotation.cli.doctor import show
from annotation.models import Judge
from annotation.services.judges import start_judge
from annotation.services.roll_call import Worker
from judges.openai_chat import OpenAIChat
from tests.support import fake_openai as fakes
from tests.support.fake_anthropic import FakeAnthropic
from tests.support.servers import free_port
from tests.support.studies import pairs

KEY = "sk-planted-0123456789"
one_database = pytest.mark.one_database


def statuses(findings):
    return {finding.check: finding.status for finding in findings}


def of_providers(uses=None, alive=(), ask_makers=False):
    uses = providers.in_use() if uses is None else uses
    checks = (providers.provider(*place, use, alive, ask_makers=ask_makers) for place, use in uses.items())
    return [(one.status, one.found) for check in checks for one in examined("provider", lambda c=check: c, 120)]


def test_a_sound_database_passes_and_commits_that_are_not_synced_fail():
    assert statuses([*database.reach(), *database.integrity()]) == dict.fromkeys(
        ["database", "migrations", "integrity"], "ok"
    )
    first, *_ = database.durability()  # the suite's own databases do without, for speed
    assert (first.status, "power cut" in first.found) == ("failure", True)


@one_database
def test_a_damaged_file_fails(tmp_path, launch, monkeypatch):
    launch(pairs(200))
    connection.cursor().execute("VACUUM INTO %s", [str(copy := tmp_path / "copy.sqlite3")])
    with sqlite3.connect(copy) as direct:
        [[page, size]] = direct.execute(
            "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = 'annotation_item'"
        )
    with copy.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    with monkeypatch.context() as patch:
        patch.setitem(connection.settings_dict, "NAME", copy)  # for the check's own thread
        assert statuses(examined("integrity", database.integrity, 120, otherwise="warning")) == {"integrity": "failure"}
        copy.write_bytes(b"no database" * 1000)
        [finding] = examined("database", database.reach, 120)
    assert (finding.status, "restore a backup" in finding.advice) == ("failure", True)


@one_database
def test_the_versions_of_sqlite_with_the_wal_bug():
    affected = [(3, 40, 1), (3, 44, 5), (3, 45, 9), (3, 50, 6), (3, 51, 2)]
    fixed = [(3, 44, 6), (3, 44, 7), (3, 50, 7), (3, 51, 3), (3, 52, 0)]
    assert [version for version in affected + fixed if database.has_wal_bug(version)] == affected


@one_database
@pytest.mark.parametrize(("kind", "status"), [("nfs4", "failure"), ("virtiofs", "warning"), ("xfs", "ok")])
def test_the_innermost_mount_tells_the_file_system(tmp_path, monkeypatch, kind, status):
    (mounts := tmp_path / "mounts").write_text(f"a / ext4 rw\nb /my\\040lab {kind} rw\nc /my\\040lab/x cifs rw\n")
    monkeypatch.setattr(database, "MOUNTS", mounts)
    assert database.file_system(Path("/my lab/xy/blindpanel.sqlite3")) == kind
    mounts.write_text(f"a / {kind} rw\n")
    assert statuses(database.sqlite_surroundings())["file system"] == status


@one_database
def test_the_home_its_key_and_its_disk(tmp_path, settings, monkeypatch):
    home = settings.HOME = tmp_path / "home"
    assert statuses(installation.home()) == {"home": "warning"}
    home.mkdir(0o700)
    (key := home / "secret_key").write_text("k" * 60)
    for folder_mode, key_mode, expected in [
        (0o700, 0o600, ["ok", "ok"]),
        (0o700, 0o644, ["ok", "warning"]),
        (0o755, 0o644, ["warning", "failure"]),
    ]:
        home.chmod(folder_mode)
        key.chmod(key_mode)
        assert list(statuses(installation.home()).values()) == expected
    for free, status in [(10**7, "failure"), (10**9, "warning"), (10**10, "ok")]:
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: SimpleNamespace(free=free))
        assert statuses(installation.disk()) == {"disk": status}
    settings.HOME = key
    assert statuses(installation.home()) == {"home": "failure"}


@one_database
def test_the_address_wants_https(monkeypatch):
    for url, words in [("", "unset"), ("http://[::1]:8000", "alone"), ("http://lab.example", "in the clear")]:
        monkeypatch.setenv("BLINDPANEL_URL", url)
        assert [(one.status, words in one.found) for one in installation.address()] == [("warning", True)]


@one_database
def test_a_waiting_run_is_a_failure_only_with_no_worker(launch, later, fake_openai):
    start_judge(launch(pairs(1)), "openai/fake", base_url=fake_openai.url)
    assert statuses(workers.runs([])) == {"runs": "ok"}
    later(minutes=1)
    assert [one.status for alive in ([], [Worker("there", 1, [])]) for one in workers.runs(alive)] == [
        "failure",
        "warning",
    ]


@one_database
def test_a_server_in_use_is_asked_only_for_its_list(launch, fake_openai, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    start_judge(launch(pairs(1)), "openai/fake", base_url=fake_openai.url)
    for models, status, words in [
        (fake_openai.models, "ok", "lists fake"),
        ((200, {"data": [{"id": "other"}]}), "warning", "does not list fake"),
        ((200, b"<html>"), "warning", "no list"),
        ((302, b"", {"Location": f"{fake_openai.url}/models"}), "warning", "302"),
        (fakes.failure(503), "failure", "503"),
        (fakes.HANG_UP, "failure", "cannot be reached"),
        (fakes.failure(401, f"{KEY} is wrong."), "failure", "turns down the key"),
    ]:
        fake_openai.models = models
        [(given, found)] = of_providers()
        assert (given, words in found, KEY in found) == (status, True, False)
    assert ([one["authorization"] for one in fake_openai.listings], fake_openai.requests) == ([f"Bearer {KEY}"] * 7, [])
    Judge.objects.update(state="paused")
    assert of_providers()[0][0] == "warning"
    Judge.objects.update(state="finished")
    assert of_providers() == []


@one_database
def test_the_makers_own_host_is_asked_only_on_request(launch, fake_openai, monkeypatch):
    start_judge(launch(pairs(1)), "openai/fake", base_url=fake_openai.url)
    monkeypatch.setattr(OpenAIChat, "service_url", fake_openai.url)
    assert of_providers(ask_makers=True)[0][0] == "failure"
    assert "only the workers have" in of_providers(alive=[Worker("there", 1, ["OPENAI_API_KEY"])])[0][1]
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert ("--ask-providers" in of_providers()[0][1], fake_openai.listings) == (True, [])
    assert (of_providers(ask_makers=True)[0][0], len(fake_openai.listings)) == ("ok", 1)
    assert statuses(list(providers.keys([Worker("there", 1, [])]))[:1]) == {"keys": "warning"}


@one_database
def test_servers_in_the_settings_get_their_own_key_and_local_folders_are_looked_at(settings, monkeypatch, tmp_path):
    with FakeAnthropic() as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        settings.JUDGE_URLS = [f"http://127.0.0.1:{free_port()}/v1?key=planted"]
        found = of_providers(providers.configured() | {("hf", str(tmp_path)): providers.Use()})
    assert [status for status, _ in found] == ["failure", "ok", "failure"] and "planted" not in str(found)
    assert (server.listings[0]["x-api-key"], "no config.json" in found[2][1]) == (KEY, True)


@one_database
def test_a_check_that_hangs_or_breaks_is_a_finding_and_no_secret_is_shown(capsys):
    def hanging():
        over.wait()
        yield ok("late", "")

    def breaking():
        yield ok("early", "Fine.")
        raise ValueError(KEY[:-1])

    over = threading.Event()
    findings = [*examined("slow", hanging, 0.01), *examined("broken", breaking, 120), failure("leaky", KEY, KEY)]
    over.set()
    assert not show(findings, {"OPENAI_API_KEY": KEY}, as_json=True)
    said = capsys.readouterr().out
    checks = [(one["check"], one["status"]) for one in json.loads(said)["checks"]]
    assert checks == [("slow", "failure"), ("early", "ok"), ("broken", "failure"), ("leaky", "failure")]
    assert "planted" not in said


@one_database
def test_a_file_that_stops_a_check_is_named(tmp_path):
    [finding] = examined("home", (tmp_path / "gone").read_text, 120)
    assert finding.found.endswith(f"No such file or directory ({tmp_path / 'gone'})")
