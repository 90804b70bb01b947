"""No answer is lost, doubled or changed."""

from functools import partial

import pytest
from django.db import OperationalError, connection

from annotation.services.reporting import study_report
from tests.support.raters import SimulatedRater
from tests.support.studies import pairs, progressions


@pytest.fixture
def story(launch):
    return launch(progressions(1), kind="progression")


def test_a_rating_stores_the_order_the_choice_the_label_and_the_time(launch, arrive, exported, later):
    study, rater = launch(pairs(1)), arrive()
    order = "ab" if "GOOD" in rater.page.panels[0] else "ba"
    later(seconds=90)
    rater.answer("2")
    [row] = exported(study)
    assert (row["order"], row["choice"], row["label"], row["step"]) == (order, "2", order[1], "1")
    assert float(row["seconds"]) >= 90


def test_the_first_answer_to_a_step_stands(story, arrive, exported):
    rater = arrive()
    first = rater.page
    rater.answer("yes")
    told = rater.answer("no", on=first)
    assert (told.status, told.heading) == (409, "You had already answered this")
    assert [row["label"] for row in exported(story)] == ["yes"]


@pytest.mark.parametrize("step", ["2", "4", "0", "99", "x", "", "1" * 50])
def test_a_step_out_of_turn_is_refused(story, arrive, exported, step):
    told = arrive().answer("no", step=step)
    assert told.status in (400, 409)
    assert "Event" not in told.html
    assert exported(story) == []


def test_resending_after_a_lost_reply_gives_one_rating(launch, arrive, exported):
    study, rater = launch(pairs(3)), arrive()
    url, fields = rater.page.form("Submit")
    statuses = [rater.request(url, fields | {"choice": "1"}).status for _ in range(3)]
    assert (statuses, len(exported(study)), rater.open().heading) == ([302] * 3, 1, "Item 2")


def test_a_double_click_and_two_tabs_give_one_rating(launch, arrive, exported, at_once):
    study = launch(pairs(3))
    tabs = [arrive("?PROLIFIC_PID=p") for _ in range(6)]
    assert len({tuple(tab.page.panels) for tab in tabs}) == 1
    pages = at_once(*(partial(tab.answer, choice) for tab, choice in zip(tabs, "111222", strict=True)))
    [row] = exported(study)
    assert [page.status == 200 for page in pages] == [choice == row["choice"] for choice in "111222"]


def test_an_answer_whose_commit_fails_is_not_acknowledged_and_can_be_resent(launch, arrive, exported, monkeypatch):
    study, rater = launch(pairs(2)), arrive()
    page, rater.browser.client.raise_request_exception = rater.page, False

    def fail():
        raise OperationalError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(connection, "commit", fail)
        assert (rater.answer("1").status, exported(study)) == (503, [])
    assert (rater.answer("1", on=page).heading, len(exported(study))) == ("Item 2", 1)


@pytest.mark.parametrize("fields", [{}, {"choice": ""}, {"choice": "a"}, {"choice": "1\0"}])
def test_a_missing_or_unknown_choice_shows_the_same_item_with_a_message(launch, arrive, exported, fields):
    study, rater = launch(pairs(3)), arrive()
    panels = rater.page.panels
    page = rater.press("Submit", **fields)
    assert (page.status, page.panels, exported(study)) == (400, panels, [])
    assert "Choose one of the answers" in page.text


def test_one_rater_cannot_answer_anothers_item(launch, arrive, exported):
    study, owner, other = launch(pairs(2)), arrive(), arrive()
    token = owner.page.form("Submit")[1]["token"]
    stranger = SimulatedRater("/s/study/")
    stranger.open()
    assert other.answer("1", token=token).status == 409
    assert stranger.press("I agree", do="answer", token=token, step="1", choice="1").status == 409
    assert exported(study) == []


def test_zero_on_a_scale_is_a_counted_label(launch, arrive, exported):
    study = launch([{"text": "One."}], kind="scale", options=[0, 1, 2, 3, 4])
    arrive().answer("0")
    assert [(row["label"], row["status"]) for row in exported(study)] == [("0", "answered")]
    assert study_report(study)["humans"]["label_counts"]["0"] == 1


def test_a_skipped_item_goes_to_someone_else_and_never_comes_back(launch, arrive, exported):
    study, rater = launch(pairs(2), raters_per_item=1), arrive()
    skipped = rater.page.panels
    assert rater.press("Skip").panels != skipped
    assert rater.finish().page.code
    assert arrive().page.panels == skipped
    assert sorted((row["status"], bool(row["label"])) for row in exported(study)) == [
        ("answered", True),
        ("skipped", False),
    ]


def test_no_step_can_be_answered_after_a_skip(story, arrive, exported):
    rater = arrive()
    page = rater.page
    rater.press("Skip")
    assert rater.answer("yes", on=page, step="2").status == 409
    assert len(exported(story, include_late=True)) == 1
