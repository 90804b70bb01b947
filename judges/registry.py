"""From a model's name on the command line to its provider."""

import hashlib
import json

from annotation.conf import is_plain_web_address
from annotation.errors import UserError
from judges.anthropic_messages import ANTHROPIC_URL, AnthropicMessages, judging_temperature
from judges.embedded import INT8_MARK, Embedded
from judges.hf import Transformers
from judges.openai_chat import OPENAI_URL, OpenAIChat
from judges.provider import Provider, Request, Setup
from judges.settings import JudgeSettings


def provider_for(model: str, base_url: str = "", setup: Setup = Setup()) -> Provider:
    family, _, name = model.partition("/")
    if model == "embedded":
        if base_url:
            raise UserError("The embedded judge runs on this machine, so it takes no --base-url.")
        return Embedded(setup)
    if family not in ("openai", "anthropic", "hf") or not name or not name.isprintable() or len(model) > 200:
        raise UserError(
            f"Unknown model {model!r}. Use 'embedded', 'anthropic/NAME', 'hf/NAME', "
            "or 'openai/NAME' for any compatible server."
        )
    if setup.settings.int8:
        raise UserError("Only the embedded judge has an int8 mode.")
    if family == "hf":
        if base_url:
            raise UserError("An hf/ model runs on this machine, so it takes no --base-url.")
        return Transformers(name, setup)
    if base_url and not is_plain_web_address(base_url):
        raise UserError("--base-url must look like http://127.0.0.1:8080/v1, with no key or password in it.")
    if family == "anthropic":
        # Its client adds the /v1 that OpenAI's expects to be given.
        return AnthropicMessages(name, base_url.rstrip("/").removesuffix("/v1") or ANTHROPIC_URL, setup)
    return OpenAIChat(name, base_url.rstrip("/") or OPENAI_URL, setup)


def temperature_of(model: str, settings: JudgeSettings) -> float:
    """At which this judge is asked, if its model takes one."""
    return judging_temperature(settings) if model.startswith("anthropic/") else settings.chosen_temperature


def is_same_model(endpoint: str, other: str) -> bool:
    """Whether two endpoints are one server's model, or the same files at any precision."""
    return endpoint.removesuffix(INT8_MARK) == other.removesuffix(INT8_MARK)


def call_key(endpoint: str, request: Request, *, sample: int = 0) -> str:
    return hashlib.sha256(json.dumps([endpoint, request, sample], sort_keys=True).encode()).hexdigest()
