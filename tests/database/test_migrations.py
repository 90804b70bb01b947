"""A database as the first release left it opens whole, and its study goes on."""

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from annotation.models import Rater, Rating
from annotation.services.database import prepare_database
from annotation.services.judges import start_judge
from annotation.services.launching import launch_study
from annotation.services.people import Visitor
from tests.support.studies import pairs, write_study

FIRST = ("annotation", "0001_initial")
# As that release stored them for the study below.
FINGERPRINT = "e5e2890da5e9259c58963f781520ba2212f2a91daece3334dc02e24e7f796751"
JUDGE_FINGERPRINT = "1fb235b328f22984d45484744c2d1cdc56bc7f00700bbbe821c752f7743c2f29"
DEFINITION = {
    **{"slug": "study", "title": "A study", "kind": "preference", "items": "study.jsonl", "raters_per_item": 1},
    **{"items_per_rater": None, "groups": [], "options": [], "stop_at_first_no": False, "question": "Which?"},
    **{"instructions": "Choose.", "consent": "Agree?", "content_warning": "None.", "contact": None, "seed": 0},
    **{"lease_minutes": 20, "completion_code": "PAID42", "completion_url": None},
}


def store_as_first_released():
    executor = MigrationExecutor(connection)
    executor.migrate([FIRST])
    apps = executor.loader.project_state(FIRST).apps
    studies = apps.get_model("annotation", "Study").objects
    study = studies.create(slug="study", definition=DEFINITION, fingerprint=FINGERPRINT, item_count=2)
    identity = Visitor(platform_id="p").identity(study)
    rater = study.raters.create(
        kind="human", name="rater-1", identity=identity, platform_id="p", started_at=study.created_at, items_done=1
    )
    for number, content in enumerate(pairs(2), 1):
        item = study.items.create(position=number, key=number, cluster=f"prompt:{number}", content=content)
        study.assignments.create(item=item, pool="people", seat=0, order="ba")
    done = study.assignments.order_by("pk")[0]
    study.assignments.filter(pk=done.pk).update(state="done", rater=rater)
    done.ratings.create(step=1, status="answered", choice="2", label="a")

    model = study.raters.create(kind="model", name="openai/m", identity="m", pool="judge:m")
    apps.get_model("annotation", "Judge").objects.create(rater=model, model="openai/m", fingerprint=JUDGE_FINGERPRINT)
    seat = study.assignments.create(item=done.item, pool="judge:m", seat=0, order="ab", rater=model, state="done")
    seat.ratings.create(step=1, status="answered", choice="2", label="b")


def test_a_half_rated_study_from_the_first_release_goes_on(tmp_path, arrive, exported):
    try:
        store_as_first_released()
    finally:
        prepare_database()
    again = launch_study(write_study(tmp_path, pairs(2), raters_per_item=1))
    assert not again.created
    assert arrive("?PROLIFIC_PID=p").answer("2", signals="automated").code == "PAID42"
    assert not Rating.objects.exclude(signals="").exists()
    labels = sorted((row["rater"], row["label"]) for row in exported(again.study))
    assert labels == [("openai/m", "b"), ("rater-1", "a"), ("rater-1", "a")]
    assert Rater.objects.get(kind="human").judgments == 2
    # Its requests are as they were, or the name would be refused and its stored replies lost.
    assert start_judge(again.study, "openai/m").fingerprint == JUDGE_FINGERPRINT
