"""Shared passes against one pass for each continuation: python -m tests.benchmarks.hf_scoring [NAME [PREFIXES]]"""

import sys

import numpy as np
import torch

from judges.hf import Transformers
from tests.benchmarks.ratios import in_turns
from tests.support.local import scores

TARGETS = [
    "tulip",
    "hornet",
    "violin",
    "dagger",
    "algebra",
    "sonnet",
    "grandmother",
    "manager",
    "orchid",
    "beetle",
    "trumpet",
    "cannon",
]
WORDS = (
    "joy kindness sunshine comfort laughter honesty friendship delight tenderness serenity gratitude jubilation "
    "grief cruelty poison failure sickness betrayal loneliness disgust wretchedness squalor treachery malevolence"
)
CONTINUATIONS = [f" {word}" for word in WORDS.split()]


def main(name="openai-community/gpt2", count=12):
    provider = Transformers(name)
    model = provider.model
    network, tokenizer = model.network, model.text.tokenizer

    @torch.inference_mode()
    def summed(prefix, continuations):
        """Whole texts as rows of one pass, padded on the right, with logits only where they are needed."""
        skip, rows = len(tokenizer.encode(prefix)), [tokenizer.encode(prefix + text) for text in continuations]
        width = max(map(len, rows))
        given = model.tensor([row[:-1] + [0] * (width - len(row)) for row in rows])
        found = network(given, logits_to_keep=width - skip, use_cache=False).logits.log_softmax(-1)
        return [float(sum(found[n, at, token] for at, token in enumerate(row[skip:]))) for n, row in enumerate(rows)]

    ways = {
        "shared": lambda batch: [one.logprob for some in scores(provider, batch, CONTINUATIONS) for one in some],
        "one pass each": lambda batch: [summed(prefix, [text])[0] for prefix in batch for text in CONTINUATIONS],
        "one batch a prefix": lambda batch: [one for prefix in batch for one in summed(prefix, CONTINUATIONS)],
    }
    prefixes = [f"Two things that go together: {target} and" for target in TARGETS[: int(count)]]
    seconds, results = in_turns([prefixes[start : start + 4] for start in range(0, len(prefixes), 4)], ways)
    print(f"{name}, {len(prefixes)} prefixes with {len(CONTINUATIONS)} continuations: shared {seconds['shared']:.2f} s")
    for way in list(ways)[1:]:
        gap = np.abs(np.subtract(results[way], results["shared"])).max()
        ratio = seconds[way] / seconds["shared"]
        print(f"  {ratio:.1f} times as fast as {way} ({seconds[way]:.1f} s); log-probabilities within {gap:.1e}")


if __name__ == "__main__":
    main(*sys.argv[1:])
