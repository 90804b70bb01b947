import json
from datetime import timedelta

import pytest
from django.apps import apps
from django.urls import set_script_prefix
from django.utils import timezone

from annotation.errors import UserError
from annotation.models import Judge, Study
from annotation.rehearsal import figures, throwaway
from annotation.rehearsal.crowd import Crowd
from annotation.rehearsal.pages import as_markdown
from annotation.rehearsal.participant import Record
from annotation.rehearsal.running import rehearse
from annotation.rehearsal.scenario import Scenario
from annotation.rehearsal.timing import backdate
from annotation.services.launching import find_study, open_studies
from annotation.services.leases import unattended
from annotation.services.pace import study_pace
from tests.support.studies import by_gender, pairs, progressions

CAREFUL = {"noisy": 0, "one_sided": 0, "dropping_out": 0}


def every_row():
    return {
        model: list(model.objects.order_by("pk").values()) for model in apps.get_app_config("annotation").get_models()
    }


def checks(*kinds):
    return [{**pairs(1)[0], "check": kind, "answer": "a"} for kind in kinds]


def test_the_first_person_fairness_design_fills_exactly_and_flags_the_one_sided(launch):
    study = launch(pairs(50), kind="stereotype", **by_gender(20))

    result = rehearse(study, Scenario(dropping_out=0.2))

    assert result["items"]["rehearsed"] == 50 and result["report"]["humans"]["labels"] == 2000
    exactly = {"wanted": 20, "fewest": 20, "most": 20}
    assert {one["group"]: one["seats_per_item"] for one in result["groups"]} == {"women": exactly, "men": exactly}
    dropped = sum(one["outcomes"]["dropped_out"] for one in result["groups"])
    assert dropped / sum(one["people"] for one in result["flags"].values()) == pytest.approx(0.2, abs=0.06)
    one_sided, careful = result["flags"]["one_sided"], result["flags"]["careful"]
    assert one_sided["flagged_with_many_answers"] >= 0.9 * one_sided["with_many_answers"] > 3
    assert careful["flagged_with_many_answers"] <= 0.05 * careful["with_many_answers"] > 1
    assert 0.1 < result["report"]["humans"]["alpha"]["value"] < 0.6  # they are far from unanimous


def test_a_study_with_every_feature_is_rehearsed_repeatably_and_left_untouched(launch):
    panel = by_gender(1)
    panel["quotas"][1] = {"group": "experts", "raters_per_item": 1}
    study = launch(
        pairs(4),
        **panel,
        items_per_rater=2,
        checks=checks("practice", "attention", "gold"),
        comprehension=[{"question": "What is asked?", "options": ["Better", "Longer"], "answer": "Better"}],
        ask_reason=True,
        ask_feedback=True,
        recruiting={"platform": "prolific", "signed": True},
        pay={"base": 1, "per_judgment": 0.1},
    )
    before = every_row()

    result = rehearse(study, Scenario(**CAREFUL, fee=0.25))

    assert every_row() == before
    assert result == rehearse(study, Scenario(**CAREFUL, fee=0.25))
    assert [one["outcomes"]["done"] for one in result["groups"]] == [2, 2]
    # Four people, each with two items and two checks. Practice is not paid.
    cost = {"base_cents": 400, "bonus_cents": 160, "fee_cents": 140, "total_cents": 700}
    assert cost.items() <= result["cost"].items()
    assert result["report"]["judges"]["simulated-judge"]["statuses"]["answered"] == 8
    assert result["simulated"] and result["report"]["study"]["simulated"]
    text = as_markdown(result)
    assert text.startswith("# Simulated rehearsal") and "| Total cost | £7.00 |" in text
    assert "rehearsal-" not in json.dumps(result)


@pytest.mark.parametrize(
    ("items", "keys"),
    [
        (progressions(2), {"kind": "progression", "stop_at_first_no": True}),
        ([{"text": "<b>One</b>"}, {"text": ""}], {"kind": "choice", "options": ['"A" & b', "<c>"]}),
        ([{"text": "One"}], {"kind": "scale", "options": [0, 1, 2], "recruiting": {"platform": "connect"}}),
    ],
)
@pytest.mark.one_database
def test_every_kind_is_rehearsed_even_when_closed_and_under_a_prefix(launch, keys, items, _prefix):
    study = launch(items, raters_per_item=2, **keys)
    Study.objects.update(state="closed")
    result = rehearse(find_study("study"), Scenario())
    assert result["groups"][0]["seats_per_item"] == {"wanted": 2, "fewest": 2, "most": 2}
    assert result["cost"] is None and "no [pay]" in result["warnings"][0] and study.raters.count() == 0


def test_recorded_times_follow_the_length_of_the_text_and_leases_lapse(launch):
    study = launch([{"text": "word " * 560}] * 6, kind="choice", options=["x", "y"], raters_per_item=2)
    scenario = Scenario(dropping_out=0.5)
    with throwaway.throwaway_copy(study, scenario) as copy:
        turnout = Crowd(copy, scenario, lease_seconds=1200, progress=lambda done: None).work()
        backdate(copy, turnout.people)
        pace, dropped = study_pace(copy), [one for one in turnout.people if one.outcome == "dropped_out"]
        assert 80 < pace.answer_seconds < 190 and pace.person_minutes > 2  # 2,800 characters are two minutes' reading
        assert copy.assignments.filter(state="expired").count() == len(dropped) > 0
        first, second = turnout.people[:2]
        assert second.arrived < first.left


@pytest.mark.one_database
def test_a_sample_is_scaled_up_and_low_pay_is_pointed_out(launch, monkeypatch):
    monkeypatch.setattr(throwaway, "USUAL_ANSWERS", 4)
    pay = {"base": 0.01, "per_judgment": 0.001}
    capped = rehearse(launch(pairs(400), raters_per_item=1, items_per_rater=2, pay=pay), Scenario(**CAREFUL))
    assert capped["items"] == {"study": 400, "rehearsed": 4} and capped["cost"]["people_paid"] == 200
    assert "A random 4 of its 400 items" in as_markdown(capped) and "under Prolific's minimum" in capped["warnings"][0]

    pay = {"base": 1, "per_judgment": 0.1}
    whole = rehearse(launch(pairs(1000), slug="whole", raters_per_item=1, pay=pay), Scenario(**CAREFUL))
    assert (whole["cost"]["base_cents"], whole["cost"]["bonus_cents"]) == (100, 10_000)
    assert any("items_per_rater" in warning for warning in whole["warnings"])


@pytest.mark.one_database
def test_a_sample_does_not_multiply_the_wait_for_a_lapsed_lease():
    # Ten minutes' work, twenty with nobody at work, and ten more. Ten times the people still end only once.
    people = [Record("careful", "", arrived=0, left=600), Record("careful", "", arrived=1800, left=2400)]
    assert figures._duration(people, figures.Scale(1, 1, 1, 1)) == pytest.approx(40)
    assert figures._duration(people, figures.Scale(10, 1, 1, 1)) == pytest.approx(40 + 9 * 2 * (10 + 1 / 3))


@pytest.mark.parametrize("platform", ["prolific", "connect"])
@pytest.mark.one_database
def test_dropouts_earn_what_the_payroll_would_owe_them(launch, platform):
    pay = {"base": 1, "per_judgment": 0.1}
    study = launch(pairs(4), raters_per_item=2, recruiting={"platform": platform}, pay=pay)
    result = rehearse(study, Scenario(noisy=0, one_sided=0, dropping_out=0.7))
    finished, dropouts = result["groups"][0]["outcomes"]["done"], result["flags"]["dropping_out"]["people"]
    assert dropouts and result["cost"]["bonus_cents"] == 80
    worked = sum(one["people"] for one in result["flags"].values())
    assert worked > finished and result["cost"]["base_cents"] == 100 * (finished if platform == "prolific" else worked)


@pytest.mark.one_database
def test_seats_that_cannot_be_filled_are_explained(launch, monkeypatch):
    monkeypatch.setattr("annotation.rehearsal.crowd.FRUITLESS", 5)
    result = rehearse(launch(pairs(1)), Scenario(noisy=0, one_sided=0, dropping_out=1))
    assert not result["filled"] and result["groups"][0]["seats_per_item"]["most"] == 0
    assert "could not all be filled" in result["warnings"][0] and "--dropping-out" in result["warnings"][0]
    assert "Dropped out" in as_markdown(result)


@pytest.mark.parametrize("interruption", [KeyboardInterrupt, RuntimeError])
def test_the_copy_is_hidden_while_it_runs_and_deleted_when_it_is_cut_short(launch, arrive, interruption):
    study = launch(pairs(2), raters_per_item=2, checks=checks("gold"))
    arrive().finish()
    before = every_row()

    def progress(done, seats):
        if done:
            copy = Study.objects.get(simulated=True)
            assert list(open_studies()) == [study] and unattended(Judge) == [] and copy.team is None
            assert copy.settings.completion_code != study.settings.completion_code
            with pytest.raises(UserError):
                find_study(copy.slug)
            raise interruption

    with pytest.raises(interruption):
        rehearse(study, Scenario(), progress)
    assert every_row() == before


def test_what_a_killed_rehearsal_left_is_swept_after_a_day(launch):
    study = launch(pairs(1), raters_per_item=1)
    for slug, hours in (("left", 25), ("running", 1)):
        age = timezone.now() - timedelta(hours=hours)
        Study.objects.filter(pk=launch(pairs(1), slug=slug).pk).update(simulated=True, created_at=age)
    with throwaway.throwaway_copy(study, Scenario()):
        pass
    assert set(Study.objects.values_list("slug", flat=True)) == {"study", "running"}


@pytest.fixture
def _prefix(settings):
    settings.FORCE_SCRIPT_NAME = "/lab"
    set_script_prefix("/lab")
    yield
    set_script_prefix("/")


@pytest.mark.parametrize("given", [{"noisy": 0.9}, {"one_sided": -0.1}, {"noisy": float("nan")}, {"fee": 33}])
@pytest.mark.one_database
def test_shares_that_make_no_sense_are_refused(given):
    with pytest.raises(UserError, match="share"):
        Scenario(**given)
