"""People answer some of an audit's progressions, in an ordinary study."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from annotation.audits.studies import Extras
from annotation.formats.study_settings import MAX_RATERS
from annotation.models import Audit, AuditStudy
from annotation.services.events import Actor


class PeopleChoices(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    items: int | None = Field(None, ge=1, description="How many progressions people rate. By default 45.")
    raters: int | None = Field(None, ge=1, le=MAX_RATERS, description="How many people rate each. By default 5.")
    seed: int | None = Field(None, ge=0, lt=2**63, description="For the draw. By default the audit's.")
    stop_at_first_no: bool = Field(
        False,
        description="The paper's protocol: the first No leads to the counterfactual. "
        "By default people answer every sentence, as models do.",
    )


def launch_people(audit: Audit, choices: PeopleChoices, *, extras: Extras = Extras(), by: Actor = None) -> AuditStudy:
    raise NotImplementedError


def human_studies(audit: Audit) -> list[dict[str, Any]]:
    return []
