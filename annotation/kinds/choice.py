"""One text, and one of the study's options."""

from collections.abc import Mapping
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any, ClassVar

from annotation.kinds.base import Answers, Content, Level, Prepared, SingleStep, text_field
from annotation.kinds.screen import Option, Passage, Screen, check_choice

MAX_OPTIONS = len(ascii_uppercase)  # each needs a key, and a one-token code for judges


@dataclass(frozen=True)
class Choice(SingleStep):
    fields: ClassVar[tuple[str, ...]] = ("text",)
    orders: ClassVar[tuple[str, ...]] = ("",)
    level: ClassVar[Level] = "nominal"
    default_question: ClassVar[str] = "Which option fits this text best?"
    default_instructions: ClassVar[str] = "Read each text, then choose the option that fits it best."

    @property
    def labels(self) -> tuple[str, ...]:
        return self.wording.options

    def prepare(self, row: Mapping[str, Any]) -> Prepared:
        return Prepared({"text": text_field(row, "text", may_be_blank=True)})

    def screen(self, content: Content, *, order: str, answers: Answers) -> Screen:
        return Screen(
            instructions=self.wording.instructions,
            context=(),
            panels=(Passage("Text", content["text"]),),
            question=self.wording.question,
            options=self._options(),
        )

    def decode(self, choice: str, *, order: str) -> str:
        return check_choice(choice, self.labels)

    def _options(self) -> tuple[Option, ...]:
        values = self.labels
        if all(len(value) == 1 and value.isascii() and value.isalnum() for value in values):
            # On a scale from 0 to 4, the key and the code for 0 are 0.
            return tuple(Option(value, value, value.lower(), value) for value in values)
        # An option that is a letter keeps it, so that no code or key is another option's name.
        own = {value.upper() for value in values}
        spare = (letter for letter in ascii_uppercase if letter not in own)
        codes = [value.upper() if value.upper() in set(ascii_uppercase) else next(spare) for value in values]
        numbered = len(values) <= 9 and not any(character.isdigit() for character in "".join(values))
        keys = "123456789" if numbered else "".join(codes).lower()
        return tuple(map(Option, values, values, keys, codes))
