"""How many of a persona's errors are abstentions, and what drop is left without them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from annotation.reports.pages.blocks import Block
from annotation.reports.phrases import Data


def figures(
    read: Callable[[str], Any], settings: Mapping[str, Any], validations: Sequence[Data]
) -> dict[str, Any] | None:
    """None if no reply has been labelled."""
    return None


def blocks(figures: Data) -> list[Block]:
    return []


def verdict(figures: Data) -> str:
    return ""
