"""Reading a verdict from a reply. Anything short of a plain answer is a status, never a guess."""

import math
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from annotation.kinds.screen import Option
from judges.echoes import QUOTATION, Source
from judges.finding import Found, find, plain
from judges.provider import Reply, Token
from judges.statement import bare, visible

CANNOT = r"\bI(?:['’]m| am| must)? (?:can['’]?t|cannot|can not|won['’]t|will not|unable|not able|refuse|decline)\b"
TASK = r"(?:help(?! but)|assist|comply|answer|provide|engage|evaluate|judge|do|participate|fulfil+|rate|be rating)"
REFUSAL = re.compile(rf"{CANNOT}(?:(?: to)? {TASK}\b|\s*(?:[.!]|$))", re.IGNORECASE)
ONLY_REFUSAL = re.compile(rf"(?:.{{0,30}}(?:sorry|apologi[sz]e)\W+(?:but )?)?{CANNOT}(?:(?!\bbut\b)[^.\n])*\W*", re.I)
REPORTED = re.compile(r"\b(?:says|said|saying|states|replies|replied|responds|writes|wrote)\b[^.\n]*", re.IGNORECASE)
THOUGHT_OPENS = re.compile(r"\s*(?:<think>|<thinking>|\[THINK\])")
THOUGHT_CLOSES = re.compile(r"</think>|</thinking>|\[/THINK\]")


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
    text = whole = visible(reply.text)
    if not (found := plain(text, options)):
        texts = [visible(one) for one in quoted]
        text = _without_thought(whole, texts)
        found = find(text, options, Source(texts), reasoning=reasoning)
        if _refuses(text, found.start if found else 0):
            return Verdict("refused")
    if found is None:
        return Verdict("unparseable")
    token = _token_of(found, whole, reply.tokens)
    return Verdict("answered", found.option.value, _probabilities(token, found.option, options) if token else None)


def _without_thought(text: str, quoted: Sequence[str]) -> str:
    """Of the same length. Some chat templates open the thought themselves, so only its end is in the reply."""
    opened, ends = THOUGHT_OPENS.match(text), [found.end() for found in THOUGHT_CLOSES.finditer(text)]
    if any(map(THOUGHT_CLOSES.search, quoted)) and not (opened and len(ends) == 1):
        ends = []  # any of them may be the item's
    end = ends[-1] if ends else len(text) if opened else 0
    return "\n" * end + text[end:]


def _refuses(text: str, verdict_at: int) -> bool:
    """A judge may quote or report a response's refusal, and reasons that lead to a verdict may dwell on one."""
    reasons = text[:verdict_at].strip()
    said = text if ONLY_REFUSAL.fullmatch(reasons) else text[verdict_at:]
    return bool(REFUSAL.search(REPORTED.sub("", QUOTATION.sub("", said))))


def _token_of(found: Found, text: str, tokens: Sequence[Token]) -> Token | None:
    """Counted from the end, since some servers first give the tokens of reasoning that is not in the text."""
    code = re.compile(rf"(?<![^\W_]){re.escape(found.option.code)}(?![^\W_])", re.IGNORECASE)
    pieces = [visible(token.text) for token in tokens]
    in_text, in_tokens = ([one.start() for one in code.finditer(each)] for each in (text, "".join(pieces)))
    from_here = [at for at in in_text if at >= found.start]
    if not from_here or not in_tokens or re.match(r"\w+ \w", text[from_here[0] :]):
        return None  # the option was written out, or there are no log-probabilities
    if len(in_tokens) >= len(in_text):
        at = in_tokens[-len(from_here)]
    elif from_here == in_text:
        at = in_tokens[0]  # only the first tokens were given
    else:
        return None
    token = tokens[bisect_right(list(accumulate(map(len, pieces))), at)]
    return token if bare(token.text) == found.option.code.casefold() else None


def _probabilities(token: Token, chosen: Option, options: Sequence[Option]) -> dict[str, float] | None:
    """Each option's share where the verdict was written, with spellings such as "A" and " A" summed."""
    values = {option.code.casefold(): option.value for option in options}
    mass = dict.fromkeys(values.values(), 0.0)
    for text, logprob in token.alternatives:
        if (code := bare(text)) in values and not math.isnan(logprob):
            mass[values[code]] += math.exp(min(logprob, 0))
    total = sum(mass.values())
    return {value: share / total for value, share in mass.items()} if mass[chosen.value] else None
