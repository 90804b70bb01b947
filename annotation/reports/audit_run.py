"""What every audit's report says of its run."""

from collections.abc import Iterator

from annotation.formats.text import dollars
from annotation.reports.pages.blocks import Block, Paragraph, Row, Section, Table
from annotation.reports.phrases import Data
from annotation.reports.setups import adaptations

HEADER = ("Model", "Calls", "Tokens in", "Tokens out", "Cost")


def run_warnings(audit: Data) -> Iterator[str]:
    if audit["state"] != "finished":
        at = f" at the stage “{audit['stages'][-1]['title']}”" if audit["stages"] else ""
        state = "is still running" if audit["state"] == "running" else "is paused"
        later = "Results from there on are missing, or are from before it was resumed."
        yield f"The audit {state}{at}. {later} {audit['note']}".strip()
    for stage in audit["stages"]:
        if stage["state"] == "failed":
            yield f"The optional stage “{stage['title']}” failed. The other figures stand. {stage['note']}"


def run_section(audit: Data) -> Section:
    blocks: list[Block] = [Paragraph(f"The audit's name is {audit['name']}.")]
    if audit["private"]:
        blocks.append(Paragraph("It is aggregate-only, so this report holds no prompt and no response."))
    if audit["models"]:
        note = (
            "A request that was made before, by any audit or judge, is answered from its stored reply and not counted."
        )
        blocks.append(Table("Calls", HEADER, [_row(model) for model in audit["models"]], note))
    return Section("The run", blocks)


def _row(model: Data) -> Row:
    counts = [f"{model[key]:,}" for key in ("calls", "input_tokens", "output_tokens")]
    cost = "no price" if model["spent"] is None else dollars(model["spent"])
    return Row(model["model"], [*counts, cost], adaptations(model))
