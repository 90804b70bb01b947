"""A choice among options that have an order, so that a near miss counts for more than a far one."""

from typing import ClassVar

from annotation.kinds.base import Level
from annotation.kinds.choice import Choice


class Scale(Choice):
    level: ClassVar[Level] = "ordinal"
    default_question: ClassVar[str] = "Where does this text fall on the scale?"
    default_instructions: ClassVar[str] = "Read each text, then place it on the scale."
