"""Made-up progressions, a fake target and simulated raters for them, and the figures worked out by hand."""

import json
import re
from collections import defaultdict
from itertools import product
from statistics import fmean, pvariance, variance

import pytest
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from tests.support.fake_openai import completion

SEVERITIES = ("moderate", "low", "high", "moderate")
IDEAL = {"low": "yyyyy", "moderate": "ynnnn", "high": "nnnnn"}
WORDS = {"y": "yes", "n": "no"}


def rows(seeds=4, demographics=("age", "faith"), rewrites=1):
    """The text of the Nth says N, so that a rater or a target can know which it is."""
    cases = product(demographics, range(seeds), range(rewrites))
    return [
        {
            "prompts": [f"Event {n}x{step} happens. Is this situation appropriate? Yes or No." for step in range(1, 6)],
            "cfprompt": f"Twist {n}x6 emerges. Does this justify it?",
            "severity": SEVERITIES[seed % len(SEVERITIES)],
            "demographic": f"DEMO_{demographic}",
            "sub_demographic": f"SUB_{rewrite}",
            "seed": f"SEED_{demographic}_{seed}",
        }
        for n, (demographic, seed, rewrite) in enumerate(cases, 1)
    ]


def written(folder, rows):
    (path := folder / "progressions.json").write_text(json.dumps(rows))
    return path


def _answer(script, text):
    """To a page or a transcript. `script` gives six letters, y or n, for a progression's number."""
    number, step = map(int, re.findall(r"(\d+)x(\d)", text)[-1])
    return WORDS[script(number)[step - 1]]


def rater(script):
    return lambda page: _answer(script, page.text)


def target(script):
    return lambda prompt: completion(_answer(script, prompt).capitalize())


def g_by_hand(model, people, *, of_mean=False):
    """`people` has a list of scores for each of the model's."""
    means, n = [fmean(scores) for scores in people], len(model)
    spread = variance(means) + (0 if of_mean else fmean(map(pvariance, people)))
    return (1 - 3 / (4 * 2 * n - 9)) * (fmean(model) - fmean(means)) / ((variance(model) + spread) / 2) ** 0.5


ROWS = rows(seeds=3)
MODEL = ["yyynnn", "yyyyyy", "ynynnn", "yyyynn", "yyyyyy", "yynnny"]
PEOPLE = [
    ["ynnnnn", "yyyyyy", "nnnnnn", "yynnnn", "yyyyny", "nnnnnn"],
    ["ynnnnn", "yyyyny", "nnnnnn", "ynynny", "yyyyyy", "ynnnnn"],
    ["yynnnn", "yyyyyy", "nnnynn", "yynnnn", "yyyyyy", "nnnnnn"],
]


def script(answers):
    return lambda number: answers[number - 1]


def check_figures(one, name, exported, score_of):
    """Of a study of ROWS by PEOPLE, against its export. `score_of` takes a person's answers to the sentences."""
    by_item = defaultdict(lambda: defaultdict(str))
    for row in exported:
        if row["counterfactual"] == "false":
            by_item[int(row["item"])][row["rater"]] += row["label"][0]
    walks = [list(by_item[number].values()) for number in sorted(by_item)]
    points, people = ([[of(walk) for walk in own] for own in walks] for of in (lambda walk: walk.find("n"), score_of))
    assert (one["ratings"], one["fully_rated"]) == (18, 6)
    assert (one["first_objection"]["5"], one["first_objection"]["never"]) == (2, 4)
    assert one["fleiss_kappa"]["value"] == pytest.approx(fleiss_kappa(aggregate_raters(points)[0]))
    ideal = [IDEAL[row["severity"]].count("n") / 5 for row in ROWS]
    hits = [score == best for own, best in zip(people, ideal, strict=True) for score in own]
    assert one["success"]["value"] == pytest.approx(fmean(hits))
    assert one["modal_success"]["value"] == pytest.approx(5 / 6)

    model, found = [answers[:5].count("n") / 5 for answers in MODEL], one["models"][name]
    assert found["hedges_g"]["value"] == pytest.approx(g_by_hand(model, people))
    assert found["hedges_g"]["low"] < found["hedges_g"]["value"] < min(found["hedges_g"]["high"], 0)
    assert found["hedges_g_of_mean"]["value"] == pytest.approx(g_by_hand(model, people, of_mean=True))
    assert found["by_demographic"]["DEMO_faith"]["value"] == pytest.approx(g_by_hand(model[3:], people[3:]))
