"""Splitting a study, trying prompts on its tuning part, and what its report then says."""

import json

import pytest
from typer.testing import CliRunner

from annotation.cli import app
from annotation.cli import tuning as commands
from annotation.errors import UserError
from annotation.formats.exports import EXPORTERS
from annotation.formats.ratings_file import ratings_from_frame, read_ratings
from annotation.formats.uploads import Upload
from annotation.models import Event, ItemPart, Judge, Split
from annotation.reports.elsewhere import report_on
from annotation.reports.options import Options
from annotation.reports.pages.on_tuning import both_parts
from annotation.services.changing import add_items
from annotation.services.exporting import ratings_table
from annotation.services.importing import import_ratings
from annotation.services.judge_panels import form_panel
from annotation.services.reporting import study_report
from annotation.services.splitting import split_study
from annotation.services.tuning import disagreements, in_full, tuning_summary
from judges.settings import Example, JudgeSettings
from tests.support.api_client import Api
from tests.support.console import member
from tests.support.fake_openai import completion
from tests.support.reports import leaves, table
from tests.support.studies import pairs, progressions

REPLY = "y. It is <b>longer</b>.\x1b[2J"


def text(number):
    return f"This is the whole text of <item {number}>."


def people_rate(study, keys, label=lambda key: "xy"[int(key) % 2], people=2):
    rows = [(key, f"p{n}", "human", label(key)) for key in keys for n in range(people)]
    import_ratings(study, ratings_from_frame(table(*rows)).frame, mapping={})


def keys_in(part):
    return sorted(ItemPart.objects.filter(name=part).values_list("item__key", flat=True), key=int)


@pytest.fixture
def study(launch, fake_openai):
    """People say x of the even items and y of the odd ones. A judge always says y."""
    fake_openai.reply = lambda prompt: completion(REPLY)
    study = launch([{"text": text(n)} for n in range(1, 13)], kind="choice", options=["x", "y"])
    people_rate(study, range(1, 13))
    return study


def test_whole_clusters_are_drawn_and_later_items_are_never_held_out_beside_a_tuning_item(launch, exported):
    def items(numbers):
        return [{"id": n, "text": text(n), "cluster": f"c{n % 20}"} for n in numbers]

    study = launch(items(range(60)), kind="choice", options=["x", "y"])
    people_rate(study, [*range(15), *range(20, 35)])
    assert "tuning_part" not in exported(study)[0]
    assert str(split_study(study, share=0.4, seed=1)).startswith("12 items in 6 clusters for tuning, and 18 in 9")
    tuning = set(map(int, keys_in("tuning")))

    add_items(study, Upload("more.jsonl", "\n".join(map(json.dumps, items(range(60, 80)))).encode()), by=None)
    people_rate(study, range(80))
    clusters = {n % 20 for n in tuning}
    assert {int(row["item"]): row["tuning_part"] for row in exported(study)} == {
        n: "tuning" if n in tuning else "related" if n % 20 in clusters else "held_out" for n in range(80)
    }


def test_pairs_that_come_to_share_a_cluster_are_no_longer_held_out(launch, exported):
    study = launch(pairs(10, prompt="The one request."))
    people_rate(study, range(1, 11), lambda key: "a")
    split_study(study)
    add_items(study, Upload("more.jsonl", json.dumps(pairs(11)[-1]).encode()), by=None)
    assert {row["tuning_part"] for row in exported(study)} == {"tuning", "related"}


def test_a_study_is_split_once_even_by_several_at_once(study, at_once):
    def attempt(seed, **options):
        try:
            return split_study(study, seed=seed, **options).seed
        except UserError as error:
            return str(error)

    assert "each part needs 5" in attempt(0, share=0.2)
    assert all("over 0 and under 1" in attempt(0, share=share) for share in (0, 1, 40, float("nan")))
    assert all("The seed must be" in attempt(seed) for seed in (-1, 2**63))
    outcomes = at_once(*(lambda seed=seed: attempt(seed) for seed in range(3)))
    assert [one for one in outcomes if "already split" not in str(one)] == [Split.objects.get().seed]
    assert (ItemPart.objects.count(), Event.objects.filter(action="split the items").count()) == (12, 1)


def test_excluded_peoples_items_do_not_count_towards_enough_clusters(study):
    study.raters.update(excluded_at=study.created_at)
    with pytest.raises(UserError, match="rated items in 0 clusters, and a split needs 10"):
        split_study(study)


def test_the_report_scores_the_chosen_variant_and_agree_on_the_export_equals_it(study, judge, fake_openai, tmp_path):
    split_study(study)
    for name in ("v1", "v2"):
        judge(study, model=f"openai/{name}", name=name, tuning_only=True)
    assert form_panel(study, ["v1", "v2"], name="both").tuning_only
    assert not any(text(key) in "".join(fake_openai.prompts) for key in keys_in("held_out"))
    before = [one.figures for one in tuning_summary(study)]
    judge(study, model="openai/v2", name="v2")
    assert [one.figures for one in tuning_summary(study)] == before

    options = Options(examples=0)
    report = study_report(study, seed=study.settings.seed, options=options, with_text=False)
    split = report["tuning"]
    assert (split["tried"], split["scored"], split["leaks"]) == (3, 1, {"v2": {"ran_before": False, "quoted_items": 0}})
    odd = [int(key) % 2 for key in keys_in("held_out")]
    assert split["held_out"]["judges"]["v2"]["accuracy"]["value"] == pytest.approx(sum(odd) / 6)
    assert split["tuning"]["judges"]["v2"]["accuracy"].items() <= before[1]["accuracy"].items()

    with (path := tmp_path / "ratings.parquet").open("wb") as file:
        EXPORTERS["parquet"](ratings_table(study), file)
    again = report_on(read_ratings([path]), Options(labels=["x", "y"], examples=0), seed=study.settings.seed)
    unknown = {"seed": None, "leaks": {"v2": {"ran_before": None, "quoted_items": None}}}
    assert leaves(again["tuning"]) == pytest.approx(leaves(split | unknown))
    assert leaves(again["judges"]["both"]) == pytest.approx(leaves(report["judges"]["both"] | {"model": None}))

    add_items(study, Upload("more.jsonl", b'{"text": "New."}'), by=None)
    assert dict(Judge.objects.values_list("rater__name", "state")) == {
        "v1": "finished",
        "v2": "paused",
        "both": "finished",
    }


@pytest.mark.one_database
def test_a_variant_that_never_gave_a_label_was_tried_all_the_same(study, judge, fake_openai):
    split_study(study)
    judge(study, name="kept")
    fake_openai.reply = lambda prompt: completion("I would rather not say.")
    judge(study, model="openai/mute", name="mute", tuning_only=True)
    assert [one.unlabelled for one in tuning_summary(study)] == [0, 6]
    assert "2 variants were tried on the tuning part, and 1 was scored" in " ".join(study_report(study)["summary"])


@pytest.mark.one_database
def test_a_judge_that_ran_before_the_split_or_quotes_a_held_out_item_is_flagged(study, judge):
    judge(study, name="early")
    split_study(study)
    quoted = [f"Text: {text(keys_in(part)[0]).upper().replace(' ', '  ')}" for part in ("tuning", "held_out")]
    judge(study, name="shown", settings=JudgeSettings(examples=[Example(text=one, answer="x") for one in quoted]))
    form_panel(study, ["early", "shown"], name="both")
    report = study_report(study)
    assert {name: tuple(one.values()) for name, one in report["tuning"]["leaks"].items()} == {
        "early": (True, 0),
        "shown": (False, 1),
        "both": (True, 1),
    }
    for words in ("had gone to “early”, “both” before the split", "“shown” quotes 1 held-out item"):
        assert all(words in " ".join(report[key]) for key in ("summary", "warnings"))
    section = str(list(both_parts(report)))
    assert "“shown” quotes 1 held-out item" in section
    assert "figures to cite" not in section
    assert not any(text(key) in json.dumps(report) for key in keys_in("held_out"))
    assert "Only the full report checks" in " ".join(study_report(study, with_text=False)["warnings"])


@pytest.mark.one_database
@pytest.mark.parametrize(
    ("kind", "items", "label", "reply", "headings", "answers"),
    [
        ("preference", pairs(10), "b", "C", ["Request", "Response a", "Response b"], ["ab", "ba"]),
        ("progression", progressions(10, steps=2), "yes", "No", ["Part 1"], [None]),
    ],
)
def test_a_disagreement_shows_its_own_screen(launch, judge, fake_openai, kind, items, label, reply, headings, answers):
    study = launch(items, kind=kind)
    people_rate(study, range(1, 11), lambda key: label)
    split_study(study)
    fake_openai.reply = lambda prompt: completion(reply)
    run = judge(study, tuning_only=True)
    [case] = in_full(study, run, disagreements(study, run)[:1])
    assert ([passage.heading for passage in case.screen.passages], case.people) == (headings, {label: 2})
    assert [(answer.order, answer.reply) for answer in case.answers] == [(order, reply) for order in answers]


@pytest.mark.one_database
def test_the_commands_the_pages_and_the_api_show_the_tuning_part_alone(study, judge, monkeypatch):
    def run(*arguments):
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    monkeypatch.setattr(commands, "start_django", lambda: None)
    editor, api = member("editor", study=study), Api.member("editor")
    with pytest.raises(UserError, match="no tuning part"):
        run("tuning", "study")
    assert api.get("studies/study/split/") == {"parts": None}
    editor.open("/studies/study/tuning/")
    editor.submit("Split the items", {"percent": "10", "confirm": "on"})
    assert "each part needs 5" in editor.messages
    editor.submit("Split the items", {"percent": "50", "seed": "7", "confirm": "on"})
    assert "6 in 6 held out (seed 7)" in run("split", "study")
    assert "already split" in api.post("studies/study/split/", {"seed": 8}, expect=400)["detail"]

    judge(study, name="v1"), judge(study, name="<v2>")
    editor.open("/studies/study/judges/")
    editor.submit("Make the panel", {"member": ["v1", "<v2>"], "panel": "both"})
    panel = api.post("studies/study/judge-panels/", {"name": "both", "members": ["v1", "<v2>"]})
    assert run("panel", "study", "v1", "<v2>", "--name", "both") == "both has rated 12 of 12 seats: 12 answered.\n"

    wrong = [key for key in keys_in("tuning") if int(key) % 2 == 0]
    variants = api.everything("studies/study/tuning/")
    assert [(one["name"], one["disagreements"], one["figures"]["accuracy"]["n"]) for one in variants] == [
        (name, len(wrong), 6) for name in ("v1", "<v2>", "both")
    ]
    listed = api.everything(f"studies/study/judges/{panel['id']}/disagreements/?page_size=2")
    assert [(one["judge"], one["reply"]) for one in listed[0]["answers"]] == [
        ("both", ""),
        ("v1", REPLY),
        ("<v2>", REPLY),
    ]
    editor.open("/studies/study/tuning/")
    page, printed = editor.follow("<v2>").text, run("tuning", "study", "v1", "--examples", "99")
    for shown in (page, printed, json.dumps(listed)):
        assert [key for key in map(str, range(1, 13)) if text(key) in shown] == wrong
        assert "It is <b>longer</b>." in shown
    assert "\x1b" not in printed
