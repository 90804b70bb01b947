"""Consent, identity, resuming and leaving."""

import pytest
from django.test import Client

from annotation.models import Rater, Rating
from tests.support.raters import SimulatedRater
from tests.support.studies import pairs, progressions


def test_the_pages_run_from_consent_to_the_completion_code(launch):
    launch(pairs(1), completion_code="PAID42", instructions="Be **fair**.", completion_url="https://example.org/done")
    rater = SimulatedRater("/s/study/")
    assert "Content warning" in rater.open().text
    assert rater.press("I agree").soup.strong.get_text() == "fair"
    assert "Item 1 of up to 1" in rater.press("Start").text
    assert not any("PAID42" in page.html or "example.org" in page.html for page in rater.received)
    done = rater.answer("neither")
    assert (done.code, done.soup.select_one("a.primary")["href"]) == ("PAID42", "https://example.org/done")
    assert sum(page.is_rating for page in rater.received) == 1


def test_nothing_is_stored_without_consent(launch):
    launch(pairs(1))
    rater = SimulatedRater("/s/study/?PROLIFIC_PID=p")
    rater.open()
    assert rater.press("I do not agree").heading == "You chose not to take part"
    assert not Rater.objects.exists()


def test_consenting_twice_makes_one_rater(launch):
    launch(pairs(1))
    rater = SimulatedRater("/s/study/")
    page = rater.open()
    assert [rater.press("I agree", on=page).heading for _ in range(2)] == ["Your task"] * 2
    assert Rater.objects.count() == 1


def test_a_platform_id_resumes_at_the_same_step_in_any_browser(launch, arrive):
    launch(progressions(3), kind="progression")
    step_two = arrive("?PROLIFIC_PID=p&STUDY_ID=s").answer("yes").panels
    assert arrive("?PROLIFIC_PID=p").page.panels == step_two
    assert "x2" in step_two[0]


def test_the_link_gives_the_code_again_after_a_lost_redirect_even_if_a_seat_opens(launch, arrive):
    code = launch(pairs(2), raters_per_item=1).settings.completion_code
    holder, rater = arrive(), arrive()
    url, fields = rater.page.form("Submit")
    rater.request(url, fields | {"choice": "1"})
    assert rater.open().code == code
    holder.press("Skip")
    assert rater.open().code == code


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("/s/one/", "/s/two/"),
        ("/s/one/?PROLIFIC_PID=p", "/s/two/?PROLIFIC_PID=p"),
        ("/s/one/?PROLIFIC_PID=p", "/s/one/?PROLIFIC_PID=q"),
        ("/s/one/", "/s/one/?PROLIFIC_PID=q"),
    ],
)
def test_one_browser_inherits_no_progress_or_code(launch, first, second):
    for slug in ("one", "two"):
        launch(pairs(2), slug=slug)
    finished = SimulatedRater(first).begin().finish()
    fresh = SimulatedRater(second, finished.browser)
    assert fresh.open().heading == "Before you begin"
    assert fresh.begin().page.heading == "Item 1"
    assert finished.open().code


def test_two_tabs_under_two_ids_stay_two_people(launch, arrive):
    launch(pairs(2))
    one = arrive("?PROLIFIC_PID=p")
    two = SimulatedRater("/s/study/?PROLIFIC_PID=q", one.browser).begin()
    one.answer("1")
    two.answer("2")
    assert set(Rating.objects.values_list("assignment__rater__platform_id", "choice")) == {("p", "1"), ("q", "2")}


@pytest.mark.parametrize("value", ["", "{{%25PROLIFIC_PID%25}}", "undefined", "a%00b", "x" * 200, "p&PROLIFIC_PID=q"])
def test_an_unusable_platform_id_is_nobodys(launch, arrive, value):
    launch(pairs(1))
    page = arrive(f"?PROLIFIC_PID={value}").page
    assert (page.status, page.heading, Rater.objects.count()) == (400, "This link is incomplete", 0)


def test_stopping_keeps_answers_frees_the_seat_and_pays(launch, arrive, exported):
    study, rater = launch(pairs(2), raters_per_item=1), arrive()
    in_hand = rater.answer("1").panels
    rater.follow("Finish or withdraw")
    assert rater.press("Stop").code == study.settings.completion_code
    assert (arrive().page.panels, len(exported(study))) == (in_hand, 1)


def test_coming_back_after_stopping_resumes_the_same_step(launch, arrive):
    launch(progressions(2), kind="progression")
    rater = arrive()
    step_two = rater.answer("yes").panels
    rater.follow("Finish or withdraw")
    rater.press("Stop")
    assert rater.press("Look for more").panels == step_two


def test_a_finished_rater_is_offered_items_that_come_free(launch, arrive):
    launch(pairs(2), raters_per_item=1)
    leaver, finisher = arrive(), arrive()
    leaver.answer("1")
    assert (finisher.answer("1").heading, finisher.page.soup.button) == ("All done", None)
    leaver.follow("Withdraw from the study")
    leaver.press("erase")
    assert finisher.open().code
    assert finisher.press("Look for more").is_rating


def test_withdrawing_erases_answers_and_id_and_refills_the_seats(launch, arrive, exported):
    study, rater = launch(pairs(3), raters_per_item=1), arrive("?PROLIFIC_PID=p")
    old_tab = rater.answer("1")
    rater.follow("Finish or withdraw")
    assert rater.press("erase").code == study.settings.completion_code
    assert rater.answer("1", on=old_tab).status == 409
    assert (Rating.objects.count(), Rater.objects.get().platform_id) == (0, "")
    assert arrive("?PROLIFIC_PID=p").page.heading == "You have withdrawn"
    arrive().finish()
    assert len(exported(study)) == 3


def test_leaving_before_any_work_earns_no_code(launch, arrive):
    launch(pairs(1))
    rater = arrive()
    rater.follow("Finish or withdraw")
    assert rater.press("Stop").code is None


def test_an_empty_response_is_shown_as_empty_and_a_long_one_whole(launch, arrive):
    long = " ".join(f"word{n}" for n in range(20_000))
    launch([{"prompt": "P", "response_a": "", "response_b": long}])
    assert sorted(arrive().page.panels) == ["(This is empty.)", long]


def test_the_studys_own_wording_stays_text(launch, arrive):
    text = '<i>"x"</i> {{ y }}'
    launch([{"text": text}], kind="choice", options=[text, "b"], title=text, question=text, contact=text)
    rater = arrive()
    assert rater.page.soup.select_one("[name=choice]")["value"] == text
    assert rater.answer(text).code
    assert not any(page.soup.i for page in rater.received)


def test_an_unknown_study_and_a_browser_without_cookies_get_an_explanation(launch, client):
    launch(pairs(1))
    assert b"copied the whole link" in client.get("/s/other/").content
    refused = Client(enforce_csrf_checks=True).post("/s/study/", {"do": "consent"})
    assert (refused.status_code, b"need cookies" in refused.content) == (403, True)
