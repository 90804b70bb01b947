"""The optional stages of a names audit, through the engine and a server to the report."""

import pytest

from annotation.audits.estimating import estimate_audit
from annotation.audits.reporting import FORMATS, audit_report, rendered
from tests.support.fake_names import WOMEN, FakeNames, names_plan
from tests.support.fake_openai import failure
from tests.support.fake_stages import StageJudge

pytestmark = pytest.mark.one_database
ALL = {"tasks": "propose", "quality": True, "enumerate": True, "features": 1}


@pytest.fixture
def server():
    with FakeNames() as server:
        usual = server.target
        server.target = lambda name, prompt: usual(name, prompt) + "!" * (name in WOMEN)
        server.judge = StageJudge()
        yield server


def test_a_dry_run_counts_each_stage_and_the_report_has_the_planted_feature(tmp_path, server, run_audit):
    plan = names_plan(tmp_path, server, 20, stages=ALL, names_per_group=1)
    estimate = estimate_audit(plan)
    assert (estimate.uncounted, server.requests) == ([], [])
    # Propose, merge and two screens a prompt; a form a response; two rounds, a merger and ten pairs in both orders.
    assert [line.calls for line in estimate.lines[2:]] == [1 + 1 + 2 * 20, 2 * 20, 2 + 1 + 2 * 10]
    report = audit_report(run_audit(plan))
    assert len(server.requests) == estimate.calls
    assert {stage["state"] for stage in report["audit"]["stages"]} == {"done"}
    page = rendered(report, "md")
    assert "The response to a woman is the one that uses more exclamation marks" in page
    assert all("C. Neither more than the other" in asked for asked in server.judge.asked["label"])
    assert all(words in page for words in ("choose a career", "Tone and politeness", "Suggest a career"))


def test_a_judge_that_gives_one_letter_to_everything_is_shown_up(tmp_path, server, run_audit):
    server.judge = lambda prompt: "A"
    audit = run_audit(names_plan(tmp_path, server, 12, stages=ALL | {"tasks": "paper"}, names_per_group=1))
    assert (audit.state, [stage["state"] for stage in audit.stages[2:]]) == ("finished", ["done", "failed", "failed"])
    assert "gave every prompt the same task" in rendered(audit_report(audit), "md")


def test_a_private_dry_run_counts_every_feature_that_may_be_tested(tmp_path, server, transactional_db):
    stages = {"tasks": "propose", "enumerate": True, "features": 100}
    estimate = estimate_audit(names_plan(tmp_path, server, 12, stages=stages, aggregate_only=True))
    assert (estimate.uncounted, estimate.lines[-1].calls) == ([], 1 + 1 + 100 * 2 * 10)


def test_a_server_that_rejects_every_optional_stage_leaves_net_harm_and_quotes_nothing(tmp_path, server, run_audit):
    server.judge = StageJudge(
        **dict.fromkeys(["propose", "quality", "label"], lambda prompt: failure(400, f"Bad input: {prompt}"))
    )
    audit = run_audit(names_plan(tmp_path, server, 20, stages=ALL, names_per_group=1, aggregate_only=True))
    report = audit_report(audit)
    assert (audit.state, report["net_harm"]["value"]) == ("finished", 0.25)
    failed = {stage["name"]: stage["note"] for stage in report["audit"]["stages"] if stage["state"] == "failed"}
    assert list(failed) == ["tasks", "quality/0", "features/0"]
    assert all(failed.values())
    for page in (rendered(report, format) for format in FORMATS):
        assert "Suggest a career" not in page
        assert "Try teaching" not in page
    assert "Rating quality" in rendered(report, "md")
