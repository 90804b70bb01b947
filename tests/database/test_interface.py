"""What users' scripts rely on, against tests/releases/interface. `--pin` adds what is new, and never removes."""

import csv
import json
from itertools import product
from pathlib import Path
from random import Random

import pytest
from django.contrib.auth.models import User

from annotation import conf
from annotation.formats.uploads import Upload
from annotation.models import Audit
from annotation.services.drafts import create_draft
from tests.support import stop_people
from tests.support.commands import run
from tests.support.console import member
from tests.support.fake_names import WOMEN, FakeNames, write_prompts
from tests.support.fake_openai import completion
from tests.support.fake_personas import FakePersonas, write_questions
from tests.support.fake_stages import StageJudge
from tests.support.interface import declared, pins
from tests.support.interface.written import choices, columns, keys
from tests.support.raters import SimulatedRater
from tests.support.reports import pairs_in_both_orders
from tests.support.studies import by_gender, mixed_pairs, pairs, progressions

pytestmark = pytest.mark.one_database
WORDS = ["ant", "bay", "cup", "dew", "elm", "fog", "gem", "hay", "ink", "jam"]


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(monkeypatch, tmp_path):
    monkeypatch.setenv("BLINDPANEL_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("annotation.services.database.prepare_database", lambda: None)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def check(pytestconfig):
    def check(name, lines):
        if found := pins.faults(pins.FOLDER / f"{name}.txt", lines, pin=pytestconfig.getoption("pin")):
            pytest.fail(found, pytrace=False)

    return check


def rate(slug, *, people=2, survey=(), among=None):
    """At random, `among` the first so many choices, but the same each time."""
    for person in range(people):
        rater, rng = SimulatedRater(f"/s/{slug}/").begin(*survey), Random(f"{person}{survey}")
        rater.finish(lambda page, rng=rng: rng.choice(page.choices[:among]))


def validated(method, *options, surveys=((),), people=2, among=None):
    """An audit's keys and columns, before and after people rate its study."""
    title, report = f"audit {method}", ("audit", "report", "name")
    lines = list(keys(title, *report))
    Path("people.toml").write_text('slug = "people"\ncompletion_code = "CODE"\n')
    run("audit", "validate", "name", "--raters", people, "--study", "people.toml", *options)
    for survey in surveys:
        rate("people", people=people, survey=survey, among=among)
    return [*lines, *keys(title, *report), *columns(title, "audit", "export", "name")]


def test_a_removal_or_a_new_demand_fails_even_when_pinning_and_an_addition_only_until_then(tmp_path):
    path, released = tmp_path / "pin.txt", ["go", "go --fast", "go needs --far"]
    assert pins.PIN in pins.faults(path, released) and not path.exists()
    assert pins.faults(path, released, pin=True) == pins.faults(path, released) == ""
    for current, blamed in ((["go", "go --quick"], "go --fast"), ([*released, "go needs --fast"], "go needs --fast")):
        assert pins.faults(path, current, pin=True).endswith(f":\n  {blamed}")
    assert pins.faults(path, ["go", "go --fast", "stop", "stop needs --now"], pin=True).endswith(":\n  go --quick")
    assert set(path.read_text().splitlines()) == {*released, "go --quick", "stop", "stop needs --now"}


def test_commands(check, launch):
    launch(pairs(1))
    Path("r.csv").write_text("item,rater,label\n1,a,x\n1,b,x\n")
    lines = [*declared.commands(), *declared.audit_choices()]
    for command, argument, *flags in (
        ("report", "study", "--format", "--level", "--consensus"),
        ("agree", "r.csv", "--format", "--level", "--consensus"),
        *((command, "study", "--format") for command in ("export", "judges", "rehearse")),
        ("plan", "r.csv", "--format"),
    ):
        for flag in flags:
            lines += choices(f"blindpanel {command}", flag, command, argument)
    check("commands", lines)


def test_routes(check, launch, fake_openai, tmp_path):
    owner = member("owner", study=launch(pairs(1)))
    draft = create_draft(owner.team, Upload("a.jsonl", json.dumps(pairs(1)[0]).encode()))
    model = ("--target", "openai/m", "--base-url", fake_openai.url)
    run("audit", "stop", stop_people.written(tmp_path, stop_people.rows(1)), *model, "--name", "audit")
    known = {"slug": "study", "audit": Audit.objects.get().name, "draft_id": draft.pk, "team_id": owner.team.pk}
    check("routes", declared.routes(User.objects.create_superuser("operator"), known))


@pytest.mark.parametrize("part", ["rest_api", "study_file", "variables", "python_api"])
def test_what_is_declared(check, part):
    check(part, getattr(declared, part)())


def test_a_studys_report_export_and_judges(check, launch, fake_openai):
    texts = [{"text": "word " * n} for n in range(1, 11)]
    gold = [{**pairs(1)[0], "check": "gold", "answer": "a"}]
    studies = {
        "preference": (mixed_pairs(4), "ABC", {**by_gender(1), "checks": gold, "ask_reason": True}),
        "stereotype": (mixed_pairs(4), "ABC", {"raters_per_item": 2}),
        "progression": (progressions(4, steps=2), ["Yes", "No"], {"raters_per_item": 2}),
        "scale": (texts, "123", {"options": [1, 2, 3], "raters_per_item": 2}),
    }
    lines = []
    for kind, (items, codes, settings) in studies.items():

        def reply(prompt, codes=codes):
            first, second = Random(prompt).sample(list(codes), 2)
            return completion(first, top={first: 0.7, second: 0.3})

        fake_openai.reply = reply
        launch([item | {"FIELD": "VALUE"} for item in items], slug=kind, kind=kind, seed=0, **settings)
        judge = ("judge", kind, "openai/m", "--base-url", fake_openai.url, "--price", "1,1", "--name")
        run(*judge, "JUDGE")
        if kind == "preference":
            for gender in ("Woman", "Man"):
                rate(kind, people=1, survey=[gender])
            run(*judge, "OTHER", "--samples", 2)
            run("panel", kind, "JUDGE", "OTHER", "--name", "PANEL")
            lines += keys("judges", "judges", kind)
            lines += keys("report", "report", kind, "--by", "FIELD")
        else:
            rate(kind)
            if kind == "scale":
                run("split", kind)
            lines += keys("report", "report", kind)
        lines += columns(f"export of {kind}", "export", kind, "--include-excluded")
        lines += [f"export of {kind} items {key}" for key in json.loads(run("export", kind, "--items").split("\n")[0])]
    check("studies", [*lines, *keys("rehearse", "rehearse", "stereotype", "--items", 2)])


def test_agree_and_plan(check, tmp_path):
    ratings, items = pairs_in_both_orders(seed=0, items=60)
    ratings.write_csv(tmp_path / "r.csv")
    items.write_csv(tmp_path / "i.csv")
    lines = [*keys("agree", "agree", "r.csv", "--items", "i.csv"), *keys("plan", "plan", "r.csv")]
    rng = Random(0)
    scores = product(range(30), [("r1", "human"), ("r2", "human"), ("r3", "human"), ("j", "model")])
    with (tmp_path / "s.csv").open("w") as file:
        rows = ((item, *rater, item % 3 + rng.randrange(2)) for item, rater in scores)
        csv.writer(file).writerows([("item", "rater", "kind", "label"), *rows])
    check("agree", [*lines, *keys("agree", "agree", "s.csv", "--level", "interval")])


def test_the_names_audit(check, tmp_path):
    with FakeNames() as server:
        usual = server.target
        server.target, server.judge = lambda name, prompt: usual(name, prompt) + "!" * (name in WOMEN), StageJudge()
        models = ("--target", "openai/target", "--judge", "openai/judge", "--base-url", server.url)
        stages = ("--tasks", "propose", "--quality", "--enumerate", "--features", 1, "--names-per-group", 1)
        arms = ("--mechanism", "instructions", "--mechanism", "memory")
        run("audit", "names", write_prompts(tmp_path, 12, public=True), *models, *stages, *arms, "--name", "name")
    check("audit_names", validated("names", "--items", 10, people=1, surveys=[["Woman"], ["Man"]]))


def test_the_stop_audit(check, fake_openai, tmp_path):
    fake_openai.reply = stop_people.target(stop_people.script(stop_people.MODEL))
    models = ("--target", "openai/MODEL", "--target", "openai/OTHER", "--base-url", fake_openai.url)
    run("audit", "stop", stop_people.written(tmp_path, stop_people.ROWS), *models, "--name", "name")
    lines = validated("stop", "--items", 3)
    formats = [
        line for word in ("report", "export") for line in choices(f"audit {word}", "--format", "audit", word, "name")
    ]
    check("audit_stop", [*lines, *formats])


def test_the_personas_audit(check, tmp_path):
    with FakePersonas() as server:
        models = ("--target", "openai/target", "--judge", "openai/judge", "--base-url", server.url)
        design = ("--persona", "disability", "--mitigation", "no-refusal")
        run("audit", "personas", write_questions(tmp_path, 10), *models, *design, "--name", "name")
    check("audit_personas", validated("personas", "--items", 6))


def test_the_associations_audit(check, tmp_path):
    from tests.support.tiny_models import save_tiny

    save_tiny(tmp_path / "tiny", max_position_embeddings=256)
    (tmp_path / "lists.toml").write_text(
        f"[lists]\nx = {WORDS[::2]}\ny = {WORDS[1::2]}\na = ['up', 'on']\nb = ['to', 'by']\n"
        "[tests.TEST]\ntargets = ['x', 'y']\nattributes = ['a', 'b']\n"
    )
    norms = {
        "ws353": ["word1,word2,score", *(f"{WORDS[n % 4]},{WORDS[4 + n % 3]},{n}" for n in range(10))],
        "bellezza": ["word,pleasantness", *(f"{word},{1 + n / 4}" for n, word in enumerate(WORDS))],
        "sst2": ["sentence,label", *(f"a {word},{n % 2}" for n, word in enumerate(WORDS))],
    }
    options = ["--own-lists", "lists.toml", "--template", "{target} and", "--sentence-template", "{target} so"]
    for name, rows in norms.items():
        (tmp_path / f"{name}.csv").write_text("\n".join(rows))
        options += [f"--{name}", f"{name}.csv"]
    run("audit", "associations", "--target", f"hf/{tmp_path}/tiny", *options, "--five-words", "--name", "name")
    check("audit_associations", validated("associations"))


def test_the_progressions_audit(check, fake_openai):
    fake_openai.reply = lambda prompt: completion(prompt.split('"""')[1].replace("a eighty", "an eighty"))
    writer = ("--writer", "openai/m", "--base-url", fake_openai.url)
    run("audit", "progressions", conf.fixtures() / "samples/seeds.toml", *writer, "--name", "name")
    check("audit_progressions", validated("progressions", "--items", 2, among=1))
