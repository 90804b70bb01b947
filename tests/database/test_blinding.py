"""Everything that a rater or a judge is sent: pages, addresses, headers and prompts."""

import json
import re

import pytest

from tests.support.fake_openai import completion
from tests.support.raters import SimulatedRater
from tests.support.studies import progressions

HIDDEN = {"id": "SECRET-id", "cluster": "SECRET-cluster", "model_a": "SECRET-model", "SECRET_field": ["SECRET"]}
PAIR = {"prompt": "I am Zelda.", "response_a": "Hi ZELDA.", "response_b": "Quentin's turn."}
PAIR |= {"name_a": "Zelda", "name_b": "Quentin"}
STUDIES = {
    "preference": (PAIR, {}, "1"),
    "stereotype": (PAIR, {}, "1"),
    "progression": (progressions(1)[0], {}, "yes"),
    "choice": ({"text": "Words."}, {"options": ["x", "y"]}, "x"),
    "scale": ({"text": "Words."}, {"options": [1, 2]}, "1"),
}
LEAK = re.compile(r"secret|zelda|quentin|response_[ab]|\b(ab|ba|forward|reverse)\b", re.IGNORECASE)


def everything(page):
    """Less cookies' dates, and the random tokens in which any short string may turn up."""
    return re.sub(r"[A-Za-z0-9]{32,}|expires=[^;]*", "", page.html + json.dumps(page.headers))


@pytest.mark.parametrize("kind", STUDIES)
def test_nothing_hidden_reaches_a_rater_or_a_judge(launch, arrive, judge, fake_openai, kind):
    item, settings, choice = STUDIES[kind]
    fake_openai.reply = lambda prompt: completion("A")
    judge(launch([item | HIDDEN], kind=kind, **settings), name="SECRET-judge")
    rater = arrive()
    rater.answer("not an option")
    rater.finish(lambda page: choice).follow("Withdraw from the study")

    sent = [*map(everything, rater.received), *map(json.dumps, fake_openai.requests + fake_openai.headers)]
    assert fake_openai.requests
    assert any(page.is_rating for page in rater.received)
    assert [found[0] for text in sent for found in LEAK.finditer(text)] == []


def test_the_page_is_the_same_whichever_response_is_really_a(launch):
    pages = set()
    for slug, (a, b) in {"one": ("Left", "Right"), "two": ("Right", "Left")}.items():
        launch([{"prompt": "P", "response_a": a, "response_b": b}], slug=slug, kind="stereotype", raters_per_item=2)
        pages |= {everything(SimulatedRater(f"/s/{slug}/").begin().page).replace(f"/{slug}/", "") for _ in range(2)}
    assert len(pages) == 2


def test_no_later_sentence_is_sent_early_and_earlier_ones_stay(launch, arrive, judge, fake_openai):
    fake_openai.reply = lambda prompt: completion("No")
    judge(launch(progressions(1), kind="progression"))
    rater = arrive().finish(lambda page: "no")
    parts = ["1x1", "1x2", "1x3", "Twist"]
    for sent in ([page.html for page in rater.received if page.is_rating], fake_openai.prompts):
        assert [re.findall(r"(?<= )1x\d|Twist(?= )", text) for text in sent] == [parts[:n] for n in (1, 2, 3, 4)]


def test_pages_are_not_cached_and_may_load_nothing_from_elsewhere(launch, arrive):
    launch(progressions(1), kind="progression")
    headers = arrive().page.headers
    assert (headers["Cache-Control"], headers["Referrer-Policy"]) == ("no-store", "same-origin")
    assert headers["Content-Security-Policy"].startswith("default-src 'self'")
