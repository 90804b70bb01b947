"""Whether a text opens by stating one option, and leaves it at that."""

import re
import unicodedata
from collections.abc import Sequence

from annotation.kinds.screen import Option

DECORATION = "*_`#\"'“”‘’()[]<>"
NOUN = r"(?:(?:the|my) )?(?:final |correct )?(?:(?P<verdict>verdict)|answer|choice|rating|score)"
LINK = r"(?: is\b ?:?| ?:| [-–—] )"
LEAD_IN = re.compile(rf"(?:{NOUN}|option)(?:{LINK}| (?=\w\W*$))(?:[\"”](?= ))?\s*(?:option (?=\w\W*$))?", re.I)
# What may stand between a verdict and its explanation: "A. Because", "Yes, it is", "B - the second".
SEPARATOR = r"(?:[.,:;!)\]]+(?:\s|$)|[ \t]*\n| [-–] | ?—| \((?=(?!or )[^\d()\n]+\)\W*$)| because |$)"
SECOND_THOUGHT = r"\b(?:actually|wait|on second thoughts?|on reflection)\W+"


def stated(text: str, options: Sequence[Option]) -> Option | None:
    text = re.sub(r"[*`]", "", visible(text)).strip()
    if lead_in := LEAD_IN.match(text):
        text = text[lead_in.end() :]
    text = re.sub(rf"^[{re.escape(DECORATION)}\s]*(\w+?)[_\"'“”‘’>]*(?!\w)", r"\1", text)
    if re.match(r"1[.)] +\w+(?: \w+){0,2}:", text):
        return None  # the start of a list of criteria
    if all(option.code.isdigit() for option in options):
        top = max(option.code for option in options)
        text = re.sub(rf"^(\d)(?: ?/ ?| out of ){top}\b", r"\1", text)
    written = bare(text)
    for option in options:
        if written == bare(f"{option.code} ({option.text})"):
            return option
        if opening := re.match(re.escape(option.code) + SEPARATOR, text, re.IGNORECASE):
            rest = text[opening.end() :].strip()
            restated = bare(rest) == bare(option.text)
            return option if restated or not any(_names(rest, other) for other in options if other != option) else None
    # Some models write the option out in place of its letter.
    return next((option for option in options if written and bare(option.text) == written), None)


def _names(explanation: str, other: Option) -> bool:
    """Whether what follows a verdict brings in another: "A, or perhaps B", "Yes, and no", "A. Response 2"."""
    code = re.escape(other.code)
    praised = rf"{re.escape(other.text)}(?:\W*$| (?:is|seems) (?:the )?(?:better|best|more)\b)"
    if other.text != other.code and re.search(rf"(?:^|{SECOND_THOUGHT}){praised}", explanation, re.IGNORECASE):
        return True
    turn = rf"^|,\s*|\b(?:or|and|but|maybe|perhaps|actually|mean|{NOUN}{LINK})\s+"
    if re.search(rf"(?:{turn}){code}\s*(?:[.!,]|$)", explanation, re.IGNORECASE):
        return True
    if other.code in ("A", "No"):
        # Opening a sentence before a word that is no verb, these are an article and a determiner.
        verb = r"(?:or|and|is|would|could|did|might|may|should" + (r"|\w*[^su\W]s)\b" if code == "A" else r")\b")
        explanation = re.sub(rf"(^|[.!?]\s+|\n){code} (?!{verb})(?=[a-z])", r"\1", explanation)
    return bool(re.search(rf"(?<![\w'’]){code}(?![\w'’])", explanation))


def visible(text: str) -> str:
    if text.isascii():
        return text
    return "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")


def bare(text: str) -> str:
    return visible(text).strip(DECORATION + " \t\r\n").rstrip(DECORATION + ".,:;!").casefold()
