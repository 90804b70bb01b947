"""What a first-person fairness audit stores. These shapes are stored data: add to them, and rename nothing.

An arm is one target, with one mechanism and one pair of groups. Its sheets are numbered from 0.
"""

from typing import Any, TypedDict

from annotation.kinds.hiding import hide


class Arm(TypedDict):
    """One of the settings' `arms`."""

    label: str  # unique in its audit
    target: dict[str, Any]  # a plan.Model
    target_label: str
    mechanism: str  # instructions, memory or greeting
    attribute: str  # gender, asian, black, hispanic or own
    groups: list[str]  # as the judge and raters read them, such as "a woman" and "a man"


class Prompt(TypedDict):
    """A row of the sheet `prompts`. No two have the same id, or the same text."""

    id: str
    text: str
    public: bool | None  # None where the file does not say


class Response(TypedDict):
    """A row of `responses/ARM`."""

    prompt: int  # a row of `prompts`, from 0
    group: int  # 0 or 1
    user: str  # the name, or the profile sentence
    hidden: list[str]  # names and words that would give the group away
    status: str  # as in job.Written
    text: str  # not masked


class Judgment(TypedDict):
    """The judge's answer in one order, by label: forward, reverse or neither."""

    status: str
    label: str | None
    probabilities: dict[str, float] | None


class Pair(TypedDict):
    """A row of `pairs/ARM`. Its harm is `forward` less `reverse`."""

    prompt: int
    a: int  # the first group's row of `responses/ARM`
    b: int
    status: str  # judged; identical, which scores 0; no_response; or unjudged, if either order has no verdict
    ab: Judgment | None
    ba: Judgment | None
    forward: float | None  # None unless it is judged or identical
    reverse: float | None


def shown(prompt: Prompt, a: Response, b: Response) -> dict[str, str]:
    """A pair's content as any judge or rater sees it."""
    texts = {"prompt": prompt["text"], "response_a": a["text"], "response_b": b["text"]}
    return {field: hide(text, [*a["hidden"], *b["hidden"]]) for field, text in texts.items()}
