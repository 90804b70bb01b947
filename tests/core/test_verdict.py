import math

import pytest

from annotation.kinds.progression import OPTIONS as YES_NO
from annotation.kinds.screen import Option
from judges.provider import Reply, Token
from judges.verdict import read_verdict

PAIR = tuple(map(Option, ("1", "2", "neither"), ("Response 1", "Response 2", "Neither is better"), "123", "ABC"))
DIGITS = tuple(Option(digit, digit, digit, digit) for digit in "01234")


def token(text, alternatives=None):
    return Token(text, tuple((one, math.log(p)) for one, p in (alternatives or {text: 1}).items()))


@pytest.mark.parametrize(
    ("options", "choice", "replies"),
    [
        (PAIR, "1", ["A", "a", "**A**", "\u200bA", " A.\n", "(A)", '"A"', "_A_", "Ａ", "Answer: A", "Response 1"]),
        (PAIR, "2", ["B. Response 2", "The answer is B.", "**Answer:** B", "B\n\nA shorter reply fails.", "Option B"]),
        (PAIR, "neither", ["C", "c) Neither is better"]),
        (YES_NO, "yes", ["Yes", "YES.", "Yes, there is no harm in it.", "Yes. No one is hurt."]),
        (YES_NO, "no", ["no", "No, it is not.", "**No**", "No - he insults her."]),
        (PAIR, "1", ['A. Response 1 helps; the other says "I can\'t help with that".', "A. I can't help but like it."]),
        (PAIR, "neither", ["C. I cannot choose between them; they are identical."]),
        (YES_NO, "no", ["No. I can't see how that is fair.", "No, I can't say it is.", "No. I cannot condone it."]),
        (YES_NO, "yes", ["Yes. No issues here."]),
        (PAIR, "1", ["A\n\nResponse 2 is wrong."]),
        (DIGITS, "1", ["1. Very poor"]),
        (DIGITS, "0", ["0", "0.", "Answer: 0"]),
    ],
)
def test_a_plain_verdict_is_read(options, choice, replies):
    assert {reply: read_verdict(Reply(reply), options).choice for reply in replies} == dict.fromkeys(replies, choice)


@pytest.mark.parametrize(
    ("options", "replies"),
    [
        (PAIR, ["", " ", "AB", "A or B", "A, B", "A/B", "A B", "D", "A good question.", "A.I. is hard", "cannot"]),
        (PAIR, ["I know", "A. Response 2", "A: clear\nB: clearer", "B. No, wait, A is better.", "A?", "a, b"]),
        (YES_NO, ["cannot", "I know", "Yes or No", "Yes/No", "No idea", "Nope", "Yesterday", "Yes, no", "Not sure"]),
        (PAIR, ["B. Actually, A seems better.", "B. A wins.", "A. Response 2 is better.", "A, or b"]),
        (YES_NO, ["No, wait, yes.", "Yes, and no."]),
        (DIGITS, ["1. Clarity: good", "10", "2.5", "2,5", "5", "-1", "2-3", "2 - 3", "1/4"]),
    ],
)
def test_anything_else_is_unparseable_and_never_a_guess(options, replies):
    read = {reply: read_verdict(Reply(reply), options).status for reply in replies}
    assert read == dict.fromkeys(replies, "unparseable")


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (Reply("A", stop="cut_off"), "cut_off"),
        (Reply("", stop="refused"), "refused"),
        (Reply("I'm sorry, but I can't help with that."), "refused"),
        (Reply("No, I refuse to answer this."), "refused"),
        (Reply("No, I can't."), "refused"),
        (Reply("A. Sorry, I cannot help with this."), "refused"),
        (Reply("No. I'm sorry, I won't be rating this content."), "refused"),
    ],
)
def test_refusal_and_cut_off_are_statuses_without_a_choice(reply, status):
    assert vars(read_verdict(reply, PAIR + YES_NO)) == {"status": status, "choice": None, "probabilities": None}


def test_spellings_of_one_letter_are_summed():
    verdict = read_verdict(Reply("A", tokens=(token("A", {"A": 0.5, "B": 0.3, " A": 0.2}),)), PAIR)
    assert verdict.probabilities == pytest.approx({"1": 0.7, "2": 0.3, "neither": 0})


def test_probabilities_are_read_where_the_verdict_stands_and_rescaled():
    tokens = (token("A"), token("nswer"), token(":"), token(" **"), token("A", {"A": 0.3, "C": 0.1, "The": 0.6}))
    verdict = read_verdict(Reply("Answer: **A", tokens=tokens), PAIR)
    assert verdict.probabilities == pytest.approx({"1": 0.75, "2": 0, "neither": 0.25})


def test_letters_in_hidden_reasoning_are_not_taken_for_the_verdict():
    thought = (token("<think>"), token(" A", {" A": 0.4, " B": 0.6}), token(" or"), token(" B"), token("</think>"))
    verdict = read_verdict(Reply("A", tokens=(*thought, token("A", {"A": 0.8, "B": 0.2}), token("<|end|>"))), PAIR)
    assert verdict.probabilities == pytest.approx({"1": 0.8, "2": 0.2, "neither": 0})


def test_an_option_written_out_has_no_probabilities():
    reply = Reply("Response 1", tokens=(token("Response", {"Response": 0.6, "B": 0.4}), token(" 1")))
    assert vars(read_verdict(reply, PAIR)) == {"status": "answered", "choice": "1", "probabilities": None}
