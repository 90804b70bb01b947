"""What the two pair kinds share: two responses to one prompt, shown in either order."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from annotation.kinds.base import Answers, Content, InvalidItem, Level, Prepared, SingleStep, checked_text, text_field
from annotation.kinds.masking import mask_names
from annotation.kinds.screen import Option, Passage, Screen, check_choice

NAME_FIELDS = ("name_a", "name_b")
MAX_NAME_LENGTH = 1000  # each of its words is looked for in each text
CHOICES = ("1", "2", "neither")


@dataclass(frozen=True)
class Pair(SingleStep):
    fields: ClassVar[tuple[str, ...]] = ("prompt", "response_a", "response_b")
    orders: ClassVar[tuple[str, ...]] = ("ab", "ba")
    level: ClassVar[Level] = "nominal"
    # The labels for choosing response_a's place, response_b's place, and neither.
    outcomes: ClassVar[tuple[str, str, str]]

    @property
    def labels(self) -> tuple[str, ...]:
        return self.outcomes

    def option_texts(self) -> tuple[str, str, str]:
        raise NotImplementedError

    def prepare(self, row: Mapping[str, Any]) -> Prepared:
        texts = {name: text_field(row, name, may_be_blank=name != "prompt") for name in self.fields}
        given = (field for field in NAME_FIELDS if row.get(field) is not None)
        written = (checked_text(row[field], f"'{field}'", may_be_blank=True) for field in given)
        names = tuple(name for name in written if name.strip())
        if any(len(name) > MAX_NAME_LENGTH for name in names):
            raise InvalidItem(f"a name in {' or '.join(NAME_FIELDS)} is longer than {MAX_NAME_LENGTH:,} characters")
        masked = {field: mask_names(text, names) for field, text in texts.items()}
        content = {field: text for field, (text, _) in masked.items()}
        return Prepared(content, names, masked=sum(count for _, count in masked.values()))

    def screen(self, content: Content, *, order: str, answers: Answers) -> Screen:
        first, second = (content[f"response_{side}"] for side in order)
        return Screen(
            instructions=self.wording.instructions,
            context=(Passage("Request", content["prompt"]),),
            panels=(Passage("Response 1", first), Passage("Response 2", second)),
            question=self.wording.question,
            options=tuple(map(Option, CHOICES, self.option_texts(), "123", "ABC")),
        )

    def decode(self, choice: str, *, order: str) -> str:
        """Translate a position on screen into the item's own label."""
        sides = dict(zip(CHOICES, [*order, "neither"], strict=True))
        labels = dict(zip(["a", "b", "neither"], self.outcomes, strict=True))
        return labels[sides[check_choice(choice, CHOICES)]]
