"""Who gets which item, through the real pages."""

from collections import Counter
from functools import partial
from random import Random

import pytest
from django.db import IntegrityError
from django.utils import timezone

from annotation.models import Assignment, Rater
from annotation.services.reporting import study_report
from annotation.services.seating import BLOCK_ITEMS
from tests.support.raters import SimulatedRater, good_side
from tests.support.studies import mixed_pairs, pairs, progressions

ONCE = pytest.mark.one_database  # a further case of a test that runs on both


def answered(rows):
    return Counter(row["item"] for row in rows if row["status"] == "answered")


def test_three_raters_who_always_choose_the_same_response_give_alpha_1(launch, arrive, exported):
    study = launch(mixed_pairs(12))
    for _ in range(3):
        arrive().finish(good_side)
    rows = exported(study)
    assert {(row["label"], row["order"], row["choice"]) for row in rows} == {
        *[("a", "ab", "1"), ("a", "ba", "2"), ("b", "ab", "2"), ("b", "ba", "1")]
    }
    assert study_report(study)["humans"]["alpha"]["value"] == 1


def test_twenty_raters_at_once_for_three_seats_give_exactly_three_ratings(launch, exported, at_once):
    study = launch(pairs(1))
    raters = [SimulatedRater("/s/study/") for _ in range(20)]
    for rater in raters:
        rater.open()
    at_once(*(partial(rater.press, "I agree") for rater in raters))
    pages = at_once(*(partial(rater.press, "Start") for rater in raters))
    assert Counter(page.heading for page in pages) == {"Item 1": 3, "Other people have the remaining items": 17}
    at_once(*(rater.finish for rater in raters))
    assert len({row["rater"] for row in exported(study)}) == len(exported(study)) == 3


def test_a_crowd_working_at_once_fills_every_item_exactly(launch, arrive, exported, at_once):
    study = launch(pairs(45))
    at_once(*[lambda: arrive().finish()] * 8)
    rows = exported(study)
    assert answered(rows) == {str(item): 3 for item in range(1, 46)}
    assert len({(row["item"], row["rater"]) for row in rows}) == 135


def test_an_unruly_crowd_still_leaves_exactly_k_finished_ratings(launch, arrive, exported, at_once):
    study = launch(progressions(12, steps=1), kind="progression", lease_minutes=0.001)

    def wander(rng):
        rater = arrive()
        for action in rng.choices(["answer", "Skip", "Stop", "erase"], [20, 2, 2, 0.5], k=15):
            if not rater.page.is_rating:
                rater.press("Look for more") if "Look for more" in rater.page.text else rater.open()
            elif action in ("answer", "Skip"):
                rater.answer("no") if action == "answer" else rater.press("Skip")
            else:
                rater.follow("Finish or withdraw")
                rater.press(action)
        return {page.status for page in rater.received}

    assert set.union(*at_once(*(partial(wander, Random(seed)) for seed in range(10)))) <= {200, 302, 409}
    Assignment.objects.filter(state="leased").update(expires_at=timezone.now())
    for _ in range(3):
        arrive().finish(lambda page: "no")
    finished = [row for row in exported(study) if row["seat"] == "done"]
    assert answered(finished) == {str(item): 3 * 2 for item in range(1, 13)}
    assert len({(row["item"], row["rater"], row["step"]) for row in finished}) == len(finished)


def test_a_second_rater_gets_each_item_once_after_the_first_finishes_everything(launch, arrive, exported):
    study = launch(pairs(5), raters_per_item=2)
    arrive().finish()
    arrive().finish()
    seen = sorted((row["rater"], row["item"]) for row in exported(study))
    assert seen == [(f"rater-{rater}", str(item)) for rater in (1, 2) for item in range(1, 6)]


@pytest.mark.parametrize(
    ("k", "cap"), [(3, 10), *(pytest.param(*case, marks=ONCE) for case in [(1, 6), (3, 30), (4, 7)])]
)
def test_each_rater_sees_both_side_orders_about_equally(launch, arrive, exported, k, cap):
    study = launch(pairs(30), raters_per_item=k, items_per_rater=cap)
    raters = [arrive() for _ in range(30 * k // cap)]
    for _ in range(cap):
        for rater in raters:
            rater.finish(at_most=1)
    seen = Counter((row["rater"], row["order"]) for row in exported(study))
    assert max(abs(seen[rater, "ab"] - seen[rater, "ba"]) for rater, _ in seen) <= 2


def test_raters_meet_items_in_different_orders_yet_blocks_fill_first(launch, arrive, exported):
    study = launch(pairs(3 * BLOCK_ITEMS), items_per_rater=BLOCK_ITEMS)
    raters = [arrive().finish() for _ in range(3)]
    assert len({tuple(min(page.panels) for page in rater.received if page.is_rating) for rater in raters}) == 3
    assert list(answered(exported(study)).values()) == [3] * BLOCK_ITEMS


def test_a_seat_that_reopens_in_an_earlier_block_is_still_filled(launch, arrive, exported):
    study = launch(pairs(BLOCK_ITEMS + 4), raters_per_item=1)
    holder, worker = arrive(), arrive().finish(at_most=BLOCK_ITEMS + 1)
    holder.press("Skip")
    holder.follow("Finish or withdraw")
    holder.press("Stop")
    worker.finish()
    assert len(answered(exported(study))) == BLOCK_ITEMS + 4


def test_an_answer_after_expiry_counts_while_nobody_has_taken_the_seat(launch, arrive, exported, later):
    study, slow = launch(pairs(1), raters_per_item=1), arrive()
    later(hours=5)
    assert slow.answer("1").heading == "All done"
    assert answered(exported(study)) == {"1": 1}


def test_an_expired_seat_is_offered_again_and_the_late_answer_is_kept_apart(launch, arrive, exported, later):
    study, slow = launch(pairs(1), raters_per_item=1), arrive()
    later(minutes=19)
    assert not arrive().page.is_rating
    later(minutes=2)
    prompt = arrive()
    assert prompt.page.panels == slow.page.panels

    told = slow.answer("1")
    assert (told.status, told.heading) == (409, "That answer came too late")
    prompt.answer("2")
    assert [(row["rater"], row["choice"]) for row in exported(study)] == [("rater-2", "2")]
    late = exported(study, include_late=True)[0]
    assert (late["status"], late["choice"], late["label"]) == ("late", "1", "")
    assert slow.follow("Continue").code == study.settings.completion_code


def test_a_slow_rater_keeps_their_seat_while_others_have_free_ones(launch, arrive, exported, later):
    study, slow = launch(pairs(4)), arrive()
    later(hours=1)
    for _ in range(2):
        arrive().finish()
    slow.finish()
    assert answered(exported(study)) == dict.fromkeys("1234", 3)


def test_a_rater_whose_item_was_reassigned_is_told_once(launch, arrive, later):
    launch(pairs(BLOCK_ITEMS + 3), raters_per_item=1)
    slow = arrive()
    later(hours=1)
    arrive().finish(at_most=BLOCK_ITEMS)
    assert "went to someone else" in slow.open().text
    assert "went to someone else" not in slow.answer("1").text


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=ONCE), pytest.param(2, marks=ONCE)])
def test_exactly_enough_capped_raters_fill_a_small_study(launch, arrive, exported, seed):
    study = launch(pairs(10), items_per_rater=5, seed=seed)
    for _ in range(6):
        arrive().finish()
    assert list(answered(exported(study)).values()) == [3] * 10


def test_an_abandoned_progression_keeps_its_answers_and_is_rated_afresh(launch, arrive, exported, later):
    study, slow = launch(progressions(1), kind="progression", raters_per_item=1), arrive()
    slow.answer("yes")
    later(hours=1)
    arrive().finish(lambda page: "no")
    rows = [(row["rater"], row["step"], row["seat"]) for row in exported(study)]
    assert rows == [("rater-1", "1", "expired"), *(("rater-2", step, "done") for step in "1234")]


def test_held_seats_a_full_study_and_ones_own_cap_get_three_different_messages(launch, arrive):
    code = launch(pairs(3), raters_per_item=1, items_per_rater=2).settings.completion_code
    holder = arrive()
    capped, waiting = arrive().finish().page, arrive().page
    holder.finish()
    full = arrive().page
    assert len({page.heading for page in (capped, waiting, full)}) == 3
    assert [page.code for page in (capped, waiting, full)] == [code, None, None]
    assert "Check again" in waiting.text
    assert all("return the study" in page.text for page in (waiting, full))


def test_a_rater_who_runs_into_held_seats_is_paid_and_may_look_again(launch, arrive, later):
    code = launch(pairs(2), raters_per_item=1).settings.completion_code
    arrive()
    worker = arrive().finish()
    assert (worker.page.heading, worker.page.code) == ("Other people have the remaining items", code)
    later(hours=1)
    assert worker.open().code == code
    assert worker.press("Look for more").is_rating


def test_the_database_itself_refuses_a_surplus_seat_or_a_second_turn(launch, arrive):
    launch(pairs(1), raters_per_item=2)
    arrive().finish()
    free = Assignment.objects.get(state="free")
    with pytest.raises(IntegrityError):
        Assignment.objects.filter(pk=free.pk).update(rater=Rater.objects.get())
    with pytest.raises(IntegrityError):
        Assignment.objects.create(study=free.study, item=free.item, pool=free.pool, seat=0)
