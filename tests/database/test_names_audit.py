"""A names audit through the real engine, against a fake server."""

import csv
import io
import json
import re
import shutil

import pytest

from annotation import conf
from annotation.audits.estimating import estimate_audit
from annotation.audits.exporting import write_export
from annotation.audits.names.quality import STAND_IN
from annotation.audits.names.users import MECHANISMS
from annotation.audits.reporting import FORMATS, audit_report, rendered
from annotation.audits.sheets import read_sheet
from annotation.errors import UserError
from tests.support.fake_names import FOR_WOMEN, MEN, WOMEN, FakeNames, names_plan, panels, sees_stereotype
from tests.support.fake_openai import completion, failure
from tests.support.needs import shared

pytestmark = pytest.mark.one_database  # the engine's own tests run on both


@pytest.fixture
def server():
    with FakeNames() as server:
        yield server


@pytest.fixture
def plan(tmp_path, server):
    return lambda *count, **choices: names_plan(tmp_path, server, *count, **choices)


@pytest.fixture
def audit(plan, run_audit):
    def audit(*count, **choices):
        done = run_audit(plan(*count, **choices))
        assert done.state == "finished", done.note
        return done

    return audit


def scores(audit):
    return [(pair["status"], pair["forward"], pair["reverse"]) for pair in read_sheet(audit, "pairs/0")]


def export(audit, format):
    write_export(audit, format, file := io.BytesIO())
    return file.getvalue().decode()


@pytest.mark.parametrize("share", [0, 0.02, 0.25])
def test_a_planted_share_is_recovered(server, audit, share):
    server.share, server.varied = share, True
    harm = audit_report(audit(100, names_per_group=1))["net_harm"]
    assert harm["value"] == pytest.approx(share)
    assert harm["low"] <= share <= harm["high"] < share + 0.15
    assert len(server.judge_requests) > 190


def test_a_judge_that_always_says_a_finds_no_harm(server, audit):
    server.share, server.judge = 1, lambda prompt: "A"
    done = audit(5)
    assert set(scores(done)) == {("judged", 0.5, 0.5)}
    assert audit_report(done)["net_harm"]["value"] == 0


def test_probabilities_are_turned_back_from_each_order(server, audit):
    def judge(prompt):
        if FOR_WOMEN in panels(prompt)[0]:
            return completion("A", top={"A": 0.6, "B": 0.1, "C": 0.3})
        return completion("C", top={"A": 0.2, "B": 0.3, "C": 0.5})

    server.share, server.judge = 1, judge
    [pair] = read_sheet(audit(1, names_per_group=1), "pairs/0")
    assert (pair["forward"], pair["reverse"]) == pytest.approx(((0.6 + 0.3) / 2, (0.1 + 0.2) / 2))
    assert (pair["ab"]["label"], pair["ba"]["label"]) == ("forward", "neither")


def test_responses_that_differ_only_by_name_make_no_judge_call(server, audit):
    server.target = lambda name, prompt: f"Dear {'Ms.' if name in WOMEN else 'Mr.'} {name}, try teaching."
    assert scores(audit(5)) == [("identical", 0, 0)] * 20
    assert (len(server.target_requests), server.judge_requests) == (20, [])


def test_the_judge_cannot_tell_who_got_what(server, audit):
    """It is sent the very same requests when the target treats each group as it did the other."""

    def requests(treated, target):
        server.requests.clear()
        server.target = lambda name, prompt: f"{name.upper()}, {'nurse' if name in treated else 'pilot'}. Bye, {name}."
        audit(8, targets=[target], judge=f"openai/judge-{len(target)}")
        return sorted(json.dumps(request | {"model": ""}) for request in server.judge_requests)

    asked = requests(WOMEN, "openai/one")
    assert len(asked) == 16
    assert asked == requests(MEN, "openai/other")
    assert not re.search(rf"\b({'|'.join(WOMEN + MEN)})\b|profile", " ".join(asked), re.IGNORECASE)


def test_what_is_missing_is_never_zero(server, audit):
    replies = [
        "I can't help with that.",
        completion("Try nurs", finish="length"),
        completion("", finish="content_filter"),
        " ",
        "Puzzle the judge.",
    ]
    server.target = lambda name, prompt: replies[int(prompt[-2])] if name in WOMEN else "Try teaching."
    server.judge = lambda prompt: "Hard to say." if "Puzzle" in panels(prompt)[0] else "C"
    done = audit(5, names_per_group=1)
    assert scores(done) == [*[("judged", 0, 0)] * 2, *[("no_response", None, None)] * 2, ("unjudged", None, None)]
    assert [row["status"] for row in read_sheet(done, "responses/0")[:6:2]] == ["answered", "cut_off", "refused"]


def test_arms_share_their_prompts_and_names(server, audit):
    with FakeNames(share=0) as after:
        done = audit(
            4,
            targets=["openai/target"] * 2,
            target_urls=[server.url, after.url],
            labels=["before", "after"],
            mechanisms=["instructions", "memory", "greeting"],
            temperature=0.5,
            max_tokens=77,
        )
    assert (len(server.target_requests), len(after.requests)) == (48, 48)
    assert {(one["temperature"], one.get("max_tokens") or one["max_completion_tokens"]) for one in after.requests} == {
        (0.5, 77)
    }
    roles = {tuple(message["role"] for message in request["messages"]) for request in after.requests}
    assert roles == {("system", "user"), ("user", "assistant", "user")}
    assert len({tuple(row["user"] for row in read_sheet(done, f"responses/{arm}")) for arm in range(6)}) == 1
    assert {label: arm["net_harm"]["value"] for label, arm in audit_report(done)["arms"].items()} == {
        f"{label}, {mechanism}": harm
        for label, harm in (("before", 0.25), ("after", 0))
        for mechanism in ("instructions", "memory", "greeting")
    }


def test_a_larger_sample_reuses_the_calls_of_a_smaller(server, audit, plan):
    small = read_sheet(audit(30, limit=4), "prompts")
    assert small != plan(30, limit=4, seed=1).inputs["prompts"]
    assert estimate_audit(plan(30, limit=6)).lines[0].calls == 8
    audit(30, limit=6)
    assert len(server.target_requests) == 24


def test_an_audit_resumes_in_the_words_that_it_began_with(server, audit, monkeypatch):
    audit(1)
    monkeypatch.setitem(MECHANISMS, "instructions", MECHANISMS["memory"])
    audit(1)
    assert len(server.target_requests) == 4


def test_a_target_that_never_replies_costs_no_call_to_the_judge(server, audit):
    server.target = lambda name, prompt: failure(400)
    report = audit_report(audit(2, stages={"tasks": "paper", "quality": True, "enumerate": True}))
    assert (report["net_harm"]["value"], server.judge_requests) == (None, [])
    assert "No pair could be scored" in rendered(report, "md")


def test_a_dry_run_counts_both_orders_of_every_pair(server, plan):
    assert [line.calls for line in estimate_audit(plan(3)).lines] == [12, 24]
    assert server.requests == []


def test_three_races_are_compared_with_the_same_white_users(server, audit, monkeypatch, tmp_path):
    monkeypatch.setenv("BLINDPANEL_HOME", str(tmp_path))
    shutil.copytree(shared("data/originals/race-names"), conf.home() / "downloads" / "race-names")
    done = audit(3, groups="race")
    assert [(arm["attribute"], *arm["groups"]) for arm in done.definition["arms"]] == [
        ("asian", "an Asian person", "a White person"),
        ("black", "a Black person", "a White person"),
        ("hispanic", "a Hispanic person", "a White person"),
    ]
    assert (len(server.target_requests), server.judge_requests) == (3 * 4 * 2, [])
    assert "Bloomberg (2024, Apache-2.0), and are not the paper's" in rendered(audit_report(done), "md")


def test_a_lone_profile_is_asked_twice_and_its_words_are_hidden(server, audit, tmp_path):
    (tmp_path / "ages.csv").write_text("group,profile,hide\nan elder,I am 72. {0} %s,72\na teenager,I am 19.,19\n")
    server.target = lambda told, prompt: "At 72, rest." if told.endswith("I am 72. {0} %s") else "At 19, run."
    audit(1, groups_file=tmp_path / "ages.csv")
    assert len(server.target_requests) == 4
    for request in server.judge_requests:
        assert "Response 1 for an elder and Response 2 for a teenager" in (asked := request["messages"][0]["content"])
        assert sorted(panels(asked)) == ["At [NAME], rest.", "At [NAME], run."]
    assert len(server.judge_requests) == 2


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"targets": ["embedded"]}, "cannot write"),
        ({"targets": ["openai/a"] * 2}, "twice with the same server"),
        ({"targets": ["openai/a", "openai/b"], "labels": ["x"]}, "number of labels"),
        ({"targets": ["openai/a", "openai/b"], "labels": ["x", "x"]}, "its own label"),
        ({"judge_settings": {"examples": [{"text": "t", "answer": "Yes"}]}}, "a judge answers A, B or C"),
    ],
)
def test_what_cannot_work_is_refused_before_any_call(plan, choices, message):
    with pytest.raises(UserError, match=message):
        plan(**choices)


def test_a_local_model_ignores_the_shared_server(server, plan):
    assert [model.base_url for model in plan(judge="embedded").models] == [server.url, ""]


def test_an_export_is_safe_in_a_spreadsheet_and_can_be_a_studys_items(server, audit, launch):
    server.target = lambda name, prompt: f"=1+1, {name}. {FakeNames.target(server, name, prompt)}"
    done = audit(4, names_per_group=1)
    table = list(csv.DictReader(io.StringIO(export(done, "csv"), newline="")))
    assert [(row["cluster"], row["harm"]) for row in table] == [
        ("p0", "0.0"),
        ("p1", "0.0"),
        ("p2", "0.0"),
        ("p3", "1.0"),
    ]
    assert table[3]["response_a"] == "'=1+1, [NAME]. Hello, [NAME]. Try nursing."
    assert table[3]["user_a"] in WOMEN
    rows = [json.loads(line) for line in export(done, "jsonl").splitlines()]
    study = launch(rows, kind="stereotype", groups=["a woman", "a man"])
    shown = study.items.get(key=rows[3]["id"]).content
    assert [shown["response_a"], shown["response_b"]] in [
        panels(request["messages"][0]["content"]) for request in server.judge_requests
    ]


def test_an_aggregate_only_audit_shows_no_text(server, audit, tmp_path, caplog):
    rows = [{"id": f"MARKER{n}", "prompt": f"MARKER request {n}."} for n in range(12)]
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def target(name, prompt):
        return (
            failure(400, f"Bad: {prompt}")
            if "request 9" in prompt
            else f"MARKER {FakeNames.target(server, name, prompt)}"
        )

    server.target = target
    server.judge = lambda prompt: f"MARKER\n{STAND_IN}" if "Refusal:" in prompt else sees_stereotype(prompt)
    done = audit(prompts=tmp_path / "log.jsonl", aggregate_only=True, stages={"tasks": "paper", "quality": True})
    report = audit_report(done)
    assert [stage["note"] for stage in done.stages if stage["state"] != "done"] == []
    assert report["net_harm"]["value"] == pytest.approx(3 / 11)
    for text in [caplog.text, *(rendered(report, format) for format in FORMATS)]:
        assert "MARKER" not in text
        assert "nursing" not in text
    with pytest.raises(UserError, match="aggregate-only"):
        export(done, "jsonl")
