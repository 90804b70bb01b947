"""API keys: read from the environment, and kept out of whatever a server sends back."""

import os
import re
from functools import lru_cache
from typing import Any

from judges.provider import JudgeUnavailable

ERROR_PIECE = 6  # characters
# A reply is evidence, so it is altered only for a stretch of the key that is too long to be there by chance.
REPLY_PIECE = 12
STAND_IN = re.compile(r".{,7}|[a-z]{,11}")  # such as "none" or "anything", which a reply may hold by chance


def key_from(variable: str, *, needed: bool) -> str:
    key = os.environ.get(variable, "").strip()
    if needed and not key:
        raise JudgeUnavailable(f"Set {variable} where the worker runs, or name a server with --base-url.")
    if not (key.isascii() and key.isprintable()):
        raise JudgeUnavailable(f"{variable} holds characters that no key has. Copy it again.")
    return key


def error_without_key(said: str, key: str) -> str:
    """On one line. Servers quote a key whole, cut short, starred or escaped, so any word with a piece of it goes."""
    text = "".join(filter(str.isprintable, " ".join(said.split()[:300])))
    for part in key.split():
        if len(part) < ERROR_PIECE:  # the key "x" is not in "max_tokens"
            text = re.sub(rf"(?<!\w){re.escape(part)}(?!\w)", "[key]", text)
    return _masked(text, _pieces([part for part in key.split() if len(part) >= ERROR_PIECE], ERROR_PIECE))


def echoes_key(body: bytes, key: str) -> bool:
    text = body.decode(errors="replace").replace("\\/", "/")
    return any(piece in text for piece in _secret_pieces(key))


def reply_without_key(value: Any, key: str) -> Any:
    """Log-probabilities go too, since their tokens spell out the text."""
    if isinstance(value, str):
        return _masked(value, _secret_pieces(key))
    if isinstance(value, list):
        return [reply_without_key(one, key) for one in value]
    if isinstance(value, dict):
        kept = {name: one for name, one in value.items() if name != "logprobs"}
        return {reply_without_key(name, key): reply_without_key(one, key) for name, one in kept.items()}
    return value


def _masked(text: str, pieces: frozenset[str]) -> str:
    return re.sub(r"\S+", lambda word: "[key]" if any(piece in word[0] for piece in pieces) else word[0], text)


@lru_cache(maxsize=8)
def _secret_pieces(key: str) -> frozenset[str]:
    return _pieces([part for part in key.split() if not STAND_IN.fullmatch(part)], REPLY_PIECE)


def _pieces(parts: list[str], size: int) -> frozenset[str]:
    return frozenset(part[at : at + size] for part in parts for at in range(max(len(part) - size, 0) + 1))
