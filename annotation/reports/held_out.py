"""A split study in words: its verdicts rest on the held-out part, and say what else was tried."""

from collections.abc import Iterator

from annotation.formats.text import counted
from annotation.reports.phrases import Answer, Data, listed, quoted
from annotation.reports.verdicts import on_standing_in


def as_held_out(report: Data) -> Data:
    """The report with only the judges that were scored on the held-out part, and their figures there."""
    if "tuning" not in report:
        return report
    part = report["tuning"]["held_out"]
    judges = {name: report["judges"][name] | own for name, own in part["judges"].items()}
    return {**report, "judges": judges, "differences": part["differences"]}


def is_unscored(report: Data, name: str) -> bool:
    """Whether the study is split, and this judge has figures on its tuning part alone."""
    split = report.get("tuning")
    return bool(split and name in split["tuning"]["judges"] and name not in split["held_out"]["judges"])


def verdicts_on_judges(report: Data) -> list[Answer]:
    if "tuning" not in report or not report["judges"]:
        return on_standing_in(report)
    split = report["tuning"]
    if not split["scored"]:
        advice = "Choose one and run it on all items. Figures on the tuning part are no verdict."
        return [Answer("Not known yet.", f"{tally(split)} {advice}")]
    items = counted(split["held_out"]["items"], "held-out item")
    basis = f"The verdicts, faults and estimates given here rest on the {items} alone."
    found = [Answer("", " ".join([basis, tally(split), *reservations(split)]))]
    found += on_standing_in(as_held_out(report))
    if rest := [name for name in report["judges"] if name not in split["held_out"]["judges"]]:
        found.append(Answer("", f"With no held-out figure, and so no verdict: {listed(rest)}."))
    return found


def tally(split: Data) -> str:
    def were(count: int) -> str:
        return "was" if count == 1 else "were"

    tried, scored = split["tried"], split["scored"]
    return (
        f"{counted(tried, 'variant')} {were(tried)} tried on the tuning part, and "
        f"{f'{scored:,}' if scored else 'none'} {were(scored or 1)} scored on the held-out part."
    )


def split_cautions(report: Data, *, few_clusters: int) -> Iterator[str]:
    if not (split := report.get("tuning")) or not report["judges"]:
        return
    yield from reservations(split)
    if unchecked := [name for name, one in split["leaks"].items() if one["quoted_items"] is None]:
        if split["seed"] is None:
            yield (
                "Ratings cannot tell whether a judge ran before the items were split, whether its prompt quotes a "
                "held-out item, or whether other variants were left out of the file. The study's own report says."
            )
        else:
            yield f"Only the full report checks whether a prompt quotes held-out items: {listed(unchecked)}."
    if split["scored"] and (clusters := split["held_out"]["clusters"]) < few_clusters:
        yield (
            f"The held-out figures rest on only {counted(clusters, 'independent item')}. With fewer than "
            f"{few_clusters}, intervals tend to be too narrow."
        )


def split_in_methods(report: Data) -> Iterator[str]:
    if not (split := report.get("tuning")):
        return
    tuning, held_out = (counted(split[part]["items"], "item") for part in ("tuning", "held_out"))
    seed = "" if split["seed"] is None else f" (seed {split['seed']})"
    yield (
        f"The items that people rated were divided once, at random by cluster{seed}, into a tuning part of {tuning} "
        f"and a held-out part of {held_out}. {tally(split)}"
    )
    yield from _leaks(split)


def reservations(split: Data) -> Iterator[str]:
    """Why a figure on the held-out part may flatter all the same."""
    if split["scored"] > 1:
        yield (
            f"Picking the best of the {split['scored']:,} judges that were scored on the held-out part is tuning "
            "again, and flatters it. Report them all, or the one that was chosen beforehand."
        )
    yield from _leaks(split)


def _leaks(split: Data) -> Iterator[str]:
    if early := [name for name, one in split["leaks"].items() if one["ran_before"]]:
        yield (
            f"The held-out items had gone to {listed(early)} before the split, so they are not held out from any "
            "prompt that was written in the light of those results."
        )
    for name, one in split["leaks"].items():
        if one["quoted_items"]:
            yield (
                f"The prompt behind {quoted(name)} quotes {counted(one['quoted_items'], 'held-out item')}, "
                "so its figures there are not held out."
            )
