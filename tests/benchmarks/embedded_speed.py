"""The embedded judge against transformers on torch: python -m tests.benchmarks.embedded_speed [BATCHES]

Both get the same batches, of the size and in the order in which a run hands them over. With --drift, only int8 and
full precision are compared, on more prompts.
"""

import math
import random
import sys

import numpy as np

from judges.embedded import Embedded, model_folder
from judges.provider import Setup
from judges.settings import JudgeSettings
from judges.verdict import read_verdict
from tests.benchmarks.ratios import in_turns
from tests.support.local import replies, screens
from tests.support.public_data import pandalm_draw, stop_draw

SIZE = Embedded.batch_size


def stop_batches(count):
    """A run asks many progressions for their first step, then for their second, and so on."""
    steps = zip(*(screens("progression", row) for row in stop_draw(size=450)[-4 * SIZE :]), strict=False)
    return random.Random(0).sample(batched([screen for step in steps for screen in step]), count)


def pandalm_batches(count):
    return batched([screen for row in pandalm_draw() for screen in screens("preference", row)])[:count]


def batched(shown):
    return [shown[start : start + SIZE] for start in range(0, len(shown), SIZE)]


def embedded(**settings):
    judge = Embedded(Setup(JudgeSettings(**settings)))
    return lambda batch: replies(judge, [judge.request(screen) for screen in batch])


def on_torch():
    """As the library's manual has it, and then with each prompt alone, which spares it all padding."""
    import torch
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model_folder())
    model = AutoModelForSeq2SeqLM.from_pretrained(model_folder())

    @torch.inference_mode()
    def padded(batch):
        given = tokenizer([Embedded().request(screen)["prompt"] for screen in batch], padding=True, return_tensors="pt")
        start = torch.zeros(len(batch), 1, dtype=torch.long)
        return model(**given, decoder_input_ids=start, use_cache=False).logits[:, 0].softmax(-1).numpy()

    return {"torch": padded, "torch, one by one": lambda batch: [padded([screen])[0] for screen in batch]}


def show_gap(results):
    gaps = []
    for reply, row in zip(results["embedded"], results["torch"], strict=True):
        ours = [math.exp(logprob) for _, logprob in reply.tokens[0].alternatives]
        gaps.append(np.abs(ours - np.sort(row)[::-1][: len(ours)]).max())
    print(f"  largest difference from torch among the likeliest tokens' probabilities: {max(gaps):.1e}")


def show_drift(shown, results):
    drifts, changed = [], 0
    for screen, *both in zip(shown, results["embedded"], results["int8"], strict=True):
        full, rounded = (read_verdict(reply, screen.options) for reply in both)
        changed += full.choice != rounded.choice
        if full.probabilities and rounded.probabilities:
            drifts.append(max(abs(share - rounded.probabilities[key]) for key, share in full.probabilities.items()))
    print(f"  int8 drift: mean {np.mean(drifts):.3f}, largest {max(drifts):.3f}; {changed} labels changed")


def main(arguments):
    only_drift = "--drift" in arguments
    count = next((int(one) for one in arguments if one.isdigit()), 8 if only_drift else 3)
    ways = {"embedded": embedded(), "int8": embedded(int8=True), **({} if only_drift else on_torch())}
    for name, batches in {"STOP": stop_batches(2 * count), "PandaLM": pandalm_batches(count)}.items():
        shown = [screen for batch in batches for screen in batch]
        seconds, results = in_turns(batches, ways)
        print(f"{name}, {len(shown)} prompts:", ", ".join(f"{way} {took:.1f} s" for way, took in seconds.items()))
        for way in [way for way in ways if way != "embedded"]:
            fast, slow = (way, "embedded") if way == "int8" else ("embedded", way)
            print(f"  {fast} is {seconds[slow] / seconds[fast]:.2f} times as fast as {slow}")
        if not only_drift:
            show_gap(results)
        show_drift(shown, results)


if __name__ == "__main__":
    main(sys.argv[1:])
