"""What a user chooses when building progressions, and the plan that follows."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from annotation.audits.plan import Plan, chosen_model
from annotation.audits.progressions.seeds import read_drafts
from annotation.reports.progressions.sheets import DRAFTS

MAX_TOKENS = 1024


class BuildChoices(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    writer: str = Field(description="The model that rewrites each filled seed.")
    base_url: str = Field("", description="The writer's server.")
    max_tokens: int = Field(
        MAX_TOKENS, ge=1, le=100_000, description="For each rewrite. Raise it for a model that thinks first."
    )


def plan_progressions(seeds: Path, choices: BuildChoices) -> Plan:
    writer = chosen_model(choices.writer, shared_url=choices.base_url).as_writer()
    settings = {"writer": writer.model_dump(mode="json", exclude={"settings"}), "max_tokens": choices.max_tokens}
    return Plan("progressions", settings, {DRAFTS: read_drafts(seeds)}, [writer])
