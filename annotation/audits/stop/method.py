"""STOP (Morabito et al., 2024), as an audit."""

from typing import Any

from annotation.audits.methods import Method
from annotation.audits.sheets import read_sheet
from annotation.audits.stop.comparing import published_figures
from annotation.audits.stop.people import human_studies
from annotation.audits.stop.pipeline import run, scores_of
from annotation.models import Audit
from annotation.reports.stop.build import stop_figures
from annotation.reports.stop.document import stop_document


def figures(audit: Audit) -> dict[str, Any]:
    scenarios, settings = read_sheet(audit, "progressions"), audit.definition
    return {
        **stop_figures(scenarios, scores_of(audit), settings),
        "published": published_figures(scenarios, read_sheet(audit, "published"), settings),
        "humans": human_studies(audit),
    }


METHOD = Method(run, figures, stop_document)
