"""The `embedded` judge: a small model on this machine's processor, with no key. It is a baseline."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annotation.kinds.screen import Screen
from judges.prompts import brief_prompt
from judges.provider import Failed, Finished, JudgeUnavailable, Reply, Request, Token

if TYPE_CHECKING:
    from tokenizers import Tokenizer

    from judges.t5 import T5

REPOSITORY = "google/flan-t5-base"
REVISION = "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2"
FILES = ["config.json", "tokenizer.json", "model.safetensors"]
MAX_TOKENS = 2048
PASS_TOKENS = 1200  # padded tokens in one forward pass; larger passes were no faster
TOP_TOKENS = 40
# The vocabulary is for a few European languages, and reads anything else as one "unknown" token.
MAX_UNKNOWN_SHARE = 0.25

_loading = threading.Lock()


class Embedded:
    endpoint = f"embedded:{REPOSITORY}@{REVISION}"
    batch_size = 8

    def setup_note(self) -> str:
        return "" if _cached_folder() else f"Downloading {REPOSITORY} (1 GB, first use only)."

    def request(self, screen: Screen) -> Request:
        return {"prompt": brief_prompt(screen)}

    def send(self, requests: Sequence[Request]) -> Iterator[tuple[int, Finished | Failed]]:
        with _loading:
            tokenizer, model = _load()
        readable: dict[int, list[int]] = {}
        for index, request in enumerate(requests):
            encoded = tokenizer.encode(request["prompt"])
            spans = zip(encoded.ids, encoded.offsets, strict=True)
            unknown = sum(end - start for token, (start, end) in spans if token == tokenizer.token_to_id("<unk>"))
            if len(encoded.ids) > MAX_TOKENS:
                yield index, Failed("too_long", f"The embedded judge reads at most {MAX_TOKENS} tokens.")
            elif unknown > MAX_UNKNOWN_SHARE * len(request["prompt"]):
                yield index, Failed("error", "The embedded judge cannot read the script of this text.")
            else:
                readable[index] = encoded.ids
        for group in _passes(readable):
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
        return Reply(text, tokens=(Token(text, alternatives),))


def _passes(inputs: Mapping[int, Sequence[int]]) -> Iterator[list[int]]:
    """Inputs of like length together, since each is padded to the longest in its pass."""
    group: list[int] = []
    for index in sorted(inputs, key=lambda index: len(inputs[index])):
        length = len(inputs[index])
        if group and (length * (len(group) + 1) > PASS_TOKENS or length > 1.3 * len(inputs[group[0]])):
            yield group
            group = []
        group.append(index)
    if group:
        yield group


@cache
def _load() -> "tuple[Tokenizer, T5]":
    from tokenizers import Tokenizer

    from judges.t5 import T5

    folder = model_folder()
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # "</s>" in an item is text, not the end of the input
    return tokenizer, T5(folder)


def model_folder() -> Path:
    """Downloads the model, with a progress bar, unless it is in the Hugging Face cache."""
    return _cached_folder() or _download()


def _cached_folder() -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    paths = [try_to_load_from_cache(REPOSITORY, name, revision=REVISION) for name in FILES]
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


def _download() -> Path:
    from huggingface_hub import constants, hf_hub_download

    try:
        paths = [hf_hub_download(REPOSITORY, name, revision=REVISION) for name in FILES]
    except Exception as error:  # the hub's client lets its HTTP library's errors through, besides its own
        raise JudgeUnavailable(
            f"The embedded judge needs {REPOSITORY} (1 GB), which could not be downloaded "
            f"({type(error).__name__}). People can still rate. Connect to the internet and run the same "
            f"command again, or copy that model's folder from another machine into {constants.HF_HUB_CACHE}."
        ) from error
    return Path(paths[0]).parent
