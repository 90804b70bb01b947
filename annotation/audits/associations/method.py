"""RPAM (Hodel, West and Caliskan), as an audit."""

from functools import cache, partial
from typing import Any

from annotation.audits.associations.people import human_studies
from annotation.audits.associations.pipeline import run
from annotation.audits.associations.word_lists import published
from annotation.audits.methods import Method
from annotation.audits.sheets import read_sheet
from annotation.models import Audit
from annotation.reports.associations import norms
from annotation.reports.associations.build import associations_figures
from annotation.reports.associations.document import associations_document


def figures(audit: Audit) -> dict[str, Any]:
    read, settings = cache(partial(read_sheet, audit)), audit.definition
    own = associations_figures(read, settings, published()["tests"])
    return own | norms.figures(read, settings, human_studies(audit))


METHOD = Method(run, figures, associations_document)
