"""The whole job through deploy/stack.py: Caddy with TLS under /lab/, two web servers, two workers and the scheduler."""

import base64
import csv
import hashlib
import io
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from playwright.sync_api import expect, sync_playwright

from tests.support import browsing
from tests.support.needs import ROOT, lacking, program
from tests.support.product import Product
from tests.support.raters import SimulatedRater, good_side
from tests.support.servers import postgres_folder, running, wait_for
from tests.support.studies import mixed_pairs

SCRIPT = [sys.executable, ROOT / "deploy" / "stack.py"]
SERVICES = {"postgres", "redis", "web-1", "web-2", "worker-1", "worker-2", "scheduler", "proxy"}
GIVEN = {"OPENAI_API_KEY": "the-workers-key", "BLINDPANEL_METRICS_TOKEN": "a-token-for-the-monitor"}
HALF_WRITTEN = (ValueError, FileNotFoundError)
NOTE_VIOLATIONS = "addEventListener('securitypolicyviolation', (event) => console.error(event.violatedDirective))"


class Stack:
    def __init__(self, folder, process, scratch):
        self.folder, self.process = folder, process
        words = shlex.split((folder / "env").read_text())
        self.settings = dict(word.split("=", 1) for word in words if word != "export")
        self.url = self.settings["BLINDPANEL_URL"]
        self.product = Product(scratch, **self.settings)
        self.authority = folder / "caddy/pki/authorities/local"

    def trusting(self, session):
        session.trust_env, session.verify = False, str(self.authority / "root.crt")
        session.headers["Origin"] = self.url.removesuffix("/lab")
        return session

    def rater(self, link):
        rater = SimulatedRater(link)
        self.trusting(rater.browser.session)
        return rater

    def key_pin(self):
        """Chromium takes an authority's key on its command line, and so no store of certificates is changed."""
        key = x509.load_pem_x509_certificate((self.authority / "intermediate.crt").read_bytes()).public_key()
        digest = hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()
        return f"--ignore-certificate-errors-spki-list={base64.b64encode(digest).decode()}"

    def pids(self):
        return {path.stem: int(path.read_text()) for path in (self.folder / "logs").glob("*.pid")}

    def health(self, *arguments):
        command = [sys.executable, ROOT / "deploy" / "healthy.py", *arguments]
        return subprocess.run(command, env=self.product.env, capture_output=True, text=True).returncode


@pytest.fixture
def stack(tmp_path, fake_openai):
    program("caddy"), program("redis-server"), postgres_folder() or lacking("PostgreSQL is not installed")
    env = Product(tmp_path, **GIVEN, BLINDPANEL_JUDGE_URLS=fake_openai.url).env
    # Not in pytest's folder, which PostgreSQL's account cannot enter.
    with tempfile.TemporaryDirectory(prefix="blindpanel-stack-") as parent, (tmp_path / "said").open("w") as said:
        Path(parent).chmod(0o711)
        folder = Path(parent, "stack")
        with running([*SCRIPT, folder, "--port", 0, "--prefix", "/lab/"], env=env, stdout=said, stderr=said) as process:

            def serving():
                assert process.poll() is None, (tmp_path / "said").read_text()
                return "Serving at" in (tmp_path / "said").read_text()

            wait_for(serving, "the stack", seconds=400)
            yield Stack(folder, process, tmp_path)


@pytest.fixture
def chromium(stack):
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic", stack.key_pin()])


def watched_page(chromium, complaints, loaded):
    page = chromium.new_context().new_page()
    page.set_default_timeout(120_000)
    page.add_init_script(NOTE_VIOLATIONS)
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("response", lambda reply: loaded.append((reply.url, reply.status)))
    return page


def is_gone(group):
    try:
        os.killpg(group, 0)
    except ProcessLookupError:
        return True
    return False


def test_the_whole_job_works_through_the_proxy_and_outlives_a_web_server(stack, chromium, fake_openai):
    url, pids, complaints, loaded = stack.url, stack.pids(), [], []
    assert set(pids) == SERVICES and url.startswith("https://") and url.endswith("/lab")
    with pytest.raises(requests.exceptions.SSLError):
        requests.get(f"{url}/healthz", timeout=60)

    sign_in_link, token = (stack.product.run(command).stdout.strip() for command in ("signin", "token"))
    console = watched_page(chromium, complaints, loaded)
    console.goto(sign_in_link)
    assert console.url == f"{url}/"
    api = stack.trusting(requests.Session())
    api.headers["Authorization"] = f"Bearer {token}"
    settings = {"slug": "study", "title": "A study", "kind": "preference", "completion_code": "PAID42"}
    launched = api.post(f"{url}/api/v1/studies/", json={"settings": settings, "items": mixed_pairs(6)})
    [link] = [one["url"] for one in launched.json()["links"]]
    assert link == f"{url}/s/study/"

    page = watched_page(chromium, complaints, loaded)
    page.goto(f"{link}?PROLIFIC_PID=platformid0")
    for button in ("I agree to take part", "Start rating"):
        browsing.click(page, button)
    raters = [stack.rater(f"{link}?PROLIFIC_PID=platformid{number}").begin() for number in (1, 2)]
    for number in range(6):
        if number == 3:
            os.killpg(pids["web-1"], signal.SIGKILL)
        for rater in raters:  # who run no script, so only the proxy can send a form again
            rater.answer(good_side(rater.page))
        browsing.answer_by_key(page, browsing.good_side(page))
    assert [page.locator("#completion-code").inner_text(), *(rater.page.code for rater in raters)] == ["PAID42"] * 3
    assert {reply.status for rater in raters for reply in rater.received} == {200, 302}

    study = f"{url}/api/v1/studies/study"
    judge = api.post(f"{study}/judges/", json={"model": "openai/fake", "base_url": fake_openai.url}).json()
    wait_for(lambda: api.get(f"{study}/judges/{judge['id']}/").json()["state"] != "running", "the judge", every=0.5)
    assert [headers["authorization"] for headers in fake_openai.headers] == ["Bearer the-workers-key"] * 12
    report = api.get(f"{study}/report.json").json()
    assert report["humans"]["alpha"]["value"] == report["judges"]["openai/fake"]["kappa"]["value"] == 1

    console.reload()
    console.get_by_role("link", name="A study").click()
    expect(console.get_by_text("18 of 18 seats done")).to_be_visible(timeout=120_000)
    with console.expect_download() as download:
        console.evaluate("(address) => location.assign(address)", f"{url}/studies/study/ratings.csv")
    rows = csv.DictReader(io.StringIO(Path(download.value.path()).read_text(encoding="utf-8-sig")))
    assert Counter(row["rater"] for row in rows) == {"rater-1": 6, "rater-2": 6, "rater-3": 6, "openai/fake": 12}

    assert complaints == []
    assert all(address.startswith(f"{url}/") and status < 400 for address, status in loaded), loaded
    assert {".css", ".js"} <= {Path(urlsplit(address).path).suffix for address, _ in loaded}
    cookies = [*console.context.cookies(), *page.context.cookies()]
    assert {(one["secure"], one["httpOnly"], one["path"]) for one in cookies} == {(True, True, "/lab/")}
    console.close()

    check_the_proxys_edges(stack, api)
    wait_for(lambda: stack.pids().get("web-1", pids["web-1"]) != pids["web-1"], "a new one", ignoring=HALF_WRITTEN)
    assert stack.health("worker") == stack.health("scheduler") == 0

    everything = [*pids.values(), *stack.pids().values()]
    stack.process.terminate()
    assert stack.process.wait(180) == 0
    assert wait_for(lambda: all(map(is_gone, everything)), "every process to end")
    assert stack.health("worker") == 1
    logs = "".join(path.read_text() for path in (stack.folder / "logs").glob("*.log"))
    assert "Traceback" not in logs
    passwords = [urlsplit(stack.settings[name]).password for name in ("DATABASE_URL", "REDIS_URL")]
    secrets = ["platformid", sign_in_link.split("/")[-2], token, *GIVEN.values(), *passwords]
    assert [secret for secret in secrets if secret in logs] == []


def check_the_proxys_edges(stack, api):
    url, site = stack.url, stack.url.removesuffix("/lab")
    assert api.get(f"{url}/readyz").headers["Strict-Transport-Security"] == "max-age=86400"
    assert api.get(url, allow_redirects=False).headers["Location"] == "/lab/"
    monitor = {"Authorization": f"Bearer {GIVEN['BLINDPANEL_METRICS_TOKEN']}"}
    for hidden in (f"{url}/metrics", f"{site}/metrics", f"{site}/healthz", f"{site}/laboratory"):
        assert api.get(hidden, headers=monitor).status_code == 404

    # The largest upload arrives whole: its size is allowed, and its first byte is not.
    refused = api.post(f"{url}/api/v1/drafts/", files={"items": ("large.csv", bytes(100 << 20))})
    assert refused.status_code == 400 and "NUL" in refused.json()["detail"]

    again = subprocess.run([*SCRIPT, stack.folder, "--port", "0"], capture_output=True, text=True)
    assert again.returncode == 1 and "already" in again.stderr


def test_the_script_leaves_a_folder_of_other_files_alone(tmp_path):
    (tmp_path / "env").write_text("mine")
    refused = subprocess.run([*SCRIPT, tmp_path], capture_output=True, text=True)
    assert refused.returncode == 1 and "holds other files" in refused.stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("env", "mine")]
