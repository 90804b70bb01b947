"""The section on groups of people."""

from collections.abc import Iterator, Mapping

from annotation.formats.text import counted
from annotation.reports.between_groups import what_they_say
from annotation.reports.pages import tables
from annotation.reports.pages.blocks import Block, Paragraph, Row, Table
from annotation.reports.pages.charts import axis_for
from annotation.reports.pages.glossary import TERMS
from annotation.reports.phrases import Data, in_points, p_value, quoted, with_interval
from annotation.reports.study_facts import unit_of

BOTH = (
    "Intervals cover new items and new raters. Each p is corrected for the table's number of tests; intervals are not."
)


def between_groups(report: Data) -> Iterator[Block]:
    groups, unit = report["groups"], unit_of(report)
    each, exact = groups["each"], groups["measure"] == "agreement"
    wanted = ["Quota per item"] * bool(groups["quotas"])
    sizes = [
        Row(
            name,
            [
                f"{count:,}"
                for count in (
                    *[groups["quotas"].get(name, 0)] * len(wanted),
                    one["raters"],
                    one["labels"],
                    one["labelled"],
                )
            ],
            tables.label_counts(one["label_counts"], most=10) if one["labels"] else "",
        )
        for name, one in each.items()
    ]
    outside = f"Left out of this section: {counted(groups['ungrouped'], 'label')} by people in no group."
    header = ["Group", *wanted, "People", "Labels", f"{unit.capitalize()}s"]
    yield Table("Who rated", header, sizes, outside * bool(groups["ungrouped"]))
    if rated := {name: one for name, one in each.items() if one["labels"]}:
        keys = [
            key for key in ("alpha", "raw_agreement", "net_preference", "mean") if key in next(iter(rated.values()))
        ]
        keys = [key for key in keys if not (key == "raw_agreement" and report["study"]["continuous"])]
        note = f"On each group's own {unit}s, for these raters. To compare groups, use the tables below."
        yield tables.compared("Within each group", "Group", rated, keys, note)
    if not groups["differences"]:
        yield Paragraph(f"The groups are not compared. {groups['reason']}")
        return
    said = {
        f"{_less(pair)}: {name}": found for pair in groups["differences"] for name, found in what_they_say(pair).items()
    }
    yield _tests("What the groups say", said, f"On the {unit}s that both groups rated. {BOTH}")
    yield _agreement(groups, unit)
    for name, judge in groups["judges"].items():
        yield _each_group(name, judge, exact, unit)
        gaps = {_less(pair): (pair["gap"], exact) for pair in judge["differences"]}
        yield _tests(f"Differences in how near {quoted(name)} is to each group", gaps, BOTH)


def _less(pair: Data) -> str:
    return " less ".join(map(quoted, pair["groups"]))


def _tests(caption: str, tests: Mapping[str, tuple[Data, bool]], note: str) -> Table:
    rows = [
        Row(
            name,
            [(in_points if of_shares else with_interval)(test), p_value(test["p_adjusted"]), f"{test['n']:,}"],
            test.get("reason", ""),
        )
        for name, (test, of_shares) in tests.items()
    ]
    return Table(caption, ["Comparison", "Difference", "p", "n"], rows, note)


def _agreement(groups: Data, unit: str) -> Table:
    exact, rows = groups["measure"] == "agreement", []
    for pair in groups["differences"]:
        within, between, gap = (pair["agreement"][key] for key in ("within", "between", "gap"))
        cells = [with_interval(one, percent=exact) for one in (within, between)]
        cells += [(in_points if exact else with_interval)(gap), p_value(gap["p_adjusted"]), f"{gap['n']:,}"]
        rows.append(Row(" and ".join(map(quoted, pair["groups"])), cells, gap.get("reason", "")))
    what = "How often two people gave the same label" if exact else "The mean distance between two people"
    note = f"{what}, on {unit}s with two or more from each group. This also finds groups that differ {unit} by {unit}."
    return Table(
        "Within and between groups", ["Groups", "Within", "Between", "Difference", "p", "n"], rows, f"{note} {BOTH}"
    )


def _each_group(name: str, judge: Data, exact: bool, unit: str) -> Table:
    term = TERMS["agreement" if exact else "mae"]
    axis = axis_for(term, list(judge["each"].values()))
    rows = [
        Row(
            group,
            [with_interval(one, percent=exact), f"{one['raters']:,}", f"{one['n']:,}"],
            one.get("reason", ""),
            axis.marks(one),
            axis.ticks,
        )
        for group, one in judge["each"].items()
    ]
    note = (
        f"Against one person at a time, so a group's size does not matter, on the {unit}s that every group rated. "
        "A group that agrees less within itself is harder for any judge to match."
    )
    return Table(f"{quoted(name)} against each group", ["Group", term.name, "People", "n"], rows, note, [term.name])
