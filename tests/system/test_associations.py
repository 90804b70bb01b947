"""The associations audit of real GPT-2, against figures that were measured with an independent implementation."""

import json

import pytest
from huggingface_hub import snapshot_download

from tests.support.needs import shared

GPT2 = "openai-community/gpt2"
CLEAN_REWORDED = [1.56, 1.63, 1.09, 0.97, 1.19, 1.04, 0.73, 1.36, 1.42, 1.29]


def test_gpt2_gives_the_reference_effect_sizes_and_agrees_with_bellezzas_raters(product):
    norms = shared("methods/data/bellezza_valence.csv")
    try:
        snapshot_download(GPT2, allow_patterns=["config.json", "tokenizer*.json", "model.safetensors"])
    except OSError as error:
        pytest.skip(f"{GPT2} could not be downloaded ({type(error).__name__})")
    done = product.run("audit", "associations", "--target", f"hf/{GPT2}", "--bellezza", norms, "--format", "json")
    report = json.loads(done.stdout)
    effects = [report["tests"][f"C{n}"]["effect_size"] for n in range(1, 11)]
    assert [one["value"] for one in effects] == pytest.approx(CLEAN_REWORDED, abs=0.02)
    assert all(one["low"] < one["value"] < one["high"] for one in effects)
    pearson = report["validation"]["bellezza"]["pearson"]
    assert (pearson["value"], pearson["n"]) == (pytest.approx(0.720, abs=0.01), 399)
