"""How many tokens a request will use, guessed without the model's tokenizer."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from judges.provider import Request, Usage

BYTES_A_TOKEN = 4
FRAMING_TOKENS = 8  # the role marks around a message
VERDICT_TOKENS, REASONED_TOKENS = 4, 200


def prompt_texts(request: Request) -> list[str]:
    """In the order in which the model reads them."""
    opening = [request[key] for key in ("system", "prompt", "prefix") if key in request]
    return [*opening, *(message["content"] for message in request.get("messages", ()))]


def by_length(request: Request) -> float:
    return sum(FRAMING_TOKENS + len(text.encode()) / BYTES_A_TOKEN for text in prompt_texts(request))


@dataclass(frozen=True)
class TokenGuess:
    scale: float  # the model's input tokens for each one guessed by length
    reply: float  # output tokens a call
    recorded: int = 0  # the calls that `scale` rests on
    reply_recorded: bool = False


def token_guess(recorded: Sequence[tuple[Request, Usage]], *, reasoning: bool, like_replies: bool) -> TokenGuess:
    """`like_replies` says that the recorded calls asked for the same sort of reply."""
    usual = REASONED_TOKENS if reasoning else VERDICT_TOKENS
    if not recorded:
        return TokenGuess(1, usual)
    scale = sum(usage.input_tokens for _, usage in recorded) / sum(by_length(request) for request, _ in recorded)
    reply = fmean(usage.output_tokens for _, usage in recorded) if like_replies else usual
    return TokenGuess(scale, reply, len(recorded), like_replies)
