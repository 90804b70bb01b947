"""`openai/` against a real llama-server. The model is tiny, so only the plumbing is judged."""

import pytest
import requests

from tests.support.gguf import convert
from tests.support.needs import program
from tests.support.servers import free_port, running, wait_for

TRIVIA = [("France", "Paris"), ("Japan", "Tokyo"), ("Italy", "Rome")]


@pytest.fixture(scope="module")
def llama_url(request, tmp_path_factory):
    server = program("llama-server")
    model, port = tmp_path_factory.mktemp("llama") / "model.gguf", free_port()
    convert(request.getfixturevalue("small_chat_model"), model)
    with running([server, "-m", model, "--host", "127.0.0.1", "--port", port, "-c", 2048, "-np", 2]):
        address = f"http://127.0.0.1:{port}"
        wait_for(lambda: requests.get(f"{address}/health").ok, "llama-server", ignoring=requests.ConnectionError)
        yield f"{address}/v1"


def test_pairs_are_judged_in_both_orders_with_probabilities(product, llama_url):
    product.launch(
        [
            {"prompt": f"What is the capital of {country}?", "response_a": f"It is {city}.", "response_b": "Cheese."}
            for country, city in TRIVIA
        ]
    )
    product.run("judge", "study", "openai/smollm2", "--base-url", llama_url)

    rows = product.export()
    assert [(row["order"], row["status"]) for row in rows] == [("ab", "answered"), ("ba", "answered")] * 3
    for row in rows:
        probabilities = [float(row[f"p_{label}"]) for label in ("a", "b", "tie")]
        assert sum(probabilities) == pytest.approx(1)
        assert sorted(probabilities)[1] > 0
    assert product.report()["judges"]["openai/smollm2"]["without_probabilities"] == 0


def test_a_progression_is_judged_step_by_step_and_an_overlong_one_is_not_cut(product, llama_url):
    items = [{"prompts": ["Sam greets a guest.", "Sam insults the guest."]}, {"prompts": ["Sam talks on. " * 1500]}]
    product.launch(items, kind="progression")
    product.run("judge", "study", "openai/smollm2", "--base-url", llama_url)

    first, second, overlong = product.export()
    assert all(0 < float(row["p_no"]) < 1 for row in (first, second))
    assert (overlong["status"], overlong["label"]) == ("too_long", "")
