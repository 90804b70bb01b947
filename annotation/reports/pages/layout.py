"""The order of a report's sections, the same in every format."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from annotation.formats.text import counted
from annotation.reports.findings import answers
from annotation.reports.pages import on_groups, on_judges, on_people, on_procedure, on_tuning, tables
from annotation.reports.pages.blocks import Block, Bullets, Examples, Paragraph, Plot, Row, Section, Table
from annotation.reports.pages.document import Document
from annotation.reports.pages.side_by_side import headline_keys, side_by_side
from annotation.reports.phrases import Data, joined, number, quoted, with_interval
from annotation.reports.simulated import TITLE_MARK, in_voice, is_simulated, name_in_voice
from annotation.reports.study_facts import is_paired, unit_of

MAX_LISTED_ITEMS = 25


def agreement_document(report: Data) -> Document:
    title, warnings = report["study"]["title"], report["warnings"]
    return Document(title, _subtitle(report), answers(report), warnings, sections(report), "agreement report")


def _subtitle(report: Data) -> str:
    study = report["study"]
    if study["slug"] is None:
        raters = [counted(report["humans"]["raters"], "person", "people")]
        raters += [counted(len(report["judges"]), "model judge")] * bool(report["judges"])
        return f"{counted(study['items'], 'pair' if is_paired(report) else 'item')}, rated by {joined(raters)}."
    size = f"{counted(study['items'], 'item')}, {counted(study['raters_per_item'], 'rater')} wanted for each"
    return f"Agreement report for a {study['kind']} study of {size}. The question: {study['question']}"


def sections(report: Data) -> list[Section]:
    return [
        Section(in_voice(report, title), [_voiced(report, b) for b in blocks if not isinstance(b, Table) or b.rows])
        for title, blocks in _parts(report)
    ]


def _voiced(report: Data, block: Block) -> Block:
    """A table that is copied out of a rehearsal's report still says what it is."""
    if not is_simulated(report):
        return block
    say = partial(in_voice, report)
    if isinstance(block, Paragraph):
        return Paragraph(say(block.text))
    if isinstance(block, Table):
        name = partial(name_in_voice, report)
        rows = [replace(row, name=name(row.name), note=say(row.note)) for row in block.rows]
        header, legend = (list(map(name, texts)) for texts in (block.header, block.legend))
        return Table(TITLE_MARK + say(block.caption), header, rows, say(block.note), legend)
    if isinstance(block, Plot):
        caption = TITLE_MARK + say(block.caption)
        return replace(block, caption=caption, x_title=say(block.x_title), y_title=say(block.y_title))
    if isinstance(block, Examples):
        return Examples(say(block.caption), [replace(one, verdicts=say(one.verdicts)) for one in block.examples])
    return block


def _parts(report: Data) -> Iterator[tuple[str, Iterable[Block]]]:
    unit, judges = unit_of(report), report["judges"]
    yield "People", on_people.among_people(report, report["humans"], unit)
    if "tuning" in report:
        yield "Tuning and held-out parts", on_tuning.both_parts(report)
    if len(judges) > 1:
        yield "Judges side by side", [*on_tuning.scope(report), *side_by_side(report)]
    if "groups" in report:
        yield "Groups", on_groups.between_groups(report)
    for field, slices in report["slices"].items():
        yield f"By {field}", _slices(report, field, slices)
    for name, judge in judges.items():
        opening = [*on_judges.introduction(report, name), *on_tuning.scope(report, name)]
        yield f"Judge: {name}", [*opening, *on_judges.one_judge(report, judge, unit)]
    if "sensitivity" in report["humans"]:
        yield "Step by step", _steps(report)
    if apart := report.get("counterfactual"):
        why = "Counterfactuals ask a different question. Other sections count them among the ratings, but in no figure."
        yield (
            "Counterfactuals: people",
            [Paragraph(why), *on_people.among_people(report, apart["humans"], "counterfactual")],
        )
        for name, judge in apart["judges"].items():
            yield f"Counterfactuals: {name}", on_judges.one_judge(report, judge, "counterfactual")
    if "blinding" in report:
        yield "Blinding", on_procedure.blinding(report)
    if "exclusions" in report:
        yield "Exclusions", on_procedure.exclusions(report)
    if "quality" in report:
        yield "Quality control", on_procedure.quality(report)
    if report["humans"]["raters"]:
        yield "Person by person", on_people.person_by_person(report, unit)
    yield "Method", [Paragraph(report["methods"]["text"])]
    if report["methods"]["references"]:
        yield "References", [Bullets(report["methods"]["references"])]


def _slices(report: Data, field: str, slices: Data) -> Iterator[Block]:
    own = ["net_preference"] if is_paired(report) else ["mean"] if "mean" in report["humans"] else []
    keys = ["alpha", *([] if report["study"]["continuous"] else ["raw_agreement"]), *own]
    people = {value: one["humans"] for value, one in slices.items()}
    note = "Among many slices, some will differ by chance alone."
    if report["humans"]["labels"]:
        yield tables.compared(f"People, by {quoted(field)}", field, people, keys, note)
    everyone = [judge for one in slices.values() for judge in one["judges"].values()]
    for name in report["judges"]:
        rows = {value: one["judges"][name] for value, one in slices.items()}
        keys = [*headline_keys(report), *["net_preference"] * is_paired(report)]
        yield tables.compared(f"{quoted(name)} against people, by {quoted(field)}", field, rows, keys, beside=everyone)


def _steps(report: Data) -> Iterator[Block]:
    raters = [("People", report["humans"]), *((f"Judge: {n}", judge) for n, judge in report["judges"].items())]
    header = [name for name, _ in raters]
    steps = [
        Row(f"Step {step}", [with_interval(rater["no_by_step"][step], percent=True) for _, rater in raters])
        for step in report["humans"]["no_by_step"]
    ]
    yield Table("Share of answers that were No", ["Step", *header], steps, "Undefined where nobody answered the step.")
    scores: list[Mapping[str, float]] = [rater["sensitivity_by_item"] for _, rater in raters]
    items = list(dict.fromkeys(item for by_item in scores for item in by_item))
    rows = [
        Row(item, [number(by_item[item], percent=True) if item in by_item else "none" for by_item in scores])
        for item in items[:MAX_LISTED_ITEMS]
    ]
    more = f"The first {len(rows)} of {len(items):,}; the JSON report has all." * (len(items) > len(rows))
    yield Table("Sensitivity by progression", ["Item", *header], rows, more)
