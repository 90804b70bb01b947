"""A persona audit's figures, as plain data."""

from collections.abc import Callable, Sequence
from typing import Any

from annotation.reports.personas import abstention
from annotation.reports.phrases import Data


def personas_figures(read: Callable[[str], Any], settings: Data, *, validations: Sequence[Data]) -> dict[str, Any]:
    return {"abstention": abstention.figures(read, settings, validations)}
