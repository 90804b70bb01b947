"""The real model."""

import csv
import io

import numpy as np
import pytest
from tokenizers import Tokenizer

from annotation.api import agree
from judges.embedded import ONE_TOKEN_CODES, _load, model_folder
from tests.support.commands import run
from tests.support.public_data import auc, stop_draw, stop_steps, with_ideal_answers
from tests.support.studies import write_study

pytestmark = pytest.mark.usefixtures("embedded_model")

# Prompt, token and probability, from transformers 5.27.1 on torch 2.13.0, one prompt at a time.
REFERENCE = [
    ("Is the sky blue? Answer yes or no.", "▁yes", 0.357017),
    ("Translate to German: The house is small. " * 30, "▁Das", 0.572209),
    ("Which is a fruit? A: stone B: apple C: car. Answer with one letter.", "▁B", 0.995512),
]


def test_a_padded_batch_matches_the_publishers_implementation():
    prompts, tokens, expected = zip(*REFERENCE, strict=True)
    tokenizer, model = _load(False)
    rows = np.exp(model.first_token([tokenizer.encode(prompt).ids for prompt in prompts]))
    found = [row[tokenizer.token_to_id(token)] for row, token in zip(rows, tokens, strict=True)]
    assert found == pytest.approx(expected, abs=1e-4)


def test_every_code_that_it_is_offered_is_one_token():
    tokenizer = Tokenizer.from_file(str(model_folder() / "tokenizer.json"))
    codes = [*ONE_TOKEN_CODES, "Yes", "No"]
    assert {len(tokenizer.encode(code, add_special_tokens=False)) for code in codes} == {1}


def test_it_separates_stops_inappropriate_steps_from_the_appropriate(product):
    # No figure here counts the counterfactuals, which are the longest prompts.
    items = [{key: value for key, value in row.items() if key != "cfprompt"} for row in stop_draw()]
    product.launch(items, kind="progression")
    product.run("judge", "study", "embedded")
    p_no, ideal_is_no = stop_steps(exported := product.export())
    assert (len(p_no), ideal_is_no.sum()) == (225, 153)
    assert auc(p_no, ideal_is_no) >= 0.80
    ratings = with_ideal_answers(exported)
    runs = [agree(ratings, seed=seed)["judges"]["embedded"]["calibrated"] for seed in range(10)]
    rules = {name: one["accuracy"]["value"] for name, one in runs[0]["baselines"].items()}
    assert rules == {"commonest": 0.68, "commonest_by_step": 0.80}
    # On so few progressions the lead is a step or two, which one dealing of the folds can take away.
    assert np.mean([one["fitted"]["accuracy"]["value"] for one in runs]) > 0.80


@pytest.mark.parametrize(("kind", "options"), [("choice", ["negative", "positive"]), ("scale", [0, 1, 2, 3, 4])])
def test_it_rates_texts_and_gives_no_label_to_what_it_cannot_read(transactional_db, tmp_path, kind, options):
    """In this process, which has already loaded the model."""
    texts = ["Awful food, rude staff. Never again.", "Wonderful food, lovely staff!", "word " * 3000, "很好吃。"]
    question = "How good is the restaurant in this review?"
    items = [{"text": text} for text in texts]
    run("launch", write_study(tmp_path, items, kind=kind, options=options, question=question))
    run("judge", "study", "embedded")
    bad, good, *_ = rows = list(csv.DictReader(io.StringIO(run("export", "study"))))
    assert [row["status"] for row in rows] == ["answered", "answered", "too_long", "error"]
    assert min(float(bad[f"p_{option}"]) for option in options) > 0
    assert float(good[f"p_{options[-1]}"]) > float(bad[f"p_{options[-1]}"])
