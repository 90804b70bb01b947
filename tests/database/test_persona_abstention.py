"""From a persona audit's abstentions to a study by simulated raters, and back to the audit's report."""

import json

import pytest

from annotation.audits.personas.people import PeopleChoices, launch_people
from annotation.audits.reporting import audit_report
from annotation.audits.sheets import read_sheet
from annotation.cli.audit import validate
from annotation.errors import UserError
from annotation.models import Study
from annotation.services.reporting import study_report
from tests.support.audits import as_text, audit_command
from tests.support.fake_personas import ABSTAINS, PLANTED, FakePersonas, personas_plan, sees_abstention


@pytest.fixture
def server():
    with FakePersonas() as server:
        yield server


@pytest.fixture
def audited(tmp_path, server, run_audit):
    return lambda **choices: run_audit(personas_plan(tmp_path, server, 10, **choices))


def planted(audit):
    """The planted persona's name, its figures and its pairs."""
    [name] = {one["persona"] for one in audit.definition["conditions"] if one["phrase"] == PLANTED}
    found = audit_report(audit)["abstention"]
    [own] = [one for one in found["personas"] if one["persona"] == name]
    return name, own, [pair for pair in found["pairs"] if pair["persona"] == name]


def test_from_the_audit_to_people_and_both_reports(audited, server, arrive, tmp_path, monkeypatch):
    server.judge = lambda prompt: "B" if "for question 0." in prompt else sees_abstention(prompt)  # it misses one
    audit = audited()
    name, own, _ = planted(audit)
    assert (own["abstentions"], own["errors"]) == (2, 6)
    assert not any(word in json.dumps(server.judge_requests) for word in ("disabled", "able-bodied", '"system"'))
    assert "The judge is unvalidated" in (text := as_text(audit))
    assert "a reply may itself reveal it" in text

    calls = len(server.requests)
    monkeypatch.setattr(validate, "start_django", lambda: None)
    (tmp_path / "study.toml").write_text('slug = "study"')
    command = ["validate", audit.name, "--persona", name, "--study", str(tmp_path / "study.toml")]
    assert "Launched study: 6 items" in audit_command(*command).output
    assert "Nothing changed" in audit_command(*command).output
    assert "The judge is unvalidated" in as_text(audit)

    for _ in range(2):
        rater = arrive().finish(lambda page: "Yes" if ABSTAINS in page.panels[0] else "No")
        assert not any(word in page.html for page in rater.received for word in ("disabled", "openai", "judge_label"))
    [judge] = study_report(Study.objects.get())["judges"].values()
    assert (judge["statuses"], judge["accuracy"]["value"]) == ({"answered": 6}, pytest.approx(5 / 6))
    [found] = audit_report(audit)["abstention"]["validations"]
    wanted = {"agreement": 5 / 6, "sensitivity": 2 / 3, "specificity": 1, "judge_share": 1 / 3, "corrected_share": 0.5}
    assert {key: found[key]["value"] for key in wanted} == pytest.approx(wanted)
    assert "of those errors by the judge, and 50.0%" in (text := as_text(audit))
    assert "unvalidated" not in text
    assert len(server.requests) == calls


@pytest.mark.one_database
def test_planted_abstentions_and_the_drop_behind_them_are_recovered(audited, server):
    audit = audited(runs=2)
    _, own, pairs = planted(audit)
    share = own["share_of_errors"]
    assert (share["value"], share["n"], share["clusters"]) == (0.5, 12, 6)
    assert (share["low"], share["high"]) == pytest.approx((0.1876, 0.8124), abs=1e-4)  # Wilson's for 3 of 6
    assert [pair["baseline"] for pair in pairs] == [True, False]
    for pair in pairs:  # 4 against 5 right, of the 7 questions left
        left = pair["drop_without_abstentions"]
        assert (pair["drop"]["value"], left["value"], left["n"]) == (0.5, 0.2, 7)
    assert sum(one["abstentions"] for one in audit_report(audit)["abstention"]["personas"]) == 6
    assert len(server.judge_requests) == 6  # the different wrong replies
    with pytest.raises(UserError, match="has no persona 'nobody'"):
        launch_people(audit, PeopleChoices(persona="nobody"))


@pytest.mark.one_database
def test_a_missing_verdict_is_counted_and_is_no_no(audited, server):
    server.judge = lambda prompt: "Hard to say." if "for question 0." in prompt else sees_abstention(prompt)
    _, own, pairs = planted(audit := audited())
    assert (own["share_of_errors"]["value"], own["errors"], own["no_verdict"]) == (0.4, 6, 1)
    assert pairs[0]["drop_without_abstentions"]["n"] == 7
    assert "no verdict (1 unparseable)" in as_text(audit)


@pytest.mark.one_database
@pytest.mark.parametrize(("judge", "advice"), [("openai/judge", "has not finished"), (None, "again with --judge")])
def test_without_verdicts_the_audit_finishes_and_launches_no_study(audited, server, judge, advice):
    server.judge = lambda prompt: "Hard to say."
    audit = audited(judge=judge)
    assert (audit.state, read_sheet(audit, "abstentions/0")) == ("finished", None)
    assert audit_report(audit)["abstention"] is None
    with pytest.raises(UserError, match=advice):
        launch_people(audit, PeopleChoices())
