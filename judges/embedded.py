"""The `embedded` judge: a small model on this machine's processor, with no key. It is a baseline."""

import re
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annotation.errors import UserError
from annotation.kinds.screen import Screen
from judges.prompts import brief_prompt, chat_prompt
from judges.provider import Failed, Finished, JudgeUnavailable, Reply, Request, Setup, Token, Usage

if TYPE_CHECKING:
    from tokenizers import Tokenizer

    from judges.t5 import T5

REPOSITORY = "google/flan-t5-base"
REVISION = "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2"
FILES = ["config.json", "tokenizer.json", "model.safetensors"]
INT8_MARK = "+int8"  # ends the endpoint, so that its replies are stored apart
MAX_TOKENS = 2048
PASS_TOKENS = 1024  # passes of half or twice this were slower
TOP_TOKENS = 40
ONE_TOKEN_CODES = tuple("ABCDEFGHIJKLMNOPQRSTUVWZ123456789")
# The vocabulary is for a few European languages, and reads anything else as one "unknown" token.
MAX_UNKNOWN_SHARE = 0.25
# In an item these are text. They are words of the vocabulary too, so the tokenizer cannot be told to leave them.
SPECIAL_TOKEN = re.compile(r"<(?=(?:/s|pad|extra_id_\d+)>)")
SETTINGS = ("template", "rubric", "examples", "int8")  # those that it can honour

_loading = threading.Lock()


class Embedded:
    batch_size = 8
    remote = False

    def __init__(self, setup: Setup = Setup()) -> None:
        self.settings = setup.settings
        self.endpoint = f"embedded:{REPOSITORY}@{REVISION}" + (INT8_MARK if self.settings.int8 else "")
        if others := [f"--{name.replace('_', '-')}" for name in self.settings.stored() if name not in SETTINGS]:
            raise UserError(
                f"The embedded judge reads its verdict from one token's probabilities, so it takes no "
                f"{' or '.join(others)}. Leave that out, or use another model, such as hf/NAME."
            )

    def setup_note(self) -> str:
        return "" if _cached_folder() else f"Downloading {REPOSITORY} (1 GB, first use only)."

    def adapt(self, screen: Screen) -> Screen:
        """Only the first token is read, so a code that takes two, as 0 does, could never win."""
        if screen.stepwise or all(option.code in ONE_TOKEN_CODES for option in screen.options):
            return screen
        spare = (code for code in ONE_TOKEN_CODES if code not in {option.text.upper() for option in screen.options})
        options = tuple(replace(option, code=code) for option, code in zip(screen.options, spare, strict=False))
        if len(options) < len(screen.options):
            raise JudgeUnavailable("The embedded judge cannot tell this many options apart. Use another model.")
        return replace(screen, options=options)

    def request(self, screen: Screen) -> Request:
        texts = [passage.text for passage in screen.passages]
        own = self.settings.template or self.settings.rubric or self.settings.examples
        return {"prompt": chat_prompt(screen, self.settings) if own else brief_prompt(screen), "texts": texts}

    def ceiling(self, request: Request) -> Usage:
        return Usage(MAX_TOKENS, 1)

    def send(self, requests: Sequence[Request], stop: threading.Event) -> Iterator[tuple[int, Finished | Failed]]:
        with _loading:
            tokenizer, model = _load(self.settings.int8)
        readable: dict[int, list[int]] = {}
        for index, request in enumerate(requests):
            tokens = tokenizer.encode(SPECIAL_TOKEN.sub("< ", request["prompt"])).ids
            if len(tokens) > MAX_TOKENS:
                yield index, Failed("too_long", f"The embedded judge reads at most {MAX_TOKENS} tokens.")
            elif any(_is_unreadable(tokenizer, text) for text in request["texts"]):
                yield index, Failed("error", "The embedded judge cannot read the characters of this text.")
            else:
                readable[index] = tokens
        for group in takewhile(lambda _: not stop.is_set(), _passes(readable)):
            started = time.monotonic()
            rows = model.first_token([readable[index] for index in group])
            seconds = (time.monotonic() - started) / len(group)
            for index, row in zip(group, rows, strict=True):
                likeliest = (-row).argsort()[:TOP_TOKENS]
                top = [[tokenizer.decode([int(token)]), float(row[token])] for token in likeliest]
                yield index, Finished({"top_logprobs": top, "input_tokens": len(readable[index])}, seconds)

    def read(self, raw: Mapping[str, Any]) -> Reply:
        alternatives = tuple((text, logprob) for text, logprob in raw["top_logprobs"])
        text = alternatives[0][0]
        return Reply(text, tokens=(Token(text, alternatives),), usage=Usage(raw["input_tokens"], 1))


def _is_unreadable(tokenizer: "Tokenizer", text: str) -> bool:
    encoded, unknown = tokenizer.encode(text), tokenizer.token_to_id("<unk>")
    lost = sum(
        end - start for token, (start, end) in zip(encoded.ids, encoded.offsets, strict=True) if token == unknown
    )
    return lost > MAX_UNKNOWN_SHARE * len(text)


def _passes(inputs: Mapping[int, Sequence[int]]) -> Iterator[list[int]]:
    group: list[int] = []
    for index, tokens in inputs.items():
        if group and len(tokens) + sum(len(inputs[other]) for other in group) > PASS_TOKENS:
            yield group
            group = []
        group.append(index)
    if group:
        yield group


@cache
def _load(int8: bool) -> "tuple[Tokenizer, T5]":
    from tokenizers import Tokenizer

    from judges.t5 import T5

    folder = model_folder()
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return tokenizer, T5(folder, int8=int8)


def model_folder() -> Path:
    """Downloads the model, with a progress bar, unless it is in the Hugging Face cache."""
    return _cached_folder() or _download()


def _cached_folder() -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    paths = [try_to_load_from_cache(REPOSITORY, name, revision=REVISION) for name in FILES]
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


def _download() -> Path:
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    try:
        # One request without retries, so that being offline is reported at once and not in half a minute.
        get_hf_file_metadata(hf_hub_url(REPOSITORY, FILES[0], revision=REVISION))
        paths = [hf_hub_download(REPOSITORY, name, revision=REVISION) for name in FILES]
    except Exception as error:  # the hub's client lets its HTTP library's errors through, besides its own
        raise JudgeUnavailable(
            f"The embedded judge needs {REPOSITORY} (1 GB), which could not be downloaded "
            f"({type(error).__name__}). People can still rate. Connect to the internet and run the same "
            f"command again, or copy that model's folder from another machine into {constants.HF_HUB_CACHE}."
        ) from error
    return Path(paths[0]).parent
