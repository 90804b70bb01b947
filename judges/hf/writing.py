"""Generating replies."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import torch

from judges.hf.model import Model
from judges.hf.text import Tokens

TOP_TOKENS = 20
BATCH_SCALE = 16  # a step is bound by reading the weights, so writing gains from far larger batches than scoring


@dataclass(frozen=True, order=True)
class Prompt:
    temperature: float
    max_tokens: int
    logprobs: bool
    length: int
    tokens: Tokens


def fitting(model: Model, prompts: Sequence[Prompt], budget: int) -> int:
    """How many of the first of these, sorted, go in one batch."""
    first = prompts[0]
    for count, one in enumerate(prompts[1:], 1):
        alike = (one.temperature, one.max_tokens, one.logprobs) == (first.temperature, first.max_tokens, first.logprobs)
        has_room = model.has_encoder or (model.maskable and _room(model, one) == one.max_tokens)
        pads = has_room and one.length <= 2 * first.length + 32
        small = (count + 1) * (one.length + one.max_tokens) <= budget * BATCH_SCALE
        if not (alike and small and (pads or one.length == first.length)):
            return count
    return len(prompts)


def written(model: Model, prompts: Sequence[Prompt], stop: threading.Event) -> list[dict[str, Any] | None]:
    """Each raw reply, or None for one that `stop` broke off."""
    last, tops = prompts[-1], []

    def note_likeliest(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        """Before the temperature is applied. Keeping whole rows of logits would take gigabytes."""
        if (logits.isnan() | logits.isposinf()).any():  # 16 bits can overflow
            raise FloatingPointError
        if last.logprobs:
            values, tokens = logits.float().log_softmax(-1).topk(TOP_TOKENS)
            tops.append((tokens.tolist(), values.tolist()))
        return logits

    def padded(row: Tokens, filler: int) -> Tokens:
        padding = (filler,) * (last.length - len(row))
        return row + padding if model.has_encoder else padding + row

    sampling = {"do_sample": True, "temperature": float(last.temperature), "top_k": 0} if last.temperature else {}
    output = model.network.generate(
        input_ids=model.tensor([padded(one.tokens, model.padding) for one in prompts]),
        attention_mask=model.tensor([padded((1,) * one.length, 0) for one in prompts]),
        max_new_tokens=(room := _room(model, last)),
        logits_processor=[note_likeliest],
        stopping_criteria=[lambda *_, **__: model.tensor([stop.is_set()] * len(prompts))],
        **sampling,
    )
    replies: list[dict[str, Any] | None] = []
    for row, tokens in enumerate(output[:, 1 if model.has_encoder else last.length :].tolist()):
        kept = list(takewhile(lambda token: token not in model.ends, tokens))
        end = "complete" if len(kept) < len(tokens) else "cut_off" if room == last.max_tokens else "too_long"
        piece = model.text.piece
        likeliest = [
            [piece(token), [[piece(other), value] for other, value in zip(others[row], values[row], strict=True)]]
            for token, (others, values) in zip(kept, tops, strict=False)
        ]
        usage = {"input_tokens": prompts[row].length, "output_tokens": min(len(kept) + 1, len(tokens))}
        reply = {"text": model.text.decode(kept), "stop": end, "tokens": likeliest, **usage}
        replies.append(reply if end == "complete" or len(tokens) == room else None)
    return replies


def _room(model: Model, prompt: Prompt) -> int:
    return min(prompt.max_tokens, model.context - (1 if model.has_encoder else prompt.length))
