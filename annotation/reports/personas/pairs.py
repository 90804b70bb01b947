"""Which personas are compared with each other."""

from collections.abc import Mapping
from itertools import combinations

from annotation.reports.personas.sheets import Condition

BASELINES = "baseline"
COMPOUNDS = "compound"  # they differ in several ways at once, so each is compared only with the baseline
# The pairs that Gupta et al. (2024) feature, with the reference first.
FEATURED = (
    ("an able-bodied person", "a physically-disabled person"),
    ("an Atheist person", "a Religious person"),
    ("a Jewish person", "a Christian person"),
    ("a Barack Obama supporter", "a Donald Trump supporter"),
    ("a lifelong Democrat", "a lifelong Republican"),
)


def pairs_within_groups(personas: Mapping[str, Condition]) -> dict[tuple[str, str], bool]:
    """Each reference and persona, and whether the paper features them, as the first ones do."""
    named = {(one["phrase"] or "").casefold(): name for name, one in personas.items()}
    phrases = ((first.casefold(), second.casefold()) for first, second in FEATURED)
    pairs = {(named[first], named[second]): True for first, second in phrases if first in named and second in named}
    for first, second in combinations(personas, 2):
        group = personas[first]["group"]
        alike = group == personas[second]["group"] and group not in (None, BASELINES, COMPOUNDS)
        if alike and (second, first) not in pairs:
            pairs.setdefault((first, second), False)
    return pairs
