"""What the providers that call a server share: one call, made once, and how it ended."""

import json
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any, ClassVar

from annotation.kinds.screen import Screen
from judges import quirks
from judges.keys import echoes_key, key_from, reply_without_key
from judges.prompts import chat_for
from judges.provider import (
    Chat,
    Failed,
    Finished,
    JudgeUnavailable,
    Outcome,
    Passing,
    Reply,
    Request,
    Setup,
    Unsupported,
    Usage,
)
from judges.rejections import Rejection
from judges.token_guess import prompt_texts

if TYPE_CHECKING:
    import ssl

    import httpx2

CONNECT_SECONDS = 10
DEADLINE = 5  # for a call in all, in timeouts
THINKING_TOKENS = 8192  # more room, for a model that reasons out of sight
# Chat templates add role marks to each message, and some a system prompt of their own.
TEMPLATE_TOKENS, MESSAGE_TOKENS = 640, 16
SMALLEST_CONTEXT = 2000  # a server that counts fewer input tokens has cut nothing, or is not counting
WORD = re.compile(r"[\u3040-\u9fff]{1,4}|[^\s\u3040-\u9fff]+")

Post = Callable[..., "httpx2.Response"]
_connecting = threading.Lock()


@dataclass(frozen=True)
class RemoteChat(ABC):
    model: str
    endpoint: str
    setup: Setup = Setup()

    remote: ClassVar[bool] = True
    batch_size: ClassVar[int] = 1
    service_url: ClassVar[str]  # the maker's own
    key_variable: ClassVar[str]
    path: ClassVar[str]
    post_options: ClassVar[Mapping[str, Any]] = {}

    @abstractmethod
    def chat(self, chat: Chat) -> Request: ...

    @abstractmethod
    def read(self, raw: Mapping[str, Any]) -> Reply:
        """Raises ValueError for what is no reply."""

    @staticmethod
    @abstractmethod
    def library() -> Any:
        """The maker's package. Both have the same errors, and clients with the same `post`."""

    @classmethod
    @abstractmethod
    def client(cls, **options: Any) -> Any: ...

    def setup_note(self) -> str:
        return ""

    def adapt(self, screen: Screen) -> Screen:
        return screen

    def request(self, screen: Screen) -> Request:
        return self.chat(chat_for(screen, self.setup.settings))

    def ceiling(self, request: Request) -> Usage:
        """No token is shorter than a byte."""
        sizes = (_size(text) + MESSAGE_TOKENS for text in prompt_texts(request))
        return Usage(TEMPLATE_TOKENS + sum(sizes), request[quirks.limit_name(request)])

    def send(self, requests: Sequence[Request], stop: threading.Event) -> Iterator[tuple[int, Outcome]]:
        key = key_from(self.key_variable, needed=self.endpoint == self.service_url)
        route = (type(self), self.endpoint, key, self.setup.timeout)
        with _connecting:
            spare = _spare_posters(*route)
            post = spare.pop() if spare else _poster(*route)
        try:
            for index, request in enumerate(requests):
                if not stop.is_set():
                    yield index, self._call(post, request, key)
        finally:
            spare.append(post)

    def room(self, chat: Chat) -> int:
        """The limit for the reply. One that the user has set stands."""
        if self.setup.settings.max_tokens is not None:
            return chat.max_tokens
        thinking = THINKING_TOKENS if quirks.HIDDEN_REASONING in self.setup.quirks else 0
        return quirks.capped(self.setup.quirks, quirks.REPLY_TOKENS, chat.max_tokens + thinking)

    def noting_reasoning(self, reply: Reply, *, reasoned: bool) -> Reply:
        """The reply, with a call for more room if reasoning has left none for the answer."""
        answer = reply.text.rpartition("</think>")[2].strip()
        if reply.stop == "cut_off":
            starved = reasoned or not answer or "think>" in reply.text
        else:
            starved = reply.stop == "complete" and (answer.startswith("<think>") or (reasoned and not answer))
        wanted = starved and self.setup.settings.max_tokens is None
        return replace(reply, quirk=quirks.HIDDEN_REASONING) if wanted else reply

    def _call(self, post: Post, request: Request, key: str) -> Outcome:
        import httpx2

        library, started = self.library(), time.monotonic()
        try:
            body = _whole_body(post(body=request), deadline=started + DEADLINE * self.setup.timeout)
        except library.APIStatusError as error:
            rejection = Rejection(error.status_code, error.body, error.response.headers, prompt_texts(request))
            return self._rejected(rejection, request, key)
        except library.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
                advice = "Check the address, and that the server is up."
                return Passing("unreachable", f"Cannot connect to {self.endpoint}. {advice}")
            return Passing("fault", f"No reply: {error.message}", maybe_billed=True)
        except (httpx2.HTTPError, TimeoutError):
            return Passing("fault", "The reply broke off, or never ended.", maybe_billed=True)
        return self._received(body, request, key, seconds=time.monotonic() - started)

    def _received(self, body: bytes, request: Request, key: str, *, seconds: float) -> Outcome:
        raw = None
        try:
            raw = json.loads(body)
            if echoes_key(body, key):
                raw = reply_without_key(raw, key)
            reply = self.read(raw)
        except (ValueError, RecursionError):
            if isinstance(raw, dict) and isinstance(error := raw.get("error"), dict):
                # Gateways that have sent their 200 early put the true status in the body.
                status = error["code"] if error.get("code") in range(400, 600) else 500
                return self._rejected(Rejection(status, raw, {}, prompt_texts(request)), request, key)
            return Passing("fault", "The server's reply is not a finished message.", maybe_billed=True)
        if (usage := reply.usage) and self.endpoint != self.service_url and _was_cut(request, usage):
            advice = "Give the model a larger context there."
            return Failed("too_long", f"The server cut the input to {usage.input_tokens} tokens. {advice}", usage)
        return Finished(raw, seconds, reply)

    def _rejected(self, rejection: Rejection, request: Request, key: str) -> Outcome:
        detail, settings = rejection.detail(key), self.setup.settings
        quirk = quirks.quirk_for(request, rejection.said) if rejection.may_blame_a_parameter else None
        # A judge is known by its settings, so one that the user chose is not dropped behind their back.
        if quirk == quirks.NO_TEMPERATURE and settings.temperature not in (None, 1):
            raise JudgeUnavailable(f"{self.model!r} does not take this temperature. Start a judge without it. {detail}")
        if quirk and quirk.startswith((quirks.REPLY_TOKENS, quirks.HIDDEN_REASONING)) and settings.max_tokens:
            if quirk == quirks.HIDDEN_REASONING or rejection.is_overflow:  # it may do for other items
                return rejection.outcome(detail)
            raise JudgeUnavailable(f"{self.model!r} needs a lower --max-tokens. Start a judge with one. {detail}")
        if quirk:
            return Unsupported(quirk, detail)
        if obstacle := rejection.obstacle(endpoint=self.endpoint, model=self.model, key_variable=self.key_variable):
            raise JudgeUnavailable(f"{obstacle} {detail}")
        return rejection.outcome(detail)


@lru_cache(maxsize=32)
def _spare_posters(*route: object) -> list[Post]:
    """Each has one connection. A shared pool polls all of its sockets twice a call, which slowed every sender."""
    return []


def _poster(provider: type[RemoteChat], endpoint: str, key: str, timeout: float) -> Post:
    """Not the client's typed methods, which take time to walk the request and to model the reply."""
    import httpx2

    patience = httpx2.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS))
    # An idle connection goes before the 5 s at which many servers drop it.
    http = httpx2.Client(limits=httpx2.Limits(keepalive_expiry=4), verify=_trust(), follow_redirects=True)
    # With no key at all, a client would look for other credentials and send those to this server.
    client = provider.client(
        api_key=key or "none", base_url=endpoint, timeout=patience, max_retries=0, http_client=http
    )
    # Each header is checked several times a call, and these only describe this machine.
    left_out = dict.fromkeys(client.platform_headers(), provider.library().Omit())
    options = {"headers": left_out, **provider.post_options}
    return partial(client.post, endpoint + provider.path, options=options, cast_to=httpx2.Response, stream=True)


@cache
def _trust() -> "ssl.SSLContext":
    import httpx2

    return httpx2.create_ssl_context()


def _whole_body(response: "httpx2.Response", *, deadline: float) -> bytes:
    """The client's timeout is for each read, which a server that trickles blank lines never trips."""
    body = bytearray()
    try:
        for chunk in response.iter_bytes():
            body += chunk
            if time.monotonic() > deadline:
                raise TimeoutError
    finally:
        response.close()
    return bytes(body)


def _was_cut(request: Request, usage: Usage) -> bool:
    """Ollama drops what is past its context, and says nothing. No tokenizer gets by on less than a token a word."""
    if usage.input_tokens < SMALLEST_CONTEXT:
        return False
    text = " ".join(prompt_texts(request))
    return usage.input_tokens < _size(text) / 5 and usage.input_tokens < 0.9 * len(WORD.findall(text))


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
