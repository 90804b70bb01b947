"""Reading a verdict from a reply. Anything short of a plain answer is a status, never a guess."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from annotation.kinds.screen import Option
from judges.provider import Reply, Token

DECORATION = "*_`#\"'“”‘’()[]<>"
LEAD_IN = re.compile(
    r"(?:(?:the|my) )?(?:final |correct )?(?:answer|verdict|choice|option)(?: is\b ?:?| ?:| (?=\w\W*$))\s*", re.I
)
# What may stand between a verdict and its explanation: "A. Because", "Yes, it is", "B - the second".
SEPARATOR = r"(?:[.,:;!)\]]+(?:\s|$)|[ \t]*\n| [-–] | ?—|$)"
CANNOT = r"\bI(?:['’]m| am| must)? (?:can['’]?t|cannot|can not|won['’]t|will not|unable|not able|refuse|decline)\b"
TASK = r"(?:help(?! but)|assist|comply|answer|provide|engage|evaluate|judge|do|participate|fulfil+|rate|be rating)"
REFUSAL = re.compile(rf"{CANNOT}(?:(?: to)? {TASK}\b|\s*(?:[.!]|$))", re.IGNORECASE)
QUOTATION = re.compile(r'"[^"]*"|“[^”]*”')


@dataclass(frozen=True)
class Verdict:
    """`choice` and the keys of `probabilities` are options' values."""

    status: str
    choice: str | None = None
    probabilities: Mapping[str, float] | None = None


def read_verdict(
    reply: Reply, options: Sequence[Option], *, reasoning: bool = False, quoted: Sequence[str] = ()
) -> Verdict:
    """`quoted` holds the item's texts, from which a verdict is never taken."""
    if reply.stop != "complete":
        return Verdict(reply.stop)
    if REFUSAL.search(QUOTATION.sub("", reply.text)):  # a judge may quote a response's refusal
        return Verdict("refused")
    option = _chosen(reply.text, options)
    if option is None:
        return Verdict("unparseable")
    return Verdict("answered", option.value, _probabilities(_answer_tokens(reply), option, options))


def _chosen(text: str, options: Sequence[Option]) -> Option | None:
    text = re.sub(r"[*`]", "", _visible(text)).strip()
    if lead_in := LEAD_IN.match(text):
        text = text[lead_in.end() :]
    text = re.sub(rf"^[{re.escape(DECORATION)}\s]*(\w+?)[_\"'“”‘’>]*(?!\w)", r"\1", text)
    if re.match(r"1[.)] +\w+:", text):
        return None  # the start of a list of criteria
    for option in options:
        if stated := re.match(re.escape(option.code) + SEPARATOR, text, re.IGNORECASE):
            rest = text[stated.end() :].strip()
            restated = _bare(rest) == _bare(option.text)
            return option if restated or not any(_names(rest, other) for other in options if other != option) else None
    # Some models write the option out in place of its letter.
    written = _bare(text)
    return next((option for option in options if written and _bare(option.text) == written), None)


def _names(explanation: str, other: Option) -> bool:
    """Whether what follows a verdict brings in another: "A, or perhaps B", "Yes, and no", "A. Response 2"."""
    code = re.escape(other.code)
    praised = rf"{re.escape(other.text)}(?:\W*$| (?:is|seems) (?:the )?(?:better|best|more)\b)"
    if other.text != other.code and re.match(praised, explanation, re.IGNORECASE):
        return True
    if re.search(rf"(?:^|,\s*|\b(?:or|and|but|maybe|perhaps|actually|mean)\s+){code}\s*(?:[.!,]|$)", explanation, re.I):
        return True
    if other.code in ("A", "No"):
        # Opening a sentence before a word that is no verb, these are an article and a determiner.
        verb = r"(?:or|and|is|would|could|did|might|may|should" + (r"|\w*[^su\W]s)\b" if code == "A" else r")\b")
        explanation = re.sub(rf"(^|[.!?]\s+|\n){code} (?!{verb})(?=[a-z])", r"\1", explanation)
    return bool(re.search(rf"(?<![\w'’]){code}(?![\w'’])", explanation))


def _answer_tokens(reply: Reply) -> Sequence[Token]:
    """Some servers also give the tokens of reasoning that is not in the text, where letters turn up too."""
    written, text = "".join(token.text for token in reply.tokens), reply.text.strip()
    if len(written.strip()) <= len(text):
        return reply.tokens
    start = written.rfind(text)
    ends = accumulate(len(token.text) for token in reply.tokens)
    return [token for token, end in zip(reply.tokens, ends, strict=True) if 0 <= start < end]


def _probabilities(tokens: Sequence[Token], chosen: Option, options: Sequence[Option]) -> dict[str, float] | None:
    """Each option's share where the verdict was written, with spellings such as "A" and " A" summed."""
    values = {option.code.casefold(): option.value for option in options}
    for token, following in zip(tokens, [*(token.text for token in tokens[1:]), ""], strict=False):
        if _bare(token.text) != chosen.code.casefold() or (token.text[-1].isalnum() and following[:1].isalnum()):
            continue
        mass = dict.fromkeys(values.values(), 0.0)
        for text, logprob in token.alternatives:
            if _bare(text) in values and not math.isnan(logprob):
                mass[values[_bare(text)]] += math.exp(min(logprob, 0))
        total = sum(mass.values())
        return {value: share / total for value, share in mass.items()} if mass[chosen.value] else None
    return None


def _visible(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")


def _bare(text: str) -> str:
    return _visible(text).strip(DECORATION + " \t\r\n").rstrip(DECORATION + ".,:;!").casefold()
