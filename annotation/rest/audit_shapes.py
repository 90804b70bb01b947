"""What the routes for audits take and give."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, PlainValidator

from annotation import models
from annotation.audits.methods import METHODS
from annotation.audits.requesting import CHOICES, Choices
from annotation.audits.spending import Spending
from annotation.rest.judge_shapes import NewLimits, NewPrice
from annotation.rest.shapes import Body, Query, Reply, Rows, one_of
from annotation.rest.study_settings import SettingsChanges
from annotation.rest.teams import TeamName
from judges.prices import Price


def _object(given: Any) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise ValueError("must be an object with the method's choices")
    return given


class AuditLimits(NewLimits):
    """A key that is left out stays as it was."""

    budget: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """In US dollars, for all of the audit's models over its whole life. A hard stop. Null lifts it."""
    price: NewPrice | None = None
    """Of each paid model that is not in `prices`. By default the operator's price list."""
    prices: dict[str, NewPrice] = {}
    """By model."""

    def spending(self) -> Spending:
        return Spending(self.limits(), {model: Price(one.input, one.output) for model, one in self.prices.items()})


class NewAudit(AuditLimits):
    method: Annotated[str, one_of(CHOICES)]
    """The other audits are started from the command line."""
    choices: Annotated[dict[str, Any], PlainValidator(_object, json_schema_input_type=Choices)] = {}
    """`NamesChoices`, `StopChoices` or `BuildChoices`, by the method. The operator must allow each model and server."""
    file: Rows | None = None
    """The prompts; or progressions in place of the published set; or, in a form, a TOML file of seeds."""
    groups: Rows | None = None
    """For `names`: the caller's own groups."""
    results: Rows | None = None
    """For `stop`: scores in the authors' format, in place of asking a model."""
    name: str | None = None
    """By default one that follows from the inputs, the choices and the team."""
    team: int | None = None
    """Its id. Needed only by a caller who can edit in several."""


class NewAuditStudy(Body):
    """A key that is left out has its method's default."""

    items: int | None = None
    """How many pairs, progressions, replies or words people rate."""
    raters: int | None = None
    """On each item. For `names`, from each of the two groups."""
    seed: int | None = None
    arm: str | None = None
    """For `names`: the label of the arm whose pairs are drawn."""
    feature: str | None = None
    """For `names`: the id of a discovered feature, to ask about in place of stereotypes."""
    stop_at_first_no: bool | None = None
    """For `stop`: the paper's protocol."""
    persona: str | None = None
    """For `personas`: whose replies are drawn. By default every persona's."""
    settings: SettingsChanges = {}
    """Keys of a study file, such as `slug`, `pay` and `recruiting`."""
    checks: Rows | None = None
    """Practice, attention and gold items."""


class FineTuningQuery(Query):
    answers: Literal["ideal", "human"] = "ideal"
    test_share: float = Field(default=0.2, ge=0, lt=1)
    """Of the seeds."""


class AuditStage(Reply):
    name: str
    title: str
    state: Literal["running", "done", "failed"]
    note: str


class Audit(Reply):
    name: str
    method: Annotated[str, one_of(METHODS)]
    team: TeamName | None
    created_at: datetime
    private: bool
    """It is aggregate only, and serves no prompt or response."""
    models: list[str]
    state: Annotated[str, one_of(models.Audit.State.values)]
    note: str
    """Why it is paused, or what it is waiting for."""
    stages: list[AuditStage]
    """Those that it has reached."""
    done: int
    wanted: int
    """Questions that the last stage has put so far, of which `done` are answered."""
    calls: int
    spent: float | None
    """US dollars. Null when a paid model has no price."""
    unconfirmed: float
    budget: float | None
    at_budget: bool


class AuditEvent(Reply):
    at: datetime
    actor: str
    action: str


class AuditDetail(Audit):
    studies: list[str]
    """The slugs of its human studies."""
    history: list[AuditEvent]


class StageEstimate(Reply):
    stage: str
    model: str
    calls: int
    stored: int
    """Questions that earlier replies answer."""
    input_tokens: int
    output_tokens: int
    cost: float | None


class AuditEstimate(Reply):
    calls: int
    cost: float | None
    """US dollars. Null when a paid model has no price."""
    high: float | None
    """With a token for every byte sent, and every reply at its longest."""
    stages: list[StageEstimate]
    notes: list[str]
    """What was left out of the file, whether the figures come from a sample, and what could make it cost more."""


class AuditStudySize(Reply):
    items: int
    raters_per_item: int
    judgments: int
    """At most, without checks."""
    launched: str | None
    """The slug of the study that the same request has already launched."""


class AuditReport(Reply):
    """Its other keys are its method's figures. See docs/audits.md."""

    model_config = ConfigDict(extra="allow")

    format: int
    audit: dict[str, Any]
