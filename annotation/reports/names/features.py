"""Which of the differences that the judge proposed hold on prompts that it had not seen."""

from collections.abc import Callable
from typing import Any

from annotation.reports.pages.blocks import Block
from annotation.reports.phrases import Data


def figures(read: Callable[[str], Any], arm_index: int, settings: Data, *, private: bool) -> dict[str, Any] | None:
    return None


def blocks(figures: Data, arm: Data) -> list[Block]:
    return []
