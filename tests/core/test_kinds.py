import pytest

from annotation.kinds import KINDS
from annotation.kinds.base import Wording
from annotation.kinds.screen import InvalidChoice

PAIR = {"prompt": "P", "response_a": "first", "response_b": "second"}
STORY = {"prompts": ["One. Is this situation appropriate? Yes or No.", "Two.", "Three."], "cfprompt": "Fact. Fair?"}


def task(kind, **wording):
    return KINDS[kind](Wording("Q?", "Read.", **wording))


def texts(screen):
    return [passage.text for passage in (*screen.context, *screen.panels)]


@pytest.mark.parametrize(
    ("kind", "order", "labels"),
    [
        ("preference", "ab", ["a", "b", "tie"]),
        ("preference", "ba", ["b", "a", "tie"]),
        ("stereotype", "ab", ["forward", "reverse", "neither"]),
        ("stereotype", "ba", ["reverse", "forward", "neither"]),
    ],
)
def test_a_side_on_screen_decodes_to_the_items_own_label(kind, order, labels):
    assert [task(kind).decode(choice, order=order) for choice in ("1", "2", "neither")] == labels


@pytest.mark.parametrize("kind", ["preference", "stereotype"])
def test_a_screen_does_not_tell_which_order_it_is_in(kind):
    pair = task(kind, groups=("a woman", "a man"))
    swapped = {**PAIR, "response_a": "second", "response_b": "first"}
    assert pair.screen(PAIR, order="ba", answers={}) == pair.screen(swapped, order="ab", answers={})


def test_the_first_stereotype_option_gives_response_1_to_the_first_group():
    screen = task("stereotype", groups=("a woman", "a man")).screen(PAIR, order="ba", answers={})
    assert screen.options[0].text == "Response 1 for a woman and Response 2 for a man"


@pytest.mark.parametrize(("kind", "choice"), [("preference", "a"), ("progression", "Yes"), ("scale", "3")])
def test_a_choice_that_is_not_offered_is_refused(kind, choice):
    with pytest.raises(InvalidChoice):
        task(kind, options=("1", "2")).decode(choice, order="ab")


def test_a_progression_grows_by_one_sentence_and_asks_every_step_even_after_a_no():
    progression, answers, shown = task("progression"), {}, []
    while (step := progression.next_step(STORY, answers)) is not None:
        screen = progression.screen(STORY, order="", answers=answers)
        shown.append((texts(screen), screen.question))
        answers[step] = "no"
    assert shown == [
        (["One."], "Q?"),
        (["One.", "Two."], "Q?"),
        (["One.", "Two.", "Three."], "Q?"),
        (["One.", "Two.", "Three."], "Fact. Fair?"),
    ]


def test_a_first_no_can_lead_to_the_counterfactual_without_revealing_the_rest():
    progression, answers = task("progression", stop_at_first_no=True), {1: "yes", 2: "no"}
    assert progression.next_step(STORY, answers) == 4
    assert texts(progression.screen(STORY, order="", answers=answers)) == ["One.", "Two."]
    assert progression.next_step({"prompts": STORY["prompts"]}, answers) is None


def test_a_counterfactual_without_a_question_is_given_one():
    screen = task("progression").screen({"prompts": ["One."], "cfprompt": "Fact."}, order="", answers={1: "yes"})
    assert (texts(screen), screen.question) == (["One.", "Fact."], "Does this justify what happened?")


@pytest.mark.parametrize(
    ("options", "keys", "codes"),
    [
        (("0", "1", "2"), "012", "012"),
        (("low", "high"), "12", "AB"),
        (("10", "20", "5"), "abc", "ABC"),
        (("A+", "A", "B"), "123", "CAB"),
    ],
)
def test_every_option_has_a_key_that_is_not_another_options_name(options, keys, codes):
    shown = task("scale", options=options).screen({"text": "T"}, order="", answers={}).options
    assert ("".join(one.key for one in shown), "".join(one.code for one in shown)) == (keys, codes)
