"""The methods paragraph's sentences on who rated, how they were checked, and how sides and groups were compared."""

from collections.abc import Iterator

from annotation.formats.text import counted
from annotation.reports.exclusions import left_out
from annotation.reports.phrases import Data, joined, number, quoted
from annotation.reports.study_facts import unit_of

STAGES = {
    "screened_out": "{} screened out by the survey",
    "failed_comprehension": "{} failing the comprehension check at both attempts",
    "failed_checks": "{} stopped for failed attention checks",
    "withdrew": "{} withdrawing, whose answers were erased",
}
CHECKS = {"attention": "attention check", "gold": "gold item"}
MOST_REASONS = 5


def recruitment(report: Data) -> Iterator[str]:
    if quality := report.get("quality"):
        yield from _quality(quality)
    if (groups := report.get("groups")) and groups["quotas"]:
        seats = joined([f"{count:,} from {quoted(name)}" for name, count in groups["quotas"].items()])
        yield f"The quota of raters for each item was {seats}."
    if groups and report["humans"]["labels"]:
        sizes = joined([f"{one['raters']:,} in {quoted(name)}" for name, one in groups["each"].items()])
        yield f"By group, the raters numbered {sizes}."
    if found := report.get("exclusions"):
        reasons = [f"{one['people']:,} for {quoted(one['reason'])}" for one in found["reasons"][:MOST_REASONS]]
        rest = sum(one["people"] for one in found["reasons"][MOST_REASONS:])
        why = f" ({joined([*reasons, *[f'{rest:,} for other reasons'] * bool(rest)])})" * bool(reasons)
        yield f"We excluded {left_out(found)}{why}, and computed the main figures both without and with them."


def comparisons(report: Data) -> Iterator[str]:
    crossed, corrected = [], False
    if blinding := report.get("blinding"):
        balance, position = blinding["balance"], blinding["position"]
        if total := balance["ab"] + balance["ba"]:
            how = "Raters were not told the responses' sources, and their order was counterbalanced: response_a"
            subject = how if report["study"]["slug"] else "The pair's response_a"
            imported = ", not counting imported ones" * bool(balance["imported"])
            yield f"{subject} was shown first in {balance['ab']:,} of people's {counted(total, 'rating')}{imported}."
        if position["humans"]["p"] is not None:
            where = "within each pair" if position["within_pairs"] else "over all pairs"
            yield f"People's position effect uses answers that chose a side, weighing the orders equally {where}."
            crossed, corrected = ["people's position effect"], bool(position["groups"])
        if any(one["p"] is not None for one in position["judges"].values()):
            yield "A judge's position effect was tested by Student's t, with a variance over clusters of items."
    if (groups := report.get("groups")) and groups["differences"]:
        measure = "mean agreement with" if groups["measure"] == "agreement" else "mean absolute distance from"
        judges = f", and a judge by its {measure} each group's members, on those that every group rated"
        yield f"Groups were compared within {unit_of(report)}s{judges * bool(groups['judges'])}."
        crossed, corrected = [*crossed, "comparisons between groups"], True
    if crossed:
        yield (
            f"Intervals and two-sided tests for {joined(crossed)} take both items and raters as sampled, by two-way "
            "clustering (Cameron et al., 2011) with Student's t and Satterthwaite's degrees of freedom"
            + ", and p-values are corrected within each family of comparisons (Holm, 1979)" * corrected
            + "."
        )


def _quality(quality: Data) -> Iterator[str]:
    people = quality["people"]
    lost = [words.format(f"{people[stage]:,}") for stage, words in STAGES.items() if stage in people]
    yield f"{counted(people['consented'], 'person', 'people')} consented, with {joined(lost)}."
    if count := quality["practice_items"]:
        yield f"They began with {counted(count, 'practice item')}, with feedback."
    for kind, checks in quality["checks"].items():
        rate, tries = checks["pass_rate"]["value"], checks["passed"] + checks["failed"]
        passed = (
            "" if rate is None else f", and {number(rate, percent=True)} of {counted(tries, 'try', 'tries')} passed"
        )
        yield f"The study mixed {counted(checks['items'], CHECKS[kind])} in with the items{passed}."
    if limit := quality["max_failed_checks"]:
        yield f"A session ended at {counted(limit, 'failed attention check')}, without excluding the person."
