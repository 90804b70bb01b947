"""What keeps an answer and the next page quick. Their speed is measured in tests/benchmarks/load."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError, connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.models import Assignment, Rater, Study
from annotation.services import turns
from tests.support.raters import SimulatedRater
from tests.support.studies import pairs

on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="it is about SQLite")


def statements_of(step):
    with CaptureQueriesContext(connection) as captured:
        sent = []
        with connection.execute_wrapper(lambda run, *call: sent.append(call[:2]) or run(*call)):
            step()
    return sent, [query["sql"].split()[0] for query in captured]


def test_an_answer_and_the_next_seat_share_one_commit(launch, arrive):
    launch(pairs(30))
    rater = arrive()
    url, fields = rater.page.form("Submit")
    _, answering = statements_of(lambda: rater.request(url, fields | {"choice": "1"}))
    assert answering.count("COMMIT") == 1
    assert Assignment.objects.filter(state="leased").count() == 1
    assert rater.open().heading == "Item 2"


def test_the_page_of_a_new_lease_only_reads(launch, arrive):
    launch(pairs(2))
    rater = arrive()
    Assignment.objects.filter(state="leased").update(expires_at=timezone.now() + 2 * Study.objects.get().lease)
    assert set(statements_of(rater.open)[1]) == {"SELECT"}


def test_reloading_an_older_page_renews_its_lease(launch, arrive):
    study, rater = launch(pairs(2)), arrive()
    held, shown = Assignment.objects.filter(state="leased"), rater.page.panels
    held.update(expires_at=(before := timezone.now()) + study.lease / 2)
    assert rater.open().panels == shown
    assert held.get().expires_at >= before + study.lease


@pytest.mark.parametrize("button", ["Submit", "Skip"])
def test_a_page_that_is_read_while_another_tab_finishes_its_item_shows_the_next(launch, arrive, monkeypatch, button):
    launch(pairs(2))
    rater, answers_so_far = arrive(), turns.answers_so_far
    first, other_tab = rater.page, SimulatedRater(rater.link, rater.browser)

    def overtaken(seat):
        monkeypatch.undo()
        other_tab.press(button, on=first, choice="1")
        return answers_so_far(seat)

    monkeypatch.setattr(turns, "answers_so_far", overtaken)
    assert rater.open().panels == other_tab.page.panels != first.panels


@on_sqlite
def test_no_statement_of_a_cycle_reads_or_sorts_a_whole_table(launch, arrive):
    launch(pairs(30))
    rater = arrive()
    sent, _ = statements_of(lambda: rater.answer("1"))
    with connection.cursor() as cursor:
        plans = [
            row[-1]
            for statement, values in sent
            if statement.split()[0] in ("SELECT", "UPDATE")
            for row in cursor.execute(f"EXPLAIN QUERY PLAN {statement}", values).fetchall()
        ]
    assert any("seat_search" in plan for plan in plans)
    assert [plan for plan in plans if "SCAN" in plan or "TEMP B-TREE" in plan] == []


@on_sqlite
def test_a_writer_gives_up_on_a_held_queue_and_a_rollback_frees_it(launch, monkeypatch):
    launch(pairs(1))
    holding, finish = threading.Event(), threading.Event()

    def hold():
        try:
            with pytest.raises(ZeroDivisionError), transaction.atomic():
                holding.set()
                finish.wait(60)
                raise ZeroDivisionError
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        holder = pool.submit(hold)
        assert holding.wait(60)
        monkeypatch.setitem(connection.settings_dict["OPTIONS"], "timeout", 0.05)
        with pytest.raises(OperationalError, match="locked"), transaction.atomic():
            pass
        finish.set()
        holder.result()
    with transaction.atomic():
        assert Rater.objects.update(ending="") == 0


@pytest.mark.one_database
def test_each_page_masks_the_csrf_token_anew_and_only_its_own_browser_can_use_it(launch, arrive):
    launch(pairs(2))
    rater, other = arrive(), arrive()
    tokens = {rater.open().form("Submit")[1]["csrfmiddlewaretoken"] for _ in range(5)}
    assert len(tokens) == 5
    assert not any(rater.browser.client.cookies["csrftoken"].value in token for token in tokens)
    assert other.answer("1", csrfmiddlewaretoken=min(tokens)).status == 403
    assert rater.answer("1", csrfmiddlewaretoken=min(tokens)).heading == "Item 2"
