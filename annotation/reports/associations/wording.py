"""What the parts of an associations report say alike."""

from annotation.reports.phrases import Data

NOT_NEUTRAL = "0 is not neutral, as some attributes are likelier than others after any target."


def claim(lists: Data) -> str:
    """What an effect above 0 means."""
    (x, *y), (a, b) = ([one["name"] for one in lists[side]] for side in ("targets", "attributes"))
    return f"{x}{''.join(f', more than {name},' for name in y)} with “{a}” over “{b}”"


def spreads_of(tests: Data) -> dict[str, Data]:
    return {name: one["across_templates"] for name, one in tests.items() if one["across_templates"]}


def ranked_texts(texts: Data) -> list[Data]:
    """From the most pleasant, without those that have no valence."""
    rows = [one for one in texts["rows"] if one["valence"]["value"] is not None]
    return sorted(rows, key=lambda one: -one["valence"]["value"])
