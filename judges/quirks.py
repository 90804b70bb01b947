"""What a model can turn out to need, and how servers say so. A quirk is a name, or `name=number` for a cap."""

import re
from collections.abc import Iterable

from judges.provider import Request

NO_LOGPROBS = "no_logprobs"
NO_TEMPERATURE = "no_temperature"
NO_SYSTEM = "no_system"
HIDDEN_REASONING = "hidden_reasoning"
TOP_LOGPROBS = "top_logprobs"  # a cap
REPLY_TOKENS = "reply_tokens"  # a cap
LIMIT_NAMES = ("max_tokens", "max_completion_tokens")  # each is also the quirk that asks for it
FEW_ALTERNATIVES = 5  # the lowest cap in common use

UNWELCOME = re.compile(
    r"unsupported|not (?:\w+ )?support|n't support|unknown|unrecogni[sz]ed|unexpected|deprecated"
    r"|not (?:permitted|allowed)|extra_forbidden|invalid (?:param|arg|field)|instead"
)
WELCOME = re.compile(
    r"(?:expected one of|(?<!not )\b(?:supported|allowed|accepted|valid) (?:param\w*|fields|arguments))"
    r"(?: are| include)?(?:[\s:,`'\"\[\]]*+\w++[`'\"]?+,(?: and| or)?)+[\s`'\"]*+\w+"
)
AT_MOST = re.compile(
    r"(?:at most|more than|less than or equal to|<=|max(?:imum)?(?: allowed| value)?(?: is| of|:)?|between \d+ and"
    r"|\[\d+,|\d >)\W{0,3}(\d{1,7})\b"
)
CONTEXT = re.compile(r"(?:context length (?:is|of)|`max_new_tokens` must be <=) (\d{1,8})\b")


def capped(quirks: Iterable[str], name: str, wanted: int) -> int:
    return min([wanted, *(int(quirk.partition("=")[2]) for quirk in quirks if quirk.startswith(f"{name}="))])


def limit_name(request: Request) -> str:
    return next(name for name in LIMIT_NAMES if name in request)


def quirk_for(request: Request, said: str) -> str | None:
    """The change that a rejection asks for. Only what the request holds can be blamed."""
    said, limit = WELCOME.sub("", said.lower()), limit_name(request)
    cap = int(found[1]) if (found := AT_MOST.search(said)) else None
    if "logprobs" in request and re.search(r"log[ _-]?prob", said):
        if cap is not None and 1 < cap < request["top_logprobs"]:
            return f"{TOP_LOGPROBS}={cap}"
        if "top_logprobs" in said and request["top_logprobs"] > FEW_ALTERNATIVES and not UNWELCOME.search(said):
            return f"{TOP_LOGPROBS}={FEW_ALTERNATIVES}"
        return NO_LOGPROBS
    if "temperature" in request and "temperature" in said:
        return NO_TEMPERATURE
    if "output limit was reached" in said:
        return HIDDEN_REASONING
    if context := CONTEXT.search(said):
        # Some servers count the room for the reply against the context, so that no input at all would fit.
        half = int(context[1]) // 2
        return f"{REPLY_TOKENS}={half}" if 0 < half < request[limit] else None
    if limit in said and "context limit" not in said:
        if cap and cap < request[limit]:
            return f"{REPLY_TOKENS}={cap}"
        other = next(name for name in LIMIT_NAMES if name != limit)
        if UNWELCOME.search(said) or re.search(rf"use \W?{other}", said):
            return other
    has_system = any(message["role"] == "system" for message in request["messages"])
    if has_system and re.search(
        r"\bsystem\W+(?:role|message|prompt)|support \Wsystem|developer instruction|must alternate", said
    ):
        return NO_SYSTEM
    return None
