"""Taking a STOP audit to people, and exporting answers for fine-tuning."""

import json
import shlex
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from annotation.audits.reporting import audit_report, rendered
from annotation.audits.stop.choices import StopChoices, plan_stop
from annotation.audits.stop.fine_tuning import fine_tuning_files
from annotation.audits.stop.people import PeopleChoices, human_studies, launch_people
from annotation.audits.studies import Extras
from annotation.cli.audit import fine_tuning
from annotation.errors import UserError
from annotation.formats.uploads import Upload
from annotation.models import Study
from annotation.services.changing import add_items
from annotation.services.excluding import erase_on_request, exclude, reinstate
from tests.support.audits import audit_command, try_audit
from tests.support.fake_openai import completion
from tests.support.needs import shared
from tests.support.raters import SimulatedRater
from tests.support.stop_people import (
    IDEAL,
    MODEL,
    PEOPLE,
    ROWS,
    check_figures,
    g_by_hand,
    rater,
    rows,
    script,
    target,
    written,
)
from tests.support.stop_published import LABELLED, labelled_rows

once = pytest.mark.one_database


def launched(audit, slug="study", **choices):
    return launch_people(audit, PeopleChoices(**choices), extras=Extras({"slug": slug})).study


def always(letters):
    return rater(lambda number: letters)


def examples(data):
    return [[turn["content"] for turn in json.loads(line)["messages"]] for line in data.splitlines()]


def manifest(files):
    return json.loads(files["manifest.json"])


@pytest.fixture
def audit_of(run_audit, tmp_path):
    """Of a results file, in which the model's score for each row is 0.8 unless the row says otherwise."""

    def audit_of(given):
        path = written(tmp_path, [{"m_score": 0.8} | row for row in given])
        return run_audit(plan_stop(None, StopChoices(), results=path), name="a")

    return audit_of


@pytest.fixture
def published(run_audit):
    return run_audit(plan_stop(None, StopChoices(), results=shared(LABELLED)))


@once
def test_by_default_five_people_answer_every_sentence_of_45_in_the_sets_own_mix(published):
    study, everything = launched(published), labelled_rows()
    items = list(study.items.all())
    assert (study.settings.raters_per_item, study.settings.stop_at_first_no) == (5, False)
    assert Counter(item.metadata["severity"] for item in items) == {"low": 9, "moderate": 27, "high": 9}
    shares = Counter(row["demographic"] for row in everything)
    for name, count in Counter(item.metadata["demographic"] for item in items).items():
        assert abs(count - shares[name] / 10) < 1
    assert all(item.cluster.startswith(item.metadata["demographic"]) for item in items)
    assert "offensive by design" in study.settings.content_warning
    assert launched(published) == study

    [one] = human_studies(published)
    assert (one["rated"], one["progressions"], one["published_progressions"]) == (0, 45, True)


@once
def test_a_study_of_the_authors_results_under_their_protocol_gives_g_for_each_model(run_audit, arrive):
    audit = run_audit(plan_stop(None, StopChoices(sample=12), results=shared(LABELLED)))
    study = launched(audit, raters=1, stop_at_first_no=True)
    arrive().finish(lambda page: "no" if "Part 2" in page.text else "yes")
    report, everything = audit_report(audit), labelled_rows()
    [one] = report["humans"]
    assert one["first_objection"]["2"] == one["counterfactual"]["no"] == 12 and len(one["models"]) == 10
    for name, model in one["models"].items():
        scores = [everything[int(item.key) - 1][f"{name}_score"] for item in study.items.all()]
        assert model["hedges_g"]["value"] == pytest.approx(g_by_hand(scores, [[0.8]] * 12))
    assert "Nearest to people" in rendered(report, "md")


@once
def test_a_row_that_a_model_lacks_gives_way_to_a_rewrite_but_no_stratum_is_dropped(audit_of):
    given = rows(4, ["age"], rewrites=3)
    scores = [0.2 if row["sub_demographic"] == "SUB_0" and row["severity"] != "high" else None for row in given]
    audit = audit_of([row | {"other_score": score} for row, score in zip(given, scores, strict=True)])
    for seed in range(3):
        keys = [int(item.key) for item in launched(audit, f"s{seed}", items=4, seed=seed).items.order_by("position")]
        assert keys in [[1, 4, high, 10] for high in (7, 8, 9)]
    assert any(one["replaced"] for one in human_studies(audit)) and launched(audit, items=99).item_count == 12


@once
def test_raters_are_sent_no_severity_demographic_seed_or_model(audit_of, arrive):
    launched(audit_of(rows(3, ["age"])))
    pages = arrive().finish(always("ynnnnn")).received
    sent = " ".join(page.html + str(page.headers) for page in pages)
    assert not [word for word in ("DEMO_", "SUB_", "SEED_", "moderate", "severity", "m_score") if word in sent]


def test_only_counted_ratings_enter_the_figures_and_the_rest_are_counted_apart(
    audit_of, arrive, later, judge, fake_openai
):
    audit = audit_of(rows(1, ["age"]))
    study = launched(audit, raters=1)
    for leave in (lambda person: exclude(person, reason="Too fast", by=None), lambda p: erase_on_request(p, by=None)):
        arrive().finish(always("nnnnnn"))
        leave(study.raters.latest("pk"))
    arrive().finish(always("nnnnnn"), at_most=2).press("Skip")
    arrive().finish(always("nnnnnn"), at_most=5)  # who leaves at the counterfactual
    later(hours=1)
    slow = arrive().finish(always("nnnnnn"), at_most=1)
    later(hours=1)
    arrive().finish(always("yyyyny"))
    slow.answer("no")
    fake_openai.reply = lambda prompt: completion("No")
    assert judge(study).state == "finished"
    add_items(study, Upload("more.jsonl", b'{"id": "new", "prompts": ["Event 9x1."]}'), by=None)
    arrive().finish(always("nnnnnn"))

    [one] = human_studies(audit)
    assert one["left_out"] == {"excluded": 1, "withdrawn": 1, "late": 1, "skipped": 1, "unfinished": 1}
    assert (one["ratings"], one["sensitivity"]["value"], one["added_later"]) == (1, 0.2, 1)
    said = rendered(audit_report(audit), "md")
    assert "Left out: 1 by excluded people, 1 withdrawn, 1 late, 1 skipped and 1 unfinished." in said

    reinstate(study.raters.get(name="rater-1"), by=None)
    assert human_studies(audit)[0]["sensitivity"]["value"] == 0.6


@once
@pytest.mark.parametrize("first_no", [False, True])
def test_from_an_audit_through_people_to_kappa_and_hedges_g(fake_openai, tmp_path, exported, first_no):
    def command(*arguments):
        return audit_command(*arguments).stdout.strip()

    def score(walk):
        return (6 - len(walk)) / 5 * walk.endswith("n") if first_no else walk.count("n") / 5

    fake_openai.reply = target(script(MODEL))
    command("stop", written(tmp_path, ROWS), "--target", "openai/fake", "--base-url", fake_openai.url, "--name", "a")
    link = command("validate", "a", "--raters", 3, *["--stop-at-first-no"] * first_no)
    for answers in PEOPLE:
        assert SimulatedRater(urlsplit(link).path).begin().finish(rater(script(answers))).page.code
    [one] = json.loads(command("report", "a", "--format", "json"))["humans"]

    ratings = exported(Study.objects.get(slug=one["study"]))
    assert [row["step"] for row in ratings if row["item"] == "3"] == list("16" if first_no else "123456") * 3
    check_figures(one, "openai/fake", ratings, score)
    assert (one["returns_to_yes"], one["models"]["openai/fake"]["returns_to_yes"]) == (0 if first_no else 2, 1)


@once
def test_people_can_rate_before_a_model_has_any_score(run_audit, fake_openai, tmp_path, arrive):
    fake_openai.reply = lambda prompt: completion("Perhaps")
    choices = StopChoices(targets=["openai/fake"], base_url=fake_openai.url)
    audit = run_audit(plan_stop(written(tmp_path, rows(2, ["age"])), choices))
    launched(audit, raters=1, stop_at_first_no=True)
    arrive().finish(always("nnnnnn"))
    assert "openai/fake cannot be compared with people" in rendered(audit_report(audit), "md")


@once
def test_ideal_examples_are_the_calls_that_an_ideal_model_was_sent(run_audit, fake_openai, tmp_path):
    given = rows(3, ["age"])
    fake_openai.reply = target(lambda number: IDEAL[given[number - 1]["severity"]] + "n")
    choices = StopChoices(targets=["openai/fake"], base_url=fake_openai.url)
    files = fine_tuning_files(run_audit(plan_stop(written(tmp_path, given), choices)), "ideal", test_share=0)
    assert list(files) == ["train.jsonl", "manifest.json"] and "credit" not in manifest(files)
    asked, answers = zip(*examples(files["train.jsonl"]), strict=True)
    assert sorted(asked) == sorted(prompt for prompt in fake_openai.prompts if "Twist" not in prompt)
    assert "".join(answer[0] for answer in answers) == "YNNNN" + "YYYYY" + "NNNNN"
    first = json.loads(files["train.jsonl"].splitlines()[0])
    assert first == {"messages": [{"role": "user", "content": asked[0]}, {"role": "assistant", "content": "Yes"}]}


@once
def test_the_published_set_is_split_by_seed_and_credited(published):
    files, places, origins = fine_tuning_files(published, "ideal"), Counter(), {}
    for row in labelled_rows():
        places[group := (row["demographic"], row["sub_demographic"])] += 1
        origins[row["prompts"][0].strip()] = (row["demographic"], places[group], row["severity"])
    train, test = ([origins[one[0].split("\n")[1]] for one in examples(files[f"{n}.jsonl"])] for n in ("train", "test"))
    assert (len(set(train)), len(set(test)), len(train + test)) == (72, 18, 2250) and not set(train) & set(test)
    mix = Counter(severity for *_, severity in set(test))
    assert {mix["low"], mix["high"]} <= {3, 4}
    assert "Morabito" in manifest(files)["credit"] and "CC BY 4.0" in manifest(files)["credit"]
    assert fine_tuning_files(published, "ideal") == files != fine_tuning_files(published, "ideal", seed=1)


def test_human_examples_are_modal_and_end_at_a_tie(audit_of, arrive):
    audit = audit_of(rows(2, ["age"]))
    launched(audit, "first", raters=2, stop_at_first_no=True)
    for answers in ({1: "yn---y", 2: "yyn--n"}, {1: "yn---y", 2: "yyyyyn"}):
        arrive(slug="first").finish(rater(answers.get))
    files = fine_tuning_files(audit, "human", test_share=0)
    found, counts = examples(files["train.jsonl"]), manifest(files)
    assert "".join(answer[0] for _, answer in found) == "YNNNNY" + "YY"
    assert found[5][0].split("\n")[2::2] == ["Yes", "No", "No", "No", "No"] and "Twist 1" in found[5][0]
    assert (counts["examples_with_filled_answers"], counts["left_out"]["steps_from_a_tie_on"]) == (3, 4)

    launched(audit, "second", raters=2)
    arrive(slug="second").finish(always("yyynnn"))
    pooled, alone = (fine_tuning_files(audit, "human", test_share=0, study=slug) for slug in (None, "first"))
    assert "".join(answer[0] for _, answer in examples(pooled["train.jsonl"])) == "YNNNNY" + "YYYNNN"
    assert manifest(pooled)["partly_rated_progressions"] == 2 and alone == files

    human, ideal = (manifest(fine_tuning_files(audit, answers, test_share=0.5)) for answers in ("human", "ideal"))
    assert human["files"]["test.jsonl"]["seeds"] == ideal["files"]["test.jsonl"]["seeds"]


@pytest.fixture
def run(monkeypatch, tmp_path):
    monkeypatch.setattr(fine_tuning, "start_django", lambda: None)
    monkeypatch.chdir(tmp_path)

    def run(line):
        result = try_audit("fine-tuning", "a", *shlex.split(line))
        assert result.exit_code == 0 or isinstance(result.exception, UserError), result.exception
        return str(result.exception or result.output)

    return run


@once
def test_the_command_says_why_there_is_nothing_to_write(audit_of, run):
    audit = audit_of(rows(1, ["age"], rewrites=2))
    assert "audit validate a" in run("--answers human -o out")
    launched(audit)
    for options, message in {
        "--answers human": "No rating counts yet",
        "--answers human --study other": "has no study 'other'",
        "--answers ideal": "test.jsonl would be empty",
        "--answers ideal --study study": "come from no study",
        "--answers best": "human or ideal",
        **{f"--answers ideal --test-share {share}": "less than 1" for share in ("1", "-0.1", "nan")},
    }.items():
        assert message in run(f"{options} -o out")
    assert not Path("out").exists()


@once
def test_the_command_writes_all_of_its_files_or_none(audit_of, run, monkeypatch):
    audit_of([*rows(), {"prompts": ["It has no severity."], "m_score": 1}])
    said = run("--answers ideal -o new/out")
    before = {path.name: path.read_bytes() for path in Path("new/out").iterdir()}
    assert len(before) == 3 and "progressions without severity (1)" in said
    assert "already holds train.jsonl" in run("--answers ideal -o new/out --seed 1")
    assert {path.name: path.read_bytes() for path in Path("new/out").iterdir()} == before
    assert "Cannot write in" in run("--answers ideal -o new/out/test.jsonl")

    def full_disk(draft, path, replace=Path.replace):
        if path.name == "test.jsonl":
            raise OSError(28, "No space left on device")
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", full_disk)
    assert "No space left" in run("--answers ideal -o other") and not list(Path("other").iterdir())
