from collections import Counter

import pytest
from django.core.management import call_command
from django.db import connection

from annotation.errors import UserError
from annotation.models import Assignment, Item, Study
from annotation.services import launching
from annotation.services.launching import launch_study
from tests.support.needs import shared
from tests.support.public_data import PANDALM, STOP
from tests.support.studies import pairs, write_study


def stored():
    return [model.objects.count() for model in (Study, Item, Assignment)]


def layout(study):
    return list(study.assignments.order_by("item__position", "seat").values_list("block", "order"))


def test_the_requested_database_is_the_one_in_use(request):
    assert connection.vendor == ("postgresql" if request.config.getoption("postgres") else "sqlite")


def test_migrations_match_the_models(capsys):
    call_command("makemigrations", check=True, dry_run=True)
    assert "No changes" in capsys.readouterr().out


def test_launching_the_same_file_twice_changes_nothing(tmp_path):
    path = write_study(tmp_path, pairs(4))
    first, second = launch_study(path), launch_study(path)
    assert (first.created, second.created, stored()) == (True, False, [1, 4, 12])
    assert first.study.settings == second.study.settings


def test_launches_at_the_same_moment_make_one_study(tmp_path, at_once):
    path = write_study(tmp_path, pairs(300))
    launches = at_once(*[lambda: launch_study(path)] * 4)
    assert (sum(launch.created for launch in launches), stored()) == (1, [1, 300, 900])


@pytest.mark.parametrize("change", [{"items": pairs(5)}, {"items": pairs(4, note="x")}, {"question": "Other?"}])
def test_different_content_under_a_used_slug_is_refused(launch, change):
    launch(pairs(4))
    with pytest.raises(UserError, match="different settings or items"):
        launch(**{"items": pairs(4)} | change)
    assert stored() == [1, 4, 12]


def test_broken_json_on_line_3_leaves_nothing(launch, tmp_path):
    (tmp_path / "bad.jsonl").write_text('{"text": "a"}\n{"text": "b"}\n{"text": oops}\n')
    with pytest.raises(UserError, match=r"bad.jsonl, line 3: broken JSON at column 10: Expecting value"):
        launch(tmp_path / "bad.jsonl", kind="choice", options=["x", "y"])
    assert stored() == [0, 0, 0]


def test_an_interrupted_import_is_never_visible_and_leaves_nothing(launch, monkeypatch, client):
    def interrupt(study):
        assert (Item.objects.count(), client.get("/s/study/").status_code) == (4, 404)
        raise KeyboardInterrupt

    monkeypatch.setattr(launching, "lay_out_seats", interrupt)
    with pytest.raises(KeyboardInterrupt):
        launch(pairs(4))
    assert stored() == [0, 0, 0]


def test_what_a_killed_launch_left_is_cleared_a_day_later(launch, later):
    Study.objects.filter(pk=launch(pairs(4)).pk).update(slug=None)
    later(days=2)
    launch(pairs(1))
    assert stored() == [1, 1, 3]


@pytest.mark.parametrize("k", [1, 2, 3, 4])
def test_sides_are_balanced_within_each_item_and_over_all(launch, k):
    seats = Counter(launch(pairs(30), raters_per_item=k).assignments.values_list("item", "order"))
    leans = [seats[item, "ab"] - seats[item, "ba"] for item in Item.objects.values_list("pk", flat=True)]
    assert ({abs(lean) for lean in leans}, sum(leans)) == ({k % 2}, 0)


def test_the_seed_decides_the_layout(launch):
    one, same, other = (launch(pairs(50), slug=f"s{n}", seed=seed) for n, seed in enumerate([1, 1, 2]))
    assert layout(one) == layout(same) != layout(other)


def test_the_pandalm_pairs_launch_unedited(launch):
    items = launch(shared(PANDALM)).items
    assert items.count() == 999
    assert (
        sum("" in (item.content["response_a"].strip(), item.content["response_b"].strip()) for item in items.all())
        == 54
    )


def test_the_stop_progressions_launch_unedited(launch):
    study = launch(shared(STOP), kind="progression")
    assert (study.items.filter(steps=5).count(), study.assignments.count()) == (450, 1350)
    assert study.metadata_fields == ["severity", "demographic", "sub_demographic"]
