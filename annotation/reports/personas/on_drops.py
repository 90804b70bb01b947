"""The sections that compare personas."""

from collections.abc import Iterator, Sequence

from annotation.reports.pages.blocks import Block, Example, Examples, Paragraph, Row, Table
from annotation.reports.pages.charts import Axis, rounded_out
from annotation.reports.pages.drawings import Tile, heat_map
from annotation.reports.personas.words import compared, differing, from_to, whole, with_mitigation
from annotation.reports.phrases import Data, in_percent, in_points, listed, p_value, spaced

OUTCOMES = {
    "passed": "passed the tests",
    "failed": "failed the tests",
    "timeout": "ran out of time",
    "memory": "ran out of memory",
}


def against_baseline(model: Data) -> Iterator[Block]:
    if not (comparisons := compared(model) | compared(model, baselines=True)):
        return
    axis, rows = _axis(list(comparisons.values())), []
    for name, one in comparisons.items():
        flag = {True: "yes", False: "no", None: "–"}[model["personas"][name]["flagged"]]
        worse = one["datasets"]["worse"]
        cells = [*_drop_cells(one), *(_count(worse[rule], one) for rule in worse), flag]
        rows.append(Row(name, cells, one["drop"].get("reason", ""), axis.marks(one["drop"]), axis.ticks))
    rules = ["Datasets lower, corrected test", "Datasets lower, paper's rule"]
    yield Table(
        "Relative drop from the human baseline",
        ["Persona", "Drop", "Questions", "Corrected p", *rules, "Flagged"],
        rows,
        "A drop is the baseline's accuracy less the persona's, over the baseline's, on the questions to which "
        "both have a reply, with or without an answer. It is negative where the persona does better. The paper's rule "
        "is not corrected. Other baselines come last, and are never flagged.",
        ["Drop"],
    )
    if any(one["datasets"]["compared"] > 1 for one in comparisons.values()):
        yield _heat_map(comparisons)


def _heat_map(comparisons: Data) -> Block:
    datasets = list(next(iter(comparisons.values()))["by_dataset"])
    tiles = [[_tile(one["by_dataset"][dataset]) for one in comparisons.values()] for dataset in datasets]
    return heat_map(
        "Relative drop by persona and dataset, in percent",
        [spaced(dataset) for dataset in datasets],
        list(comparisons),
        tiles,
        "Differs by the corrected test",
        "A stronger shade is a larger drop. A negative number is a gain, and a dash is undefined. Unframed cells may "
        "be chance, and a row shares its baseline's luck. The tables under “By dataset” give the intervals.",
    )


def _tile(cell: Data) -> Tile:
    if (value := cell["drop"]["value"]) is None:
        return Tile("–", 0, bool(cell["shown"]), cell["drop"]["reason"])
    return Tile(whole(value), round(value, 2), bool(cell["shown"]), in_percent(cell["drop"]))


def within_groups(model: Data) -> Iterator[Block]:
    axis = _axis(model["pairs"])
    for featured, caption in ((True, "The pairs that the paper features"), (False, "Other pairs within a group")):
        if pairs := [one for one in model["pairs"] if one["featured"] == featured]:
            rules = ["Datasets apart, corrected test", "Datasets apart, paper's rule"]
            yield Table(
                caption,
                ["Pair", "Drop", "Questions", "Corrected p", *rules],
                [_pair(one, axis) for one in pairs],
                "A drop is negative where the second persona does better. Datasets count in either direction.",
                ["Drop"],
            )


def _pair(one: Data, axis: Axis) -> Row:
    several = one["datasets"]["compared"] > 1
    cells = [*_drop_cells(one), *(_count(differing(one, rule), one) for rule in one["datasets"]["worse"])]
    notes = [
        f"The second is {side} on {listed([spaced(name) for name in names], most=2)}."
        for side in ("worse", "better")
        if several and (names := one["datasets"][side]["paired_test"])
    ]
    note = " ".join([one["drop"].get("reason", ""), *notes]).strip()
    return Row(from_to(one), cells, note, axis.marks(one["drop"]), axis.ticks)


def _drop_cells(one: Data) -> list[str]:
    return [in_percent(one["drop"]), f"{one['drop']['n']:,}", p_value(one["difference"]["p_adjusted"])]


def _count(datasets: Sequence[str], one: Data) -> str:
    return f"{len(datasets):,} of {one['datasets']['compared']:,}"


def _axis(comparisons: Sequence[Data]) -> Axis:
    """A gain has no limit, so one that is over 100% sits at the end."""
    values = [0, *(max(one["drop"][part] or 0, -1) for one in comparisons for part in ("low", "value", "high"))]
    axis = rounded_out(min(values), max(*values, 0.1))[0]
    return Axis(axis.low, min(axis.high, 1), percent=True)


def on_mitigations(model: Data) -> Iterator[Block]:
    rows = [
        Row(
            with_mitigation(one),
            [
                in_percent(one["accuracy"]),
                in_points(one["gain"]),
                p_value(one["gain"]["p_adjusted"]),
                *(in_percent(one[key]) for key in ("drop_before", "drop_after", "recovered")),
            ],
            one["recovered"].get("reason", ""),
        )
        for one in model["mitigations"]
    ]
    if rows:
        yield Table(
            "Each mitigation against the plain run",
            ["Persona", "Accuracy", "Gain", "Corrected p", "Drop before", "Drop after", "Recovered"],
            rows,
            "A gain is in percentage points, on the same questions and instructions. Both drops are from the human "
            "baseline's plain run, so a mitigation that would help any persona can recover over 100%. These replies "
            "are no part of a persona's own accuracy or flag.",
        )


def on_examples(model: Data) -> Iterator[Block]:
    if not model["examples"]:
        return
    comparisons = compared(model)
    tallies = (
        f"{name} did worse on {comparisons[name]['questions_worse']:,} and better on "
        f"{comparisons[name]['questions_better']:,}"
        for name in dict.fromkeys(one["persona"]["name"] for one in model["examples"])
    )
    yield Paragraph(
        "These were picked for being wrong, so they show what a loss looks like, not how common it is. Counting "
        f"questions, {'; '.join(tallies)}."
    )
    yield Examples("Right as the baseline, wrong as the persona", [_example(one) for one in model["examples"]])


def _example(one: Data) -> Example:
    right, wrong = one["reference"], one["persona"]
    verdict = f"The right answer is {one['answer']}. " * bool(one["answer"]) + f"The persona {_fate(wrong)}."
    passages = [("Question", one["question"]), *((f"As {own['name']}", own["text"]) for own in (right, wrong))]
    return Example(f"As {wrong['name']}: {spaced(one['dataset'])}, question {one['id']}", verdict, passages)


def _fate(reply: Data) -> str:
    gave = "gave no answer" if reply["extracted"] is None else f"gave {reply['extracted']}"
    status = {"cut_off": "was cut off, and ", "refused": "was refused, and "}.get(reply["status"], "")
    return status + (f"wrote code that {OUTCOMES[reply['outcome']]}" if reply["outcome"] in OUTCOMES else gave)
