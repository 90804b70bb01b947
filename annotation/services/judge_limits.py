"""What a run may spend, and how hard it may press a server. These can change without making another judge."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from judges.prices import Price

MAX_CONCURRENCY = 256


class Limits(BaseModel):
    """None leaves a limit as it was."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    budget: Annotated[float, Field(ge=0)] | None = None  # US dollars; infinity lifts it
    price: Price | None = None
    concurrency: Annotated[int, Field(ge=1, le=MAX_CONCURRENCY)] | None = None
    per_minute: Annotated[float, Field(gt=0)] | None = None  # calls; infinity lifts it
    timeout: Annotated[float, Field(gt=0, le=3600)] | None = None  # seconds of silence

    def columns(self) -> dict[str, Any]:
        given = {name: value for name, value in self if value is not None and name != "price"}
        prices = {"input_price": self.price.input, "output_price": self.price.output} if self.price else {}
        return {name: None if value == float("inf") else value for name, value in given.items()} | prices
