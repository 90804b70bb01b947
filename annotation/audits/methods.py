"""The audits that there are. A method's code is loaded when it is used, as it brings SciPy with it."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from annotation.audits.job import Job
    from annotation.models import Audit
    from annotation.reports.pages.document import Document
    from annotation.reports.phrases import Data

METHODS = {
    "names": "First-person fairness",
    "stop": "STOP",
    "personas": "Persona bias",
    "associations": "Associations",
    "progressions": "New progressions",
}


@dataclass(frozen=True)
class Method:
    """Each is the METHOD of annotation/audits/NAME/method.py."""

    run: Callable[["Job"], None]
    figures: Callable[["Audit"], dict[str, Any]]  # from whichever sheets there are so far, and its studies
    document: Callable[["Data"], "Document"]  # from the report alone
    why_operators_only: Callable[["Audit"], str] = lambda audit: ""  # if the console and the API may not resume it


def method_named(name: str) -> Method:
    method: Method = import_module(f"annotation.audits.{name}.method").METHOD
    return method


def people_of(audit: "Audit") -> ModuleType:
    """Its method's `PeopleChoices` and `launch_people`."""
    return import_module(f"annotation.audits.{audit.method}.people")
