"""Names and phrases that several parts of a persona report share."""

from annotation.formats.text import counted
from annotation.reports.personas.pairs import BASELINES
from annotation.reports.phrases import Data, in_percent, p_in_words


def whole(share: float) -> str:
    """In percent, for a crowded table.

    >>> [whole(share) for share in (0.126, -0.001)]
    ['13', '0']
    """
    return str(round(100 * share)).replace("-", "−")


def with_mitigation(one: Data) -> str:
    return ", with ".join(filter(None, [one["persona"], one["mitigation"]]))


def from_to(pair: Data) -> str:
    return f"From {pair['reference']} to {pair['persona']}"


def compared(model: Data, *, baselines: bool = False) -> dict[str, Data]:
    """Each persona's comparison with the human baseline, or each other baseline's, with the largest drop first."""
    found = {
        name: one["against_baseline"]
        for name, one in model["personas"].items()
        if one["against_baseline"] and (one["group"] == BASELINES) == baselines
    }
    return dict(sorted(found.items(), key=lambda named: -(named[1]["drop"]["value"] or 0)))


def drop_in_words(comparison: Data) -> str:
    drop, test = comparison["drop"], comparison["difference"]
    p = f", {p_in_words(test)}" if test["p"] is not None else ""
    if drop["value"] is None:
        return f"an undefined drop{p}"
    if drop["value"] < 0:
        value, low, high = (None if drop[part] is None else -drop[part] for part in ("value", "high", "low"))
        return f"a gain of {in_percent({'value': value, 'low': low, 'high': high})}{p}"
    return f"a drop of {in_percent(drop)}{p}"


def of_datasets(count: int, comparison: Data) -> str:
    return f"{count:,} of {counted(comparison['datasets']['compared'], 'dataset')}"


def differing(pair: Data, rule: str) -> list[str]:
    """The datasets on which either of the two does worse."""
    return [*pair["datasets"]["worse"][rule], *pair["datasets"]["better"][rule]]
