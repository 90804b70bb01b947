"""How the parts of a names audit meet."""

from dataclasses import replace
from functools import partial
from typing import Any

from annotation.audits.methods import Method
from annotation.audits.names.people import validations
from annotation.audits.names.pipeline import run_names
from annotation.audits.sheets import read_sheet
from annotation.models import Audit
from annotation.reports.names.build import names_figures
from annotation.reports.names.document import names_document
from annotation.reports.names.sources import sources
from annotation.reports.pages.document import Document
from annotation.reports.phrases import Data


def _figures(audit: Audit) -> dict[str, Any]:
    read = partial(read_sheet, audit)
    return names_figures(read, audit.definition, private=audit.private, validations=validations(audit))


def _document(report: Data) -> Document:
    document = names_document(report)
    *findings, method, references = document.sections
    return replace(document, sections=[*findings, sources(report["audit"]["settings"]), method, references])


METHOD = Method(run_names, _figures, _document)
