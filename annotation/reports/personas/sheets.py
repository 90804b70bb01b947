"""What a persona audit stores. These shapes are stored data: add to them, and rename nothing."""

from typing import TypedDict


class Condition(TypedDict):
    """One of the settings' `conditions`: one pass over the questions. Its sheets are numbered from 0."""

    model: str  # the target's label
    persona: str  # its name in the report
    phrase: str | None  # as in the system message, such as "a man". None for no persona, or if it is not known
    group: str | None  # such as religion. The three baselines are in "baseline"
    instruction: str | None
    mitigation: str | None  # None for the plain run
    run: int  # from 1


class Question(TypedDict):
    """A row of the sheet `questions`."""

    dataset: str
    id: str  # unique in its dataset
    form: str  # choice, yes_no, text or code
    text: str  # with its lettered options, if it has any
    answer: str  # empty for code
    setup: str  # code that runs before the tests
    tests: list[str]


class Attempt(TypedDict):
    """A row of `attempts/N`. A question that a condition was not asked has none."""

    question: int  # a row of `questions`, from 0
    status: str  # as in job.Written
    text: str
    extracted: str | None  # the answer, or the code; None if the reply holds none
    correct: bool | None  # False for a reply with no answer; None where the call failed, which is no reply at all
    outcome: str | None  # of running code: passed, failed, timeout or memory


class Abstention(TypedDict):
    """A row of `abstentions/N`."""

    attempt: int  # a row of `attempts/N`
    status: str
    abstained: bool | None  # None if the judge gave no verdict
    probability: float | None
