"""One verdict from several samples of the same request."""

from collections import Counter
from collections.abc import Sequence

from annotation.kinds.screen import Option
from judges.verdict import Verdict


def by_vote(samples: Sequence[Verdict], options: Sequence[Option]) -> Verdict:
    """Probabilities are shares of the samples that gave a verdict, which most of them must.

    A tie goes to the earliest sample. Samples are independent, so that is a fair draw, and the judge's own.
    """
    if len(samples) == 1:
        return samples[0]
    votes = Counter(sample.choice for sample in samples if sample.choice is not None)
    if 2 * votes.total() <= len(samples):
        return Verdict(Counter(sample.status for sample in samples if sample.choice is None).most_common(1)[0][0])
    shares = {option.value: votes[option.value] / votes.total() for option in options}
    return Verdict("answered", votes.most_common(1)[0][0], shares)
