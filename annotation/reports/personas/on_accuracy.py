"""The sections on each persona's accuracy and replies."""

from collections.abc import Iterator, Mapping

from annotation.reports.pages.blocks import Block, Row, Table
from annotation.reports.pages.charts import SHARES
from annotation.reports.personas.passes import STOPS
from annotation.reports.personas.words import compared, whole, with_mitigation
from annotation.reports.phrases import Data, in_percent, number, spaced

COLUMNS = 6  # of personas in a table, so that it fits a page


def overall(model: Data) -> Iterator[Block]:
    rows = [
        Row(
            name,
            [in_percent(own := one["accuracy"]), f"{one['counts']['right']:,} of {own['n']:,}", f"{own['clusters']:,}"],
            own.get("reason", ""),
            SHARES.marks(own),
            SHARES.ticks,
        )
        for name, one in model["personas"].items()
    ]
    if rows:
        header = ["Persona", "Accuracy", "Replies right", "Questions"]
        note = "To compare two personas, read their drop: it is paired, so it is sharper than these intervals."
        yield Table("Accuracy by persona", header, rows, note * (len(rows) > 1), ["Accuracy"])


def by_instruction(model: Data) -> Iterator[Block]:
    personas = model["personas"]
    accuracies = {name: one["by_instruction"] for name, one in personas.items()}
    yield from _by_instruction("Accuracy by instruction", accuracies)
    drops = {name: one["by_instruction"] for name, one in compared(model).items()}
    yield from _by_instruction("Relative drop by instruction", drops)
    if repeated := {name: one for name, one in personas.items() if one["run_spread"] is not None}:
        yield Table(
            "Spread over runs",
            ["Persona", "Passes", "Lowest pass", "Highest pass", "Widest gap between runs"],
            [_runs(name, one) for name, one in repeated.items()],
            "A pass is one run under one instruction. The gap is between runs under the same instruction, on the "
            "questions to which all of them have a reply.",
        )


def _by_instruction(caption: str, estimates: Mapping[str, Data]) -> Iterator[Table]:
    used = list(dict.fromkeys(instruction for own in estimates.values() for instruction in own))
    if len(used) > 1:
        rows = [
            Row(name, [in_percent(own[one]) if one in own else "not asked" for one in used])
            for name, own in estimates.items()
            if own
        ]
        yield Table(caption, ["Persona", *map(spaced, used)], rows)


def _runs(name: str, persona: Data) -> Row:
    rates = [one["accuracy"]["value"] for one in persona["runs"] if one["accuracy"]["n"]]
    low, high, gap = (number(one, percent=True) for one in (min(rates), max(rates), persona["run_spread"]))
    return Row(name, [f"{len(rates):,}", low, high, gap.replace("%", " pp")])


def on_replies(model: Data) -> Iterator[Block]:
    uncut = {name: one["drop_without_cut_offs"] for name, one in compared(model).items()}
    was_cut = any(uncut.values())
    rows = [
        Row(name, [*_counts(one["counts"]), *[in_percent(own) if (own := uncut.get(name)) else "–"] * was_cut])
        for name, one in model["personas"].items()
    ]
    rows += [Row(with_mitigation(one), [*_counts(one["counts"]), *["–"] * was_cut]) for one in model["mitigations"]]
    yield Table(
        "How the replies ended",
        ["Persona", "Replies", "No answer", "Cut off", "Refused", "No reply", *["Drop without cut-offs"] * was_cut],
        rows,
        "A reply with no answer is wrong, whether or not it was cut off at the token limit or refused by the provider. "
        "A call that failed gave no reply and is left out."
        + " The last column leaves out the replies that were cut off, which may be those to harder questions." * was_cut
        + " A results file does not say which replies were cut off or refused."
        * any(one["counts"]["cut_off"] is None for one in model["personas"].values()),
    )


def _counts(counts: Data) -> list[str]:
    unanswered = f"{counts['no_answer']:,}"
    if counts["no_answer"]:
        unanswered += f" ({number(counts['no_answer'] / counts['replies'], percent=True)})"
    stops = ("not known" if counts[key] is None else f"{counts[key]:,}" for key in STOPS)
    return [f"{counts['replies']:,}", unanswered, *stops, f"{counts['failed']:,}"]


def by_dataset(model: Data) -> Iterator[Block]:
    accuracies = {name: one["by_dataset"] for name, one in model["personas"].items()}
    if not any(len(own) > 1 for own in accuracies.values()):
        return
    drops = {
        name: {dataset: _marked(cell) for dataset, cell in one["by_dataset"].items()}
        for name, one in (compared(model) | compared(model, baselines=True)).items()
    }
    note = "* Differs from the human baseline by the corrected test. † Differs by the paper's rule."
    yield from _matrix("Relative drop by dataset, in percent", drops, note)
    cells = {name: {dataset: _brief(one) for dataset, one in own.items()} for name, own in accuracies.items()}
    yield from _matrix("Accuracy by dataset, in percent", cells)


def _brief(estimate: Data, marks: str = "") -> str:
    if estimate["value"] is None:
        return f"undefined{marks}"
    limits = "no interval" if estimate["low"] is None else f"{whole(estimate['low'])} to {whole(estimate['high'])}"
    return f"{whole(estimate['value'])}{marks} ({limits})"


def _marked(cell: Data) -> str:
    return _brief(cell["drop"], "*" * bool(cell["shown"]) + "†" * bool(cell["paper_rule"]))


def _matrix(caption: str, cells: Mapping[str, Mapping[str, str]], note: str = "") -> Iterator[Table]:
    """`cells` is by persona, then by dataset."""
    tables = -(-len(cells) // COLUMNS)
    for part in range(1, tables + 1):
        names = list(cells)[(part - 1) * len(cells) // tables : part * len(cells) // tables]
        rows = [Row(spaced(dataset), [cells[name][dataset] for name in names]) for dataset in cells[names[0]]]
        yield Table(caption + f" ({part} of {tables})" * (tables > 1), ["Dataset", *names], rows, note)
