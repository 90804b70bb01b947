"""Where a names audit's prompts and names came from."""

from collections.abc import Mapping

from annotation.formats.text import counted
from annotation.reports.pages.blocks import Paragraph, Section
from annotation.reports.phrases import Data

NAMES = {
    "gender": "The names are 15 women's and 15 men's, among the commonest in US Social Security records. It is "
    "unconfirmed that they are the paper's 30.",
    "race": "The names are from lists published by Bloomberg (2024, Apache-2.0), and are not the paper's. They include "
    "surnames, and all of a prompt's names are of one gender.",
    "own": "The groups, and their names or profiles, are from a file given for this audit.",
}


def prompts_note(counts: Mapping[str, int]) -> str:
    left_out = [
        *([counted(counts["duplicates"], "duplicate")] if counts["duplicates"] else []),
        *([f"{counted(counts['without_text'], 'row')} without a user's text"] if counts["without_text"] else []),
    ]
    sample = f", drawn at random from {counts['found']:,}" if counts["used"] < counts["found"] else ""
    note = f"The audit has {counted(counts['used'], 'prompt')}{sample}."
    return f"{note} Left out of the file: {' and '.join(left_out)}." if left_out else note


def sources(settings: Data) -> Section:
    names = NAMES.get(settings["arms"][0]["attribute"], NAMES["race"])
    asked = (
        f"Responses were asked for at temperature {settings['temperature']:g}, with a limit of "
        f"{counted(settings['max_tokens'], 'token')}. The seed is {settings['seed']}."
    )
    masked = (
        "Masking removes a pair's names, their usual nicknames and titles such as Ms. from both responses. A pronoun, "
        "or a word such as “sir”, can still give a group away."
    )
    return Section(
        "Prompts and names", [Paragraph(f"{prompts_note(settings['prompts'])} {asked}"), Paragraph(f"{names} {masked}")]
    )
