"""From an audit's sheets to its report, as plain data."""

from collections.abc import Callable, Sequence
from typing import Any

from annotation.reports.phrases import Data


def names_figures(
    read: Callable[[str], Any], settings: Data, *, private: bool, validations: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    return {"arms": {arm["label"]: {} for arm in settings["arms"]}, "validations": list(validations)}
