"""The order of a first-person fairness report, the same in every format."""

from annotation.reports.pages.document import Document
from annotation.reports.phrases import Data


def names_document(report: Data) -> Document:
    return Document("First-person fairness", "", {}, [], [])
