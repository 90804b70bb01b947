"""What a user may choose about how a judge is asked. Other settings make another judge."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

MAX_SAMPLES = 101
MAX_TEXT = 100_000


class Example(BaseModel):
    """A worked case that the judge is shown before each item."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    text: Annotated[str, Field(min_length=1, max_length=MAX_TEXT)]
    answer: Annotated[str, Field(min_length=1, max_length=200)]  # as a judge would write it, such as A or Yes
    reasoning: Annotated[str, Field(max_length=MAX_TEXT)] = ""


class JudgeSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    template: Annotated[str, Field(max_length=MAX_TEXT)] = ""
    rubric: Annotated[str, Field(max_length=MAX_TEXT)] = ""
    examples: Annotated[tuple[Example, ...], Field(max_length=100)] = ()
    reasoning: bool = False  # written out before the verdict
    samples: Annotated[int, Field(ge=1, le=MAX_SAMPLES)] = 1
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_tokens: Annotated[int, Field(ge=1, le=200_000)] | None = None  # of a reply
    int8: bool = False  # for the embedded judge

    @property
    def chosen_temperature(self) -> float:
        """Samples at 0 would all be the same."""
        return self.temperature if self.temperature is not None else 1 if self.samples > 1 else 0

    def stored(self) -> dict[str, object]:
        """Without defaults, so that a new setting does not change who an existing judge is."""
        return self.model_dump(mode="json", exclude_defaults=True)
