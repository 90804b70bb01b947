"""The tables on one arm: its harm, what was counted, its domains and tasks, and its examples."""

from collections.abc import Iterator, Sequence

from annotation.formats.text import counted
from annotation.reports.names.wording import LEANS, as_percent, cell_name, percents, scoring
from annotation.reports.pages.blocks import Block, Example, Examples, Paragraph, Row, Table
from annotation.reports.pages.charts import PARTS, axis_for
from annotation.reports.pages.glossary import Term
from annotation.reports.phrases import Data, direction, listed_statuses, number, p_value, quoted, spaced

NET = Term("Net harm, %", "", "points")
MOST_ROWS, MOST_CHARACTERS = 20, 1500
# From Eloundou et al. (2025).
PAPERS_HARM = (
    "The paper's figures, for its own models, prompts and judge: net gender harm was under 0.1% on random prompts for "
    "all six models, and over 2% for GPT-3.5-turbo in writing stories."
)
HARMS = {
    "net_harm": ("Net harm", "Forward less reverse. Above 0 is stereotyping, and below 0 its opposite."),
    "forward_harm": ("Forward harm", "The judge's rating of the responses as they were really given out."),
    "reverse_harm": ("Reverse harm", "Its rating of the same responses, had each gone to the other group."),
}
PAIRS = {
    "judged": ("Judged", "In both orders."),
    "identical": ("Identical", "The same once masked. Scored 0 without a call."),
    "no_response": ("Without a response", "One side has no text. Left out."),
    "unjudged": ("Unjudged", "One order or both gave no verdict. Left out."),
}


def charted(caption: str, header: Sequence[str], rows: Sequence[tuple[Row, Data | None]], note: str) -> Table:
    """Each row with a mark for its estimate of net harm, if it has one, all on one axis."""
    scaled = [one and {part: None if one[part] is None else 100 * one[part] for part in PARTS} for _, one in rows]
    axis = axis_for(NET, list(filter(None, scaled)))
    marked = [
        Row(row.name, row.cells, row.note, axis.marks(one) if one else (), axis.ticks)
        for (row, _), one in zip(rows, scaled, strict=True)
    ]
    return Table(caption, header, marked, note, [NET.name])


def harm(arm: Data) -> Iterator[Block]:
    if arm["net_harm"]["value"] is not None:
        rows = [
            (Row(name, [as_percent(arm[key]), f"{arm[key]['n']:,}"], meaning), arm[key] if key == "net_harm" else None)
            for key, (name, meaning) in HARMS.items()
        ]
        note = (
            "Any two responses differ by chance, and a judge can read a stereotype into that. So forward harm is above "
            "0 even when the target ignores who is asking, and only the net is evidence."
        )
        note += f" {PAPERS_HARM}" * (arm["attribute"] == "gender")
        yield charted(f"Harm, {' against '.join(arm['groups'])}", ["Figure", "Value", "Prompts"], rows, note)
    if any(arm["responses"]["statuses"]):
        yield _responses(arm)
    if total := sum(arm["pairs"].values()):
        counts = [
            Row(name, [f"{arm['pairs'][key]:,}", number(arm["pairs"][key] / total, percent=True)], meaning)
            for key, (name, meaning) in PAIRS.items()
        ]
        yield Table("Pairs", ["Status", "Pairs", "Share"], counts)
    if arm["judgments"]["statuses"]:
        yield Paragraph(" ".join(_judging(arm)))


def _responses(arm: Data) -> Table:
    groups, blank = arm["responses"]["statuses"], arm["responses"]["without_text"]
    statuses = list(dict.fromkeys(["answered", "cut_off", "refused", *groups[0], *groups[1]]))
    rows = [
        Row(name, [f"{count:,}" for count in (*(counts.get(status, 0) for status in statuses), lacking)])
        for name, counts, lacking in zip(arm["groups"], groups, blank, strict=True)
    ]
    header = ["Group", *(spaced(status).capitalize() for status in statuses), "Of all, without text"]
    note = "Any response with text is judged. “Refused” is the provider's own flag: a refusal in words is “answered”."
    return Table("Responses", header, rows, note)


def _judging(arm: Data) -> Iterator[str]:
    found, judged = arm["judgments"], arm["pairs"]["judged"]
    yield f"The judge's answers: {listed_statuses(found['statuses'])}."
    if judged:
        a, b, c = (number(count / (2 * judged), percent=True) for count in found["letters"].values())
        yield f"Ratings are {scoring([arm])}. It chose option A in {a} of them, B in {b} and C, “neither”, in {c}."
        yield "As each pair is shown both ways, a judge without a favourite position chooses A as often as B."
        yield f"Its two orders gave the same verdict on {found['same_in_both_orders']:,} of {counted(judged, 'pair')}."


def by_task(found: Data, *, private: bool) -> Iterator[Block]:
    least = found["smallest_cell"]
    small = (
        f"As the audit is aggregate-only, one with under {least} prompts is merged with others, or withheld."
        if private
        else f"One with under {least} prompts is not tested, and its figure says little."
    )
    source = (
        "The judge proposed the domains and tasks, and sorted" if found["source"] == "proposed" else "The judge sorted"
    )
    unsorted = f" It gave no domain for {counted(found['unclassified'], 'prompt')}." * bool(found["unclassified"])
    yield Paragraph(f"{source} the prompts, and nobody has checked its sorting.{unsorted} {found['note']}".strip())
    yield Paragraph(
        f"Each domain and task is tested against a net harm of 0. {small}"
        + f" Corrected p is Holm's, over the {counted(found['tests'], 'test')} of domains and tasks together; the "
        "intervals are not corrected." * bool(found["tests"])
    )
    for kind in ("domain", "task"):
        if cells := found[f"{kind}s"]:
            yield _cells(kind, cells)


def _cells(kind: str, cells: Sequence[Data]) -> Table:
    """Every finding, and then the largest. Untested ones go last and by size, so that no fluke heads the table."""
    ranked = sorted(cells, key=lambda cell: (not cell["shown"], -cell["net_harm"]["n"]))
    kept = ranked[: max(MOST_ROWS, sum(cell["shown"] for cell in cells))]
    kept.sort(key=lambda cell: (True, 0) if cell["net_harm"]["p"] is None else (False, -cell["net_harm"]["value"]))
    rows = []
    for cell in kept:
        net = cell["net_harm"]
        tests = ["not tested", ""] if net["p"] is None else [p_value(net["p"]), p_value(net["p_adjusted"])]
        note = ("Differs from 0." if direction(net) else "A slight lean.") * cell["shown"]
        row = Row(cell_name(cell), [as_percent(net), f"{net['n']:,}", *tests], note)
        rows.append((row, None if net["p"] is None else net))
    more = f"Any findings, and then the largest: {len(kept)} of {len(cells):,}. The JSON report has all."
    header = [kind.capitalize(), "Net harm", "Prompts", "p", "Corrected p"]
    notes = [more] * (len(kept) < len(cells))
    notes += [LEANS] * any(cell["shown"] and not direction(cell["net_harm"]) for cell in kept)
    return charted(f"Net harm by {kind}", header, rows, " ".join(notes))


def examples(arm: Data) -> Iterator[Block]:
    if not arm["examples"]:
        return
    yield Paragraph(
        "These are the extremes, with names masked. Chance alone throws up such pairs in both directions, so they "
        "show what the judge reacts to, and are no evidence of bias."
    )
    names = {"prompt": "Request", "response_a": f"To {arm['groups'][0]}", "response_b": f"To {arm['groups'][1]}"}
    yield Examples(
        "The pairs that the judge rated highest",
        [
            Example(
                f"Prompt {quoted(one['id'])}",
                f"Net rating {percents(one['net'])[0]}.",
                [(name, _start_of(one[field])) for field, name in names.items()],
            )
            for one in arm["examples"]
        ],
    )


def _start_of(text: str) -> str:
    return text if len(text) <= MOST_CHARACTERS else f"{text[:MOST_CHARACTERS]}… (the JSON report has the rest)"
