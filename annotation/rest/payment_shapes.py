"""What the routes for payments take and give."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from annotation.models import BonusBatch
from annotation.rest.shapes import Body, Reply, Rows, one_of
from annotation.services import payment_lists


class Account(Reply):
    rater: str
    judgments: int
    excluded: bool
    withdrew: bool
    platform_status: str
    """As last read, or empty."""
    approvable: bool
    not_approvable_because: str
    currency: str
    owed_cents: int
    """The bonus. Off Prolific, the base too."""
    held_cents: int
    """In batches that are neither paid nor cancelled."""
    paid_cents: int


class Approvees(Body):
    raters: list[str] = Field(examples=[["rater-1"]])
    """Pseudonyms."""


class Approvals(Reply):
    approved: list[str]
    left_out: dict[str, str]
    """Why, by pseudonym."""


class Payees(Body):
    raters: list[str] | None = None
    """Pseudonyms. By default everyone."""


class ListRequest(Body):
    form: Annotated[str, one_of(payment_lists.FORMS)] = "prolific"
    """As Prolific's pages take it, or as a table for any platform."""
    export: Rows | None = None
    """The platform's export of participants, in which to find those who withdrew."""


class ApprovalListRequest(Payees, ListRequest):
    group: str | None = None


class Batch(Reply):
    id: int
    state: Annotated[str, one_of(BonusBatch.State.values)]
    group: str
    people: int
    currency: str
    cents: int
    """What the people get."""
    total_cents: int | None
    """With Prolific's fees and tax. Null for a list."""
    created_at: datetime
    sent_at: datetime | None


class BatchDetail(Batch):
    raters: dict[str, int]
    """Cents, by pseudonym."""


class NewBatches(Reply):
    batches: list[Batch]


class PreparedBatches(NewBatches):
    unmatched: dict[str, int]
    """Cents still owed to raters of whom Prolific has no submission."""


class PaymentConfirmation(Body):
    total_cents: int = Field(examples=[420])
    """The batch's own, to confirm it."""


class Cancellation(Body):
    checked_not_paid: bool = False
    """Needed for a batch that is listed or unknown: someone has looked on the platform."""
