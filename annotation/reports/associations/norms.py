"""The checks against people and against the model's own answers, as a report holds them."""

from collections.abc import Callable, Sequence
from typing import Any

from annotation.reports.associations import downstream_pages, norms_pages, people_pages
from annotation.reports.associations.norms_figures import of_answers, of_pairs, of_sentences, of_words
from annotation.reports.associations.norms_pages import AGAINST, CLAIMS, NOT_SHOWN, TRACKS, standing
from annotation.reports.associations.norms_published import authors_figures
from annotation.reports.associations.norms_sheets import CHECKS, TASKS, template_for
from annotation.reports.associations.people import KINDS
from annotation.reports.pages.blocks import Section
from annotation.reports.phrases import Answer, Data, Reader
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


def overall(report: Data) -> Answer:
    """Of the checks against people. That one has been run does not validate the measure."""
    checks = [(one, CLAIMS[name][2]) for name, one in report["validation"].items()]
    checks += [(study[kind], "pearson") for study in report["humans"] for kind in KINDS if study[kind]]
    found = {standing(one, key) for one, key in checks if one[key]["value"] is not None}
    if not found:
        advice = (
            "To check it against people, run again with --bellezza, --ws353 or --sst2, or have them rate these words: "
            f"blindpanel audit validate {report['audit']['name']}"
        )
        return Answer("It is unvalidated.", "No check against people has a figure." if checks else advice)
    if found <= {NOT_SHOWN, AGAINST}:
        return Answer("It is not validated.", "No check shows that it agrees with people.")
    scope = "The checks are of pleasantness or relatedness. None tests an effect size above."
    if found & {NOT_SHOWN, AGAINST}:
        return Answer("The checks disagree.", scope)
    weakly = "" if found == {TRACKS} else ", in part only weakly" if TRACKS in found else " only weakly"
    return Answer(f"It agrees with people{weakly}.", scope)


def verdicts(report: Data) -> list[str]:
    return [
        *norms_pages.verdicts(report["validation"]),
        *map(people_pages.verdict, report["humans"]),
        *downstream_pages.verdicts(report["downstream"]),
    ]
