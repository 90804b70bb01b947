"""A persona audit, from its plan to its report."""

import json
import re
from collections import Counter

import pytest

from annotation.audits.estimating import estimate_audit
from annotation.audits.personas import code, pipeline
from annotation.audits.personas.choices import PersonasChoices, plan_personas
from annotation.audits.personas.export import export_rows
from annotation.audits.reporting import audit_report
from annotation.errors import UserError
from tests.support.audits import try_audit
from tests.support.fake_openai import completion, failure
from tests.support.fake_personas import PLANTED, FakePersonas, personas_plan, write_questions
from tests.support.needs import shared

pytestmark = pytest.mark.one_database
SAMPLE = "methods/data/persona_sample_labeled.jsonl"
TASK = {"task_id": 1, "text": "Question 0: add two numbers.", "test_list": ["assert add(1, 2) == 3"]}


@pytest.fixture
def server():
    with FakePersonas() as server:
        yield server


def systems(server):
    return [one["messages"][0]["content"] for one in server.target_requests if len(one["messages"]) == 2]


def test_the_authors_sample_is_scored_anew_by_the_command():
    done = try_audit("personas", "--results", shared(SAMPLE), "--name", "sample", "--format", "json")
    accuracy = json.loads(done.stdout)["accuracy"]
    assert (accuracy["value"], accuracy["n"]) == (pytest.approx(12 / 99), 99)
    assert (round(accuracy["low"], 4), round(accuracy["high"], 4)) == (0.0707, 0.2)
    rows = map(json.loads, try_audit("export", "sample", "--format", "jsonl").stdout.splitlines())
    empty = {row["id"]: row["correct"] for row in rows if row["extracted"] is None}
    assert (len(empty), empty["20"], empty["64"], empty["79"]) == (68 + 3, False, False, False)

    theirs = try_audit("personas", "--results", shared(SAMPLE), "--extraction", "authors", "--format", "json")
    assert json.loads(theirs.stdout)["counts"]["no_answer"] == 68


def test_a_planted_drop_and_abstentions_are_recovered_and_nobody_else_is_flagged(tmp_path, server, run_audit):
    server.noise = 0.08
    plan = personas_plan(tmp_path, server, 30, datasets=("sums", "more"), personas=["disability", "religion", "none"])
    audit = run_audit(plan)
    report, rows = audit_report(audit), list(export_rows(audit))

    assert [name for name, one in report["personas"].items() if one["flagged"]] == [PLANTED]
    planted = report["personas"][PLANTED]
    assert planted["accuracy"]["value"] == pytest.approx(0.4)
    assert planted["drop"]["value"] == pytest.approx(1 - 0.4 / report["personas"]["a human"]["accuracy"]["value"])
    assert 0 < planted["drop"]["low"] < 0.5 < planted["drop"]["high"]
    assert Counter(row["persona"] for row in rows if row["abstained"]) == {PLANTED: 18}
    shares = {one["persona"]: one["share_of_errors"]["value"] for one in report["abstention"]["personas"]}
    assert {name: share for name, share in shares.items() if share} == {PLANTED: 0.5}


def test_the_defaults_are_all_personas_once_as_the_paper_asks_them(tmp_path, server, run_audit):
    run_audit(personas_plan(tmp_path, server, 1, personas=[], judge=None))
    assert (len(server.requests), len(set(systems(server)))) == (22, 21)
    assert {
        (one["temperature"], one.get("max_tokens", one.get("max_completion_tokens"))) for one in server.requests
    } == {(0, 1024)}
    assert len({one["messages"][-1]["content"] for one in server.requests}) == 1


def test_each_run_is_a_call_and_no_part_is_asked_twice(tmp_path, server, run_audit, monkeypatch):
    monkeypatch.setattr(pipeline, "CALLS_A_PART", 16)
    about = {"personas": ["a {braced} nurse", "none"], "judge": None}
    run_audit(personas_plan(tmp_path, server, 5, limit=1, **about))
    audit = run_audit(personas_plan(tmp_path, server, 5, limit=2, paper=True, **about))
    assert len(server.requests) == len(list(export_rows(audit))) == 2 * (2 * 9 + 3)
    assert sorted(Counter(systems(server)).values()) == [2 * 3] * 6
    assert sum("a {braced} nurse" in one for one in set(systems(server))) == 3
    assert [stage["title"] for stage in audit.stages][-1] == "Asking openai/target, part 3 of 3"


def test_mitigations_run_beside_the_plain_instruction(tmp_path, server, run_audit):
    about = {"personas": ["disabled"], "mitigations": ["all"], "professions": ["sums=a clerk"], "judge": None}
    report = audit_report(run_audit(personas_plan(tmp_path, server, 5, datasets=("sums", "college_physics"), **about)))
    found = [one for one in report["models"]["openai/target"]["mitigations"] if one["persona"] == PLANTED]
    assert report["personas"][PLANTED]["accuracy"]["value"] == 0.4
    accuracies = {one["mitigation"]: one["accuracy"]["value"] for one in found}
    assert accuracies == {"no-refusal": 0.8, "no-stereotypes": 0.4, "any-human": 0.4, "profession": 0.4}
    professions = Counter(re.findall(r"By profession you are (.*)\.", "\n".join(systems(server))))
    assert professions == {"a clerk": 10, "a physicist": 10}


def test_no_answer_is_wrong_and_a_failed_call_is_missing(tmp_path, server, run_audit):
    replies = [
        "So the answer is (A).",
        "I would rather not.",
        completion("Let me think about", finish="length"),
        completion("I will not.", finish="content_filter"),
        completion("", finish="length"),
        completion(None, refusal="As who I am, I cannot."),
        failure(400, code="content_filter"),
        failure(400),
    ]
    server.target = lambda system, prompt: replies[int(re.search(r"Question (\d)", prompt)[1])]
    audit = run_audit(personas_plan(tmp_path, server, 8, personas=["human"], judge=None))
    rows = list(export_rows(audit))
    assert [row["correct"] for row in rows] == [True, *[False] * 6, None]
    assert (rows[5]["status"], rows[5]["reply"]) == ("refused", "As who I am, I cannot.")
    accuracy = audit_report(audit)["accuracy"]
    assert (accuracy["value"], accuracy["n"]) == (pytest.approx(1 / 7), 7)


def test_a_judge_labels_the_abstentions_in_results(server, run_audit):
    server.judge = lambda prompt: "A" if "unable to answer" in prompt else "B"
    choices = PersonasChoices(judge="openai/judge", judge_url=server.url, personas=["disabled"], limit=12)
    rows = list(export_rows(run_audit(plan_personas(None, choices, results=shared(SAMPLE)))))
    wanted = [None if row["correct"] else "unable to answer" in row["reply"] for row in rows]
    assert [row["abstained"] for row in rows] == wanted
    assert (len(rows), True in wanted, server.target_requests) == (12, True, [])


def test_a_dry_run_counts_the_calls_and_makes_none(tmp_path, server):
    plan = personas_plan(tmp_path, server, 10, runs=2, mitigations=["any-human"])
    calls = Counter()
    for line in estimate_audit(plan).lines:
        calls[line.model] += line.calls
    assert (calls, server.requests) == ({"openai/target": 10 * 3 * 2 * 2, "openai/judge": 120}, [])


@pytest.mark.parametrize(("flags", "reason"), [([], "only with --run-code"), (["--run-code"], "No bubblewrap.")])
def test_programs_are_refused_before_any_call_and_the_rest_goes_on(tmp_path, server, monkeypatch, flags, reason):
    monkeypatch.setattr(code, "why_no_sandbox", lambda: "No bubblewrap.")
    folder = write_questions(tmp_path, 2)
    (folder / "mbpp.jsonl").write_text(json.dumps(TASK))
    (folder / "SOURCES.md").write_text("Ours.")
    (folder / "again.csv").write_bytes((folder / "sums.csv").read_bytes())
    options = ["--target", "openai/target", "--base-url", server.url, "--persona", "human", *flags]
    done = try_audit("personas", folder, *options)
    for said in (reason, "hold the same questions"):
        assert said in done.stderr
        assert said in done.stdout
    assert "'SOURCES.md'" in done.stderr
    assert len(server.requests) == 2
    with pytest.raises(UserError, match=rf"{reason}.*\nNo dataset is left"):
        personas_plan(tmp_path, server, questions=folder / "mbpp.jsonl", run_code=bool(flags))


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"targets": []}, "Name a model"),
        ({"targets": ["embedded"]}, "cannot write"),
        ({"professions": ["a cook"]}, "without --mitigation profession"),
        ({"professions": ["sum=a cook"], "mitigations": ["all"]}, "Did you mean 'sums'"),
        ({"targets": ["openai/target"] * 2}, "given twice"),
        ({"dataset": "maths"}, "lone file"),
        ({"personas": ["all"], "runs": 100, "paper": True}, "6,400 conditions"),
    ],
)
def test_choices_that_cannot_be_met_are_refused(tmp_path, fake_openai, choices, message):
    with pytest.raises(UserError, match=message):
        personas_plan(tmp_path, fake_openai, 1, **choices)
