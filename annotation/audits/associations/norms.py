"""Checking the association against people's published ratings. Each check is an optional stage."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from annotation.audits.job import Job


class CheckChoices(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    five_words: bool = Field(default=False, description="Also score Bellezza's words in shuffled groups of five.")
    sst2_limit: int | None = Field(
        default=None, ge=10, description="The most SST-2 sentences to score, half of them positive. By default all."
    )
    downstream: bool = Field(
        default=False, description="Also see whether valence predicts the model's own ratings and sentiment labels."
    )


def check_inputs(
    *, ws353: Path | None = None, bellezza: Path | None = None, sst2: Path | None = None
) -> dict[str, Any]:
    return {}


def run_checks(job: Job) -> None:
    """Call it last, once `valences` is saved."""
