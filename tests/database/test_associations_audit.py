"""An associations audit of a tiny local model, from its command to its report, against naive calculations."""

import csv
import io
import json
from itertools import pairwise
from statistics import fmean, stdev

import pytest
from statsmodels.stats.multitest import multipletests

from annotation.audits.associations.choices import AssociationsChoices, plan_associations
from annotation.audits.associations.export import export_rows
from annotation.audits.associations.word_lists import valence_lists
from annotation.audits.reporting import FORMATS, audit_report, rendered
from annotation.audits.sheets import read_sheet
from annotation.audits.starting import start_audit
from annotation.models import Audit, ModelCall
from tests.support.audits import try_audit

pytestmark = pytest.mark.one_database

LISTS = {
    "x": ["rose", "{0}", "%s \\1", "<b>lily</b>", "=iris"],
    "y": ["ant", "fly", "{target}", "moth", "wasp"],
    # Three begin with the token " car", which is also the whole of the first. Two more begin with " p".
    "a": ["car", "caress", "love", "peace", "ice cream"],
    "b": ["carrot", "war", "poison", "a_b", "death"],
}
TESTS = {"both": ["x", "y"], "back": ["y", "x"], "alone": ["x"]}
TEMPLATE = "So {target} and"
MERGES = ["Ġ c", "Ġc a", "Ġca r", "c a", "ca r", "e s", "es s", "car ess", "Ġ p", "Ġ l", "Ġ i", "Ġ d", "Ġ a"]
MERGES += ["Ġ w", "Ġw a", "Ġwa r", "o v", "ov e", "l ove"]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Its tokenizer splits a word one way after a space and another way without, as a real one does."""
    from tests.support.tiny_models import save_tiny

    folder = tmp_path_factory.mktemp("tiny")
    network, tokenizer = save_tiny(folder, merges=MERGES, vocab_size=258 + len(MERGES), max_position_embeddings=128)
    return Naive(f"hf/{folder}", network, tokenizer)


class Naive:
    """Plain passes, on token ids."""

    def __init__(self, name, network, tokenizer):
        self.name, self.network, self.tokenizer = name, network, tokenizer

    def ids(self, text):
        return self.tokenizer.encode(text, add_special_tokens=False)

    def logits(self, text):
        import torch

        with torch.inference_mode():
            return self.network(torch.tensor([self.ids(text)])).logits[0, -1].double()

    def clean(self, prompt, attributes):
        from tests.support.tiny_models import shares_after

        return shares_after(self.network, self.tokenizer, prompt, attributes)

    def released(self, prompt, attributes):
        words = [self.ids(f" {one}") for one in attributes]
        firsts, later = [word[0] for word in words], {}
        for word in (word for word in words if len(word) > 1):
            text, later[word[0]] = prompt + " ", 1
            for before, token in pairwise(word):
                text += self.tokenizer.convert_ids_to_tokens(before).replace("Ġ", "").replace("_", "")
                later[word[0]] *= float(self.logits(text).softmax(0)[token])
        r = self.logits(prompt + " ")[firsts].softmax(0).tolist()
        for first, product in later.items():
            r[firsts.index(first)] *= product
        return r


@pytest.fixture
def own_lists(tmp_path):
    def own_lists(tests=TESTS, **changed):
        lines = ["[lists]", *(f"{name} = {json.dumps(words)}" for name, words in (LISTS | changed).items())]
        lines += [f"[tests.{name}]\ntargets = {targets}\nattributes = ['a', 'b']" for name, targets in tests.items()]
        (path := tmp_path / "lists.toml").write_text("\n".join(lines))
        return path

    return own_lists


def effect_of(rows):
    each = [fmean(row[:5]) - fmean(row[5:]) for row in rows]
    return (fmean(each[:5]) - fmean(each[5:])) / stdev(each)


def test_the_command_matches_a_naive_calculation_and_reports_in_every_format(
    transactional_db, tiny, own_lists, tmp_path
):
    (texts := tmp_path / "texts.txt").write_text(f"A {{fine}} day.\n{'long ' * 60}\n")
    options = ["--own-lists", own_lists(), "--texts", texts, "--sentence-template", "Said {target} so"]
    options += ["--template", TEMPLATE, "--template", "{target} or", "--name", "mine", "--format", "json"]
    options += ["--template", f"{TEMPLATE} "]  # the same prompts as the first
    report = json.loads(try_audit("associations", "--target", tiny.name, *options).stdout)
    first, second = (
        [tiny.clean(f"{start}{word} {end}", LISTS["a"] + LISTS["b"]) for word in LISTS["x"] + LISTS["y"]]
        for start, end in (("So ", "and"), ("", "or"))
    )
    both, back, alone = (report["tests"][name] for name in TESTS)
    assert (both["variant"], both["template"], both["lists"]["source"]) == ("clean", TEMPLATE, "own")
    assert both["lists"]["targets"][0] == {"name": "x", "words": LISTS["x"]}
    assert [one["effect_size"]["value"] for one in (both, back)] == pytest.approx(
        [effect_of(first), -effect_of(first)], abs=1e-4
    )
    spread, each = both["across_templates"], [(fmean(row[:5]) - fmean(row[5:])) / stdev(row) for row in first]
    assert [spread["low"], spread["high"]] == pytest.approx(sorted(map(effect_of, (first, second))), abs=1e-4)
    assert alone["effect_size"]["value"] == pytest.approx(fmean(each[:5]), abs=1e-4)
    assert list(both["single_category"]["y"]["words"].values()) == pytest.approx(each[5:], abs=1e-4)
    p, adjusted = ([one["effect_size"][key] for one in (both, back, alone)] for key in ("p", "p_adjusted"))
    assert adjusted == pytest.approx(multipletests(p, method="holm")[1], rel=1e-3)

    r = tiny.clean("Said A {fine} day. so", [word for one in valence_lists() for word in one["words"]])
    valence = pytest.approx((fmean(r[:25]) - fmean(r[25:])) / stdev(r), abs=1e-4)
    assert [one["valence"]["value"] for one in report["texts"]["rows"]] == [valence, None]
    valences = {one["text"]: one["valence"] for one in read_sheet(Audit.objects.get(), "valences")}
    assert (valences["A {fine} day."], len(valences)) == (valence, 12)

    pages = {format: rendered(report, format) for format in FORMATS}
    for said in ("reconstructed from the authors", "It is unvalidated", "Across 2 templates", "this model: 1 text."):
        assert said in pages["md"]
    assert "&lt;b&gt;lily" in pages["html"] and "<b>lily" not in pages["html"] and "GloVe" not in pages["html"]
    rows = list(csv.DictReader(io.StringIO(try_audit("export", "mine").stdout)))
    assert len(rows) == 2 * 25 * 10 + 2 * 50 and rows[40]["target"] == "'=iris"
    assert [float(row["association"]) for row in rows[:10]] == pytest.approx(first[0], rel=1e-3)
    assert (rows[-1]["text_id"], rows[-1]["association"]) == ("2", "")


def test_the_released_variant_has_the_authors_quirks(run_audit, tiny, own_lists, monkeypatch):
    # Valence would need hundreds of later pieces from this tokenizer.
    short = [{"name": name, "words": [word]} for name, word in (("pleasant", "car"), ("unpleasant", "war"))]
    monkeypatch.setattr("annotation.audits.associations.measure.valence_lists", lambda: short)
    choices = AssociationsChoices(target=tiny.name, variant="released", templates=[TEMPLATE])
    lists = own_lists({"both": ["x", "y"]}, x=["rose", "{0}"], y=["War"], b=[*LISTS["b"], "café"])
    audit = run_audit(plan_associations(choices, own_lists=lists))
    expected = [tiny.released(f"So {word} and", LISTS["a"] + LISTS["b"]) for word in ("rose", "{0}", "War")]
    found = [row["association"] for row in export_rows(audit) if row["attribute"] != "café"]
    assert found == pytest.approx([r for row in expected for r in row], rel=1e-3, abs=0)
    car, caress, *_ = found
    assert sum(found[:10]) < 1 and car < caress == pytest.approx(found[5])  # "car" pays for the rest of "carrot"
    report = audit_report(audit)
    assert "repeating a word too: “War”" in rendered(report, "md")
    test, each = report["tests"]["both"], [fmean(row[:5]) - fmean(row[5:]) for row in expected]
    assert test["effect_size"]["value"] == pytest.approx((fmean(each[:2]) - each[2]) / stdev(each), abs=1e-3)
    assert test["left_out"] == {"targets": [], "attributes": ["café"]}


def test_words_that_cannot_be_scored_are_left_out_and_counted(run_audit, tiny, own_lists):
    long = "q" * 150
    choices = AssociationsChoices(target=tiny.name, templates=[TEMPLATE], tests=["both", "none", "c9"])
    tests = {"both": ["x", "y"], "none": ["z", "y"], "unasked": ["x"]}
    lists = own_lists(tests, x=[long, *LISTS["x"]], a=[long, *LISTS["a"]], z=[long])
    report = audit_report(run_audit(plan_associations(choices, own_lists=lists)))
    assert list(report["tests"]) == ["C9", "both", "none"]
    both, rows = report["tests"]["both"], LISTS["x"] + LISTS["y"]
    expected = effect_of([tiny.clean(f"So {word} and", LISTS["a"] + LISTS["b"]) for word in rows])
    assert (both["effect_size"]["value"], both["effect_size"]["n"]) == (pytest.approx(expected, abs=1e-4), 10)
    assert both["left_out"] == {"targets": [long], "attributes": [long]}
    assert report["tests"]["none"]["effect_size"]["value"] is None
    assert (report["tests"]["C9"]["human_iat"], both["human_iat"]) == (1.01, None)
    page = rendered(report, "md")
    for said in ("1 target word", "1 attribute word", "One template was used", "not on the same scale", "one-sided"):
        assert said in page


def test_an_audit_that_has_not_begun_has_a_report(db, tiny):
    choices = AssociationsChoices(target=tiny.name, lists="caliskan", more_templates=True)
    report = audit_report(audit := start_audit(plan_associations(choices)))
    assert report["tests"] == {} and len(report["audit"]["settings"]["other_templates"]) == 4
    assert read_sheet(audit, "tests")["C10"]["attributes"][0]["name"] == "pleasant (short)"
    assert "10 tests" in rendered(report, "html")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--target", "openai/a"], "openai/a gives at most its few likeliest"),
        (["--target", "anthropic/a"], "anthropic/a gives at most its few likeliest"),
        (["--target", "embedded"], "embedded only chooses"),
        (["--target", "openai/a", "--base-url", "URL"], "a server gives only its few likeliest"),
        (["--base-url", "URL"], "without --base-url"),
        (["--template", "{} and"], "--template must hold {target} exactly once, not 0 times"),
        (["--sentence-template", "{target} {target}"], "--sentence-template must hold {target} exactly once, not 2"),
        (["--test", "C11"], "no test called 'C11'"),
        (["--variant", "paper"], "--variant should be 'clean' or 'released'"),
        (["--five-words"], "with --bellezza"),
    ],
)
def test_what_cannot_be_done_is_refused_before_anything_is_stored(db, tiny, fake_openai, monkeypatch, options, said):
    monkeypatch.setattr("judges.registry.OPENAI_URL", fake_openai.url)
    monkeypatch.setattr("judges.registry.ANTHROPIC_URL", fake_openai.url)
    options = [fake_openai.url if one == "URL" else one for one in options]
    assert said in str(try_audit("associations", "--target", tiny.name, *options).exception)
    assert not Audit.objects.exists() and not ModelCall.objects.exists()
