"""How the groups differ, and whom each judge agrees with most, in words."""

from collections.abc import Iterator

from annotation.formats.text import counted
from annotation.reports.phrases import (
    FEW_PEOPLE,
    Answer,
    Data,
    in_points,
    joined,
    listed,
    p_in_words,
    quoted,
    shown,
    value_of,
    with_interval,
)
from annotation.reports.study_facts import unit_of

MOST_SENTENCES = 4


def what_they_say(pair: Data) -> dict[str, tuple[Data, bool]]:
    """By its name in words, each difference between two groups, and whether it is one of shares."""
    means = {"net rating": pair.get("net_preference"), "mean rating": pair.get("mean")}
    shares = {f"share of {quoted(label)}": (test, True) for label, test in pair["shares"].items()}
    return {name: (test, False) for name, test in means.items() if test} | shares


def are_apart(groups: Data, pair: Data) -> bool:
    """Groups that differ agree more within than between. The opposite is no such evidence."""
    return shown(pair["agreement"]["gap"]) == (1 if groups["measure"] == "agreement" else -1)


def on_groups(report: Data) -> Iterator[Answer]:
    if not (groups := report.get("groups")) or not report["humans"]["labels"]:
        return
    pairs = groups["differences"]
    said = [(pair, name, *found) for pair in pairs for name, found in what_they_say(pair).items()]
    tests = [*(test for _, _, test, _ in said), *(pair["agreement"]["gap"] for pair in pairs)]
    if all(test["p"] is None for test in tests):
        yield Answer("It cannot be told yet.", groups.get("reason") or tests[0]["reason"])
        return
    found = [_difference(*one) for one in said if shown(one[2])]
    found += [_agreement(report, pair) for pair in pairs if are_apart(groups, pair)]
    if found:
        more = " The section on groups has more." * (len(found) > MOST_SENTENCES)
        yield Answer("Yes.", " ".join(found[:MOST_SENTENCES]) + more)
        return
    if run := [one for one in said if one[2]["p"] is not None]:
        found.append(_difference(*min(run, key=lambda one: one[2]["p"] if len(pairs) > 1 else 0)))
    if len(pairs) == 1 and pairs[0]["agreement"]["gap"]["p"] is not None:
        found.append(_agreement(report, pairs[0]))
    nearest = ["This comes nearest."] * (len(pairs) > 1 and bool(found))
    yield Answer("No difference is shown, which does not rule one out.", " ".join([*nearest, *found]))


def on_closest(report: Data) -> Iterator[Answer]:
    groups = report.get("groups", {})
    for name, judge in groups["judges"].items() if groups.get("differences") else ():
        if not judge["n"]:
            yield Answer(f"{name}: not known.", judge["differences"][0]["gap"]["reason"])
            continue
        exact = groups["measure"] == "agreement"
        ranked = sorted(judge["each"], key=lambda group: judge["each"][group]["value"], reverse=exact)
        levels = joined(
            [f"{value_of(judge['each'][g], percent=exact)} for {quoted(g)}" for g in ranked[:MOST_SENTENCES]]
        )
        what = "its agreement with a person was" if exact else "its mean distance from a person was"
        text = f"On the {counted(judge['n'], unit_of(report))} that every group rated, {what} {levels}. "
        pair = next(one for one in judge["differences"] if set(one["groups"]) == set(ranked[:2]))
        text += _difference(pair, "difference", pair["gap"], exact)
        if judge["closest"] is not None:
            yield Answer(f"{name}: {quoted(judge['closest'])}.", text)
            continue
        if beaten := [other for winner, other in judge["nearer"] if winner == ranked[0]]:
            text += f" It does agree more with {quoted(ranked[0])} than with {listed(beaten)}."
        yield Answer(f"{name}: the data cannot tell.", text)


def group_cautions(report: Data) -> Iterator[str]:
    if not (groups := report.get("groups")) or not groups["differences"]:
        return
    if empty := [name for name, one in groups["each"].items() if not one["raters"]]:
        yield f"No comparison of groups includes {listed(empty)}, where nobody has rated."
    if few := [name for name, one in groups["each"].items() if 0 < one["raters"] < FEW_PEOPLE]:
        yield (
            f"Fewer than {FEW_PEOPLE} people rated in {listed(few)}. A difference may be those individuals' own, so "
            "only a large one can be shown. More people would help more than more items."
        )
    if report["study"]["stop_at_first_no"]:
        yield (
            "A first No ended each progression, so at later steps the groups are compared only among those who had "
            "not yet said No. That can hide a difference."
        )


def _difference(pair: Data, name: str, test: Data, of_shares: bool) -> str:
    first, second = map(quoted, pair["groups"])
    size = in_points(test, "percentage points") if of_shares else with_interval(test)
    detail = f". {test['reason']}" if test["p"] is None else f", {p_in_words(test)}."
    return f"For {first} less {second}, the {name} is {size}{detail}"


def _agreement(report: Data, pair: Data) -> str:
    alike, exact = pair["agreement"], report["groups"]["measure"] == "agreement"
    within, between = (value_of(alike[key], percent=exact) for key in ("within", "between"))
    what = f"agree {within} of the time" if exact else f"are {within} scale points apart"
    return (
        f"Among {' and '.join(map(quoted, pair['groups']))}, two people {what} within a group, and {between} across, "
        f"{p_in_words(alike['gap'])}."
    )
