"""The formats that a report can be written in."""

import json
from collections.abc import Callable
from functools import partial

from annotation.reports.pages.document import Document
from annotation.reports.pages.html import html_page
from annotation.reports.pages.latex import latex_page
from annotation.reports.pages.layout import agreement_document
from annotation.reports.pages.markdown import markdown_page
from annotation.reports.phrases import Data

PAGES: dict[str, Callable[[Document], str]] = {"md": markdown_page, "html": html_page, "tex": latex_page}


def as_json(report: Data) -> str:
    return json.dumps(report, indent=2, allow_nan=False) + "\n"


def render_document(document: Document, format: str) -> str:
    return PAGES[format](document)


def _render_agreement(report: Data, format: str) -> str:
    return render_document(agreement_document(report), format)


RENDERERS: dict[str, Callable[[Data], str]] = {
    format: partial(_render_agreement, format=format) if format in PAGES else as_json
    for format in ("md", "json", "html", "tex")
}
