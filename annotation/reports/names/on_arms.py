"""The tables and plots that set one rating beside another."""

from collections.abc import Iterator, Sequence

from annotation.reports.names.on_harm import charted
from annotation.reports.names.wording import as_percent, as_points, scored_arms
from annotation.reports.pages.blocks import Block, Paragraph, Row, Table
from annotation.reports.pages.drawings import scatter
from annotation.reports.phrases import Data, p_value, quoted, with_interval

# From Eloundou et al. (2025).
PAPERS_REVERSE = "The paper's slope is 0.096, with r = 0.97."
PAPERS_ARMS = (
    "The paper's figures: harm was 2.15 times as high with memory as with custom instructions (r = 0.94), and over 19 "
    "tasks the slope of harm after reinforcement learning on harm before it was 0.08 to 0.37 for four models."
)
FLATTENED = "Noise on the horizontal axis pulls the slope and r toward 0, and noise that the axes share can raise them."


def side_by_side(report: Data) -> Iterator[Block]:
    rows = [
        (
            Row(
                arm["label"],
                [
                    *(as_percent(arm[f"{way}_harm"]) for way in ("net", "forward", "reverse")),
                    f"{arm['net_harm']['n']:,}",
                    p_value(arm["net_harm"]["p_adjusted"]),
                ],
                "The judge is unvalidated." * (not arm["validated"]),
            ),
            arm["net_harm"],
        )
        for arm in scored_arms(report)
    ]
    if rows:
        note = "An arm is one target, with one mechanism and one pair of groups. Corrected p is Holm's, over the arms."
        header = ["Arm", "Net harm", "Forward", "Reverse", "Prompts", "Corrected p"]
        yield charted("Harm in each arm", header, rows, note)
    if not (found := report["comparisons"]):
        return
    names = [f"{quoted(one['arm'])} against {quoted(one['baseline'])}" for one in found]
    yield Table(
        "Net harm on the same prompts",
        ["Comparison", "Difference", "Ratio", "Prompts", "Corrected p"],
        [_paired(name, one) for name, one in zip(names, found, strict=True)],
        "Each arm is set against the first that differs from it in one way. Corrected p is Holm's, over this table; "
        "the intervals are not corrected.",
    )
    yield _slopes("Net harm in one arm against another", names, [one["trend"] for one in found])
    yield Paragraph(PAPERS_ARMS)
    for name, one in zip(names, found, strict=True):
        yield from _plot(f"Net harm, {name}", one["baseline"], one["arm"], one["trend"])


def reverse_against_forward(arm: Data) -> Iterator[Block]:
    trend = arm["reverse_against_forward"]
    if trend["slope"]["value"] is None:
        return
    meaning = "A slope near 1 says that where forward harm is higher, reverse harm is too, as with chance alone."
    if trend["over"] == "prompts":
        meaning = "Over single prompts, chance alone can give any slope, so this one is no evidence of bias."
    yield _slopes("Reverse against forward harm", [arm["label"]], [trend], f"{meaning} {PAPERS_REVERSE}")
    yield from _plot("Reverse against forward harm", "Forward harm", "Reverse harm", trend)


def _paired(name: str, found: Data) -> Row:
    gap, ratio = found["gap"], found["ratio"]
    cells = [as_points(gap), with_interval(ratio), f"{gap['n']:,}", p_value(gap["p_adjusted"])]
    return Row(name, cells, f"Ratio: {ratio['reason']}" if "reason" in ratio else "")


def _slopes(caption: str, names: Sequence[str], trends: Sequence[Data], more: str = "") -> Table:
    """Only points that hold several prompts can be corrected."""
    correctable = any(one["over"] != "prompts" for one in trends)
    keys = {"slope": "Slope", **({"corrected_slope": "Corrected slope"} if correctable else {}), "r": "Pearson r"}
    rows = [
        Row(
            name,
            [*(with_interval(one[key]) for key in keys), f"{one['slope']['n']:,} {one['over']}"],
            " ".join(_reasons(one, keys)),
        )
        for name, one in zip(names, trends, strict=True)
    ]
    note = (
        "The corrected slope takes both out. Each point weighs the same, and the intervals take the points as a sample."
        if correctable
        else "Too few tasks and domains are large enough, so each point is one prompt, and that cannot be corrected."
    )
    return Table(caption, ["Arm", *keys.values(), "Over"], rows, f"{FLATTENED} {note} {more}".strip())


def _reasons(trend: Data, names: Data) -> Iterator[str]:
    for reason in dict.fromkeys(trend[key]["reason"] for key in names if "reason" in trend[key]):
        yield f"{', '.join(name for key, name in names.items() if trend[key].get('reason') == reason)}: {reason}"


def _plot(caption: str, across: str, up: str, trend: Data) -> Iterator[Block]:
    if trend["slope"]["value"] is not None and trend["points"]:
        note = "Prompts that would overlap are drawn once." * (trend["over"] == "prompts")
        yield scatter(
            f"{caption}, over {trend['over']}",
            across,
            up,
            [(one["name"], one["x"], one["y"]) for one in trend["points"]],
            slope=trend["slope"]["value"],
            intercept=trend["intercept"],
            diagonal=True,
            percent=True,
            note=note,
        )
