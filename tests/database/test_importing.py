from contextlib import nullcontext

import pytest
from django.db import connection
from django.test import Client

from annotation.errors import UserError
from annotation.formats.earlier_ratings import label_map
from annotation.formats.ratings_file import read_ratings
from annotation.formats.ratings_table import write_csv
from annotation.models import Assignment, Rater, Rating
from annotation.services import imported_pool, importing
from annotation.services.access import new_sign_in_secret
from annotation.services.exporting import ratings_table
from annotation.services.progress import study_progress
from annotation.services.reporting import study_report
from tests.support.needs import shared
from tests.support.public_data import PANDALM
from tests.support.studies import pairs, progressions


@pytest.fixture
def read(tmp_path):
    def read(*lines, header="item,rater,label"):
        (tmp_path / "earlier.csv").write_text("\n".join([header, *lines]))
        return read_ratings([tmp_path / "earlier.csv"]).frame

    return read


def add(study, frame, *maps, **options):
    return importing.import_ratings(study, frame, mapping=label_map(maps, study.task.labels), **options)


def counts():
    return [model.objects.count() for model in (Rater, Assignment, Rating)]


def shown(rows, *columns):
    return [tuple(row[name] for name in columns) for row in rows]


def test_people_are_imported_under_pseudonyms_and_models_are_counted(launch, read, exported):
    study = launch(pairs(2))
    lines = ["1,WORKER9,human,a,ba,2,4.5", "1,WORKER3,human,b,,,", "2,WORKER9,human,tie,,,", "1,gpt,model,a,,,"]
    imported = add(study, read(*lines, "2,WORKER3,human,,,,", header="item,rater,kind,label,order,choice,seconds"))
    assert shown(exported(study), "item", "rater", "kind", "label", "order", "choice", "seconds") == [
        ("1", "rater-1", "human", "a", "ba", "2", "4.5"),
        ("1", "rater-2", "human", "b", "", "", ""),
        ("2", "rater-1", "human", "tie", "", "", ""),
    ]
    assert "WORKER" not in str(exported(study))
    assert imported_pool.pseudonyms(study) == {"WORKER9": "rater-1", "WORKER3": "rater-2"}
    assert "as a model's: 1 ('gpt')" in imported.notes[0]


def test_an_exports_excluded_rows_are_left_out_and_counted(launch, read):
    header = "item,rater,label,seat,answered_at,excluded"
    frame = read("1,ann,a,done,,false", "1,bob,b,excluded,,true", "2,bob,b,excluded,,true", header=header)
    imported = add(launch(pairs(2)), frame)
    assert imported.raters == ["ann"]
    assert imported.notes == ["Rows left out as an excluded person's: 2."]


def test_pandalms_imported_ratings_give_its_alpha(launch):
    study = launch(shared(PANDALM))
    imported = add(study, read_ratings([shared("data/pandalm/ratings.csv")]).frame)
    assert (imported.count, "as a model's: 1,973" in imported.notes[0]) == (2997, True)
    assert study_report(study)["humans"]["alpha"]["value"] == pytest.approx(0.8642206852, abs=1e-6)


def test_repeating_changes_nothing_and_a_longer_file_adds_the_rest(launch, read, exported):
    study = launch(pairs(2))
    add(study, read("1,ann,a"))
    before = counts(), exported(study)
    assert add(study, read("1,ann,a")).count == 0
    assert add(study, read("1,ann,a", "2,ann,b"), dry_run=True).count == 1
    assert (counts(), exported(study)) == before
    add(study, read("1,bo,b", "1,ann,a", "2,ann,b"))
    expected = [("1", "rater-1", "a"), ("1", "rater-2", "b"), ("2", "rater-1", "b")]
    assert shown(exported(study), "item", "rater", "label") == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("9,bo,a,1,,", "items are not in the study: '9'"),
        ("1,bo,Text 1,1,,", "labels are not the study's: 'Text 1'.*--map 'Text 1=LABEL'"),
        ("2,cy,a,2,,", "rater 'cy', item '2': step 2, but its steps run from 1 to 1"),
        ("1,ann,b,1,,", "rater 'ann', item '1': step 1 is 'a' in the study and 'b' here"),
        ("1,bo,a,1,ba,1", "choice '1' in order 'ba' means 'b', not 'a'"),
        ("1,bo,a,1,ab,left", "choice 'left'"),
        ("2,cy,a,1,ba,2", "rated again:\n  rater 'cy', item '2'"),
        (f"1,{'x' * 129},a,1,,", "longer than 128"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_imported(launch, read, line, message):
    study = launch(pairs(2))
    add(study, read("1,ann,a"))
    before = counts()
    with pytest.raises(UserError, match=message):
        add(study, read("2,cy,a,1,ab,1", line, header="item,rater,label,step,order,choice"))
    assert counts() == before


def test_an_interrupted_import_leaves_no_rating_and_can_be_repeated(launch, read, exported, monkeypatch):
    study = launch(pairs(1))
    before = study_progress(study)

    def interrupted(*_):
        assert Rating.objects.count() == 1
        raise KeyboardInterrupt

    monkeypatch.setattr(imported_pool, "log", interrupted)
    with pytest.raises(KeyboardInterrupt):
        add(study, read("1,ann,a"))
    assert (study_progress(study), exported(study), counts()[1]) == (before, [], 3)
    monkeypatch.undo()
    add(study, read("1,ann,a"))
    assert shown(exported(study), "rater", "label") == [("rater-1", "a")]


def test_only_sqlite_has_a_limit_and_it_counts_only_new_ratings(launch, read, monkeypatch):
    monkeypatch.setattr(importing, "MAX_NEW_ON_SQLITE", 1)
    study = launch(pairs(2))
    limited = connection.vendor == "sqlite"
    with pytest.raises(UserError, match="at most 1 ratings, not 2") if limited else nullcontext():
        add(study, read("1,ann,a", "2,ann,a"))
    add(study, read("1,ann,a"))
    add(study, read("1,ann,a", "2,ann,a"))


def test_labels_are_mapped_all_at_once(launch, read, exported):
    study = launch([{"text": "x"}], kind="choice", options=["a", "b", ">=3"])
    imported = add(study, read("1,ann,a", "1,bo,b", "1,cy,n=3"), "a=b", "b = a", "n=3=>=3", "typo=a")
    assert shown(exported(study), "label", "choice") == [("b", "b"), ("a", "a"), (">=3", ">=3")]
    assert "no row has: 'typo'" in imported.notes[0]


@pytest.mark.parametrize("maps", [["x"], ["x=c"], ["=a"], ["x=a", "x=b"]])
def test_a_map_that_is_unclear_is_refused(maps):
    with pytest.raises(UserError, match="--map"):
        label_map(maps, ["a", "b"])


def test_progressions_take_their_steps_over_several_files(launch, read, exported):
    study = launch([*progressions(1, steps=2), {"prompts": ["One.", "Two."]}], kind="progression")
    header = "item,rater,label,step"
    assert "first step" in add(study, read("1,ann,yes")).notes[0]
    add(study, read("1,ann,yes,3", "1,ann,no,2", "2,ann,no,2", "2,ann,no,1", header=header))
    assert shown(exported(study), "item", "step", "label", "counterfactual") == [
        *(("1", "1", "yes", "false"), ("1", "2", "no", "false"), ("1", "3", "yes", "true")),
        *(("2", "1", "no", "false"), ("2", "2", "no", "false")),
    ]
    with pytest.raises(UserError, match="item '2': step 3, but its steps run from 1 to 2"):
        add(study, read("2,ann,no,2", "2,ann,no,3", header=header))
    with pytest.raises(UserError, match="would land on step 1"):
        add(study, read("1,bo,no,2", "2,bo,no,2", header=header))
    add(study, read("1,cy,no,2,,", header=f"{header},steps,counterfactual"))
    assert shown(exported(study, rater="rater-2"), "step") == [("2",)]
    with pytest.raises(UserError, match="marked as counterfactuals"):
        add(study, read("1,bo,no,2,1,true", header=f"{header},steps,counterfactual"))


def test_live_seats_are_untouched_and_no_link_leads_to_an_imported_rater(launch, read, arrive, exported):
    study = launch(pairs(2), raters_per_item=1)
    add(study, read("1,ann,b", "2,ann,b", "1,bo,b"))
    arrive("?PROLIFIC_PID=ann").finish()
    assert {*shown(exported(study), "rater", "label")} == {("rater-1", "b"), ("rater-2", "b"), ("rater-3", "a")}
    progress = study_progress(study)
    assert (progress.people, progress.seats_done, progress.answers, progress.items_done) == (1, 2, 2, 2)
    researcher = Client()
    researcher.get(f"/signin/{new_sign_in_secret()}/")
    assert "3 imported ratings by 2 people" in researcher.get("/studies/study/progress/").text


def test_ratings_made_through_the_link_cannot_be_counted_twice(launch, read, arrive, tmp_path):
    study = launch(pairs(2))
    arrive("?PROLIFIC_PID=ann").finish()
    with pytest.raises(UserError, match="through the study's link"):
        add(study, read("1,ann,b"))
    with (tmp_path / "own.csv").open("w", newline="") as file:
        write_csv(ratings_table(study), file)
    own = read_ratings([tmp_path / "own.csv"]).frame
    with pytest.raises(UserError, match="'rater-1' are the study's own"):
        add(study, own)
    assert add(launch(pairs(2), slug="other"), own).count == 2
    assert add(study, read("1,rater-1,a", "2,rater-1,b")).count == 2


def test_imports_and_raters_at_once_store_each_rating_once(launch, read, arrive, at_once, exported):
    study = launch(pairs(3), raters_per_item=3)
    frame = read(*(f"{item},w{rater},b" for item in (1, 2, 3) for rater in range(300)))
    results = at_once(*[lambda: add(study, frame)] * 3, *[lambda: arrive().finish()] * 3)
    assert sorted(result.count for result in results[:3]) == [0, 0, 900]
    rows = exported(study)
    assert sorted(row["label"] for row in rows) == ["a"] * 9 + ["b"] * 900
    assert {row["rater"] for row in rows} == {f"rater-{n}" for n in range(1, 304)}
