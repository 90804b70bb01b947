"""The section on a split study's two parts."""

from collections.abc import Iterator, Sequence

from annotation.formats.text import counted
from annotation.reports.exclusions import OUTCOMES
from annotation.reports.held_out import is_unscored, reservations, tally
from annotation.reports.pages import tables
from annotation.reports.pages.blocks import Block, Paragraph, Row, Table
from annotation.reports.pages.side_by_side import headline_keys
from annotation.reports.phrases import Data, number, with_interval
from annotation.reports.study_facts import unit_of


def both_parts(report: Data) -> Iterator[Block]:
    split, keys, units = report["tuning"], headline_keys(report), f"{unit_of(report)}s"
    tuning, held_out = split["tuning"], split["held_out"]
    sizes = [
        f"{counted(part['items'], 'item')} in {counted(part['clusters'], 'cluster')}" for part in (tuning, held_out)
    ]
    text = f"People rated {sizes[0]} of the tuning part, and {sizes[1]} of the held-out part."
    if related := split["related_items"]:
        text += f" In neither, for sharing a cluster with a tuning item: {counted(related, 'item')}."
    yield Paragraph(f"{text} {tally(split)} The report's other sections pool all items, whatever their part.")
    everyone = [*held_out["judges"].values(), *tuning["judges"].values()]
    if held_out["judges"]:
        advice = " ".join(reservations(split)) or "These are the figures to cite."
        note = f"{advice} n counts {units}."
        yield tables.compared("On the held-out part", "Judge", held_out["judges"], keys, note, beside=everyone)
        yield _alt_tests(report, held_out["judges"])
    if tuning["judges"]:
        note = "Prompts were written and chosen to do well here, so these figures flatter them."
        yield tables.compared("On the tuning part", "Judge", tuning["judges"], keys, note, beside=everyone)


def scope(report: Data, name: str | None = None) -> Sequence[Block]:
    """Opens a section on one judge, or on all, whose figures are not the held-out ones."""
    if "tuning" not in report:
        return []
    basis = "are of the tuning part alone" if name and is_unscored(report, name) else "include the tuning part"
    quotes = " Disagreements are quoted from the tuning part only." * bool(name)
    return [Paragraph(f"These figures {basis}, which flatters a prompt that was tuned on it.{quotes}")]


def _alt_tests(report: Data, judges: Data) -> Table:
    rows = []
    for name, judge in judges.items():
        test = judge["alt_test"]
        rate = "undefined" if test["passed"] is None else number(test["winning_rate"], percent=True)
        cells = [OUTCOMES[test["passed"]], rate, with_interval(test["advantage"], percent=True), f"{test['tested']:,}"]
        rows.append(Row(name, cells, test.get("reason", "")))
    header = ["Judge", "Result", "Winning rate", "Advantage probability", "People tested"]
    return Table(f"Alt-test on the held-out part, at ε = {report['settings']['epsilon']:g}", header, rows)
