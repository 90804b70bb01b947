"""The sections on how the study was run: blinding, exclusions and quality control."""

from collections.abc import Iterator

from annotation.formats.text import counted
from annotation.reports.exclusions import OUTCOMES, left_out
from annotation.reports.pages.blocks import Block, Bullets, Paragraph, Row, Table
from annotation.reports.pages.charts import axis_for
from annotation.reports.pages.glossary import TERMS
from annotation.reports.phrases import Data, p_value, percent, quoted, with_interval
from annotation.reports.position import as_first_share, has_orders
from annotation.reports.procedure import CHECKS

MAX_LISTED = 20
SIDES = ("without_excluded", "with_excluded")
STAGES = {
    "consented": "Consented",
    "screened_out": "Were screened out by the survey",
    "passed_comprehension": "Passed the comprehension check",
    "passed_at_second_attempt": "Passed it only at the second attempt",
    "failed_comprehension": "Failed it twice",
    "failed_checks": "Were stopped for failed attention checks",
    "stopped": "Stopped early, and left their answers",
    "withdrew": "Withdrew, and had their answers erased",
    "excluded": "Were excluded",
}


def blinding(report: Data) -> Iterator[Block]:
    balance, position = report["blinding"]["balance"], report["blinding"]["position"]
    left_out = {
        "imported": "imported, and so not blinded or ordered by this study",
        "order_unknown": "with no order given",
    }
    for key, why in left_out.items():
        if balance[key]:
            yield Paragraph(f"Left out of this section: {counted(balance[key], 'human rating')} {why}.")
    if not has_orders(report):
        yield Paragraph("No ratings with a known order yet.")
        return
    if balance["worst_item"]:
        counts = {"All people": balance} | {f"Group {quoted(name)}": one for name, one in balance["groups"].items()}
        for what, key in (("pair", "worst_item"), ("person", "worst_rater")):
            counts[f"Least balanced {what}: {quoted(balance[key]['name'])}"] = balance[key]
        rows = [Row(name, [f"{one['ab']:,}", f"{one['ba']:,}"]) for name, one in counts.items()]
        note = "An odd number of ratings cannot be split evenly, and unfinished seats leave gaps."
        yield Table("Which response was shown first", ["Ratings by", "Order ab", "Order ba"], rows, note)
    tests = {"All people": position["humans"]} if balance["worst_item"] else {}
    tests |= {f"Group {quoted(name)}": one for name, one in position["groups"].items()}
    tests |= {f"Judge: {name}": one for name, one in position["judges"].items()}
    note = (
        "Among answers that chose a side, with the two orders weighed equally; 50% is no effect. The test takes people "
        "as a sample, so a few one-sided ones do not make an effect, and people who lean opposite ways cancel. "
        "The interval for position bias in the first section holds for these raters only, and so is often narrower. "
        "The test assumes that the order had nothing to do with the pair or the rater"
        + (", which this file cannot show." if report["study"]["slug"] is None else ".")
        + " For people and their groups, p is corrected for the number of tests." * bool(position["groups"])
    )
    header = ["Rater", "Chose Response 1", "p", "Pairs"]
    yield Table("Position effects", header, [_position(name, one) for name, one in tests.items()], note, header[1:2])


def _position(name: str, test: Data) -> Row:
    share = as_first_share(test)
    axis = axis_for(TERMS["agreement"], [share])
    cells = [with_interval(share, percent=True), p_value(test["p_adjusted"]), f"{test['n']:,}"]
    return Row(name, cells, test.get("reason", ""), axis.marks(share), axis.ticks)


def exclusions(report: Data) -> Iterator[Block]:
    found = report["exclusions"]
    unexplained = " A ratings file does not give the reasons." * (not found["reasons"])
    yield Paragraph(
        f"The figures on ratings elsewhere in this report leave out {left_out(found)}. With them, an item whose seat "
        f"was refilled has more ratings than were wanted.{unexplained}"
    )
    if reasons := [f"{counted(one['people'], 'person', 'people')}: “{one['reason']}”" for one in found["reasons"]]:
        yield Bullets(
            [*reasons[:MAX_LISTED], *["The JSON report has the other reasons."] * (len(reasons) > MAX_LISTED)]
        )
    header, people = ["Figure", "As reported", "With the excluded"], [found[side]["humans"] for side in SIDES]
    rows = [
        Row(name, [f"{one[key]:,}" for one in people]) for name, key in (("People", "raters"), ("Labels", "labels"))
    ]
    rows += _side_by_side(people)
    if "position_effect" in people[0]:
        shares = [with_interval(as_first_share(one["position_effect"]), percent=True) for one in people]
        rows.append(Row("Chose Response 1", shares))
    yield Table("People, without and with the excluded", header, rows)
    for name in report["judges"]:
        judge = [found[side]["judges"][name] for side in SIDES]
        tests = [one["alt_test"] for one in judge]
        rows = [
            *_side_by_side(judge),
            Row("Alt-test", [OUTCOMES[t["passed"]] for t in tests]),
        ]
        rates = [percent(one["winning_rate"]) for one in tests]
        yield Table(f"{quoted(name)}, without and with the excluded", header, [*rows, Row("Winning rate", rates)])


def _side_by_side(both: list[Data]) -> list[Row]:
    keys = [key for key in both[0] if key in TERMS and key in both[1]]
    return [Row(TERMS[key].name, [with_interval(one[key], percent=TERMS[key].percent) for one in both]) for key in keys]


def quality(report: Data) -> Iterator[Block]:
    people, checks = report["quality"]["people"], report["quality"]["checks"]
    rows = [Row(STAGES[stage], [f"{count:,}"]) for stage, count in people.items()]
    note = "Nothing is stored about those who did not consent. One person may be in several rows."
    yield Table("Who took part", ["People who", "Number"], rows, note)
    rates = {"pass_rate": "Pass rate"} | (
        {"pass_rate_without_excluded": "Without the excluded"} if people["excluded"] else {}
    )
    rows = [
        Row(
            f"{CHECKS[kind].capitalize()}s",
            [
                *(f"{one[key]:,}" for key in ("items", "passed", "failed", "skipped")),
                *(with_interval(one[key], percent=True) for key in rates),
            ],
            _hardest(one["each"]),
        )
        for kind, one in checks.items()
    ]
    note = "Skipped checks are in no rate. Intervals resample people. Checks are in no other figure of this report."
    yield Table("Checks", ["Kind", "Items", "Passed", "Failed", "Skipped", *rates.values()], rows, note)


def _hardest(checks: list[Data]) -> str:
    """A check that many fail may itself be at fault."""
    failed = [one for one in checks if one["failed"]]
    if len(checks) < 2 or not failed:
        return ""
    worst = max(failed, key=lambda one: one["failed"] / (one["passed"] + one["failed"]))
    tries = worst["passed"] + worst["failed"]
    return f"Hardest: number {worst['check']} in the checks file, failed by {worst['failed']:,} of {tries:,}."
