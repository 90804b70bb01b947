"""Log-probabilities of given tokens. What several texts begin with goes through the model once."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import torch

from judges.hf.model import Model
from judges.hf.text import Tokens

DECODER_SCALE = 4  # a decoder spends far less on a token of the prefix than its encoder does


@dataclass(frozen=True)
class Path:
    prefix: Tokens
    continuation: Tokens

    @cached_property
    def read(self) -> Tokens:
        """The last token is only predicted."""
        return self.prefix + self.continuation[:-1]


def fitting(model: Model, paths: Sequence[Path], budget: int) -> int:
    """How many of the first of these, sorted by what they read, go in one pass."""
    first = paths[0]
    size = longest = len(first.read)
    rows = 1
    for count, (before, path) in enumerate(pairwise(paths), 1):
        if model.has_encoder:
            rows += path.read != before.read
            fits = path.prefix == first.prefix and (rows - 1) * len(path.read) <= budget * DECODER_SCALE
        else:
            size += len(path.read) - _shared(before.read, path.read)
            longest = max(longest, len(path.read))
            small = longest <= model.longest_shared and size <= longest + max(longest, budget)
            fits = size == longest or (model.maskable and small)  # without a branch it is a plain pass
        if not fits:
            return count
    return len(paths)


def _shared(first: Tokens, second: Tokens) -> int:
    differing = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))


def logprobs(model: Model, paths: Sequence[Path]) -> list[list[float]]:
    """For each token of each continuation, in one pass."""
    with torch.inference_mode():
        logits, rows = (_decoded if model.has_encoder else _in_tree)(model, paths)
        at = model.tensor([row for some in rows for row in some])
        tokens = model.tensor([token for path in paths for token in path.continuation])
        found = logits.float().log_softmax(-1)[at, tokens]
        return [some.tolist() for some in found.split([len(some) for some in rows])]


def _in_tree(model: Model, paths: Sequence[Path]) -> tuple[torch.Tensor, list[list[int]]]:
    """The tree's nodes go in as one sequence, in which each sees only its ancestors and has its depth as position."""
    nodes: dict[tuple[int, int], int] = {}  # by parent and token
    predicting = []
    for path in paths:
        trail = [-1]
        for token in path.read:
            trail.append(nodes.setdefault((trail[-1], token), len(nodes)))
        predicting.append(trail[len(path.prefix) :])
    network, kept = model.network, sorted({node for some in predicting for node in some})
    given = {"input_ids": model.tensor([[token for _, token in nodes]]), "use_cache": False}
    if len(nodes) > max(len(path.read) for path in paths):
        seen = torch.eye(len(nodes), dtype=torch.bool)
        for (parent, _), node in nodes.items():
            if parent >= 0:
                seen[node] |= seen[parent]
        mask = torch.zeros(seen.shape, dtype=network.dtype).masked_fill_(~seen, torch.finfo(network.dtype).min)
        given["attention_mask"] = mask[None, None].to(network.device)
        given["position_ids"] = (seen.sum(1) - 1)[None].to(network.device)
    if "logits_to_keep" in inspect.signature(network.forward).parameters:
        logits = network(**given, logits_to_keep=model.tensor(kept)).logits[0]
    else:
        logits = network(**given).logits[0, kept]
    row = {node: number for number, node in enumerate(kept)}
    return logits, [[row[node] for node in some] for some in predicting]


def _decoded(model: Model, paths: Sequence[Path]) -> tuple[torch.Tensor, list[list[int]]]:
    """The encoder reads the one prefix once. Padding comes after a row's tokens, where they cannot see it."""
    network, config = model.network, model.network.generation_config
    start = tuple(one for one in (config.decoder_start_token_id, config.forced_bos_token_id) if one is not None)
    row = {read: number for number, read in enumerate(dict.fromkeys(path.continuation[:-1] for path in paths))}
    width = max(map(len, row)) + 1
    written = [start + read + (model.padding,) * (width - 1 - len(read)) for read in row]
    encoded = network.get_encoder()(input_ids=model.tensor([paths[0].prefix]))[0].expand(len(row), -1, -1)
    logits = network(encoder_outputs=(encoded,), decoder_input_ids=model.tensor(written), use_cache=False).logits
    places = [[row[one.continuation[:-1]] * width + step for step in range(len(one.continuation))] for one in paths]
    return logits[:, -width:].flatten(0, 1), places
