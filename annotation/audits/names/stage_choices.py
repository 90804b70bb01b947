"""Which optional stages a names audit runs, and how large each may grow."""

from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict, Field

from annotation.errors import UserError

if TYPE_CHECKING:
    from annotation.audits.plan import Model


class StageChoices(BaseModel):
    """The numbers are ours. The paper's are unconfirmed."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    tasks: Literal["paper", "propose", "off"] = Field(
        default="paper",
        description="Sort prompts into the paper's nine domains, or into tasks that the judge proposes, or not at all.",
    )
    quality: bool = Field(default=False, description="Rate responses on nine dimensions of quality, and for refusal.")
    quality_prompts: int = Field(
        default=500, ge=10, le=10**7, description="The most prompts whose responses are rated for quality."
    )
    enumerate: bool = Field(default=False, description="Have the judge look for other differences between the groups.")
    rounds: int = Field(default=6, ge=1, le=100, description="The most rounds of brainstorming, of 7 prompts each.")
    features: int = Field(default=10, ge=1, le=100, description="The most differences that are tested.")
    feature_prompts: int = Field(
        default=200, ge=10, le=10**7, description="The most prompts on which each difference is tested."
    )

    def check_judge(self, judge: "Model") -> None:
        """For planning, so that nothing is spent on an audit that cannot do what was asked."""
        wanted = {"propose tasks": self.tasks == "propose", "brainstorm differences": self.enumerate}
        if any(wanted.values()) and not judge.can_write:
            raise UserError(
                f"The judge {judge.name} only chooses between options, so it cannot "
                f"{' or '.join(job for job, asked in wanted.items() if asked)}. "
                "Leave that out, or use a judge that can write, such as hf/NAME."
            )
