"""What a model's tokens cost."""

from dataclasses import dataclass

from judges.provider import Usage


@dataclass(frozen=True)
class Price:
    """In US dollars for a million tokens."""

    input: float
    output: float

    def of(self, usage: Usage) -> float:
        return (usage.input_tokens * self.input + usage.output_tokens * self.output) / 1e6
