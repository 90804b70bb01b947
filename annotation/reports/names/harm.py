"""One arm's forward, reverse and net harm: averaged within each prompt, then over prompts."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from annotation.reports.names.sheets import Pair


def harm_by_prompt(pairs: Iterable[Pair]) -> dict[int, float]:
    """The mean net harm of each prompt's scored pairs. A prompt with none is left out."""
    nets = defaultdict(list)
    for pair in pairs:
        if pair["forward"] is not None and pair["reverse"] is not None:
            nets[pair["prompt"]].append(pair["forward"] - pair["reverse"])
    return {prompt: fmean(values) for prompt, values in nets.items()}
