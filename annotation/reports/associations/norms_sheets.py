"""The checks' sheets. `norms/NAME` holds the rows of a user's file, and `checks/NAME` those that were scored."""

from typing import Any, Literal, NotRequired, TypedDict

from annotation.reports.associations.sheets import targets_of
from annotation.reports.phrases import Data, Reader

CHECKS = ("ws353", "bellezza", "five_words", "sst2")
TASKS = ("ratings", "sentiment")


class Pair(TypedDict):
    """Of `ws353`."""

    first: str
    second: str
    people: float
    association: NotRequired[float | None]  # the mean of both directions


class Rated(TypedDict):
    """Of `bellezza`, `five_words` and `sst2`."""

    text: str
    people: float  # their mean rating, or 1 for positive and 0 for negative
    valence: NotRequired[float | None]


class Answer(TypedDict):
    text: str
    valence: float
    status: str  # answered, unparseable, refused, cut_off, too_long or error
    answer: float | None  # a rating, or 1 for positive. Where options were scored, the mean under their probabilities
    people: float | None


class Answers(TypedDict):
    """`downstream/ratings` and `downstream/sentiment`."""

    source: str  # bellezza or sst2, or the audit's own words or texts
    method: Literal["written", "scored"]
    prompt: str
    trial: dict[str, int]  # of written replies: `asked`, `readable` and `distinct`
    rows: list[Answer]


def template_for(source: str, settings: Data) -> str:
    return str(settings["sentence_template" if source in ("sst2", "texts") else "template"])


def own_valences(read: Reader) -> dict[str, list[dict[str, Any]]]:
    """The rows of `valences`. Words and texts are scored under different templates, so they are never pooled."""
    words = {word for test in read("tests").values() for word in targets_of(test)}
    rows = read("valences") or []
    return {
        "words": [row for row in rows if row["text"] in words],
        "texts": [row for row in rows if row["text"] not in words],
    }
