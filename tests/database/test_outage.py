"""What each kind of visitor is sent while the database takes no writes. tests/system/test_faults.py has worse."""

import errno
import sqlite3
import threading
from contextlib import closing, contextmanager

import pytest
from django.contrib.auth.models import User
from django.db import IntegrityError, OperationalError, connection, transaction
from django.db.utils import DatabaseErrorWrapper
from django.http import HttpResponse

from annotation.services.database import close_connections, is_outage
from annotation.web.outage import keeping_answers
from annotation.web.problems import server_error
from tests.support.api_client import Api
from tests.support.console import Researcher
from tests.support.raters import SimulatedRater, good_side
from tests.support.studies import by_gender, pairs

REASON = 'two\nlines, "quoted" <script>alert(1)</script> &amp; {{ more }}'


@contextmanager
def read_only():
    """For one request, after which the server may use another connection."""
    with connection.cursor() as cursor:
        sqlite = connection.vendor == "sqlite"
        cursor.execute("PRAGMA query_only=ON" if sqlite else "SET default_transaction_read_only=on")
    try:
        yield
    finally:
        close_connections()


def test_an_answer_is_kept_whole_and_counts_once_when_it_is_sent_again(launch, arrive, exported):
    study = launch(pairs(2, model="secret-model"), ask_reason=True)
    rater = arrive("?PROLIFIC_PID=someone")
    item, choice = rater.page, good_side(rater.page)
    with read_only():
        kept = rater.answer(choice, reason=REASON)
    assert (kept.status, kept.heading, kept.headers["Retry-After"]) == (503, "Your answer is not saved yet", "3")
    address, fields = item.form("Submit")
    assert kept.form("Send it again") == (address, fields | {"choice": choice, "reason": REASON})
    assert not any(word in kept.html for word in ("secret-model", "reply", "<script>alert", "readonly", "read-only"))
    assert exported(study) == []

    for _ in range(2):
        assert rater.press("Send it again", on=kept).is_rating
    assert [(row["label"], row["reason"]) for row in exported(study)] == [("a", REASON)]


def test_every_form_from_consent_to_withdrawal_is_kept(launch):
    launch(pairs(2), ask_feedback=True, items_per_rater=1, **by_gender(1))
    rater = SimulatedRater("/s/study/")

    def press_twice(button, **fields):
        with read_only():
            assert rater.press(button, **fields).status == 503
        return rater.press("Send it again")

    rater.open()
    press_twice("I agree")
    press_twice("Continue", q1=rater.page.soup.select_one("[name=q1]")["value"])
    press_twice("Start rating")
    press_twice("Skip")
    assert press_twice("Submit", choice="1").code
    assert "Your comments are saved" in press_twice("Send comments", feedback="Fine.").text
    rater.follow("Withdraw from the study")
    assert press_twice("Withdraw and erase").heading == "You have withdrawn"


def test_a_page_that_cannot_be_made_reloads_itself_without_scripts(launch):
    launch(pairs(1))
    rater = SimulatedRater("/s/study/")
    rater.open()
    rater.press("I agree")
    rater.request(*rater.page.form("Start rating"))  # so the next page has a seat to claim
    with read_only():
        page = rater.open()
    assert (page.status, page.soup.form) == (503, None)
    assert page.soup.select_one("noscript [http-equiv=refresh]")["content"] == "10"
    assert rater.follow("Try again").is_rating


def test_an_outage_gives_a_form_from_another_site_no_token(rf):
    try:
        raise OperationalError("database is locked")
    except OperationalError:
        page = server_error(rf.post("/s/study/leave/", {"do": "erase"}))
    assert (page.status_code, b'value="erase"' in page.content, b"csrf" in page.content) == (503, True, False)


def test_a_fault_of_our_own_keeps_the_form_and_does_not_send_it_by_itself(rf):
    page = server_error(rf.post("/s/study/", {"choice": "2"}))
    assert (page.status_code, b'value="2"' in page.content, b"data-wait" in page.content) == (500, True, False)


def test_the_console_and_the_api_say_so_in_their_own_ways(launch, client):
    launch(pairs(1))
    researcher = Researcher(User.objects.create(username="operator", is_superuser=True))
    researcher.open("/studies/study/")
    token = Api(researcher.user).headers
    with read_only():
        page = researcher.submit("Sign out")
    assert (page.status, page.heading) == (503, "Blindpanel is not available just now")
    with read_only():
        body = {"settings": {"slug": "new", "title": "New", "kind": "preference"}, "items": pairs(1)}
        reply = client.post("/api/v1/studies/", body, "application/json", headers=token)
    assert (reply.status_code, reply["Retry-After"], reply.json()["problems"]) == (503, "3", [])
    assert reply.json()["detail"].startswith("The database cannot be reached")


@pytest.mark.one_database
def test_in_an_outage_one_request_waits_for_the_database_and_the_rest_are_answered(rf):
    waiting, mended, seen = threading.Event(), threading.Event(), []

    def view(request):
        seen.append(request.path)
        if request.path == "/s/first/":
            waiting.set()
            mended.wait(120)
        return HttpResponse()

    middleware = keeping_answers(view)
    middleware.process_exception(rf.get("/s/study/"), OperationalError("database is locked"))
    first = threading.Thread(target=middleware, args=[rf.get("/s/first/")])
    first.start()
    waiting.wait(120)
    statuses = [middleware(rf.get(path)).status_code for path in ("/s/second/", "/healthz")]
    mended.set()
    first.join()
    with middleware.trying:  # which no longer matters
        statuses.append(middleware(rf.get("/s/third/")).status_code)
    assert (statuses, seen) == ([503, 200, 200], ["/s/first/", "/healthz", "/s/third/"])


def test_a_wrong_statement_is_no_outage():
    for statement in ("SELECT * FROM no_such_table", f"SELECT {', '.join(['1'] * 40_000)}"):
        with pytest.raises(Exception, match=r"no_such_table|too many columns|at most") as raised:
            connection.cursor().execute(statement)
        assert not is_outage(raised.value)


@pytest.mark.one_database
def test_a_full_database_is_an_outage_even_when_the_rollback_fails_too():
    def write_too_much():
        with transaction.atomic(), transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("PRAGMA max_page_count=1")
            User.objects.create(username="x" * 5_000_000)

    with pytest.raises(OperationalError) as raised:
        write_too_much()
    close_connections()
    assert is_outage(raised.value)


@pytest.mark.one_database
def test_which_errors_are_worth_waiting_out(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db")) as holder, closing(sqlite3.connect(tmp_path / "db", 0)) as other:
        holder.execute("BEGIN IMMEDIATE")
        with pytest.raises(OperationalError, match="locked") as locked, DatabaseErrorWrapper(connection):
            other.execute("BEGIN IMMEDIATE")
    passing = [locked.value, OSError(errno.ENOSPC, ""), OSError(errno.EDQUOT, "")]
    lasting = [None, IntegrityError(), ValueError(), OSError(errno.ENOENT, "")]
    assert [is_outage(error) for error in passing + lasting] == [True] * 3 + [False] * 4
