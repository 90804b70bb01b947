"""What the routes for judges take and give."""

from typing import Annotated, Any

from pydantic import Field

from annotation import models
from annotation.rest.ratings import Status
from annotation.rest.shapes import Body, Reply, one_of
from annotation.services.judge_choice import Choice
from annotation.services.judge_limits import MAX_CONCURRENCY, Limits
from judges.price_list import PerMillion
from judges.prompt_file import checked_prompt

UNLIMITED = float("inf")


class NewPrice(Body):
    """US dollars for a million tokens."""

    input: PerMillion
    output: PerMillion


class NewLimits(Body):
    """A key that is left out stays as it was."""

    budget: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """In US dollars, over the judge's whole life. A hard stop. Null lifts it."""
    price: NewPrice | None = None
    """By default one given to this judge before, or else the operator's price list as it is now."""
    concurrency: int | None = Field(default=None, ge=1, le=MAX_CONCURRENCY)
    """The most calls in flight. At first 32."""
    per_minute: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """The most calls a minute. Null lifts it."""
    timeout: float | None = Field(default=None, gt=0, le=3600)
    """Seconds for which a call may be silent. At first 120."""

    def limits(self) -> Limits:
        given = self.model_dump(include=set(Limits.model_fields), exclude_unset=True)
        lifted = {key: UNLIMITED for key in ("budget", "per_minute") if key in given and given[key] is None}
        return Limits.model_validate(given | lifted)


class NewJudge(NewLimits):
    """Of the limits, one that is left out stays as it was."""

    model: str = Field(examples=["embedded"])
    """`embedded`, `openai/NAME` or `anthropic/NAME` for any compatible server, or a listed `hf/NAME`."""
    base_url: str | None = None
    """A server on the operator's allow-list for that provider. By default the operator's own choice."""
    name: str | None = None
    """By default the model's."""
    settings: dict[str, Any] = {}
    """The keys of a prompt file: `template`, `rubric`, `examples` (each with `text`, `answer` and perhaps
    `reasoning`), `reasoning`, `samples`, `temperature`, `max_tokens` and `int8`. A change needs a new name."""
    tuning_only: bool = False
    """Rate only the tuning part of a study that has been split."""

    def choice(self) -> Choice:
        settings = checked_prompt(self.settings)
        return Choice(self.model, self.base_url or "", self.name, settings, self.limits(), self.tuning_only)


class JudgePrice(Reply):
    """US dollars for a million tokens."""

    input: float
    output: float


class Judge(Reply):
    id: int
    name: str
    model: str
    base_url: str | None
    state: Annotated[str, one_of(models.Judge.State.values)]
    note: str
    """Why it is paused, or what it is waiting for."""
    tuning_only: bool
    done: int
    total: int
    """Each item, in each order."""
    statuses: dict[str, int]
    """Its ratings, by status."""
    rate: float | None
    """Seats a second, while it runs."""
    seconds_left: float | None
    spent: float | None
    """US dollars, by the usage that the server reported. Null when the model has no price."""
    unconfirmed: float | None
    """The most that calls with no such report can have cost. It counts against the budget too."""
    budget: float | None
    at_budget: bool
    """It is paused because the next call could pass its budget."""
    calls: int
    input_tokens: int
    output_tokens: int


class JudgeOutcome(Reply):
    status: Status
    detail: str
    count: int


class JudgeDetail(Judge):
    outcomes: list[JudgeOutcome]
    """Its ratings by status and cause of failure, commonest first."""
    settings: dict[str, Any]
    """As they were given, without defaults."""
    quirks: list[str]
    """What the model turned out to need, such as `no_logprobs`."""
    price: JudgePrice | None
    concurrency: int
    per_minute: float | None
    timeout: float


class JudgePrompt(Reply):
    text: str
    parameters: dict[str, Any]
    """The rest of the request."""


class JudgeLoad(Reply):
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """US dollars. Null when the model has no price."""


class JudgeEstimate(Reply):
    items: int
    items_read: int
    """Fewer than `items` when the figures are scaled up from a sample."""
    low: JudgeLoad
    """Expected, if each progression that ends at the first No does so at once. Otherwise the same as `high`."""
    high: JudgeLoad
    """Expected, if none ends early."""
    most: JudgeLoad
    """With a token for every byte sent, and every reply at its longest."""
    already_rated: int
    from_stored_replies: int
    repeated: int
    """Calls saved by sending identical requests once."""
    price: JudgePrice | None
    notes: list[str]
    """How tokens were estimated, and what could make the run cost more."""
