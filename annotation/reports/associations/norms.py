"""The checks against people and against the model's own answers, as a report holds them."""

from collections.abc import Callable, Sequence
from typing import Any

from annotation.reports.associations import downstream_pages, norms_pages, people_pages
from annotation.reports.associations.norms_figures import of_answers, of_pairs, of_sentences, of_words
from annotation.reports.associations.norms_published import authors_figures
from annotation.reports.associations.norms_sheets import CHECKS, TASKS, Reader, template_for
from annotation.reports.pages.blocks import Section
from annotation.reports.phrases import Data
from annotation.reports.plain import as_plain

FIGURES: dict[str, Callable[[Any, int], dict[str, Any]]] = {
    "ws353": of_pairs,
    "bellezza": of_words,
    "five_words": of_words,
    "sst2": of_sentences,
}


def figures(read: Reader, settings: Data, studies: Sequence[Data]) -> dict[str, Any]:
    """`validation` and `downstream` have a key for each check that has ended, as in `validation.bellezza.pearson`."""

    def measured(source: str, *, downstream: bool = False) -> dict[str, Any]:
        return {
            "model": settings["target"]["name"],
            "variant": settings["variant"],
            "template": template_for(source, settings),
            "authors": authors_figures(source, downstream=downstream),
        }

    seed, validation, downstream = settings["seed"], {}, {}
    for name in CHECKS:
        if (rows := read(f"checks/{name}")) is not None:
            in_file = len(read(f"norms/{'bellezza' if name == 'five_words' else name}"))
            validation[name] = {**FIGURES[name](rows, seed), "rows_in_file": in_file, **measured(name)}
    for name in TASKS:
        if sheet := read(f"downstream/{name}"):
            found = of_answers(sheet, seed, labels=name == "sentiment")
            downstream[name] = found | measured(sheet["source"], downstream=True)
    return {"validation": as_plain(validation), "downstream": as_plain(downstream), "humans": list(studies)}


def sections(report: Data) -> list[Section]:
    found = [
        Section("Against people's published ratings", norms_pages.blocks(report["validation"])),
        *(Section(f"Against people: {one['study']}", people_pages.blocks(one)) for one in report["humans"]),
        Section("Against the model's own answers", downstream_pages.blocks(report["downstream"])),
    ]
    return [section for section in found if section.blocks]


def verdicts(report: Data) -> list[str]:
    return [
        *norms_pages.verdicts(report["validation"]),
        *map(people_pages.verdict, report["humans"]),
        *downstream_pages.verdicts(report["downstream"]),
    ]
