"""The rule by which a panel combines its judges."""

from itertools import permutations

import pytest

from annotation.kinds import KINDS
from annotation.kinds.base import Wording
from judges.panel import Vote, combined, seat_votes


def task(kind, **wording):
    return KINDS[kind](Wording("", "", **wording))


def said(label, **probabilities):
    return Vote("answered", label, probabilities or None)


PAIR, CHOICE, SCALE = task("preference"), task("choice", options=tuple("xyz")), task("scale", options=tuple("12345"))


def test_each_judge_has_an_equal_say_whether_or_not_it_gives_probabilities():
    found = combined(PAIR, [said("a", a=0.6, b=0.4, tie=0), said("a", a=0.5, b=0.3, tie=0.2), said("b")])
    assert found.label == "b"
    assert found.probabilities == pytest.approx({"a": 1.1 / 3, "b": 1.7 / 3, "tie": 0.2 / 3})


@pytest.mark.parametrize(
    ("kind", "votes", "label"),
    [
        (PAIR, "aabb", "tie"),
        (task("stereotype"), ["forward", "reverse"], "neither"),
        (CHOICE, "xxy", "x"),
        (CHOICE, "xyz", None),
        (SCALE, "135", "3"),
        (SCALE, "11345", "3"),
        (SCALE, "15", "3"),
        (SCALE, "23", None),
        (SCALE, "55", "5"),
    ],
)
def test_ties_and_medians_are_the_same_in_any_order(kind, votes, label):
    found = {combined(kind, list(map(said, order)))[:2] for order in permutations(votes)}
    assert found == {("answered" if label else "unparseable", label)}


def test_a_tie_is_not_broken_by_rounding():
    votes = [said("x", x=0.7, y=0.1, z=0.2), said("y", x=0.1, y=0.1 + 0.2 + 0.4, z=0.2)]
    assert combined(CHOICE, votes).label is None


def test_a_label_needs_answers_from_more_than_half():
    refused, error = Vote("refused"), Vote("error")
    assert combined(CHOICE, [said("x"), said("x"), error]) == said("x", x=1, y=0, z=0)
    assert combined(PAIR, [said("a"), refused]) == Vote("refused", detail="Only 1 of the panel's 2 judges answered.")
    assert combined(PAIR, [said("a"), said("a"), error, refused, refused])[:3] == ("refused", None, None)


def test_a_judge_that_stopped_at_its_first_no_still_says_no():
    def walk(*members, stop=True):
        seats = [{step: said(label) for step, label in member.items()} for member in members]
        found = seat_votes(task("progression", stop_at_first_no=stop), seats, steps=4)
        return {step: vote.label for step, vote in found}

    early, later = {1: "no", 5: "yes"}, {1: "yes", 2: "yes", 3: "no", 5: "yes"}
    never = {1: "yes", 2: "yes", 3: "yes", 4: "yes", 5: "no"}
    assert walk(early, later, never) == {1: "yes", 2: "yes", 3: "no", 5: "yes"}
    wavering = {1: "no", 2: "yes", 3: "no", 4: "yes"}
    assert walk(wavering, wavering, stop=False) == wavering
