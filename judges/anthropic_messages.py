"""`anthropic/NAME`: the Messages API, on Anthropic's own service or any compatible server."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, NonNegativeInt

from annotation.kinds.screen import Screen
from judges import quirks
from judges.prompts import chat_for
from judges.provider import Chat, Reply, Request, Stop, Usage
from judges.remote import RemoteChat
from judges.settings import JudgeSettings

ANTHROPIC_URL = "https://api.anthropic.com"
OWN_TEMPERATURE = 1  # the service's, when none is sent
# Any other reason, such as a pause or a call for a tool, leaves the turn unfinished.
STOPS: dict[str | None, Stop] = {
    None: "complete",
    "end_turn": "complete",
    "stop_sequence": "complete",
    "refusal": "refused",
    "model_context_window_exceeded": "too_long",
}


class _Block(BaseModel):
    type: str
    text: str = ""


class _Usage(BaseModel):
    input_tokens: NonNegativeInt
    output_tokens: NonNegativeInt
    cache_creation_input_tokens: NonNegativeInt | None = None
    cache_read_input_tokens: NonNegativeInt | None = None


class _Message(BaseModel):
    content: list[_Block]
    stop_reason: str | None = None
    usage: Any = None


class AnthropicMessages(RemoteChat):
    service_url = ANTHROPIC_URL
    key_variable = "ANTHROPIC_API_KEY"
    path = "/v1/messages"
    post_options = {"follow_redirects": False}  # X-Api-Key, unlike Authorization, would follow to another host

    @staticmethod
    def library() -> Any:
        import anthropic

        return anthropic

    @classmethod
    def client(cls, **options: Any) -> Any:
        # This client sends its key as a bearer token. Servers that follow the older ones look for this header.
        return cls.library().Anthropic(**options, default_headers={"X-Api-Key": options["api_key"]})

    def request(self, screen: Screen) -> Request:
        settings = self.setup.settings
        return self.chat(replace(chat_for(screen, settings), temperature=judging_temperature(settings)))

    def chat(self, chat: Chat) -> Request:
        turns = [{"role": one.role, "content": one.text} for one in chat.messages if one.role != "system"]
        request: dict[str, Any] = {"model": self.model, "messages": turns, "max_tokens": self.room(chat)}
        if system := "\n\n".join(one.text for one in chat.messages if one.role == "system"):
            request["system"] = system
        if chat.temperature != OWN_TEMPERATURE and quirks.NO_TEMPERATURE not in self.setup.quirks:
            request["temperature"] = chat.temperature
        return request

    def read(self, raw: Mapping[str, Any]) -> Reply:
        message = _Message.model_validate(raw)
        text = "".join(block.text for block in message.content if block.type == "text")
        reply = Reply(text, STOPS.get(message.stop_reason, "cut_off"), usage=_usage(message.usage))
        return self.noting_reasoning(reply, reasoned=any("thinking" in block.type for block in message.content))


def judging_temperature(settings: JudgeSettings) -> float:
    """The client lists no temperature and newer models take none, so one is sent only at the user's wish."""
    return OWN_TEMPERATURE if settings.temperature is None else settings.temperature


def _usage(given: Any) -> Usage | None:
    """Cached tokens are counted apart from the rest of the input."""
    try:
        usage = _Usage.model_validate(given)
    except ValueError:
        return None
    read = usage.input_tokens + (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
    return Usage(read, usage.output_tokens) if read else None
