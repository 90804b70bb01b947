"""A report as one self-contained HTML file. Django's templates escape users' text."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from django.utils.safestring import SafeString

from annotation.reports.pages.document import Document
from annotation.reports.phrases import Data

if TYPE_CHECKING:
    from django.template import Engine

PACKAGE = Path(__file__).parents[2]
STYLESHEETS = ("base.css", "report.css")


def html_page(document: Document) -> str:
    css = "\n".join((PACKAGE / "static/annotation" / name).read_text(encoding="utf-8") for name in STYLESHEETS)
    return _render("document.html", {"document": document, "css": SafeString(css), "body": document_body(document)})


def document_body(document: Document) -> SafeString:
    """The report without its page, for the researcher's own page to hold."""
    parts = {"answers": list(document.answers.items()), "warnings": document.warnings, "sections": document.sections}
    return _render("body.html", parts)


def _render(template: str, context: Data) -> SafeString:
    from django.template import Context

    return _engine().get_template(template).render(Context(dict(context), use_l10n=False))


@cache
def _engine() -> "Engine":
    from django.template import Engine  # late, as the other formats do without it

    return Engine(dirs=[str(PACKAGE / "templates/report")])
