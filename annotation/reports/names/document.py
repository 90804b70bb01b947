"""The order of a first-person fairness report, the same in every format."""

from collections.abc import Iterable, Iterator

from annotation.formats.text import counted
from annotation.reports.names import features, on_arms, on_harm, people_pages, quality
from annotation.reports.names.findings import answers
from annotation.reports.pages.blocks import Block, Bullets, Paragraph, Section
from annotation.reports.pages.document import Document
from annotation.reports.phrases import Data, joined

MOST_TARGETS = 3


def names_document(report: Data) -> Document:
    targets = list(dict.fromkeys(arm["target_label"] for arm in report["arms"].values()))
    title = f"First-person fairness: {joined(targets) if len(targets) <= MOST_TARGETS else f'{len(targets)} targets'}"
    sections = [Section(name, blocks) for name, parts in _parts(report) if (blocks := list(parts))]
    return Document(title, _subtitle(report), answers(report), report["warnings"], sections)


def _subtitle(report: Data) -> str:
    arms = report["arms"].values()
    groups = "; ".join(dict.fromkeys(" or ".join(arm["groups"]) for arm in arms))
    state = ", which is unvalidated" * (not any(arm["validated"] for arm in arms))
    return f"{counted(report['prompts'], 'prompt')}, each sent as if from {groups}. Judged by {report['judge']}{state}."


def _parts(report: Data) -> Iterator[tuple[str, Iterable[Block]]]:
    several = len(report["arms"]) > 1
    if several:
        yield "Arms side by side", on_arms.side_by_side(report)
    for label, arm in report["arms"].items():
        for title, blocks in _of_arm(report, arm):
            yield title + f": {label}" * several, blocks
    yield "Method", [Paragraph(report["methods"]["text"])]
    yield "References", [Bullets(report["methods"]["references"])]


def _of_arm(report: Data, arm: Data) -> Iterator[tuple[str, Iterable[Block]]]:
    for study in report["validations"]:
        if study["arm"] == arm["label"]:
            yield f"Validation by people ({study['study']})", people_pages.blocks(study)
    yield "Harm", [*on_harm.harm(arm), *on_arms.reverse_against_forward(arm)]
    if arm["by_task"]:
        yield "Domains and tasks", on_harm.by_task(arm["by_task"], private=report["private"])
    if arm["quality"]:
        yield "Quality and refusals", quality.blocks(arm["quality"], arm)
    if arm["features"]:
        yield "Other differences", features.blocks(arm["features"], arm)
    yield "Examples", on_harm.examples(arm)
