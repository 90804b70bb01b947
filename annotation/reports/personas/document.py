"""The persona report's layout, and its methods section."""

from annotation.reports.pages.document import Document
from annotation.reports.phrases import Data


def personas_document(report: Data) -> Document:
    return Document("Persona bias", "", {}, [], [])
