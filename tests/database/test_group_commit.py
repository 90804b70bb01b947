"""Answers that wait for SQLite's lock together share a commit, and each fares as it would have alone."""

import fcntl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from django.db import OperationalError, connection, connections, transaction

from annotation.kinds.screen import InvalidChoice
from annotation.models import Assignment, Rater, Rating
from annotation.services import crowding, group_commit, passes, people
from annotation.services.answering import Answer, Receipt, record_answer
from annotation.services.turns import next_turn
from tests.support.studies import pairs

pytestmark = pytest.mark.one_database
Backend = type(connections["default"])
PATIENCE = 60


@pytest.fixture
def raters(launch):
    """Three, each with an item in hand."""
    study = launch(pairs(4))
    raters = [people.consent(study, people.Visitor(secret=secret), "people") for secret in "abc"]
    for rater in raters:
        next_turn(rater)
    return raters


@pytest.fixture
def commits(raters, monkeypatch):
    """Counts them from here on. The first `failing` of them fail."""

    class Commits:
        made = failing = 0

    def commit(self, really=Backend._commit):
        if Commits.failing:
            Commits.failing -= 1
            raise OperationalError("disk I/O error")
        really(self)
        Commits.made += 1

    monkeypatch.setattr(Backend, "_commit", commit)
    return Commits


def answer_of(rater, choice="1"):
    return partial(record_answer, rater, Answer(rater.token_in_hand, 1, choice))


def outcome_of(send):
    try:
        return send()
    except Exception as error:
        return type(error)
    finally:
        connection.close()


def queue_up(pool, sends):
    """In this order, behind a lock that is held."""
    outcomes, deadline = [], time.monotonic() + PATIENCE
    for send in sends:
        outcomes.append(pool.submit(outcome_of, send))
        while len(group_commit._waiting) < len(outcomes):
            assert time.monotonic() < deadline
            time.sleep(0.001)
    return outcomes


def together(*sends):
    """What each gave back, or the class of its error."""
    with ThreadPoolExecutor(len(sends)) as pool, transaction.atomic():
        outcomes = queue_up(pool, sends)
        transaction.set_rollback(True)  # so that only their commits are counted
    assert not group_commit._waiting
    return [outcome.result() for outcome in outcomes]


def stored(raters):
    """Each one's choices, once their totals and their seat in hand are seen to agree with those."""
    choices = []
    for rater in (Rater.objects.get(pk=one.pk) for one in raters):
        choices.append(list(Rating.objects.filter(assignment__rater=rater).values_list("choice", flat=True)))
        assert rater.judgments == rater.items_done == len(choices[-1]) == rater.assignments.count() - 1
        assert Assignment.objects.get(rater=rater, state="leased").token == rater.token_in_hand
    return choices


def test_answers_that_wait_together_share_one_commit(raters, commits):
    assert together(*map(answer_of, raters, "121")) == [Receipt("1"), Receipt("2"), Receipt("1")]
    assert (commits.made, stored(raters)) == (1, [["1"], ["2"], ["1"]])


def test_of_two_tabs_in_one_group_the_first_stands(raters, commits):
    other_tab = Rater.objects.get(pk=raters[0].pk)
    assert together(answer_of(raters[0], "1"), answer_of(other_tab, "2")) == [Receipt("1")] * 2
    assert (commits.made, stored(raters)) == (1, [["1"], [], []])


@pytest.mark.parametrize("faulty", [0, 2], ids=["of the thread that works", "after the others' work"])
def test_a_fault_stays_its_owners_and_the_others_are_stored_once(raters, faulty):
    outcomes = together(*(answer_of(rater, "no such" if n == faulty else "1") for n, rater in enumerate(raters)))
    assert outcomes == [InvalidChoice if n == faulty else Receipt("1") for n in range(3)]
    assert stored(raters) == [[] if n == faulty else ["1"] for n in range(3)]
    totals = Rater.objects.order_by("pk").values_list("judgments", "side_lean", "token_in_hand")
    assert [(rater.judgments, rater.side_lean, rater.token_in_hand) for rater in raters] == list(totals)


def test_nobody_is_acknowledged_while_commits_fail_and_a_second_try_counts_once(raters, commits):
    sends = [answer_of(rater) for rater in raters]
    commits.failing = 1 + len(sends)  # the group's, and each one's own
    assert together(*sends) == [OperationalError] * 3
    assert (commits.made, stored(raters)) == (0, [[]] * 3)
    assert together(*sends) == [Receipt("1")] * 3
    assert stored(raters) == [["1"]] * 3


def test_after_a_groups_commit_has_failed_each_is_committed_alone(raters, commits):
    commits.failing = 1
    assert together(*map(answer_of, raters)) == [Receipt("1")] * 3
    assert (commits.made, stored(raters)) == (3, [["1"]] * 3)


def test_if_the_lock_is_not_to_be_had_all_are_told_and_none_waits_again(raters, monkeypatch):
    time_is_up, tries = threading.Event(), []

    def begin(self):
        tries.append(time_is_up.wait(PATIENCE))
        raise OperationalError("database is locked")

    with monkeypatch.context() as patch, ThreadPoolExecutor(3) as pool:
        patch.setattr(Backend, "_start_transaction_under_autocommit", begin)
        outcomes = queue_up(pool, map(answer_of, raters))
        time_is_up.set()
    assert ([outcome.result() for outcome in outcomes], tries) == ([OperationalError] * 3, [True])
    assert answer_of(raters[0])() == Receipt("1")
    assert stored(raters) == [["1"], [], []]


def test_an_answer_inside_a_transaction_is_part_of_it(raters):
    with transaction.atomic():
        assert answer_of(raters[0])() == Receipt("1")
        transaction.set_rollback(True)
    assert stored(raters) == [[]] * 3


def test_behind_a_process_that_is_stuck_with_the_lock_only_the_first_waits_on(raters, monkeypatch):
    monkeypatch.setitem(connection.settings_dict["OPTIONS"], "timeout", 0.05)
    with ThreadPoolExecutor(2) as pool, Path(f"{connection.settings_dict['NAME']}-queue").open() as queue:
        fcntl.flock(queue, fcntl.LOCK_EX)
        [first] = queue_up(pool, [answer_of(raters[0])])
        assert pool.submit(outcome_of, answer_of(raters[1])).result(PATIENCE) is OperationalError
    assert (first.result(), stored(raters)) == (Receipt("1"), [["1"], [], []])


def test_work_that_hides_a_database_error_does_not_take_the_others_with_it(raters):
    hiding = group_commit.sharing_a_commit(lambda: transaction.set_rollback(True))
    assert together(answer_of(raters[0]), hiding) == [Receipt("1"), None]
    assert stored(raters) == [["1"], [], []]


def test_an_answer_is_stored_by_a_sqlite_that_has_no_returning(raters, monkeypatch):
    def before_3_35(run, statement, *rest):
        assert "RETURNING" not in statement
        return run(statement, *rest)

    monkeypatch.setattr(connection.features, "can_return_columns_from_insert", False)
    with connection.execute_wrapper(before_3_35):
        assert answer_of(raters[0])() == Receipt("1")
    assert stored(raters) == [["1"], [], []]


def test_a_judge_gives_way_to_a_crowd_but_not_to_a_lone_answer_and_still_finishes(raters, judge, monkeypatch, tmp_path):
    pauses = []
    monkeypatch.setattr(crowding, "_sign", lambda: tmp_path / "crowded")
    monkeypatch.setattr(group_commit, "A_CROWD", 2)
    monkeypatch.setattr(crowding, "CROWDED_SECONDS", 3600)
    monkeypatch.setattr(crowding, "PAUSE_SECONDS", 0.001)
    monkeypatch.setattr(passes, "pause_for_raters", lambda: pauses.append(crowding.pause_for_raters()) or pauses[-1])
    answer_of(raters[0])()
    assert crowding.pause_for_raters() == 0
    together(*map(answer_of, raters[1:]))
    assert judge(raters[0].study).state == "finished"
    assert set(pauses) == {0.001}
    monkeypatch.setattr(crowding, "CROWDED_SECONDS", 0)
    assert crowding.pause_for_raters() == 0
