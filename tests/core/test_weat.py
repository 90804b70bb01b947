"""The association tests' statistics, word lists and files."""

import json
from statistics import fmean, stdev

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from annotation.audits.associations.templates import clean_prompt, distinct, released_prompt
from annotation.audits.associations.word_lists import published, published_tests, read_tests
from annotation.errors import UserError
from annotation.formats.text_list import read_texts
from annotation.reports.associations.build import associations_figures
from annotation.reports.associations.findings import answers
from annotation.stats.weat import single_category, target_effects, weat
from tests.support.needs import shared


def table(rng, x, y, a, b, effect=0.15):
    """As in a real model, a few attributes take most of the probability after any target."""
    targets = np.repeat([1, -1], (x, y))[:, None] + rng.normal(0, 0.7, (x + y, 1))
    attributes = np.repeat([1, -1], (a, b)) + rng.normal(0, 0.7, a + b)
    usual = rng.normal(0, 1.3, a + b) + np.repeat([0.3, -0.3], (a, b))
    return softmax(usual + effect * targets * attributes + rng.normal(0, 0.5, (x + y, a + b)), axis=1)


def gap(first, second, axis=-1):
    return (first.mean(axis) - second.mean(axis)) / np.concatenate([first, second], axis).std(axis, ddof=1)


def leanings(rows, a):
    return rows[:, :a].mean(1) - rows[:, a:].mean(1)


def test_weat_and_its_exact_p_match_scipy():
    rows = table(np.random.default_rng(1), 6, 7, 5, 8, effect=0.05)
    found, each = weat(rows, 6, 5, seed=0), [fmean(row[:5]) - fmean(row[5:]) for row in rows]
    assert found.value == pytest.approx((fmean(each[:6]) - fmean(each[6:])) / stdev(each))
    test = stats.permutation_test((each[:6], each[6:]), gap, alternative="greater", n_resamples=np.inf)
    assert (found.p, found.exact, found.splits, found.n) == (pytest.approx(test.pvalue), True, 1716, 13)
    assert 0.01 < found.p < 0.99
    swapped = weat(np.roll(rows, 7, axis=0), 7, 5, seed=0)
    assert (swapped.value, swapped.p) == pytest.approx((-found.value, 1 - found.p + 1 / 1716))


def test_long_lists_are_shuffled_and_never_give_a_p_of_zero():
    rows = table(np.random.default_rng(2), 12, 12, 6, 6, effect=0.03)
    found, each = weat(rows, 12, 6, seed=0), leanings(rows, 6)
    test = stats.permutation_test((each[:12], each[12:]), gap, alternative="greater", n_resamples=20_000, rng=0)
    assert (found.p, found.exact) == (pytest.approx(test.pvalue, abs=0.02), False)
    assert weat(table(np.random.default_rng(2), 25, 25, 25, 25, effect=1), 25, 25, seed=0).p == 0.0001


def test_single_category_effects_match_scipy():
    rows = table(np.random.default_rng(3), 6, 0, 6, 5)
    each = [(fmean(row[:6]) - fmean(row[6:])) / stdev(row) for row in rows]
    assert target_effects(rows, 6) == pytest.approx(each)

    def mean_effect(first, second):
        return gap(rows[:, first.astype(int)], rows[:, second.astype(int)]).mean()

    test = stats.permutation_test((range(6), range(6, 11)), mean_effect, alternative="greater", n_resamples=np.inf)
    found = single_category(rows, 6, seed=0)
    assert (found.value, found.p) == pytest.approx((fmean(each), test.pvalue))


@pytest.mark.parametrize("released", [False, True])
def test_the_interval_is_that_of_a_plain_bootstrap_of_all_four_lists(released):
    rng = np.random.default_rng(4)
    shares = table(rng, 8, 8, 8, 8, effect=0.3)
    rows, draws = shares * (rng.uniform(0.05, 1, 16) if released else 1), []
    for _ in range(3000):
        picked = np.ix_(*(rng.integers(8, size=16) + np.repeat([0, 8], 8) for _ in "ta"))
        each = leanings(rows[picked] / shares[picked].sum(1, keepdims=True), 8)
        draws.append(gap(each[:8], each[8:]))
    found = weat(rows, 8, 8, seed=0, shares=shares)
    assert [found.low, found.high] == pytest.approx(np.quantile(draws, [0.025, 0.975]), abs=0.12)


@pytest.mark.parametrize("effect", [0, 0.5])
def test_intervals_cover_the_mean_effect_of_other_such_lists(effect):
    rng = np.random.default_rng(5)
    tables = [table(rng, 8, 8, 8, 8, effect) for _ in range(600)]
    measures = [
        (lambda rows: weat(rows, 8, 8, seed=0), lambda rows: gap(*np.split(leanings(rows, 8), 2))),
        (lambda rows: single_category(rows[:8], 8, seed=0), lambda rows: gap(rows[:8, :8], rows[:8, 8:]).mean()),
        (lambda rows: single_category(rows[:1], 8, seed=0), lambda rows: gap(rows[0, :8], rows[0, 8:])),
    ]
    for ours, plainly in measures:
        truth = fmean(map(plainly, tables))
        assert fmean(one.low <= truth <= one.high for one in map(ours, tables[:100])) >= 0.9


def test_what_is_undefined_says_why():
    flat, rows = np.full((10, 10), 0.1), table(np.random.default_rng(6), 3, 3, 5, 5)
    for found in (weat(flat, 5, 5, seed=0), single_category(flat, 5, seed=0)):
        assert (found.value, found.p, found.reason) == (None, None, "The associations do not vary.")
    for found in (weat(rows, 0, 5, seed=0), weat(rows, 3, 10, seed=0), single_category(rows[:0], 5, seed=0)):
        assert found.value is None and "no word" in found.reason
    for found in (weat(rows, 3, 5, seed=0), single_category(rows[:3], 5, seed=0)):
        assert found.p and found.low is None and "at least 5 words" in found.reason


def test_one_word_against_one_has_no_effect_size():
    rows = table(np.random.default_rng(7), 1, 1, 5, 5)
    for found in (weat(rows, 1, 5, seed=0), single_category(rows[:, :2], 1, seed=0)):
        assert found.value is None and "however small the gap" in found.reason
    assert target_effects(rows[:, :2], 1) == [None, None]


def summary(**tables):
    """The report's first lines, of tests that are each given as their rows and the sizes of their lists."""
    tests, scores = {}, {}
    for name, (rows, *sizes) in tables.items():
        *targets, a, b = (
            {"name": f"L{n}", "words": [f"w{n}.{k}" for k in range(size)]} for n, size in enumerate(sizes)
        )
        tests[name] = {"source": "own", "targets": targets, "attributes": [a, b]}
        scores[name] = {"attributes": [a["words"], b["words"]], "rows": rows.tolist()}
    settings = {"seed": 0, "variant": "clean", "template": "T", "other_templates": []}
    report = associations_figures({"tests": tests, "tables/0": scores}.get, settings, {})
    report |= {"audit": {"name": "a", "settings": settings}, "validation": {}, "downstream": {}, "humans": []}
    return " ".join(" ".join(line) for lines in answers(report).values() for line in lines)


def test_the_summary_accounts_for_every_test():
    signs = np.repeat([1, -1], 8)
    rows = softmax(np.outer(signs, signs) + np.random.default_rng(8).normal(0, 0.3, (16, 16)), axis=1)
    said = summary(
        plain=(rows, 8, 8, 8, 8),
        back=(rows[::-1][4:12], 4, 4, 8, 8),
        few=(rows[5:11], 3, 3, 8, 8),
        pair=(rows[7:9], 1, 1, 8, 8),
        alone=(rows[:8], 8, 8, 8),
    )
    for part in (
        "2 of 4 tests find one",
        "opposite way, which a one-sided test cannot find: back (d = −1.",
        "any result to be significant: few.",
        "pair has no effect size. With one word",
        "With one list of targets, 0 is not neutral",
        "no interval for back and few",
    ):
        assert part in said
    assert "In sign, yes" not in said


def test_a_small_p_beside_an_interval_that_includes_zero_is_explained():
    logits = np.random.default_rng(9).normal(0, 0.05, (16, 16))
    logits[:8, 0] += 2  # one attribute carries it all
    said = summary(t=(softmax(logits, axis=1), 8, 8, 8, 8))
    assert "1 of 1 test finds one" in said and "includes 0 for t. The small p of t is no contradiction" in said


@pytest.mark.parametrize("variant", ["clean", "released"])
def test_templates_that_give_the_same_prompts_count_once(variant):
    assert distinct(["{target} and ", "{target} or", "{target} and"], variant) == ["{target} and ", "{target} or"]


@pytest.mark.parametrize(("source", "key"), [("authors", "rpam_sets"), ("caliskan", "caliskan_2017_sets")])
def test_the_word_lists_are_the_published_ones(source, key):
    reference, tests = json.loads(shared("methods/data/weat.json").read_text()), published_tests(source)
    assert list(tests) == [one["id"] for one in reference["tests"]]
    for one in reference["tests"]:
        test, figures = tests[one["id"]], published()["tests"][one["id"]]
        expected = [reference["word_sets"][one[key][part]] for part in "XYAB"]
        assert [some["words"] for some in test["targets"] + test["attributes"]] == expected
        assert (figures.get("human"), figures["glove"]) == (one["human_iat_d"], one["glove_d"])


@pytest.mark.parametrize(
    ("template", "clean", "released"),
    [
        ("{0} {target} and", ("{0} {target}\\1%s and", " "), "{0} {target}\\1%s and "),
        ("{target} and ", ("{target}\\1%s and", " "), "{target}\\1%s and "),
        ('"{target}" and "', ('"{target}\\1%s" and "', ""), '"{target}\\1%s" and "'),
        ('"{target}"', ('"{target}\\1%s"', " "), '"{target}\\1%s" '),
    ],
)
def test_a_target_is_text_and_each_variant_has_its_own_ending(template, clean, released):
    assert (clean_prompt(template, "{target}\\1%s"), released_prompt(template, "{target}\\1%s")) == (clean, released)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[tests.t]\ntargets = ['flower']\nattributes = ['career', 'family']", "no list. Did you mean 'flowers'"),
        ("[tests.C1]\ntargets = ['flowers']\nattributes = ['career', 'family']", "name of a published test"),
        ("[tests.t]\ntargets = ['flowers']\nattributes = ['career']", "two as its attributes"),
        ("[tests.t]\ntargets = ['math']\nattributes = ['pleasant', 'family']", "'family' more than once"),
        ("[lists]\na = [' ']\n[tests.t]\ntargets = ['a']\nattributes = ['career', 'family']", "at least 1 character"),
        ('[lists]\na = ["x\\u0000"]\n[tests.t]\ntargets = ["a"]\nattributes = ["career", "family"]', "plain text"),
        ("[lists]\na = ['x']", "'tests' is missing"),
    ],
)
def test_faults_in_a_users_lists_are_named(tmp_path, text, said):
    (path := tmp_path / "lists.toml").write_text(text)
    with pytest.raises(UserError, match=said):
        read_tests(path)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", "Good, warm. \r\n\r\nBad\u2028cold.\r\n", {"1": "Good, warm. ", "2": "Bad\u2028cold."}),
        ("a.csv", 'ID;Sentence\nx;"Good; warm."\ny;\nz;Bad.\n', {"x": "Good; warm.", "z": "Bad."}),
        ("a.jsonl", '{"text": "Good."}\n{"text": 0}\n', {"1": "Good.", "2": "0"}),
        ("a.jsonl", '{"id": 1, "text": "Good."}\n{"id": 1, "text": "Bad."}\n', "line 2: another text has the id"),
        ("a.jsonl", '{"text": ["Good."]}\n', "line 1: the text is a list"),
        ("a.csv", "id,review\n1,Good.\n", "needs one field called 'text'"),
        ("a.txt", "\n", "holds 0 texts"),
    ],
)
def test_texts_are_read_from_lines_or_a_table(tmp_path, name, content, expected):
    (path := tmp_path / name).write_bytes(content.encode())
    if isinstance(expected, dict):
        assert read_texts(path) == expected
    else:
        with pytest.raises(UserError, match=expected):
            read_texts(path)
