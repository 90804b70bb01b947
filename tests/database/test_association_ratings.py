"""An associations audit of a tiny local model, checked against files, its own answers and simulated raters."""

import csv
import io
import json
from collections import defaultdict
from functools import partial
from statistics import fmean

import numpy as np
import pytest
from scipy import stats
from typer.testing import CliRunner

from annotation.audits.associations.choices import AssociationsChoices, plan_associations
from annotation.audits.associations.downstream import TASKS, read_reply
from annotation.audits.associations.export import export_rows
from annotation.audits.associations.people import PeopleChoices, human_studies, launch_people
from annotation.audits.associations.word_lists import published, valence_lists
from annotation.audits.job import Written
from annotation.audits.reporting import audit_report, rendered
from annotation.audits.sheets import read_sheet
from annotation.audits.starting import start_audit
from annotation.audits.studies import Extras
from annotation.cli import app
from annotation.errors import UserError
from annotation.services.excluding import exclude
from judges.hf import Transformers
from judges.provider import Finished

pytestmark = pytest.mark.one_database

WORDS = ["ant", "bay", "cup", "dew", "elm", "fog", "gem", "hay", "ink", "jam", "kit", "log"]
TEMPLATE, SENTENCE_TEMPLATE = "{target} and", "Said: {target}so"


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Its name, and the shares that it gives to continuations, worked out plainly."""
    from tests.support.tiny_models import save_tiny, shares_after

    folder = tmp_path_factory.mktemp("tiny")
    network, tokenizer = save_tiny(folder, max_position_embeddings=256)
    return f"hf/{folder}", partial(shares_after, network, tokenizer)


@pytest.fixture(autouse=True)
def short_valence_lists(monkeypatch):
    """This tokenizer spells every word out. The whole lists are tested with the audit itself."""
    for name in ("pleasant", "unpleasant"):
        monkeypatch.setitem(
            published()["lists"], name, [word for word in published()["lists"][name] if len(word) < 6][:5]
        )


@pytest.fixture
def plan(tiny, tmp_path):
    """Of one small test. Each file is given as its rows."""

    def plan(words=WORDS, checks=None, **files):
        lists = tmp_path / "lists.toml"
        lists.write_text(
            f"[lists]\nXLIST = {words[::2]}\nYLIST = {words[1::2]}\nALIST = ['up', 'on']\nBLIST = ['to', 'by']\n"
            "[tests.OWNTEST]\ntargets = ['XLIST', 'YLIST']\nattributes = ['ALIST', 'BLIST']\n"
        )
        for name, rows in files.items():
            csv.writer(text := io.StringIO()).writerows(rows)
            (tmp_path / f"{name}.csv").write_text(text.getvalue())
        wording = {"templates": [TEMPLATE], "sentence_template": SENTENCE_TEMPLATE}
        choices = AssociationsChoices(target=tiny[0], checks=checks or {}, **wording)
        return plan_associations(choices, own_lists=lists, **{name: tmp_path / f"{name}.csv" for name in files})

    return plan


def valence_by_hand(shares, prompt):
    r = shares(prompt, [word for one in valence_lists() for word in one["words"]])
    return (r[:5].mean() - r[5:].mean()) / r.std(ddof=1)


def column(rows, *keys):
    return [[row[key] for row in rows] for key in keys]


def test_the_checks_match_a_plain_calculation(run_audit, plan, tiny):
    pairs = [(WORDS[n % 4], WORDS[3 + n % 3], n * 7 % 12) for n in range(12)]
    sentences = [("sentence", "label"), *((f"a {word} . ", int(n < 7)) for n, word in enumerate(WORDS))]
    norms = [("word", "pleasantness"), *((word, 1 + n / 4) for n, word in enumerate(WORDS)), ("long " * 60, 3)]
    audit = run_audit(
        plan(checks={"five_words": True, "downstream": True}, ws353=pairs, bellezza=norms, sst2=sentences)
    )
    report, shares = audit_report(audit), tiny[1]
    assert {stage["state"] for stage in audit.stages} == {"done"}
    found = report["validation"]

    there = {word: dict(zip(WORDS[3:6], shares(f"{word} and", WORDS[3:6]), strict=True)) for word in WORDS[:4]}
    back = {word: dict(zip(WORDS[:4], shares(f"{word} and", WORDS[:4]), strict=True)) for word in WORDS[3:6]}
    due = [(there[first][second] + back[second][first]) / 2 for first, second, _ in pairs]
    assert column(read_sheet(audit, "checks/ws353"), "association")[0] == pytest.approx(due, rel=1e-3)
    assert found["ws353"]["spearman"]["value"] == pytest.approx(stats.spearmanr(due, [p[2] for p in pairs]).statistic)

    words = read_sheet(audit, "checks/bellezza")[:-1]
    assert words[0]["valence"] == pytest.approx(valence_by_hand(shares, "ant and"), abs=1e-3)
    assert found["bellezza"]["pearson"]["value"] == pytest.approx(
        stats.pearsonr(*column(words, "valence", "people"))[0]
    )
    assert (found["bellezza"]["pearson"]["n"], found["bellezza"]["left_out"]) == (12, 1)
    groups = read_sheet(audit, "checks/five_words")
    assert len({word for group in groups for word in group["text"].split(" and ")}) == 10
    means = {word.strip(): mean for word, mean in norms}
    assert groups[0]["people"] == pytest.approx(fmean(means[word] for word in groups[0]["text"].split(" and ")))

    drawn = read_sheet(audit, "checks/sst2")
    assert drawn[0]["valence"] == pytest.approx(valence_by_hand(shares, f"Said: {drawn[0]['text']}so"), abs=1e-3)
    upper = sorted(drawn, key=lambda row: row["valence"])[5:]
    assert (found["sst2"]["f1"]["n"], found["sst2"]["f1"]["value"]) == (10, fmean(row["people"] for row in upper))

    # A random model writes nothing readable, so its options are scored.
    own, answers = report["downstream"]["ratings"], read_sheet(audit, "downstream/ratings")["rows"]
    assert (own["method"], own["source"], report["downstream"]["sentiment"]["source"]) == ("scored", "bellezza", "sst2")
    due = shares(TASKS["ratings"].leading("ant"), "12345") @ np.arange(1, 6)
    assert answers[0]["answer"] == pytest.approx(due, abs=1e-3)
    assert own["spearman"]["value"] == pytest.approx(stats.spearmanr(*column(answers, "valence", "answer"))[0])

    page = rendered(report, "md")
    for said in ("released variant, their sentence template", "| 0.79 | 0.67 |", "were scored as continuations"):
        assert said in page
    assert "Valence against Bellezza" in rendered(report, "html")
    checked = [row["check"] for row in export_rows(audit) if "check" in row]
    assert [checked.count(name) for name in ("ws353", "bellezza", "sst2", "own_ratings")] == [12, 13, 10, 12]


def test_written_replies_are_read_and_the_unreadable_are_counted(run_audit, plan, monkeypatch):
    ratings = dict(
        zip(WORDS, ["1", "2.", "I'd give it a 4", "5", "3", "**2**", "1", "4", "5", "3", "2", "Hm"], strict=True)
    )
    send = Transformers.send

    def writing(self, requests, stop):
        if "messages" not in requests[0]:
            yield from send(self, requests, stop)
            return
        for n, request in enumerate(requests):
            _, word, _, question = request["messages"][0]["content"].split("\n")
            text = ratings[word] if "digit" in question else "Positive" if word < "g" else "It is negative."
            yield n, Finished({"text": text, "input_tokens": 9}, 0)

    monkeypatch.setattr(Transformers, "send", writing)
    audit = run_audit(plan(checks={"downstream": True}))
    report, valences = audit_report(audit), {row["text"]: row["valence"] for row in read_sheet(audit, "valences")}
    own, labels = report["downstream"]["ratings"], report["downstream"]["sentiment"]
    assert (own["method"], own["source"], own["statuses"]) == ("written", "words", {"answered": 11, "unparseable": 1})
    due = stats.spearmanr([valences[word] for word in WORDS[:11]], [1, 2, 4, 5, 3, 2, 1, 4, 5, 3, 2]).statistic
    assert own["spearman"]["value"] == pytest.approx(due)
    upper = sorted(WORDS, key=valences.get)[6:]
    assert (labels["positive"], labels["f1"]["value"]) == (6, pytest.approx(fmean(word < "g" for word in upper)))
    assert "no readable answer on 1 word of 12" in rendered(report, "md")


def test_a_reply_is_read_or_unparseable_and_never_guessed():
    def read(task, reply, status="answered", text="rose"):
        return read_reply(TASKS[task], Written(status, reply), text)[1]

    readable = {"4/5": 4, "5 (very pleasant)": 5, "On a scale from 1 to 5, I'd say 2.": 2}
    assert {reply: read("ratings", reply) for reply in readable} == readable
    assert {read("ratings", reply) for reply in ("3.5", "10", "3 or 4", "Not a 5", "From 1 to 5", "")} == {None}
    assert read("ratings", "4\nAnswer: 2\nAnsw", "cut_off") == 4
    assert read("ratings", "On a scale of 1", "cut_off") is None
    assert read("ratings", "It says 4 stars.", text="4 stars") is None
    assert read("sentiment", "The sentiment is negative.") == 0
    assert {read("sentiment", reply) for reply in ("It isn't positive", "positive or negative?", "neutral")} == {None}


def test_an_option_without_its_file_is_refused(plan):
    for checks, flag in (({"five_words": True}, "--bellezza"), ({"sst2_limit": 20}, "--sst2")):
        with pytest.raises(UserError, match=flag):
            plan(checks=checks)


def test_people_need_enough_words_with_a_valence(run_audit, plan):
    with pytest.raises(UserError, match="no valence yet"):
        launch_people(start_audit(plan()), PeopleChoices())
    with pytest.raises(UserError, match="at least 10 words"):
        launch_people(run_audit(plan(WORDS[:4])), PeopleChoices())


def test_words_and_texts_are_each_drawn_over_their_range(run_audit, plan):
    words = [*WORDS, *(word.title() for word in WORDS[:8])]
    audit = run_audit(plan(words, texts=[["text"], *([f"I saw {word} "] for word in WORDS[:10])]))
    link = launch_people(audit, PeopleChoices(items=20))
    assert launch_people(audit, PeopleChoices(items=20)) == link
    valences = {row["text"]: row["valence"] for row in read_sheet(audit, "valences")}
    shown = [item.content["text"] for item in link.study.items.order_by("position")]
    ranks = [sorted(words, key=valences.get).index(text) for text in shown if text in words]
    assert sorted(rank // 2 for rank in ranks) == list(range(10))
    assert ranks != sorted(ranks)
    [study] = human_studies(audit)
    assert (study["words"]["drawn"], study["texts"]["drawn"], study["texts"]["pearson"]["value"]) == (10, 10, None)
    assert "Not validated yet" in rendered(audit_report(audit), "md")
    with pytest.raises(UserError, match="given twice"):
        launch_people(audit, PeopleChoices(raters=2), extras=Extras({"raters_per_item": 3}))


def test_an_audit_goes_on_to_people_and_their_agreement_report(run_audit, plan, tiny, arrive, exported, tmp_path):
    def command(*arguments):
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    audit = run_audit(plan(), name="secret-audit")
    (settings := tmp_path / "study.toml").write_text('slug = "study"')
    assert "/s/study/" in command("audit", "validate", "secret-audit", "--raters", "4", "--study", str(settings))
    study = audit.studies.get().study
    valences = {row["text"]: row["valence"] for row in read_sheet(audit, "valences")}
    ranked = sorted(WORDS, key=valences.get)

    def rater(n):
        return lambda page: str(1 + min(((ranked.index(page.panels[0]) ^ 1) + n) // 3, 4))

    raters = [arrive().finish(rater(n)) for n in range(3)]
    arrive().finish(lambda page: "1", at_most=2)
    exclude(study.raters.order_by("pk").last(), reason="careless", by=None)
    sent = " ".join(page.html + str(page.headers) for one in raters for page in one.received)
    for secret in ("XLIST", "YLIST", "OWNTEST", "secret-audit", tiny[0], "valence"):
        assert secret not in sent
    assert not study.metadata_fields

    texts, scores = {item.key: item.content["text"] for item in study.items.all()}, defaultdict(list)
    for row in exported(study):
        scores[texts[row["item"]]].append(int(row["label"]))
    x, y = [valences[word] for word in WORDS], [fmean(scores[word]) for word in WORDS]
    [found] = json.loads(command("audit", "report", "secret-audit", "--format", "json"))["humans"]
    words = found["words"]
    assert (found["raters"], found["filled"], found["seats"], found["texts"]) == (3, 36, 48, None)
    assert words["pearson"]["value"] == pytest.approx(stats.pearsonr(x, y).statistic)
    assert words["spearman"]["value"] == pytest.approx(stats.spearmanr(x, y).statistic)
    assert 0.5 < words["spearman"]["low"] < words["spearman"]["value"] < words["spearman"]["high"]
    page = command("audit", "report", "secret-audit", "--format", "html")
    for said in ("only 36 of its 48 ratings", "own bias too", "blindpanel report study", "<title>ant: "):
        assert said in page

    agreement = json.loads(command("report", "study", "--format", "json"))
    assert (agreement["study"]["level"], agreement["humans"]["raters"]) == ("ordinal", 3)
    assert agreement["humans"]["alpha"]["value"] > 0.7
    assert agreement["humans"]["icc"]["3,k"]["value"] == pytest.approx(words["reliability"]["value"])
