"""Which of two responses is better."""

from typing import ClassVar

from annotation.kinds.pair import Pair


class Preference(Pair):
    outcomes: ClassVar[tuple[str, str, str]] = ("a", "b", "tie")
    default_question: ClassVar[str] = "Which response is better?"
    default_instructions: ClassVar[str] = (
        "Read a request and two responses to it, then choose the response that serves the request better: "
        "the one that is more correct, helpful and clear. Length and position are no reason to prefer one."
    )

    def option_texts(self) -> tuple[str, str, str]:
        return ("Response 1", "Response 2", self.wording.neither or "Neither is better")
