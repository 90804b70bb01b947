"""`openai/NAME`: Chat Completions, on OpenAI's own service or any compatible server."""

import json
import os
import re
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel, Field

from annotation.kinds.screen import Screen
from judges.prompts import chat_prompt
from judges.provider import Failed, Finished, JudgeUnavailable, Reply, Request, Stop, Token

if TYPE_CHECKING:
    import openai

OPENAI_URL = "https://api.openai.com/v1"
IN_FLIGHT = 8
MAX_REPLY_TOKENS = 256  # room for a model that explains itself unasked
TIMEOUT_SECONDS = 120  # of silence
DEADLINE_SECONDS = 600  # for a call in all
RETRIES = 2  # the client's own, which honour Retry-After; nothing above it retries
KEY_PIECE = 6  # characters
TOO_LONG = re.compile(r"context[ _](length|size|window)|too many tokens|prompt is too long", re.IGNORECASE)
STOPS: dict[str | None, Stop] = {"length": "cut_off", "content_filter": "refused"}


class _Alternative(BaseModel):
    token: str
    logprob: float | None = None


class _Position(_Alternative):
    top_logprobs: list[_Alternative] | None = None


class _Logprobs(BaseModel):
    content: list[_Position] | None = None


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None
    logprobs: Any = None


class _Completion(BaseModel):
    """The part of a reply that is read. The client does not check replies, and servers vary."""

    choices: list[_Choice] = Field(min_length=1)


@dataclass(frozen=True)
class OpenAIChat:
    model: str
    endpoint: str = OPENAI_URL
    batch_size: ClassVar[int] = 64
    remote: ClassVar[bool] = True

    def setup_note(self) -> str:
        return ""

    def adapt(self, screen: Screen) -> Screen:
        return screen

    def request(self, screen: Screen) -> Request:
        # OpenAI has deprecated max_tokens; some compatible servers know nothing else.
        limit = "max_completion_tokens" if self.endpoint == OPENAI_URL else "max_tokens"
        return {
            "model": self.model,
            "messages": [{"role": "user", "content": chat_prompt(screen)}],
            "temperature": 0,
            "logprobs": True,
            "top_logprobs": 20,
            limit: MAX_REPLY_TOKENS,
        }

    def send(self, requests: Sequence[Request], stop: threading.Event) -> Iterator[tuple[int, Finished | Failed]]:
        import openai

        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not key and self.endpoint == OPENAI_URL:
            raise JudgeUnavailable("Set OPENAI_API_KEY where the worker runs, or name a server with --base-url.")
        if not (key.isascii() and key.isprintable()):
            raise JudgeUnavailable("OPENAI_API_KEY holds characters that no key has. Copy it again.")
        unavailable = None
        client = openai.OpenAI(
            api_key=key or "none", base_url=self.endpoint, timeout=TIMEOUT_SECONDS, max_retries=RETRIES
        )

        def attempt(request: Request) -> Finished | Failed | None:
            try:
                return None if stop.is_set() else self._call(client, request, key)
            except JudgeUnavailable:
                stop.set()
                raise

        with client, ThreadPoolExecutor(IN_FLIGHT) as pool:
            try:
                futures = {pool.submit(attempt, request): index for index, request in enumerate(requests)}
                # Replies that were in flight are paid for, so they are handed on before the run pauses.
                for future in as_completed(futures):
                    try:
                        if outcome := future.result():
                            yield futures[future], outcome
                    except JudgeUnavailable as error:
                        unavailable = error
            finally:
                pool.shutdown(cancel_futures=True)
        if unavailable:
            raise unavailable

    def read(self, raw: Mapping[str, Any]) -> Reply:
        choice = _Completion.model_validate(raw).choices[0]
        return Reply(
            text=choice.message.content or "",
            stop="refused" if choice.message.refusal else STOPS.get(choice.finish_reason, "complete"),
            tokens=_tokens(choice.logprobs),
        )

    def _call(self, client: "openai.OpenAI", request: Request, key: str) -> Finished | Failed:
        import httpx2
        import openai

        started = time.monotonic()
        try:
            with client.chat.completions.with_streaming_response.create(**request) as response:
                raw = json.loads(_whole_body(response.iter_bytes(), deadline=started + DEADLINE_SECONDS))
            reason = _Completion.model_validate(raw).choices[0].finish_reason
        except openai.APIStatusError as error:
            return self._rejected(error, key)
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                message = f"Cannot connect to {self.endpoint}. Check the address, and that the server is up."
                raise JudgeUnavailable(message) from error
            return Failed("error", f"No reply: {error.message}")
        except (httpx2.HTTPError, TimeoutError):
            return Failed("error", "The reply broke off, or never ended.")
        except ValueError:  # not JSON, or not of the right shape
            return Failed("error", "The server's reply is not a chat completion.")
        if reason in ("error", "abort"):
            return Failed("error", f"The server gave up on the reply (finish reason: {reason}).")
        return Finished(raw, time.monotonic() - started)

    def _rejected(self, error: "openai.APIStatusError", key: str) -> Failed:
        body = error.body if isinstance(error.body, dict) else {"message": error.body}
        said = str(body.get("message") or body)
        detail = f"HTTP {error.status_code}: " + _without_key(said, key)[:300]
        if error.status_code in (401, 403):
            raise JudgeUnavailable(f"{self.endpoint} refused the key. Check OPENAI_API_KEY. {detail}")
        if error.status_code in (404, 405):
            hint = "Check the model's name and --base-url, which usually ends in /v1."
            raise JudgeUnavailable(f"{self.endpoint} does not serve {self.model!r}. {hint} {detail}")
        if error.status_code == 402 or "insufficient_quota" in (error.type, error.code):
            raise JudgeUnavailable(f"The account at {self.endpoint} is out of credit. {detail}")
        if error.code == "content_filter":
            return Failed("refused", detail)
        too_long = error.status_code == 413 or (error.status_code < 429 and TOO_LONG.search(str(body)))
        return Failed("too_long" if too_long else "error", detail)


def _without_key(said: str, key: str) -> str:
    """On one line. Servers quote a key whole, cut short, starred or escaped, so any word with a piece of it goes."""
    text = "".join(filter(str.isprintable, " ".join(said.split())))
    pieces = {part[at : at + KEY_PIECE] for part in key.split() for at in range(max(len(part) - KEY_PIECE, 0) + 1)}
    return " ".join("[key]" if any(piece in word for piece in pieces) else word for word in text.split()[:300])


def _whole_body(chunks: Iterator[bytes], *, deadline: float) -> bytes:
    """The client's timeout is for each read, which a server that trickles blank lines never trips."""
    body = bytearray()
    for chunk in chunks:
        body += chunk
        if time.monotonic() > deadline:
            raise TimeoutError
    return bytes(body)


def _tokens(logprobs: Any) -> tuple[Token, ...]:
    """Log-probabilities are optional, so ones of an unknown shape do not spoil the verdict."""
    try:
        positions = _Logprobs.model_validate(logprobs).content or []
    except ValueError:
        return ()
    return tuple(Token(position.token, _alternatives(position)) for position in positions)


def _alternatives(position: _Position) -> tuple[tuple[str, float], ...]:
    return tuple((one.token, one.logprob) for one in position.top_logprobs or [] if one.logprob is not None)
