"""What a server means when it turns a call down."""

import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any

from judges.echoes import Source, blank
from judges.keys import error_without_key
from judges.provider import Failed, Passing

LONGEST_WAIT = 3600  # seconds
BAD_KEY = re.compile(r"invalid_api_key|authentication_error|api key not valid|(?:incorrect|invalid) api key", re.I)
# Pacing errors speak of quotas and billing too, so only codes and a few whole phrases count.
NO_MONEY = re.compile(
    r"insufficient_quota|credit_balance_exhausted|usage_limit_exceeded|spend_limit|billing_(?:error|hard_limit|not_active)"
    r"|budget_exceeded|credit balance is too low|insufficient (?:balance|credits)|specified (?:\w+ )?API usage limits",
    re.I,
)
NO_MODEL = re.compile(r"model_not_found|model_decommissioned|invalid model|not a valid model", re.I)
FILTERED = re.compile(r"content_filter|content_policy_violation|content filtering policy|(?:prompt|input) was flagged")
TOO_LONG = re.compile(
    r"context[ _](?:length|size|window|limit)|too many tokens|(?:prompt|input) is too long|string_above_max_length"
    r"|maximum (?:prompt|model) length|exceeds the maximum number of tokens|`max_new_tokens` must be <="
    r"|max_tokens must be at least 1, got -",
    re.I,
)
# More than a whole minute's allowance of tokens, so that waiting cannot help.
OVER_ALLOWANCE = re.compile(r"request too large for", re.I)


@dataclass(frozen=True)
class Rejection:
    status: int
    body: Any  # the error's JSON, or its text
    headers: Mapping[str, str]
    sent: Sequence[str]  # the request's texts

    @property
    def error(self) -> Any:
        body = self.body[0] if isinstance(self.body, list) and self.body else self.body
        return body.get("error") or body if isinstance(body, dict) else body

    @cached_property
    def said(self) -> str:
        """With its codes, but not the request, which some servers send back: an item's words are not the server's."""
        said = "\0".join(_strings(self.error))[:4000]
        echoes = [] if self.status in (429, 529) else list(Source(self.sent).runs(said))
        return blank(said, echoes).replace("\0", " ")

    @property
    def may_blame_a_parameter(self) -> bool:
        """OpenAI refuses log-probabilities with a 403, and proxies pass a rejection on as a 500."""
        if self.status >= 500:
            return bool(re.search(r"unsupported|not support", self.said, re.I))
        return self.status in (400, 403, 422)

    @property
    def is_overflow(self) -> bool:
        return bool(TOO_LONG.search(self.said))

    def detail(self, key: str) -> str:
        message = self.error.get("message") if isinstance(self.error, dict) else None
        return f"HTTP {self.status}: " + error_without_key(str(message or self.error or "no reason given"), key)[:300]

    def obstacle(self, *, endpoint: str, model: str, key_variable: str) -> str | None:
        """What only the user can mend."""
        said = self.said
        if self.status == 402 or NO_MONEY.search(said):
            return f"The account at {endpoint} is out of credit, or at its spending limit."
        if self.status in (401, 407) or (self.status == 403 and not FILTERED.search(said)) or BAD_KEY.search(said):
            return f"{endpoint} refused the key. Check {key_variable}."
        if self.status < 400 or self.status in (404, 405) or NO_MODEL.search(said):
            hint = "Check the model's name and --base-url, which usually ends in /v1."
            return f"{endpoint} does not serve {model!r}. {hint}"
        return None

    def outcome(self, detail: str) -> Failed | Passing:
        status, said, wait = self.status, self.said, _retry_after(self.headers)
        if status == 413 or (status == 429 and OVER_ALLOWANCE.search(said)):
            return Failed("too_long", detail)
        if status in (429, 529) or (status == 503 and wait is not None):
            return Passing("busy", detail, retry_after=wait)
        if status in (408, 409) or status >= 500:
            # A gateway that gives up waiting leaves the model at work.
            return Passing("fault", detail, retry_after=wait, maybe_billed=status in (408, 504, 524))
        if FILTERED.search(said):
            return Failed("refused", detail)
        return Failed("too_long" if self.is_overflow else "error", detail)


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = [one for name, one in value.items() if name not in ("input", "request", "body", "messages")]
    if isinstance(value, list):
        return [text for one in value for text in _strings(one)]
    return [value] if isinstance(value, str) else []


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """In seconds, from the first header that makes sense."""
    waits = []
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(ValueError):
            waits.append(float(headers.get(name, "")) * unit)
    if (until := _moment(headers.get("retry-after", ""))) is not None:
        # By the server's own clock, where it gives one.
        waits.append(max(until - (_moment(headers.get("date", "")) or time.time()), 0))
    return next((min(wait, LONGEST_WAIT) for wait in waits if 0 <= wait < float("inf")), None)


def _moment(date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(date)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
