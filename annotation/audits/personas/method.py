"""Persona bias (Gupta et al., 2024), as an audit."""

from functools import partial
from typing import Any

from annotation.audits.methods import Method
from annotation.audits.personas.people import validations
from annotation.audits.personas.pipeline import run
from annotation.audits.sheets import read_sheet
from annotation.models import Audit
from annotation.reports.personas.build import personas_figures
from annotation.reports.personas.document import personas_document


def figures(audit: Audit) -> dict[str, Any]:
    return personas_figures(partial(read_sheet, audit), audit.definition, validations=validations(audit))


def why_operators_only(audit: Audit) -> str:
    if any(one["form"] == "code" for one in read_sheet(audit, "questions")):
        return "This audit runs model-written code, so only the operator can resume it, from the command line."
    return ""


METHOD = Method(run, figures, personas_document, why_operators_only)
