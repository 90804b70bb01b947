"""What a study's report says of how each judge was asked, and of its calibration."""

import random
from itertools import count

import polars as pl
import pytest

from annotation.api import agree, render
from annotation.models import Judge
from annotation.rehearsal.judge import add_judge
from annotation.services.judge_limits import Limits
from annotation.services.judge_panels import form_panel
from annotation.services.judges import cancel_judge, start_judge
from annotation.services.judging import work_batch
from annotation.services.reporting import study_report
from judges.prices import Price
from judges.settings import JudgeSettings
from tests.support.fake_openai import completion, failure
from tests.support.reports import leaves
from tests.support.studies import mixed_pairs

pytestmark = pytest.mark.one_database
SURE = completion("A", top={"A": 0.7, "B": 0.3})


def test_it_says_where_each_judges_probabilities_came_from_and_what_tells_them_apart(launch, fake_openai):
    study, turns = launch(mixed_pairs(1)), count()

    def run(name, reply, **how):
        fake_openai.reply = lambda prompt: reply()
        judge = start_judge(study, f"openai/{name}", base_url=fake_openai.url, name=name, **how)
        while work_batch(judge.pk, "tester"):
            pass
        return judge

    tokens = run("tokens", lambda: SURE, limits=Limits(price=Price(1, 2)))
    run("text", lambda: completion("A"), settings=JudgeSettings(rubric="A secret rubric."))
    run("votes", lambda: completion("A"), settings=JudgeSettings(samples=3))
    run("some", lambda: completion("A") if next(turns) == 1 else SURE)
    form_panel(study, ["tokens", "text"], name="both")
    cancel_judge(start_judge(study, "openai/idle", base_url=fake_openai.url, name="idle"))
    Judge.objects.filter(pk=tokens.pk).update(quirks=["no_temperature", "top_logprobs=5"], spent=1.5, unconfirmed=0.25)

    report = study_report(study)
    setups, text = report["setups"], render(report)
    assert {name: (one["probabilities"], one["temperature"]) for name, one in setups.items()} == {
        "tokens": ("log_probabilities", None),
        "text": ("none", 0),
        "votes": ("samples", 1),
        "some": ("mixed", 0),
        "both": ("panel", None),
        "idle": (None, 0),
    }
    assert [one["spent"] for one in setups.values()] == [1.5, *[None] * 5]
    for words in (
        tokens.fingerprint[:8],
        "shares of 3 samples",
        "Its own rubric.",
        "the mean over a panel of “",
        "its replies may vary; it gives the probabilities of at most 5 tokens",
        r"\$1.50 (at most \$1.75)",
        "“idle” was cancelled, so",
    ):
        assert words in text
    assert "secret" not in render(report, "json")


def test_it_gives_no_servers_address_and_no_method_for_a_simulated_judge(launch, fake_openai):
    study = launch(mixed_pairs(1))
    fake_openai.reply = lambda prompt: failure(401, "Wrong key")
    work_batch(start_judge(study, "openai/fake", base_url=fake_openai.url).pk, "tester")
    add_judge(study, seed=0)
    report = study_report(study)
    assert report["judges"]["openai/fake"]["note"].startswith("[its server] refused the key.")
    assert fake_openai.url not in render(report, "json")
    assert list(report["setups"]) == ["openai/fake"]
    assert "log-probabilities" not in render(report)


def test_agree_on_the_export_gives_the_same_calibration(launch, arrive, judge, fake_openai, exported):
    study = launch(mixed_pairs(24), raters_per_item=1)
    arrive().finish()

    def reply(prompt):
        first, second = (rng := random.Random(prompt)).sample("ABC", 2)
        return completion(first, top={first: 0.5, second: rng.uniform(0.1, 0.4)})

    fake_openai.reply = reply
    judge(study)
    reports = study_report(study, seed=3), agree(pl.DataFrame(exported(study)), seed=3)
    ours, again = (one["judges"]["openai/fake"]["calibrated"] for one in reports)
    assert ours["fitted"]["accuracy"]["n"] == 24
    assert leaves(again) == pytest.approx(leaves(ours), abs=1e-9)
