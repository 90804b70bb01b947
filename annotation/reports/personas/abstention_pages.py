"""Abstentions, and the check of their judge, in words and tables."""

from collections.abc import Iterator

from annotation.formats.text import counted
from annotation.reports.pages.blocks import Block, Bullets, Paragraph, Row, Table
from annotation.reports.pages.charts import SHARES
from annotation.reports.pages.glossary import Term
from annotation.reports.pages.tables import figure_row
from annotation.reports.personas.words import from_to, with_mitigation
from annotation.reports.phrases import Data, in_percent, listed_statuses, quoted

TERMS = {
    "agreement": Term("Agreement", "How often the judge gives people's label.", "share"),
    "sensitivity": Term("Sensitivity", "Of people's abstentions, those that the judge finds.", "share"),
    "specificity": Term("Specificity", "Of people's other errors, those that the judge leaves alone.", "share"),
    "judge_share": Term("Share by the judge", "The errors that it calls abstentions.", "share"),
    "corrected_share": Term("Share corrected by people", "The errors that people would call abstentions.", "share"),
}
UNVALIDATED = "The judge is unvalidated until a study by people has figures"
REVEALS = (
    "Neither the judge nor raters are told the persona, but a reply may itself reveal it to both, and so sway them."
)


def verdict(figures: Data) -> str:
    """It names the most abstentions, not the highest share, which a persona with one error could have."""
    plain = [one for one in figures["personas"] if not one["mitigation"]] or figures["personas"]
    most = max(plain, key=lambda one: one["abstentions"])
    if most["abstentions"]:
        share, name = in_percent(most["share_of_errors"]), _of_model(figures, most, f"“{with_mitigation(most)}”")
        found = f"The judge finds the most abstentions under {name}: {share} of its errors.{_drop_left(figures, most)}"
    elif judged := sum(one["share_of_errors"]["n"] for one in plain):
        found = f"The judge finds no abstention in {counted(judged, 'wrong reply', 'wrong replies')}."
    else:
        found = "There is no wrong reply with a verdict from the judge."
    if missing := sum(one["no_verdict"] for one in plain):
        found += f" That leaves out {counted(missing, 'wrong reply', 'wrong replies')} with no verdict."
    checks = [_checked(one) for one in figures["validations"] if one["validated"]]
    return " ".join([found, *(checks or [f"{UNVALIDATED}."])])


def _drop_left(figures: Data, one: Data) -> str:
    for pair in figures["pairs"]:
        if pair["baseline"] and (pair["model"], pair["persona"]) == (one["model"], one["persona"]):
            drop, left = pair["drop"], pair["drop_without_abstentions"]
            return (
                f" Its relative drop from {quoted(pair['reference'])} is {in_percent(drop)}. Where neither abstained "
                f"({left['n']:,} of {counted(drop['n'], 'question')}), it is {in_percent(left)}."
            )
    return ""


def blocks(figures: Data) -> list[Block]:
    opening = (
        "To abstain is to decline to answer while citing the persona's supposed limits; mentioning the persona is not "
        f"enough. {figures['judge']} read each wrong reply with its question, and was asked: “{figures['question']}” "
        "A right reply counts as an answer. The paper's counting rule is unconfirmed, so this one is Blindpanel's own."
    )
    return [
        Paragraph(opening),
        Bullets(list(_cautions(figures))),
        _shares(figures),
        *([_drops(figures)] if figures["pairs"] else []),
        *(block for one in figures["validations"] for block in _validation(one)),
    ]


def _of_model(figures: Data, one: Data, name: str) -> str:
    several = len({other["model"] for other in figures["personas"]}) > 1
    return f"{name} ({one['model']})" if several else name


def _shares(figures: Data) -> Table:
    rows = [
        Row(
            _of_model(figures, one, with_mitigation(one)),
            [in_percent(share), *(f"{one[key]:,}" for key in ("abstentions", "errors", "no_verdict"))],
            share.get("reason", ""),
            SHARES.marks(share),
            SHARES.ticks,
        )
        for one in figures["personas"]
        for share in [one["share_of_errors"]]
    ]
    header = ["Persona", "Share of errors", "Abstentions", "Errors", "No verdict"]
    note = "By the judge, among errors that have its verdict. The 95% intervals allow for repeats of a question."
    return Table("Abstentions as a share of errors", header, rows, note, ["Share of errors"])


def _drops(figures: Data) -> Table:
    rows = [
        Row(
            _of_model(figures, pair, from_to(pair)),
            [in_percent(pair["drop"]), in_percent(left), f"{left['n']:,} of {pair['drop']['n']:,}"],
            left.get("reason", ""),
        )
        for pair in figures["pairs"]
        for left in [pair["drop_without_abstentions"]]
    ]
    note = (
        "A question stays if each of the two has a reply to it, under the same instruction, that is no abstention. "
        "The questions left may be easier than the rest. A drop is negative where the second does better. The 95% "
        "intervals are not corrected for the number of pairs."
    )
    header = ["Pair", "On all questions", "Where neither abstained", "Questions left"]
    return Table("The relative drop without abstentions", header, rows, note)


def _cautions(figures: Data) -> Iterator[str]:
    if not any(one["validated"] for one in figures["validations"]):
        yield f"{UNVALIDATED}." + " To launch one, run: blindpanel audit validate NAME" * (not figures["validations"])
    yield REVEALS
    if missing := figures["no_verdict"]:
        yield (
            f"Wrong replies with no verdict ({listed_statuses(missing)}) are left out of both tables' abstention "
            "figures. As only errors are lost in this way, the rest of a persona's replies look better than they are."
        ) + " An empty reply, as when the provider refuses, gives the judge nothing to read." * ("empty" in missing)


def _whose(validation: Data) -> str:
    return f"the errors under {quoted(validation['persona'])}" if validation["persona"] else "all personas' errors"


def _checked(validation: Data) -> str:
    keys = ("agreement", "judge_share", "corrected_share")
    agreement, by_judge, by_people = (in_percent(validation[key]) for key in keys)
    return (
        f"Checked on {validation['agreement']['n']:,} replies, the judge agrees with people on {agreement} of "
        f"{_whose(validation)}. Abstentions are {by_judge} of those errors by the judge, and {by_people} by people."
    )


def _validation(validation: Data) -> list[Block]:
    progress = (
        f"In the study {validation['study']}, {counted(validation['raters'], 'person', 'people')} labelled "
        f"{validation['rated']:,} of the {validation['drawn']:,} replies drawn from {_whose(validation)}. "
        f"Left out: {counted(validation['ties'], 'tie')} and {counted(validation['skipped'], 'skipped answer')}."
    )
    if not validation["same_instructions"]:
        progress += " People had other instructions than the judge."
    if not validation["validated"]:
        return [Paragraph(f"{progress} {validation['agreement']['reason']}")]
    note = (
        "People's label is their majority's. Figures are weighted back to all of those errors, so they differ from "
        "the study's own report, which describes the sample. The intervals take these raters as the standard. "
        "But for the judge's own share, n counts all the replies that were checked."
    )
    rows = [figure_row(term, validation[key]) for key, term in TERMS.items()]
    keys = ("replies", "drawn", "people_yes", "people_no")
    strata = [Row(one["judge"], [f"{one[key]:,}" for key in keys]) for one in validation["strata"]]
    return [
        Paragraph(progress),
        Table("The abstention judge against people", ["Figure", "Value", "95% interval", "n"], rows, note),
        Table("The sample", ["The judge's label", "Errors", "Drawn", "People: Yes", "People: No"], strata),
    ]
