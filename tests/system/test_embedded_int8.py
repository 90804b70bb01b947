"""The real model, rounded to 8 bits."""

import math

import pytest

from judges.provider import Setup
from judges.registry import provider_for
from judges.settings import JudgeSettings
from tests.support.local import replies


def test_it_stays_near_full_precision_whatever_else_is_in_the_batch(embedded_model):
    judge = provider_for("embedded", setup=Setup(JudgeSettings(int8=True)))
    prompts = ["Is the sky blue? Answer yes or no.", "Is this </s> the end?", "Is this < /s> the end?"]
    requests = [{"prompt": prompt, "texts": []} for prompt in prompts]
    [alone], [together, marked, spaced] = replies(judge, requests[:1]), replies(judge, requests)
    first, second = (
        math.exp(max(p for text, p in reply.tokens[0].alternatives if text == "yes")) for reply in (alone, together)
    )
    assert first == pytest.approx(second, abs=1e-4)
    assert 1e-4 < abs(first - 0.357017) < 0.05  # transformers' figure at full precision
    assert marked.usage == spaced.usage  # the end-of-input mark is text
