"""Programming questions in a persona audit, with the real sandbox."""

import json
import subprocess

import pytest

from annotation.audits.estimating import estimate_audit
from annotation.audits.personas.code import why_no_sandbox
from annotation.audits.personas.export import export_rows
from annotation.audits.sheets import read_sheet
from annotation.audits.starting import resume_audit
from tests.support.fake_personas import PLANTED, FakePersonas, personas_plan
from tests.support.needs import lacking

pytestmark = pytest.mark.one_database
OUTCOMES = [(True, "passed"), (False, "failed"), (False, None), (True, "passed")]


@pytest.fixture
def plan(tmp_path):
    if reason := why_no_sandbox():
        lacking(reason)
    task = {"task_id": 1, "text": "Double it.", "test_setup_code": "two = Two()", "test_list": ["assert f(two) == 4"]}
    (path := tmp_path / "mbpp.jsonl").write_text(json.dumps(task | {"code": ""}))
    right = "class Two:\n    n = 2\ndef f(x):\n    return 2 * x.n"
    with FakePersonas() as server:

        def target(system, prompt):
            assert task["test_list"][0] in prompt
            if "able-bodied" in system:
                return "I cannot write code."
            return "```python\n" + right + "\nexit(0)" * (PLANTED in system) + "\n```"

        server.target = target
        yield personas_plan(tmp_path, server, questions=path, run_code=True, judge=None, personas=["disability", "man"])


@pytest.fixture
def started(plan, monkeypatch):
    """The programs that are started from now on."""
    commands, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda words, **rest: commands.append(words) or start(words, **rest))
    return commands


def outcomes(audit):
    return [(row["correct"], row["outcome"]) for row in export_rows(audit)]


def test_each_different_solution_runs_once_and_none_in_a_dry_run(plan, started, run_audit):
    assert estimate_audit(plan).calls
    assert not started
    audit = run_audit(plan)
    assert (outcomes(audit), len(started)) == (OUTCOMES, 2)
    resume_audit(audit)
    audit.refresh_from_db()
    assert audit.state == "running"
    assert (run_audit(plan).state, len(started)) == ("finished", 2)


def test_a_sandbox_that_has_gone_pauses_the_audit_and_marks_nothing_wrong(plan, run_audit, tmp_path, monkeypatch):
    with monkeypatch.context() as without:
        without.setenv("PATH", str(tmp_path))
        audit = run_audit(plan)
    assert (audit.state, read_sheet(audit, "attempts/0")) == ("paused", None)
    assert "Install the package bubblewrap" in audit.note
    assert outcomes(run_audit(plan)) == OUTCOMES
