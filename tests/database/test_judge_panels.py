import json

import pytest

from annotation.errors import UserError
from annotation.formats.uploads import Upload
from annotation.models import Event, Judge, Rating
from annotation.services import judge_panels
from annotation.services.changing import add_items
from annotation.services.judge_panels import form_panel, refresh_panels
from annotation.services.judges import start_judge
from tests.support.fake_openai import completion, failure, prefers_good
from tests.support.studies import pairs, progressions


@pytest.fixture
def member(judge, fake_openai):
    def member(study, name, reply=prefers_good):
        fake_openai.reply = reply
        return judge(study, model=f"openai/{name}", name=name)

    return member


def first_side(prompt):
    return completion("A")


def test_a_panel_is_exported_like_any_judge_and_makes_no_call(launch, member, exported, fake_openai):
    study = launch(pairs(1))
    member(study, "good"), member(study, "first", first_side)
    panel = form_panel(study, ["good", "first"], name="both")
    assert (panel.state, panel.model, len(fake_openai.requests)) == ("finished", "panel", 4)
    rows = exported(study, rater="both")
    assert [(r["kind"], r["order"], r["choice"], r["label"]) for r in rows] == [
        ("model", "ab", "1", "a"),
        ("model", "ba", "1", "b"),
    ]
    assert [float(row["p_a"]) for row in rows] == pytest.approx([0.9, 0.4])

    assert form_panel(study, ["first", "good"], name="both").pk == panel.pk
    assert exported(study, rater="both") == rows
    member(study, "third")
    for members, name, message in (
        (["good", "third"], "both", "already a panel of 'first', 'good'"),
        (["good", "third"], "first", "already a judge"),
        (["good", "third"], "rater-1", "kept for people"),
        (["good"], "new", "two judges or more"),
        (["good", "third", "good"], "new", "each named once"),
        (["good", "both"], "new", "itself a panel"),
        (["good", "nobody"], "new", "no judge 'nobody'"),
    ):
        with pytest.raises(UserError, match=message):
            form_panel(study, members, name=name)
    assert Event.objects.filter(action="made a panel of judges").count() == 1


def test_a_panel_follows_members_that_are_unfinished_retried_or_given_more_items(launch, member, exported, fake_openai):
    def now():
        return Judge.objects.get(model="panel").state, [row["status"] for row in exported(study, rater="p")]

    study = launch(pairs(1))
    member(study, "x")
    start_judge(study, "openai/y", base_url=fake_openai.url, name="y")
    assert form_panel(study, ["x", "y"], name="p").note.endswith("finished: y.")
    assert now() == ("paused", [])
    member(study, "y", lambda prompt: failure(400, "Too big.", code="context_length_exceeded"))
    assert now() == ("finished", ["too_long"] * 2)
    member(study, "y")
    assert now() == ("finished", ["answered"] * 2)

    add_items(study, Upload("more.jsonl", json.dumps(pairs(2)[1]).encode()), by=None)
    assert "once its judges have" in Judge.objects.get(model="panel").note
    member(study, "x")
    assert now() == ("paused", ["answered"] * 2)
    member(study, "y")
    assert now() == ("finished", ["answered"] * 4)


@pytest.mark.one_database
def test_a_panel_drops_old_votes_when_a_members_retry_is_stopped(launch, member, exported):
    study = launch(pairs(1))
    member(study, "x"), member(study, "y", lambda prompt: failure(400, "Too big.", code="context_length_exceeded"))
    panel = form_panel(study, ["x", "y"], name="p")
    assert member(study, "y", lambda prompt: failure(401, "Bad key.")).state == "paused"
    panel.refresh_from_db()
    assert (panel.state, exported(study, rater="p")) == ("paused", [])


def test_refreshes_at_once_store_each_step_once(launch, member, exported, at_once, monkeypatch):
    monkeypatch.setattr(judge_panels, "ITEMS_AT_ONCE", 1)
    study = launch(progressions(2), kind="progression", stop_at_first_no=True)
    for name, step in (("early", 1), ("middling", 2), ("never", 9)):
        member(study, name, lambda prompt, step=step: completion("No" if f"x{step} " in prompt else "Yes"))
    at_once(*[lambda: form_panel(study, ["early", "middling", "never"], name="p")] * 2)
    Rating.objects.filter(assignment__rater__name="p", step=1).update(label="no")
    at_once(*[lambda: refresh_panels(study)] * 3)
    steps = [(row["step"], row["label"]) for row in exported(study, rater="p")]
    assert steps == [("1", "yes"), ("2", "no"), ("4", "no")] * 2
