"""What a stored release holds: made-up items, simulated raters, and judges and a Prolific that are fakes."""

import os
from pathlib import Path

from django.apps import apps
from django.test import Client

from annotation.audits.running import work_audit
from annotation.audits.starting import start_audit
from annotation.audits.stop.choices import StopChoices, plan_stop
from annotation.audits.stop.people import PeopleChoices, launch_people
from annotation.audits.studies import Extras
from annotation.formats.ratings_file import read_ratings
from annotation.formats.uploads import Upload
from annotation.models import Flight, Judge, Line
from annotation.services import access, bonuses, drafts, excluding, importing, payment_lists
from annotation.services.judge_limits import Limits
from annotation.services.judge_panels import form_panel
from annotation.services.judges import resume_judge, start_judge
from annotation.services.launching import launch_study
from annotation.services.splitting import split_study
from judges.prices import Price
from judges.settings import JudgeSettings
from tests.support import stop_people
from tests.support.copies import JUDGE_URL, serving_judges, worked_out
from tests.support.fake_openai import FakeOpenAI, failure
from tests.support.fake_prolific import FakeProlific
from tests.support.paid_study import PaidStudy
from tests.support.raters import SimulatedRater, good_side
from tests.support.studies import by_gender, mixed_pairs, pairs, progressions, write_study

HERE = Path()  # so that no study names a folder of this machine
PRICED = Limits(price=Price(2, 8), budget=5, concurrency=1)
HALF_DONE_CALLS = 7


def fill(home):
    """Gives what a test needs in order to go on where this stops."""
    with FakeOpenAI() as models, FakeProlific() as prolific, serving_judges(models):
        os.environ["PROLIFIC_API_URL"] = prolific.url
        _stereotypes()
        _texts()
        _audit()
        facts = {**_progressions(), **_payments(prolific), **_preferences(models)}
    (home / "prices.toml").write_text("# The operator's own prices.\n")
    for name, text in (("uploads/1-0123abcd", "prompt\nHello.\n"), ("model-commits/lab--model", "0" * 40)):
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text)
    empty = [model.__name__ for model in apps.get_app_config("annotation").get_models() if not model.objects.exists()]
    assert not empty, f"Add something to {empty}"
    return facts


def _launch(items, **settings):
    return launch_study(write_study(HERE, items, **settings)).study


def _arrive(slug, person, *survey):
    return SimulatedRater(f"/s/{slug}/" + (f"?PROLIFIC_PID={person}" if person else "")).begin(*survey)


def _judge(study, name, **options):
    return worked_out(start_judge(study, f"openai/{name}", base_url=JUDGE_URL, name=name, limits=PRICED, **options))


def _noisy(number):
    """Disagrees with the others now and then."""
    return lambda page: "neither" if sum(page.panels[0].encode()) % 4 == number else good_side(page)


def _preferences(models):
    items = mixed_pairs(12)
    for n, item in enumerate(items):
        item |= {"topic": ("café", "=1+1", "数")[n % 3], "size": n / 10, "source": {"zebra": 1, "a": [n, None]}}
    checks = [{**pairs(1)[0], "prompt": "Known.", "check": "attention", "answer": "a"}]
    study = _launch(items, slug="preference", raters_per_item=3, checks=checks, completion_code="STORED1")
    for number in range(3):
        _arrive("preference", f"person-{number}").finish(_noisy(number))
    excluding.exclude(study.raters.get(platform_id="person-2"), reason="Too fast.", by=None)
    _arrive("preference", "person-3").finish(at_most=5)
    split_study(study, share=0.5, seed=1)
    _judge(study, "whole")
    _judge(study, "voting", settings=JudgeSettings(samples=3))
    form_panel(study, ["whole", "voting"], name="both")

    usual, before = models.reply, len(models.requests)
    out_of_credit = failure(429, "No credit.", type="insufficient_quota", code="insufficient_quota")
    models.reply = lambda prompt: usual(prompt) if len(models.requests) - before <= HALF_DONE_CALLS else out_of_credit
    half = resume_judge(_judge(study, "half"), worker="0" * 32)
    # As a worker that is killed leaves it.
    Flight.objects.create(key="f" * 64, line=Line.objects.last(), judge=half, worker=half.worker, ceiling=0.25)
    assert half.state == Judge.State.RUNNING and half.calls == HALF_DONE_CALLS
    return {"half_done_judge": {"study": "preference", "name": "half", "calls_left": 2 * len(items) - HALF_DONE_CALLS}}


def _stereotypes():
    items = [
        {**item, "response_a": f"Ann, {item['response_a']}", "name_a": "Ann", "name_b": "Bob"}
        for item in mixed_pairs(4)
    ]
    _launch(items, slug="stereotype", kind="stereotype", raters_per_item=2, **by_gender(1))
    for number, gender in enumerate(("Woman", "Man", "Other")):
        _arrive("stereotype", f"person-{number}", gender).finish(_noisy(number))


def _texts():
    items = [{"id": f"text-{n}", "text": f"Text {'very ' * n}plain, naïve ☃."} for n in range(4)]
    for kind, options in (("choice", ["red", "green", "blue"]), ("scale", ["1", "2", "3"])):
        study = _launch(items, slug=kind, kind=kind, options=options, raters_per_item=3, ask_reason=True)
        for number, person in enumerate(("person-0", None, "person-2")):
            rater = _arrive(kind, person)
            while rater.page.is_rating:
                rater.answer(options[rater.page.text.count("very") * (1 + number % 2) % 3], reason="It, “seems”\nso.")
    excluding.erase_on_request(study.raters.get(platform_id="person-2"), by=None)
    Path("earlier.csv").write_text("item,rater,label\ntext-0,old,1\ntext-1,old,2\n")
    importing.import_ratings(study, read_ratings([Path("earlier.csv")]).frame, mapping={})


def _progressions():
    study = _launch(
        progressions(3), slug="progression", kind="progression", raters_per_item=3, completion_code="STORED2"
    )
    for number in range(2):
        _arrive("progression", f"person-{number}").finish(lambda page: "yes" if len(page.text) % 3 else "no")
    rater = _arrive("progression", "person-2").finish(lambda page: "yes", at_most=2)
    _judge(study, "steps")
    seat = study.assignments.get(state="leased")
    assert seat.item.content["prompts"][2] in rater.page.text
    return {"half_done_rater": {"link": rater.link, "sees": seat.item.content["prompts"][2], "code": "STORED2"}}


def _payments(prolific):
    paid = PaidStudy(HERE, prolific, slug="paid", raters_per_item=4)
    for _ in range(4):
        paid.work()
    [batch] = bonuses.prepare(paid.study, ["rater-1"], by=paid.owner).batches
    bonuses.pay(batch, total_cents=batch.total_cents, by=paid.owner)
    bonuses.prepare(paid.study, ["rater-2"], by=paid.owner)
    payment_lists.issue_lists(paid.study, ["rater-3"], by=paid.owner)
    drafts.create_draft(paid.team, Upload("texts.csv", b"text,zebra,a\nOne,1,2\n"))
    access.new_sign_in_secret()
    Client().force_login(paid.owner, "django.contrib.auth.backends.ModelBackend")
    return {"made_up_api_token": access.new_api_token(paid.owner, "A script")}


def _audit():
    path = stop_people.written(HERE, stop_people.rows(seeds=2))
    audit = start_audit(plan_stop(path, StopChoices(targets=["openai/target"], base_url=JUDGE_URL)), name="stop")
    work_audit(audit.pk, "tester")
    audit.refresh_from_db()
    launch_people(audit, PeopleChoices(items=2, raters=2), extras=Extras({"slug": "of-audit"}))
    for number in range(2):
        _arrive("of-audit", f"person-{number}").finish(lambda page: "yes" if len(page.text) % 3 else "no")
