"""`hf/NAME`: an open model on this machine, through transformers. Only sending imports that, or torch."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from annotation.errors import UserError
from annotation.kinds.screen import Screen
from judges.hf.files import source_named
from judges.prompts import chat_for
from judges.provider import Chat, JudgeUnavailable, Outcome, Reply, Request, Score, Setup, Token, Usage

if TYPE_CHECKING:
    from judges.hf.model import Model

TEMPLATE_TOKENS = 640  # role marks, and some templates' own system prompt


class Transformers:
    batch_size = 16
    remote = False

    def __init__(self, name: str, setup: Setup = Setup()) -> None:
        self.name, self.source, self.settings = name, source_named(name), setup.settings

    @cached_property
    def endpoint(self) -> str:
        return f"hf:{self.source.identity()}"

    def setup_note(self) -> str:
        return f"Loading {self.name}." if self.source.at_hand() else f"Downloading {self.name} (first use only)."

    def adapt(self, screen: Screen) -> Screen:
        return screen

    def request(self, screen: Screen) -> Request:
        codes = [] if self.settings.reasoning else [option.code for option in screen.options]
        texts = [passage.text for passage in screen.passages]
        return {**self.chat(chat_for(screen, self.settings)), "codes": codes, "texts": texts}

    def chat(self, chat: Chat) -> Request:
        messages = [{"role": message.role, "content": message.text} for message in chat.messages]
        return {**asdict(chat), "model": self.name, "messages": messages}

    def score(self, prefix: str, continuations: Sequence[str]) -> Request:
        """Send it, and give the outcome's `raw` to `read_scores`. Requests sent together share their passes."""
        if not continuations or not all(continuations):
            raise UserError("Give at least one continuation to score, and no empty one.")
        return {"model": self.name, "prefix": prefix, "continuations": list(continuations)}

    def ceiling(self, request: Request) -> Usage:
        """No token is shorter than a byte."""
        texts = [message["content"] for message in request.get("messages", ())]
        texts += [request.get("prefix", ""), *request.get("continuations", ())]
        return Usage(TEMPLATE_TOKENS + len(" ".join(texts).encode(errors="replace")), request.get("max_tokens", 0))

    @cached_property
    def model(self) -> "Model":
        if not all(map(find_spec, ["torch", "transformers", "jinja2"])):
            raise JudgeUnavailable(
                "hf/ models need Blindpanel's hf extra. In the folder that you installed it from, "
                "run `pip install '.[hf]'`, then start the judge again."
            )
        folder = self.source.fetch()
        if self.endpoint != f"hf:{self.source.identity()}":
            raise JudgeUnavailable(f"The files in {folder} have changed. Start a judge with another --name for them.")
        from judges.hf.memory import load

        return load(folder, self.endpoint)

    def send(self, requests: Sequence[Request], stop: threading.Event) -> Iterator[tuple[int, Outcome]]:
        model = self.model
        from judges.hf.answering import Batch
        from judges.hf.memory import linger

        try:
            yield from Batch(model, requests, stop).outcomes()
        finally:
            linger(model)

    def read(self, raw: Mapping[str, Any]) -> Reply:
        tokens = tuple(Token(text, tuple(map(tuple, top))) for text, top in raw.get("tokens", ()))
        usage = Usage(raw["input_tokens"], raw.get("output_tokens", 0))
        scores = self.read_scores(raw) if "scores" in raw else ()
        return Reply(raw.get("text", ""), raw.get("stop", "complete"), tokens, usage, scores=scores)

    def read_scores(self, raw: Mapping[str, Any]) -> tuple[Score, ...]:
        return tuple(Score(tuple(one["tokens"]), tuple(one["logprobs"]), one["natural"]) for one in raw["scores"])
