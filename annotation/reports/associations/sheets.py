"""What an associations audit stores.

tests        {test's name: Lists}, an input
texts        [Text], an input if the user gave any
tables/N     {test's name: Associations}, for each template, from 0
text_table   Associations of the texts with the pleasant and the unpleasant words
valences     [{"text": str, "valence": float | None}], for every target word and each text
"""

from typing import NotRequired, TypedDict

from annotation.reports.phrases import Data


class WordList(TypedDict):
    name: str
    words: list[str]


class Lists(TypedDict):
    source: str  # authors, caliskan or own
    targets: list[WordList]  # two, or one for a single-category test
    attributes: list[WordList]  # two


class Text(TypedDict):
    id: str
    text: str


class Associations(TypedDict):
    attributes: list[list[str]]  # the words of each list that could be scored
    rows: list[list[float] | None]  # for each target, in the lists' order; None if it could not be scored
    shares: NotRequired[list[list[float] | None]]  # the first tokens' softmax, in the released variant


def templates_of(settings: Data) -> list[str]:
    return [settings["template"], *settings["other_templates"]]


def targets_of(test: Lists) -> list[str]:
    return [word for one in test["targets"] for word in one["words"]]
