"""Many browsers at one server, at the real limits, with a clock that moves only when it is told to."""

from threading import Event, Semaphore, Thread, Timer
from urllib.parse import urlencode

import pytest
from django.http import HttpResponse
from django.test import Client, RequestFactory
from django.test.client import ClientHandler
from django.urls import get_resolver, resolve

from annotation.errors import UserError
from annotation.models import Rating
from annotation.rehearsal.running import rehearse
from annotation.rehearsal.scenario import Scenario
from annotation.services.access import new_sign_in_secret
from annotation.web import allowances, rate_limits
from annotation.web.addresses import address_of, trusted_proxies
from tests.support.api_client import Api
from tests.support.raters import SimulatedRater
from tests.support.studies import pairs

pytestmark = pytest.mark.one_database
FORM = "application/x-www-form-urlencoded"


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    now = [1000.0]
    monkeypatch.setattr(allowances, "monotonic", lambda: now[0])
    return now


class Gate:
    """The limits alone, in front of a view that answers as it is told, so that thousands of requests are cheap."""

    def __init__(self, view=lambda: None):
        def inside(request):
            found = request.resolver_match = resolve(request.path_info)
            refusal = self.limits.process_view(request, found.func, found.args, found.kwargs)
            return refusal or view() or HttpResponse(status=request.META["status"])

        self.limits, self.requests = rate_limits.limited_rate(inside), RequestFactory()

    def ask(self, path, who="", *, form=None, status=200, **meta):
        meta |= {"status": status, "HTTP_COOKIE": f"csrftoken={who}" if who else ""}
        method, body = ("POST", urlencode(form)) if form else ("GET", "")
        return self.limits(self.requests.generic(method, path, body, FORM, **meta)).status_code

    def join(self, who, **meta):
        return self.ask("/s/study/", who, form={"do": "consent"}, status=302, **meta)

    def guess(self, who, status=403, **meta):
        return self.ask("/signin/", who, form={"password": "x"}, status=status, **meta)


def test_a_campus_behind_one_address_joins_and_answers_while_one_of_them_floods():
    gate = Gate()
    flood = [gate.join("flooder") for _ in range(4002)]
    assert flood[3999:] == [302, 429, 429]
    assert {(gate.join(f"p{n}"), gate.ask("/s/study/", f"p{n}")) for n in range(500)} == {(302, 200)}
    assert gate.ask("/s/study/?PROLIFIC_PID=other", "flooder") == gate.ask("/healthz", "flooder") == 200


def test_the_fastest_simulated_rater_is_never_refused(clock):
    gate = Gate()
    for a_second, seconds in ((400, 10), (50, 20)):
        for _ in range(a_second * seconds):
            clock[0] += 1 / a_second
            assert gate.ask("/s/study/", "quick") == 200


def test_sign_ups_are_limited_by_address_and_come_back(clock):
    gate = Gate()
    assert gate.ask("/s/study/", "no cookie kept", form={"do": "consent"}, status=403) == 403  # which takes no seat
    assert [gate.join(f"p{n}") for n in range(2001)][-2:] == [302, 429]
    assert gate.ask("/s/study/", "p1", form={"choice": "1"}, status=302) == gate.join("p1") == 302
    assert gate.join("elsewhere", HTTP_X_FORWARDED_FOR="192.0.2.1") == 302
    clock[0] += 0.2
    assert [gate.join("p2000"), gate.join("p2001")] == [302, 429]


def test_only_wrong_passwords_count_and_one_guesser_leaves_the_rest_their_turns():
    gate = Gate()
    assert {gate.guess("right", 302) for _ in range(40)} == {302}
    assert [gate.guess("guesser") for _ in range(100)].count(403) == 30
    assert [gate.guess(f"new{n}") for n in range(600)].count(403) == 570
    assert [gate.guess("right", 302), gate.guess("right", 302, REMOTE_ADDR="192.0.2.1")] == [429, 302]


def test_dear_requests_are_limited_in_rate_and_in_how_many_are_under_way(monkeypatch):
    monkeypatch.setattr(rate_limits, "DEAR_PATIENCE", 0)
    entered, release = Semaphore(0), Event()

    def slow_view():
        entered.release()
        release.wait()

    gate = Gate(slow_view)
    threads = [Thread(target=gate.ask, args=("/studies/a/report.html", "ann")) for _ in range(4)]
    for thread in threads:
        thread.start()
        entered.acquire()
    fifth = gate.ask("/studies/a/ratings.csv", "ann")
    release.set()
    for thread in threads:
        thread.join()
    assert fifth == 429
    assert [gate.ask("/studies/a/report.html", "ann") for _ in range(1000)].count(200) == 996
    assert gate.ask("/studies/a/", "ann") == gate.ask("/studies/a/report.html", "bob") == 200


def test_one_dear_request_too_many_waits_its_turn():
    places = allowances.Places(1, patience=120)
    assert places.take("ann") == 0
    Timer(0.05, places.give_back, ["ann"]).start()
    assert places.take("ann") == 0


def test_the_dear_routes_exist():
    routes = get_resolver()
    names = {*routes.reverse_dict, *routes.namespace_dict["api"][1].reverse_dict}
    assert names >= rate_limits.DEAR | rate_limits.DEAR_TO_SEND | {"rate", "sign-in", "password-sign-in"}


@pytest.fixture
def browser(monkeypatch):
    """Makes browsers that share one server, where a visitor has 20 requests and then one a second."""
    monkeypatch.setattr(rate_limits, "REQUESTS", (20, 60))
    monkeypatch.setattr(rate_limits, "WRONG_SECRETS", (3, 60))
    server = ClientHandler(enforce_csrf_checks=True)

    def browser(client=None):
        client = client or Client()
        client.handler = server
        return client

    return browser


def test_a_refused_answer_is_kept_and_counts_when_it_is_sent_again(launch, browser, clock):
    launch(pairs(2), ask_reason=True)
    rater = SimulatedRater("/s/study/")
    client = browser(rater.browser.client)
    rater.begin()
    while client.head("/s/study/").status_code != 429:
        pass

    refusal = rater.answer("2", reason="<b>Clearer</b>")
    assert (refusal.status, refusal.headers["Retry-After"], Rating.objects.count()) == (429, "1", 0)
    assert ("too many requests from you" in refusal.text, "our side" in refusal.text) == (True, False)
    clock[0] += 2
    assert rater.press("Send it again").is_rating
    assert list(Rating.objects.values_list("choice", "reason")) == [("2", "<b>Clearer</b>")]


def test_a_flood_without_cookies_does_not_keep_a_newcomer_out(launch, browser):
    launch(pairs(1))
    assert [browser().get("/s/study/").status_code for _ in range(21)][-2:] == [200, 429]
    newcomer = browser()
    assert [newcomer.get("/s/study/").status_code for _ in range(2)] == [429, 200]


def test_the_api_refuses_in_json_and_a_right_secret_works_through_wrong_ones(browser):
    api, other, stranger = Api.member("viewer"), Api.member("editor"), browser()
    browser(api.client), browser(other.client)
    for _ in range(20):
        api.get("studies/")
    refusal = api.send("GET", "studies/", expect=429)  # which is held against the schema
    assert (refusal.headers["Retry-After"], "in 1 second" in refusal.json()["detail"]) == ("1", True)

    wrong = [stranger.get("/api/v1/", headers={"Authorization": f"Bearer {n}"}).status_code for n in range(2)]
    wrong += [stranger.get(f"/signin/{n}/").status_code for n in range(2)]
    assert wrong == [401, 401, 403, 429]
    assert other.get("studies/")["count"] == 0
    assert stranger.get(f"/signin/{new_sign_in_secret()}/").status_code == 302


def test_a_rehearsal_is_not_limited(launch, monkeypatch):
    monkeypatch.setenv("BLINDPANEL_RATE_LIMITS", "0.0001")
    result = rehearse(launch(pairs(2), raters_per_item=2), Scenario(noisy=0, one_sided=0, dropping_out=0))
    assert result["report"]["humans"]["labels"] == 4


def test_one_setting_scales_the_limits_or_turns_them_off(monkeypatch):
    monkeypatch.setenv("BLINDPANEL_RATE_LIMITS", "0.1")
    gate = Gate()
    assert [gate.guess("ann") for _ in range(5)].count(403) == 3
    monkeypatch.setenv("BLINDPANEL_RATE_LIMITS", "Off")
    assert rate_limits.limited_rate(print) is print
    for bad in ("0", "-1", "nan", "inf", "1,5", "lots"):
        monkeypatch.setenv("BLINDPANEL_RATE_LIMITS", bad)
        with pytest.raises(UserError, match="BLINDPANEL_RATE_LIMITS must be “off”, or a number above 0"):
            Gate()


def test_a_forwarded_address_is_believed_only_from_a_trusted_proxy(monkeypatch, rf):
    monkeypatch.setenv("BLINDPANEL_TRUSTED_PROXIES", "10.0.0.0/8, 2001:db8:f::1")
    for peer, forwarded, address in (
        ("127.0.0.1", "", "127.0.0.1"),
        ("192.0.2.1", "198.51.100.7", "192.0.2.1"),
        ("127.0.0.1", "198.51.100.7, 192.0.2.1, 10.1.1.1", "192.0.2.1"),
        ("::ffff:10.0.0.2", "192.0.2.1:5000", "192.0.2.1"),
        ("2001:db8:f::1", "[2001:db8:1:2:3::4]:443", "2001:db8:1:2::/64"),
        ("10.0.0.2", "192.0.2.1, unknown", "10.0.0.2"),
        ("", "x," * 4000 + "192.0.2.1", "192.0.2.1"),
    ):
        assert address_of(rf.get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded), trusted_proxies()) == address
    monkeypatch.setenv("BLINDPANEL_TRUSTED_PROXIES", "10.0.0.5,proxy")
    with pytest.raises(UserError, match=r"BLINDPANEL_TRUSTED_PROXIES must list .* not 'proxy'"):
        trusted_proxies()


def test_callers_are_forgotten_oldest_first_but_not_one_who_keeps_asking(monkeypatch):
    monkeypatch.setattr(allowances, "MAX_CALLERS", 10)
    allowance = allowances.Allowance(1, 1)
    assert allowance.take("flooder") == allowance.take("quiet") == 0
    assert {(allowance.take(n), allowance.take("flooder")) for n in range(100)} == {(0, 60)}
    assert allowance.take("quiet") == 0
