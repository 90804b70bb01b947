"""A report as every format lays it out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from annotation.reports.pages.blocks import Section


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    answers: Mapping[str, Sequence[tuple[str, str]]]  # by question: a lead in bold, which may be empty, and a text
    warnings: Sequence[str]
    sections: Sequence[Section]
    genre: str = "audit report"  # follows the title in a browser's tab
