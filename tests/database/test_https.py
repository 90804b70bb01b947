"""What an https BLINDPANEL_URL turns on, behind proxies that say much, little or the wrong thing."""

import io
import runpy

import pytest
from django.core.management import call_command
from django.test import Client

from annotation import conf
from annotation.errors import UserError

pytestmark = pytest.mark.one_database
SITE = "https://example.org"
PLAIN = {"X-Forwarded-Proto": "http"}


@pytest.fixture(autouse=True)
def _database(db):
    """Nothing here needs a real commit."""


@pytest.fixture
def deploy(settings, monkeypatch):
    def deploy(url=SITE, **variables):
        for name, value in {"BLINDPANEL_URL": url, **variables}.items():
            monkeypatch.setenv(name, value)
        for name, value in runpy.run_path(conf.__file__.replace("conf.py", "settings.py")).items():
            if name.startswith(("SECRET_", "SECURE_", "CSRF_", "SESSION_", "SILENCED_", "MIDDLEWARE", "X_FRAME")):
                setattr(settings, name, value)
        return Client(enforce_csrf_checks=True, HTTP_HOST="127.0.0.1:8000")

    return deploy


@pytest.mark.parametrize(("hsts", "silenced"), [("", 3), ("max-age=31536000; includeSubDomains; preload", 1)])
def test_djangos_deployment_check_is_clean(deploy, hsts, silenced):
    deploy(f"{SITE}/lab", BLINDPANEL_HSTS=hsts)
    call_command("check", deploy=True, fail_level="DEBUG", stdout=(said := io.StringIO()))
    assert said.getvalue() == f"System check identified no issues ({silenced} silenced).\n"


@pytest.mark.parametrize(
    ("url", "given", "sent"),
    [
        (SITE, "", "max-age=31536000"),
        (f"{SITE}/lab", "", "max-age=86400"),
        (SITE, "max-age=60;includesubdomains", "max-age=60; includeSubDomains"),
        (SITE, "off", None),
        ("http://example.org", "max-age=60", None),
    ],
)
def test_hsts_needs_no_header_from_the_proxy(deploy, url, given, sent):
    reply = deploy(url, BLINDPANEL_HSTS=given).get("/healthz")
    assert (reply.status_code, reply.get("Strict-Transport-Security")) == (200, sent)
    assert (reply["X-Frame-Options"], reply["Referrer-Policy"]) == ("DENY", "same-origin")


def test_what_the_proxy_says_was_plain_http_goes_to_the_public_host(deploy):
    reply = deploy().get("/s/study/?PROLIFIC_PID=a", headers=PLAIN)
    assert (reply.status_code, reply["Location"]) == (301, f"{SITE}/s/study/?PROLIFIC_PID=a")


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/s/none/", {}, 404),
        ("/s/none/", {"X-Forwarded-Proto": "https"}, 404),
        ("/s/none/", PLAIN | {"Sec-Fetch-Mode": "navigate"}, 404),  # a proxy behind the one that ended TLS
        ("/api/v1/", PLAIN | {"Authorization": "Bearer wrong"}, 401),
        ("/healthz", PLAIN, 200),
        ("/readyz", PLAIN, 200),
    ],
)
def test_nothing_else_is_redirected(deploy, path, headers, status):
    assert deploy().get(path, headers=headers).status_code == status


@pytest.mark.parametrize(
    ("headers", "accepted"),
    [
        ({"Origin": SITE}, True),
        ({"Referer": f"{SITE}/"}, True),
        ({}, True),
        ({"Origin": "http://127.0.0.1:8000"}, True),
        ({"Origin": "http://127.0.0.1:9000"}, False),
        ({"Origin": "http://example.org", "Host": "example.org"}, False),
        ({"Origin": "https://other.example"}, False),
        ({"Referer": "https://other.example/"}, False),
    ],
)
def test_a_form_needs_its_token_and_no_foreign_origin(deploy, headers, accepted):
    client = deploy()
    client.cookies["csrftoken"] = token = "a" * 32

    def taken(sent):
        return b"signed out" in client.post("/signout/", {"csrfmiddlewaretoken": sent}, headers=headers).content

    assert (taken("b" * 32), taken(token)) == (False, accepted)


def test_servers_with_homes_of_their_own_can_share_a_key(monkeypatch, tmp_path):
    monkeypatch.setenv("BLINDPANEL_HOME", str(tmp_path))
    monkeypatch.setenv("BLINDPANEL_SECRET_KEY", key := "0123456789abcdef" * 4)
    assert conf.secret_key() == key
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("BLINDPANEL_SECRET_KEY", "changeme"),
        ("BLINDPANEL_SECRET_KEY", "ab" * 40),
        ("BLINDPANEL_HSTS", "yes"),
        ("BLINDPANEL_HSTS", "max-age=60; preload"),
    ],
)
def test_a_weak_or_mistaken_setting_is_refused_by_name(deploy, name, value):
    with pytest.raises(UserError, match=name) as refusal:
        deploy(**{name: value})
    assert value not in str(refusal.value)
