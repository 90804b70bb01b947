"""The logs, the metrics and the doctor, on real servers that hold planted secrets and meet real failures."""

import json
import re
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit

import redis
import requests

from tests.support import servers
from tests.support.fake_openai import failure
from tests.support.product import Product
from tests.support.raters import SimulatedRater
from tests.support.servers import free_port, wait_for
from tests.support.studies import pairs

KEY, METRICS, PASSWORD, PLATFORM_ID = "sk-PLANTED-key-0123", "PLANTED-metrics-token", "PLANTED", "5f3a9c0e" * 3


def checkup(product, *, passes):
    done = product.run("doctor", "--format", "json", "--timeout", 120, check=passes)
    assert "PLANTED" not in done.stdout + done.stderr
    return {one["check"]: (one["status"], one["found"]) for one in json.loads(done.stdout)["checks"]}


def sample(server, name):
    text = requests.get(f"{server.address}/metrics", headers={"Authorization": f"Bearer {METRICS}"}, timeout=60).text
    found = re.search(rf"^blindpanel_{re.escape(name)} (\S+)$", text, re.MULTILINE)
    return found and float(found[1])


def log_of(process):
    """All but what `serve` says to a person as it starts, and Celery as it stops."""
    spoken = ("Serving at", "For the researcher", "worker: Warm shutdown")
    return [json.loads(line) for line in process.output().splitlines() if line and not line.startswith(spoken)]


def fail_for_real(server, rater, database):
    """Gives the statuses of three requests that hold secrets, and find their tables gone."""
    with socket.create_connection(("127.0.0.1", urlsplit(server.address).port), timeout=60) as line:
        line.sendall(b"GET /signin/PLANTED/\r\n\r\n")  # which gunicorn refuses
        assert b" 400 " in line.recv(100)
    tables = ("annotation_rating", "annotation_signinlink", "annotation_apitoken")
    with closing(sqlite3.connect(database, isolation_level=None, timeout=60)) as direct:
        direct.executescript("".join(f"ALTER TABLE {name} RENAME TO x{name};" for name in tables))
        statuses = [
            rater.answer("2").status,
            requests.get(f"{server.address}/signin/PLANTED/", timeout=60).status_code,
            requests.get(f"{server.address}/api/v1/", headers={"Authorization": "Token PLANTED"}).status_code,
        ]
        direct.executescript("".join(f"ALTER TABLE x{name} RENAME TO {name};" for name in tables))
    return statuses


def test_a_server_and_a_far_worker_are_watched_and_log_no_secret(tmp_path, fake_openai):
    fake_openai.respond = lambda request: failure(401, f"Incorrect key {KEY}.")
    database = tmp_path / "home" / "blindpanel.sqlite3"
    with servers.redis() as url, redis.Redis.from_url(url) as broker:
        broker.config_set("requirepass", PASSWORD)
        shared = {"OPENAI_API_KEY": KEY, "BLINDPANEL_METRICS_TOKEN": METRICS, "BLINDPANEL_LOG_LEVEL": "debug"}
        shared["REDIS_URL"] = url.replace("//", f"//:{PASSWORD}@")
        product = Product(tmp_path, **shared)
        product.launch(pairs(2), recruiting={"platform": "prolific"})
        far = Product(tmp_path / "far", **shared, DATABASE_URL=f"sqlite:///{database}")  # known through Redis alone
        with far.background("worker") as worker, product.serving() as server:
            rater = SimulatedRater(f"{server.address}/s/study/?PROLIFIC_PID={PLATFORM_ID}").begin()
            rater.answer("1")
            assert fail_for_real(server, rater, database) == [500] * 3
            with ThreadPoolExecutor(10) as pool:
                list(pool.map(requests.get, [f"{server.address}/PLANTED"] * 20))
            lost = 'requests_total{method="GET",route="none",status="404"}'
            wait_for(lambda: (sample(server, lost), sample(server, "workers")) == (20, 1), "all to report", every=1)

            product.refused("judge", "study", "openai/fake", "--base-url", fake_openai.url)
            found = checkup(product, passes=True)
            assert {found[check][0] for check in ("broker", "workers", "provider", "durability")} == {"ok"}

            broker.shutdown(nosave=True)
            wait_for(lambda: "Cannot connect" in worker.output(), "the worker to miss Redis")
            assert (sample(server, "broker_up"), requests.get(f"{server.address}/readyz").status_code) == (0, 200)

    said, cookies = server.output() + worker.output(), [cookie.value for cookie in rater.browser.session.cookies]
    assert cookies and not [secret for secret in ("PLANTED", PLATFORM_ID, *cookies) if secret in said]
    lines = log_of(server)
    failures = {line["request_id"]: line["route"] for line in lines if line.get("status") == 500}
    assert list(failures.values()) == ["/s/<slug:slug>/", "/signin/<slug:secret>/", "/api/v1/"]
    assert {line["request_id"] for line in lines if "no such table" in line.get("error", "")} >= set(failures)
    assert any(line["message"].startswith("Invalid request: gunicorn.http.errors.") for line in lines)
    assert any(line["message"].startswith("A judge has paused.") for line in log_of(worker))


def test_the_doctor_goes_on_past_failures_and_makes_nothing(tmp_path):
    product = Product(
        tmp_path,
        DATABASE_URL=f"postgresql://someone:{PASSWORD}@127.0.0.1:{free_port()}/name",
        REDIS_URL=f"redis://:{PASSWORD}@127.0.0.1:{free_port()}/0",
        BLINDPANEL_URL=f"https://someone:{PASSWORD}@lab.example",
    )
    found = checkup(product, passes=False)
    assert [check for check in found if found[check][0] == "failure"] == ["settings", "database", "broker"]
    assert "refused" in found["database"][1] and "sandbox" in found
    assert list(tmp_path.iterdir()) == []
