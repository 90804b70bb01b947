"""`openai/NAME`: Chat Completions, on OpenAI's own service or any compatible server."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, Field, NonNegativeInt

from judges import quirks
from judges.provider import Chat, Message, Reply, Request, Stop, Token, Usage
from judges.remote import RemoteChat

OPENAI_URL = "https://api.openai.com/v1"
ALTERNATIVES = 20
STOPS: dict[str | None, Stop] = {"length": "cut_off", "model_length": "cut_off", "content_filter": "refused"}
GAVE_UP = ("error", "abort", "insufficient_system_resource")


class _Alternative(BaseModel):
    token: str
    logprob: float | None = None


class _Position(_Alternative):
    top_logprobs: list[_Alternative] | None = None


class _Logprobs(BaseModel):
    content: list[_Position] | None = None


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning_content: Any = None
    reasoning: Any = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None
    logprobs: Any = None


class _Details(BaseModel):
    reasoning_tokens: int | None = None
    cached_tokens: int | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt
    completion_tokens: NonNegativeInt = 0
    total_tokens: int | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None


class _Completion(BaseModel):
    """The part of a reply that is read. The client does not check replies, and servers vary."""

    choices: list[_Choice] = Field(min_length=1)
    usage: Any = None


class OpenAIChat(RemoteChat):
    service_url = OPENAI_URL
    key_variable = "OPENAI_API_KEY"
    path = "/chat/completions"
    post_options = {"security": {"bearer_auth": True}}  # never an admin key from the environment

    @staticmethod
    def library() -> Any:
        import openai

        return openai

    @classmethod
    def client(cls, **options: Any) -> Any:
        return cls.library().OpenAI(**options)

    def chat(self, chat: Chat) -> Request:
        known = self.setup.quirks
        messages = _without_system(chat.messages) if quirks.NO_SYSTEM in known else chat.messages
        request: dict[str, Any] = {
            "model": self.model,
            "messages": [{"role": message.role, "content": message.text} for message in messages],
        }
        if quirks.NO_TEMPERATURE not in known:
            request["temperature"] = chat.temperature or 0  # 0.0 would be another request
        if chat.logprobs and quirks.NO_LOGPROBS not in known:
            # Alternatives come for every token and are stored, which for long reasoning is megabytes a call.
            wordy = self.setup.settings.reasoning or quirks.HIDDEN_REASONING in known
            wanted = quirks.FEW_ALTERNATIVES if wordy else ALTERNATIVES
            request |= {"logprobs": True, "top_logprobs": quirks.capped(known, quirks.TOP_LOGPROBS, wanted)}
        # OpenAI has deprecated max_tokens; some compatible servers know nothing else.
        usual, other = reversed(quirks.LIMIT_NAMES) if self.endpoint == OPENAI_URL else quirks.LIMIT_NAMES
        return request | {other if other in known else usual: self.room(chat)}

    def read(self, raw: Mapping[str, Any]) -> Reply:
        completion = _Completion.model_validate(raw)
        choice = completion.choices[0]
        if choice.finish_reason in GAVE_UP:
            raise ValueError("The server gave up on the reply.")
        message = choice.message
        parts = (
            message.content if isinstance(message.content, list) else [_Part(type="text", text=message.content or "")]
        )
        usage, thought = _usage(completion.usage)
        reply = Reply(
            text="".join(part.text for part in parts if part.type == "text") or message.refusal or "",
            stop="refused" if message.refusal else STOPS.get(choice.finish_reason, "complete"),
            tokens=_tokens(choice.logprobs),
            usage=usage,
        )
        thought = thought or any(part.type == "thinking" for part in parts)
        return self.noting_reasoning(reply, reasoned=bool(thought or message.reasoning_content or message.reasoning))


def _without_system(messages: Sequence[Message]) -> Sequence[Message]:
    system = [message.text for message in messages if message.role == "system"]
    first, *rest = [message for message in messages if message.role != "system"] or [Message("user", "")]
    return [Message(first.role, "\n\n".join([*system, first.text])), *rest]


def _usage(given: Any) -> tuple[Usage | None, bool]:
    """With whether any of it was reasoning. A count of no input is no count."""
    try:
        usage = _Usage.model_validate(given)
    except ValueError:
        return None, False
    read, written = usage.prompt_tokens, usage.completion_tokens
    # Some servers leave reasoning out of the completion's count, or cached tokens out of the prompt's.
    cached = (usage.prompt_tokens_details or _Details()).cached_tokens or 0
    read += cached if cached > read else 0
    unlisted = max((usage.total_tokens or 0) - read - written, 0)
    thought = unlisted or (usage.completion_tokens_details or _Details()).reasoning_tokens
    return Usage(read, written + unlisted) if read else None, bool(thought)


def _tokens(logprobs: Any) -> tuple[Token, ...]:
    """Log-probabilities are optional, so ones of an unknown shape do not spoil the verdict."""
    try:
        positions = _Logprobs.model_validate(logprobs or {}).content or []
    except ValueError:
        return ()
    return tuple(Token(position.token, _alternatives(position)) for position in positions)


def _alternatives(position: _Position) -> tuple[tuple[str, float], ...]:
    return tuple((one.token, one.logprob) for one in position.top_logprobs or [] if one.logprob is not None)
