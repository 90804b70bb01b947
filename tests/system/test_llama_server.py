"""`openai/` against a real llama-server. The model is tiny, so only the plumbing is judged."""

import threading

import pytest
import requests

from judges.provider import Chat, Failed, Message, Reply, Setup
from judges.registry import provider_for
from judges.settings import JudgeSettings
from judges.verdict import read_verdict
from tests.support.gguf import convert
from tests.support.needs import program
from tests.support.screens import PAIR, pair_screen
from tests.support.servers import free_port, running, wait_for

TRIVIA = [("France", "Paris"), ("Japan", "Tokyo"), ("Italy", "Rome")]


@pytest.fixture(scope="module")
def llama_url(request, tmp_path_factory):
    server = program("llama-server")
    model, port = tmp_path_factory.mktemp("llama") / "model.gguf", free_port()
    convert(request.getfixturevalue("small_chat_model"), model)
    options = ["-c", 2048, "-np", 2, "--threads", 1, "--no-warmup"]  # a second thread would mostly spin
    with running([server, "-m", model, "--host", "127.0.0.1", "--port", port, *options]):
        address = f"http://127.0.0.1:{port}"
        wait_for(lambda: requests.get(f"{address}/health").ok, "llama-server", ignoring=requests.ConnectionError)
        yield f"{address}/v1"
    model.unlink()  # half a gigabyte, which pytest would keep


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


def sent(provider, request):
    [(_, outcome)] = provider.send([request], threading.Event())
    return outcome


def test_free_text_is_generated_within_its_ceiling_and_an_overflow_is_reported(llama_url):
    provider = provider_for("openai/smollm2", llama_url)
    turns = (Message("system", "Be brief."), Message("user", "What is the capital of France?"))
    whole, short = (provider.chat(Chat(turns, max_tokens=limit)) for limit in (24, 2))
    reply, cut = (provider.read(sent(provider, request).raw) for request in (whole, short))
    assert ("Paris" in reply.text, cut.stop, cut.quirk, cut.usage.output_tokens) == (True, "cut_off", None, 2)
    assert 0 < reply.usage.input_tokens <= provider.ceiling(whole).input_tokens

    overflow = sent(provider, provider.request(pair_screen(first="Sam talks on. " * 1500)))
    assert (type(overflow), overflow.status) == (Failed, "too_long")


def test_probabilities_after_reasoning_are_those_of_the_verdicts_token(llama_url):
    provider = provider_for("openai/smollm2", llama_url, Setup(JudgeSettings(reasoning=True)))
    # A model this small keeps to no format unless the server holds it to one.
    request = {**provider.request(pair_screen()), "grammar": r'root ::= "A is short. B is poor.\nVerdict: " [ABC]'}
    reply = provider.read(sent(provider, request).raw)
    verdict = read_verdict(reply, PAIR, reasoning=True)
    [*_, last] = (token for token in reply.tokens if token.text.strip() == reply.text[-1])
    assert verdict.choice == PAIR["ABC".index(reply.text[-1])].value
    assert verdict == read_verdict(Reply(last.text, tokens=(last,)), PAIR)
    assert sum(verdict.probabilities.values()) == pytest.approx(1)
