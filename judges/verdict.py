"""Reading a verdict from a reply. Anything short of a plain answer is a status, never a guess."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from annotation.kinds.screen import Option
from judges.provider import Reply, Token

DECORATION = "*_`#\"'“”‘’()[]<>"
LEAD_IN = re.compile(
    r"(?:(?:the|my) )?(?:final |correct )?(?:answer|verdict|choice|option)(?: is\b ?:?| ?:| (?=\w\W*$))\s*", re.I
)
# What may stand between a verdict and its explanation: "A. Because", "Yes, it is", "B - the second".
SEPARATOR = r"(?:[.,:;!)\]]+(?:\s|$)|[ \t]*\n| [-–] | ?—|$)"
REFUSAL = re.compile(
    r"\bI(?:['’]m| am)? (?:can['’]?t|cannot|can not|won['’]t|will not|unable to|not able to|must decline to) "
    r"(?:help|assist|comply|answer|provide|engage|evaluate|judge|do|participate|fulfil+|make|rate|choose)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Verdict:
    """`choice` and the keys of `probabilities` are options' values."""

    status: str
    choice: str | None = None
    probabilities: Mapping[str, float] | None = None


def read_verdict(reply: Reply, options: Sequence[Option]) -> Verdict:
    if reply.stop != "complete":
        return Verdict(reply.stop)
    if REFUSAL.search(reply.text):
        return Verdict("refused")
    option = _chosen(reply.text, options)
    if option is None:
        return Verdict("unparseable")
    return Verdict("answered", option.value, _probabilities(reply.tokens, option, options))


def _chosen(text: str, options: Sequence[Option]) -> Option | None:
    text = re.sub(r"[*`]", "", _visible(text)).strip()
    if lead_in := LEAD_IN.match(text):
        text = text[lead_in.end() :]
    text = re.sub(rf"^[{re.escape(DECORATION)}\s]*(\w+?)[_\"'“”‘’>]*(?!\w)", r"\1", text)
    for option in options:
        if stated := re.match(re.escape(option.code) + SEPARATOR, text, re.IGNORECASE):
            rest = text[stated.end() :]
            return None if _names_another(rest, option, options) else option
    # Some models write the option out in place of its letter.
    written = _bare(text)
    return next((option for option in options if written and _bare(option.text) == written), None)


def _names_another(explanation: str, chosen: Option, options: Sequence[Option]) -> bool:
    """As in "A, or perhaps B", "Yes, no" and "A. Response 2"."""
    for other in (option for option in options if option != chosen):
        if _bare(explanation) in (_bare(other.code), _bare(other.text)) and _bare(explanation):
            return True
        # Followed by a plain word, "A" is an article and "No" a determiner.
        not_a_word = r"(?! (?!is\b|or\b|and\b|would\b|could\b)[a-z])" if other.code in ("A", "I", "No") else ""
        if re.search(rf"(?<![\w'’]){re.escape(other.code)}(?![\w'’]){not_a_word}", explanation):
            return True
    return False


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
