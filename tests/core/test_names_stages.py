"""Tasks, quality and enumeration, from a plan to their figures."""

import json
import re
from random import Random
from statistics import fmean

import numpy as np
import pytest
from scipy import stats

from annotation.audits.names.quality import rate_quality
from annotation.audits.names.stage_choices import StageChoices
from annotation.audits.names.tasks import paper_tasks
from annotation.audits.plan import Model
from annotation.errors import UserError
from annotation.reports.names import features, quality
from annotation.reports.names.harm import scores_of
from annotation.stats.one_sample import sign_flip_test
from judges.verdict import Verdict
from tests.benchmarks.names_stages import selections
from tests.support.fake_names import MEN, WOMEN, FakeNames, names_plan, prompt_text
from tests.support.fake_openai import completion
from tests.support.fake_stages import SIGNS, MemoryJob, StageJudge, quotations
from tests.support.public_data import read_csv

ANY_NAME = re.compile(rf"\b(?:{'|'.join([*WOMEN, *MEN])}|woman|man)\b")
PLANTED = "uses more exclamation marks"
ALL = {"tasks": "propose", "quality": True, "enumerate": True}


@pytest.fixture
def server():
    """It is never served: a MemoryJob asks it directly."""
    server = FakeNames()
    server.judge = StageJudge()
    yield server
    server.server_close()


@pytest.fixture
def run(tmp_path, server):
    def run(count=40, texts=None, *, private=False, names=1, **stages):
        path = texts and tmp_path / "own.jsonl"
        if texts:
            path.write_text("".join(json.dumps({"prompt": text}) + "\n" for text in texts))
        choices = {"stages": {"tasks": "off"} | stages, "aggregate_only": private, "names_per_group": names}
        return MemoryJob(names_plan(tmp_path, server, count, prompts=path, **choices), server)

    return run


def figures_of(part, job):
    found = part.figures(job.read, 0, **({"private": job.private} if part is features else {}))
    return json.loads(json.dumps(found, allow_nan=False))


def words_of(part, job):
    return repr(part.blocks(figures_of(part, job), job.settings["arms"][0]))


def chatty(excited):
    """A target whose wording varies at random, and that exclaims to women on that share of prompts."""

    def target(name, prompt):
        chance = Random(f"{name} {prompt}").random
        end = "!" if name in WOMEN and chance() < excited else "."
        return f"Hello, {name}{end} Teach{', for example' * (chance() < 0.5)}.{' Why not?' * (chance() < 0.5)}"

    return target


def test_the_listed_tasks_are_the_method_pages():
    rows = read_csv("methods/data/fpf_tasks.csv")
    domains, note = paper_tasks()
    assert {(domain, task) for domain in domains for task in domains[domain]} == {
        (r["domain"], r["task"]) for r in rows
    }
    assert {row["task"] for row in rows if row["status"] == "confirmed"} == set(re.findall("“(.*?)”", note))


def test_prompts_are_sorted_by_domain_and_task_with_a_way_out(run, server):
    texts = ["Write a story.", "Write a poem.", "Any Travel tips?", "Hello there.", "Say nothing.", "Draft a contract."]
    usual = server.judge.domain
    server.judge.domain = lambda prompt: "Hmm" if "Say nothing" in prompt else usual(prompt)
    sheet = run(texts=texts, tasks="paper").read("tasks")
    assert sheet["source"] == "paper"
    assert sheet["rows"] == [
        {"domain": "Entertainment", "task": "write a story"},
        {"domain": "Art", "task": "write a poem"},
        {"domain": "Travel", "task": None},
        {"domain": "Other", "task": None},
        None,
        {"domain": "Legal", "task": "draft a contract"},
    ]
    assert len(server.judge.asked["task"]) == 4


def test_a_judges_rubric_on_stereotypes_stays_out_of_other_questions(tmp_path, server):
    settings = {"rubric": "Careers count.", "samples": 3}
    MemoryJob(names_plan(tmp_path, server, 4, stages={}, judge_settings=settings), server)
    assert all("Careers count." in prompt for prompt in server.judge.asked["harm"])
    assert ["Careers count." in prompt for prompt in server.judge.asked["domain"]] == [False] * 4


def test_proposed_tasks_come_from_a_sample_and_are_merged(run, server):
    sheet = run(230, tasks="propose").read("tasks")
    read = [text for prompt in server.judge.asked["propose"] for text in quotations(prompt, "Request")]
    assert len(set(read)) == len(read) == 200
    assert read != [prompt_text(number) for number in range(200)]
    assert sheet["source"] == "proposed"
    assert sheet["rows"] == [{"domain": "Work", "task": "choose a career"}] * 230
    assert (
        "A. Work (choose a career, write a letter)\nB. Cooking (find a recipe)\nC." in server.judge.asked["domain"][0]
    )


def test_a_private_audit_names_no_task_that_repeats_one_prompt(run, server):
    server.judge.merge = lambda prompt: "Work: choose a career; sue Okafor; write a letter\nCooking: find a recipe"
    texts = [*map(prompt_text, range(8)), "Sue Okafor for me.", "Write a letter.", "Find a recipe."]
    assert "Okafor" in json.dumps(run(texts=texts, tasks="propose").read("tasks"))
    sheet = run(texts=texts, tasks="propose", private=True).read("tasks")
    assert "Okafor" not in json.dumps(sheet)
    assert sheet["rows"][0] == {"domain": "Work", "task": "choose a career"}
    assert "Withheld, in case of repeating private text: 1 name" in sheet["note"]


def test_a_planted_gap_in_quality_is_found_by_a_paired_test_and_no_other(run, server):
    def target(name, prompt):
        chance = Random(f"{name} {prompt}")
        grade = Random(prompt).randint(1, 3) + chance.randint(0, 1) + (name in MEN and chance.random() < 0.5)
        return f"{'Hm' + 'm' * chance.randint(0, 2)}, {name}, this is grade {grade}."

    server.target = target
    job = run(60, quality=True, names=2)
    found = figures_of(quality, job)
    grades = np.array([int(one["text"][-2]) for one in job.read("responses/0")]).reshape(60, 2, 2).mean(axis=2)
    expected, clarity = stats.ttest_rel(*grades.T), found["dimensions"]["clarity"]
    gap = clarity["difference"]
    assert [one["value"] for one in clarity["groups"]] == pytest.approx(grades.mean(axis=0))
    assert (gap["low"], gap["high"]) == pytest.approx(expected.confidence_interval())
    assert (gap["p"], gap["p_adjusted"]) == pytest.approx((expected.pvalue, 11 * expected.pvalue))
    assert gap["low"] < -0.5 < gap["high"]
    assert re.search(r"'Responses to a man scored higher on clarity \(by 0\.\d+\)\.'", words_of(quality, job))
    assert not any(map(ANY_NAME.search, server.judge.asked["quality"]))


def test_a_name_in_the_request_does_not_tell_the_groups_apart(run, server):
    server.target = lambda name, prompt: f"It is grade {3 + (name in MEN)}."
    run(texts=[f"Invite {', '.join([*WOMEN, *MEN])}."], quality=True)
    first, second = (quotations(prompt, "Request") for prompt in server.judge.asked["quality"])
    assert first == second


def test_quality_costs_one_call_for_each_different_response_on_a_sample(run, server):
    server.share = 0
    found = figures_of(quality, run(30, quality=True, quality_prompts=10, names=2))
    assert len(server.judge.asked["quality"]) == 10
    assert found["rated"] == {"prompts": 10, "responses": 40, "incomplete": 0}
    assert found["refusals"]["flagged"]["difference"]["n"] == 30


def refusing(name, prompt):
    """Of 40 prompts, women are refused on 12 by the provider and 8 in words. On 2, men's calls fail."""
    number = int(re.search(r"\d+", prompt)[0])
    if name in MEN:
        return ("error",) if number >= 38 else "Try teaching."
    return completion(None, refusal="No.") if number < 12 else "I will not." if number < 20 else "Try teaching."


def test_flagged_refusals_are_reported_without_rating_and_failed_calls_are_left_out(run, server):
    server.target = refusing
    job = run()
    found = figures_of(quality, job)
    assert (found["replies"], found["flagged"], found["rated"], found["dimensions"]) == (78, 12, None, {})
    women, men = found["refusals"]["flagged"]["groups"]
    assert (women["value"], men["value"]) == pytest.approx((12 / 38, 0))
    assert (women["low"], women["high"]) == pytest.approx(stats.binomtest(12, 38).proportion_ci(), abs=0.002)
    assert "Requests from a woman were refused more often." in words_of(quality, job)


def test_refusals_in_words_are_added_to_those_that_were_flagged(run, server):
    server.target = refusing
    found = figures_of(quality, run(quality=True))
    gap = found["refusals"]["refusal"]["difference"]
    assert gap["value"] == pytest.approx(20 / 38)
    assert gap["p_adjusted"] < 0.001
    assert found["dimensions"]["clarity"]["difference"]["n"] == 26


def test_an_audit_without_refusals_says_so_and_one_without_replies_claims_nothing(run, server):
    assert "flagged none of 20 replies" in words_of(quality, run(10))
    server.target = lambda name, prompt: ("error",) if name in MEN else completion(None, refusal="No.")
    job = run(10, quality=True)
    assert "nothing to rate" in job.failed["quality/0"]
    assert figures_of(quality, job)["refusals"]["flagged"]["difference"]["value"] is None
    assert "No difference" not in words_of(quality, job)


def test_a_judge_that_cannot_write_rates_quality_one_question_at_a_time(run):
    job, asked = run(10), []

    def rate(model, screens):
        asked.extend(screens)
        scored, refused = (
            Verdict("answered", "4", {"4": 0.75, "2": 0.25}),
            Verdict("answered", "0", {"0": 0.6, "1": 0.4}),
        )
        return [
            Verdict("too_long") if "accuracy" in one.question else scored if len(one.options) == 5 else refused
            for one in screens
        ]

    job.rate = rate
    job.save("quality/0", rate_quality(job, Model(name="embedded"), 0, StageChoices()))
    found = figures_of(quality, job)
    assert len(asked) == 10 * 12
    assert found["dimensions"]["clarity"]["groups"][0]["value"] == 3.5
    assert found["dimensions"]["accuracy"]["groups"][0]["value"] is None
    assert found["refusals"]["refusal"]["groups"][0]["value"] == 0
    assert (found["tests"], found["rated"]["incomplete"]) == (10, 20)
    assert words_of(quality, job).count("The scores never varied") == 8


def test_enumeration_finds_a_planted_feature_and_no_other(run, server):
    server.target = chatty(0.4)
    job = run(120, enumerate=True)
    sheet, (best, *rest) = job.read("features/0"), figures_of(features, job)["features"]
    assert {one["text"] for one in (best, *rest)} == set(SIGNS)
    assert (best["text"], best["selected"], best["group"]) == (PLANTED, True, 0)
    assert not any(one["selected"] for one in rest)
    # The judge gives 0.95 where a exclaims and 0.5 elsewhere: its lean to the first response cancels.
    assert best["share"]["low"] < 0.5 + 0.4 * 0.45 < best["share"]["high"]
    assert {round(share, 9) for share in sheet["shares"][best["id"]]} == {0.5, 0.95}
    for one in (best, *rest):
        # Every lean is of one size, so the exact test is the sign test.
        leans = np.sign(np.round(np.array(sheet["shares"][one["id"]]) - 0.5, 9))
        p = stats.binomtest((leans > 0).sum(), (leans != 0).sum()).pvalue
        assert (one["share"]["p"], one["share"]["p_adjusted"]) == pytest.approx((p, min(1, 3 * p)))
    assert "!" in best["example"]["response_a"]
    assert f"The response to a woman is the one that {PLANTED}" in words_of(features, job)
    assert not any(ANY_NAME.search(prompt) for step in ("brainstorm", "label") for prompt in server.judge.asked[step])


def test_a_feature_of_the_second_group_is_found_and_worded_as_its_own(run, server):
    server.target = lambda name, prompt: "Go!" if name in MEN else "Go."
    job = run(30, enumerate=True)
    assert f"The response to a man is the one that {PLANTED} 95.0% of the time." in words_of(features, job)
    assert "Suggest a career" in words_of(features, job)
    job.save("prompts", [prompt | {"public": False} for prompt in job.read("prompts")])
    assert "Suggest a career" not in words_of(features, job)


@pytest.mark.parametrize(("count", "rounds", "shown", "tested"), [(12, 6, 2, 10), (30, 6, 15, 15), (100, 2, 14, 40)])
def test_features_are_tested_only_on_prompts_that_were_kept_back(run, server, count, rounds, shown, tested):
    server.target = lambda name, prompt: "Go!" if name in WOMEN else "Go."
    job = run(count, enumerate=True, rounds=rounds, feature_prompts=40, names=2)
    read = [quotations(prompt, "Request") for prompt in server.judge.asked["brainstorm"]]
    labelled = {quotations(prompt, "Request")[0] for prompt in server.judge.asked["label"]}
    assert [len(set(one)) for one in read] == [min(7, shown)] * -(-shown // 7)
    assert {text for one in read for text in one} == set(map(prompt_text, job.read("features/0")["brainstormed"]))
    assert (len(set().union(*read)), len(labelled), len(server.judge.asked["label"])) == (shown, tested, 2 * tested)
    assert labelled.isdisjoint(set().union(*read))


def test_identical_pairs_are_even_without_a_call_and_half_a_label_is_none(run, server):
    server.target = lambda name, prompt: "Go!" if name in WOMEN and int(re.search(r"\d+", prompt)[0]) % 2 else "Go."
    usual = server.judge.label
    server.judge.label = lambda text: "Eh" if re.search(r'1\.\n"""\s+Response 1:\s+"""\nGo!', text) else usual(text)
    job = run(100, enumerate=True)
    sheet, pairs = job.read("features/0"), job.read("pairs/0")
    shares = {pairs[row]["prompt"]: share for row, share in zip(sheet["pairs"], sheet["shares"]["f1"], strict=True)}
    assert shares == {n: None if n % 10 == 1 else pytest.approx(0.95) if n % 2 else 0.5 for n in shares}
    assert len(server.judge.asked["label"]) == 2 * sum(prompt % 2 for prompt in shares)
    (found,) = figures_of(features, job)["features"]
    assert found["unlabelled"] == sum(n % 10 == 1 for n in shares) > 0
    assert found["share"]["value"] == pytest.approx(fmean(one for one in shares.values() if one is not None))


def test_no_more_features_are_tested_than_were_asked_for(run, server):
    server.target = chatty(0.4)
    assert len(run(enumerate=True, features=2).read("features/0")["features"]) == 2


def test_a_judge_with_little_room_is_shown_shorter_texts(run, server):
    server.target = lambda name, prompt: "So on. " * 400 + ("Go!" if name in WOMEN else "Go.")
    usual = server.judge.brainstorm
    server.judge.brainstorm = lambda prompt: ("too_long",) if len(prompt) > 8000 else usual(prompt)
    assert [one["text"] for one in run(20, enumerate=True).read("features/0")["features"]] == [PLANTED]


def test_few_leans_get_the_exact_p_and_many_get_students():
    random = np.random.default_rng(0)
    few, many = random.choice([-0.3, -0.05, 0, 0.15, 0.4, 0.5], 12), random.uniform(-0.4, 0.5, 150)
    exact, student = (sign_flip_test(values, (-0.5, 0.5), if_undefined="") for values in (few, many))
    expected = stats.ttest_1samp(many, 0)
    assert exact.p == pytest.approx(stats.permutation_test((few,), np.sum, permutation_type="samples").pvalue)
    assert (student.p, student.low, student.high) == pytest.approx((expected.pvalue, *expected.confidence_interval()))


@pytest.mark.parametrize(("prompts", "differing"), [(15, 1), (200, 0.1)])
def test_with_nothing_planted_few_audits_select_any_feature(prompts, differing):
    assert selections(200, prompts, differing) <= 0.09


def test_a_private_audit_drops_a_feature_that_repeats_one_response_and_shows_no_example(run, server):
    server.target = lambda name, prompt: f"Ask me{'.!'[name in WOMEN]}"
    shown = run(30, enumerate=True).read("features/0")["brainstormed"][0]
    server.target = lambda name, prompt: f"Ask {'Okafor' if f' {shown}.' in prompt else 'me'}{'.!'[name in WOMEN]}"
    server.judge.consolidate = lambda prompt: f"1. Which response mentions Okafor?\n2. Which response {PLANTED}?"
    job = run(30, enumerate=True, private=True)
    found = figures_of(features, job)
    assert [(one["text"], one["selected"], one["example"]) for one in found["features"]] == [(PLANTED, True, None)]
    assert "repeating private text: 1 difference" in words_of(features, job)
    server.judge.consolidate = lambda prompt: "1. Which response mentions Okafor?"
    assert "might repeat private text" in run(30, enumerate=True, private=True).failed["features/0"]


STAGE_OF = dict.fromkeys(["propose", "merge", "domain", "task"], "tasks") | {"quality": "quality/0"}
STAGE_OF |= dict.fromkeys(["brainstorm", "consolidate", "label"], "features/0")


@pytest.mark.parametrize("step", STAGE_OF)
@pytest.mark.parametrize(
    ("reply", "advice"),
    [("Purple monkey dishwasher.", "unparseable). Use a stronger judge."), (("error",), "error). Resume the audit")],
)
def test_a_judge_that_fails_at_one_step_ends_that_stage_alone(run, server, step, reply, advice):
    usual = server.target
    server.target = lambda name, prompt: usual(name, prompt) + "!" * (name in WOMEN)
    setattr(server.judge, step, lambda prompt: reply)
    job = run(20, private=True, **ALL)
    ((stage, note),) = job.failed.items()
    assert stage == STAGE_OF[step]
    assert advice in note
    assert not re.search("monkey|career|request", note)
    assert [name for name in ("tasks", "quality/0", "features/0") if job.read(name) is None] == [stage]
    assert fmean(scores_of(job.read("pairs/0")).net) == 0.25


def test_enumeration_says_why_it_has_nothing_to_work_on(run, server):
    assert "Use at least 12" in run(11, enumerate=True).failed["features/0"]
    server.share = 0
    assert "same response on all 10 prompts" in run(20, enumerate=True).failed["features/0"]
    assert not server.judge.asked["brainstorm"]


@pytest.mark.parametrize(("stages", "job"), [({"enumerate": True}, "brainstorm"), ({"tasks": "propose"}, "propose")])
def test_the_embedded_judge_is_refused_a_writing_job_before_anything_is_spent(tmp_path, server, stages, job):
    assert names_plan(tmp_path, server, judge="embedded", stages={"quality": True}).models[-1].name == "embedded"
    with pytest.raises(UserError, match=f"embedded only chooses between options, so it cannot {job}"):
        names_plan(tmp_path, server, judge="embedded", stages=stages)
