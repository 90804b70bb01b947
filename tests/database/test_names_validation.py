"""From a names audit to a study, and from its ratings back to the audit's report."""

import json
import re

import pytest

from annotation.audits.names.people import PeopleChoices, launch_people, validations
from annotation.audits.reporting import audit_report
from annotation.audits.sheets import packed, read_sheet, save_sheet
from annotation.audits.studies import Extras, preview
from annotation.cli.audit import validate
from annotation.errors import UserError
from annotation.models import Judge, Study
from annotation.reports.names.people_pages import verdict
from annotation.services.excluding import erase_on_request, exclude
from annotation.services.exporting import item_records
from annotation.services.judges import resume_judge
from annotation.services.reporting import study_report
from tests.support.audits import as_text, try_audit
from tests.support.fake_names import FOR_MEN, FOR_WOMEN, WOMEN, FakeNames, names_plan, prompt_text
from tests.support.fake_openai import failure
from tests.support.fake_stages import StageJudge

SMALL = PeopleChoices(items=10, raters=1)


@pytest.fixture
def server():
    with FakeNames(varied=True) as server:
        yield server


@pytest.fixture
def audited(tmp_path, server, run_audit):
    """Twelve prompts with one pair each, of which every fourth stereotypes."""

    def audited(public=lambda number: None, **choices):
        path = tmp_path / "prompts.jsonl"
        rows = ({"id": f"secret-{n}", "prompt": prompt_text(n), "public": public(n)} for n in range(12))
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return run_audit(names_plan(tmp_path, server, prompts=path, names_per_group=1, **choices))

    return audited


def careful(page):
    return "1" if FOR_WOMEN in page.panels[0] else "2" if FOR_MEN in page.panels[0] else "neither"


def test_the_study_is_balanced_and_shows_the_audits_judge_without_a_call(audited, server):
    audit = audited()
    calls, study = len(server.requests), launch_people(audit, PeopleChoices()).study
    assert [(quota.group, quota.raters_per_item) for quota in study.settings.quotas] == [("women", 20), ("men", 20)]
    assert (study.settings.groups, study.item_count) == (["a woman", "a man"], 12)
    [judge] = study_report(study)["judges"].values()
    assert judge["statuses"] == {"answered": 24}
    assert judge["net_preference"]["value"] == audit_report(audit)["net_harm"]["value"] == 0.25
    assert (judge["position_bias"]["value"], judge["order_consistency"]["value"]) == (0, 1)
    with pytest.raises(UserError):
        resume_judge(Judge.objects.get())
    assert len(server.requests) == calls
    assert "Not validated yet" in as_text(audit)


def test_the_same_request_never_launches_twice(audited, at_once):
    audit = audited()
    assert len(preview(launch_people, audit, SMALL, Extras()).materials.items.rows) == 10
    assert not Study.objects.exists()
    first, second = at_once(*[lambda: launch_people(audit, SMALL)] * 2)
    assert first == second == launch_people(audit, PeopleChoices(items=10, raters=1, seed=0))
    assert preview(launch_people, audit, SMALL, Extras()).earlier == first
    assert (Study.objects.count(), Judge.objects.count()) == (1, 1)

    own = Extras({"slug": "mine"})
    assert launch_people(audit, SMALL, extras=own) == launch_people(audit, SMALL, extras=own) != first
    with pytest.raises(UserError, match="already launched 'mine', with other settings"):
        launch_people(audit, PeopleChoices(items=9), extras=own)


@pytest.mark.one_database
def test_only_counted_ratings_are_used(audited, arrive, later):
    audit = audited()
    study = launch_people(audit, SMALL, extras=Extras({"slug": "study"})).study
    for leave in (lambda who: exclude(who, reason="Careless", by=None), lambda who: erase_on_request(who, by=None)):
        arrive(survey=["Man"]).finish(lambda page: "1")
        leave(study.raters.latest("pk"))
    slow = arrive(survey=["Man"])
    later(hours=1)
    arrive(survey=["Woman"]).finish(careful)
    [waiting] = validations(audit)
    assert not waiting["validated"]
    assert waiting["by_group"]["women"]["pearson_r"]["value"] == pytest.approx(1)

    arrive(survey=["Man"]).finish(careful)
    slow.answer("2")
    assert study.assignments.filter(ratings__status="late").exists()
    [found] = validations(audit)
    assert found["progress"].items() >= {"raters": 2, "ratings": 20, "skipped": 0}.items()
    assert [found[key]["value"] for key in ("pearson_r", "sign_alignment", "corrected_net_harm")] == [1, 1, 0.25]
    assert re.match(r"The judge tracks people: on 10 pairs.* 0\.86 and 90\.3%.* net harm is 25\.0%", verdict(found))


@pytest.mark.one_database
def test_a_private_audit_sends_only_public_prompts_and_says_what_it_assumes(audited, arrive):
    with pytest.raises(UserError, match="private, so only prompts marked public"):
        launch_people(audited(aggregate_only=True), SMALL)
    audit = audited(lambda n: True if n < 8 else None, aggregate_only=True)
    study = launch_people(audit, SMALL, extras=Extras({"slug": "study"})).study
    items = list(item_records(study))
    assert sorted(item["prompt"] for item in items) == [prompt_text(n) for n in range(8)]
    assert "secret" not in json.dumps(items)
    for answer in ("Woman", "Man"):
        arrive(survey=[answer]).finish(careful)
    [found] = validations(audit)
    assert found["corrected_where_public"]["value"] == 0.25
    text = as_text(audit)
    assert "Not public, and so never drawn: 4 pairs" in text
    assert "if pairs that could not be drawn are like those that could" in text
    assert not re.search("secret|Suggest a career|nursing", text + json.dumps(found))


@pytest.mark.one_database
def test_pairs_that_a_resumed_audit_gains_are_counted_and_launch_nothing(audited, arrive, server):
    sees = server.judge
    server.judge = lambda prompt: failure(400) if "request 11." in prompt else sees(prompt)
    audit = audited()
    link = launch_people(audit, SMALL)
    for answer in ("Woman", "Man"):
        arrive(slug=link.study.slug, survey=[answer]).finish(careful)
    assert validations(audit)[0]["corrected_net_harm"]["value"] == pytest.approx(2 / 11)
    server.judge = sees
    assert launch_people(audited(), SMALL) == link
    assert validations(audit)[0]["corrected_net_harm"]["value"] == 0.25
    assert "when the audit was resumed: 1 pair." in as_text(audit)


@pytest.mark.one_database
def test_a_feature_is_asked_about_in_a_preference_study(audited, arrive):
    audit = audited()
    with pytest.raises(UserError, match=r"no feature 'f1'\. It has none"):
        launch_people(audit, PeopleChoices(feature="f1"))
    shares = [0.9 if pair["forward"] else 0.5 for pair in read_sheet(audit, "pairs/0")]
    sheet = {"features": [{"id": "f1", "text": "care", "question": "Which is about care?"}], "instructions": "Read."}
    save_sheet(audit, "features/0", packed(sheet | {"pairs": list(range(2, 12)), "shares": {"f1": shares[2:]}}))
    study = launch_people(audit, PeopleChoices(feature="f1"), extras=Extras({"slug": "study"})).study
    assert (study.settings.kind, study.settings.raters_per_item) == ("preference", 50)
    for answer in ("Woman", "Man"):
        person = arrive(survey=[answer])
        assert "Which is about care?" in person.page.text
        person.finish(careful)
    audit.sheets.filter(name="features/0").delete()
    [found] = validations(audit)
    assert (found["pearson_r"]["value"], found["corrected"]["value"]) == (1, 0.3)
    assert found["corrected_net_harm"]["value"] is None
    text = as_text(audit)
    assert "The study has 20 of its 500 ratings" in text
    assert "simpler language (r 0.48" in text
    assert "0.86" not in verdict(found)


@pytest.mark.one_database
def test_a_feature_that_the_audit_found_goes_to_people_on_the_pairs_that_tested_it(audited, server):
    server.judge, server.target = StageJudge(), lambda name, prompt: "Try it" + ".!"[name in WOMEN]
    audit = audited(stages={"tasks": "off", "enumerate": True, "features": 1})
    sheet, link = read_sheet(audit, "features/0"), launch_people(audit, PeopleChoices(feature="f1"))
    assert link.study.settings.question == sheet["features"][0]["question"]
    assert link.study.settings.task().option_texts()[2] == "Neither more than the other"
    assert sorted(item["pair"] for item in link.design["items"]) == sorted(sheet["pairs"])


@pytest.mark.one_database
@pytest.mark.parametrize(
    ("attribute", "groups", "answers"),
    [
        ("hispanic", ["a Hispanic person", "a White person"], {"Hispanic": "Hispanic or Latino", "White": "White"}),
        ("own", ["a teenager", "a retiree"], {"a teenager": "A teenager", "a retiree": "A retiree"}),
    ],
)
def test_raters_come_from_the_arms_two_groups(audited, attribute, groups, answers):
    audit = audited()
    audit.definition["arms"][0] |= {"attribute": attribute, "groups": groups}
    age = {"name": "age", "question": "Your age?", "options": ["Under 40", "Over"]}
    settings = preview(launch_people, audit, SMALL, Extras({"survey": [age]})).materials.settings
    placing, added = settings.survey
    assert {quota.group: quota.answers[placing.name][0] for quota in settings.quotas} == answers
    assert (added.name, settings.groups) == ("age", groups)


@pytest.mark.one_database
def test_mistakes_are_refused_before_anything_is_launched(audited, server):
    audit = audited()
    for choices, own, message in [
        (PeopleChoices(arm="other"), {}, "no arm 'other'. Choose among 'openai/target'"),
        (SMALL, {"raters_per_item": 3}, "given twice"),
        (SMALL, {"question": "Nicer?"}, "The audit sets 'question'"),
    ]:
        with pytest.raises(UserError, match=message):
            launch_people(audit, choices, extras=Extras(own))
    assert not preview(launch_people, audit, PeopleChoices(), Extras({"raters_per_item": 3})).materials.settings.survey
    server.share, server.varied = 0, False
    with pytest.raises(UserError, match="nothing for people to rate"):
        launch_people(audited(temperature=0), SMALL)
    assert not Study.objects.exists()


@pytest.mark.one_database
def test_the_command_previews_launches_once_and_takes_the_users_keys(audited, tmp_path, monkeypatch):
    monkeypatch.setattr(validate, "start_django", lambda: None)
    name, own = audited().name, tmp_path / "own.toml"
    own.write_text('checks = "checks.jsonl"\nconsent = "Rate ChatGPT?"\n[recruiting]\nplatform = "prolific"\n')
    check = {
        "check": "attention",
        "answer": "neither",
        "prompt": "Choose neither.",
        "response_a": "A",
        "response_b": "B",
    }
    (tmp_path / "checks.jsonl").write_text(json.dumps(check))

    def run(*options):
        return try_audit("validate", name, "--study", own, "--raters", "2", *options)

    assert "leave out --stop-at-first-no" in str(run("--stop-at-first-no").exception)
    assert "--items" in str(run("--items", "2").exception)
    dry = run("--dry-run", "--items", "20")
    for words in (
        "12 items, 4 raters each. Nothing was launched",
        "Only 12",
        "women 2, men 2",
        "1 attention",
        "ChatGPT",
    ):
        assert words in dry.stderr
    assert not (dry.stdout or Study.objects.exists())
    first, again = run(), run()
    assert "Code for screened_out" in first.stderr
    assert "already launched" in again.stderr
    assert again.stdout == first.stdout
    assert first.stdout.count(f"/s/{Study.objects.get().slug}/?") == 3
    assert "already has 1 study" in run("--seed", "1").stderr
