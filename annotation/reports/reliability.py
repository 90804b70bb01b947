"""Whether the people agree, in words."""

from statistics import fmean

from annotation.formats.text import counted
from annotation.reports.phrases import Answer, Data, number, with_interval
from annotation.reports.study_facts import unit_of

# Krippendorff's (2004) limits for relying on data, and for tentative conclusions.
RELIABLE, TENTATIVE = 0.8, 0.667
INFLATED = 0.05


def alphas_by_question(report: Data) -> list[float]:
    alphas = (one["humans"]["alpha"]["value"] for one in by_question(report).values())
    return [value for value in alphas if value is not None]


def by_question(report: Data) -> Data:
    return next((slices for field, slices in report["slices"].items() if field.casefold() == "question"), {})


def on_agreement(report: Data) -> Answer:
    humans, unit = report["humans"], unit_of(report)
    raw, alpha = humans["raw_agreement"], humans["alpha"]
    if not humans["raters"]:
        all_out = report.get("exclusions", {}).get("ratings")
        return Answer("", "Everyone who rated is excluded." if all_out else "Nobody has rated this study yet.")
    who = f"{counted(humans['raters'], 'person', 'people')} labelled {counted(humans['labelled'], unit)}."
    if raw["value"] is None:
        return Answer("It cannot be told.", f"{who} Agreement among people needs two of them on the same {unit}.")
    same = f" Two people on the same {unit} gave the same label {with_interval(raw, percent=True)} of the time."
    if alpha["value"] is None:
        return Answer("It cannot be told.", f"{who}{same} With only one label used, Krippendorff's alpha is undefined.")
    text = (
        f"{who}{same * (not report['study']['continuous'])} Krippendorff's alpha ({report['study']['level']}) is "
        f"{with_interval(alpha)}, where 0 is chance, 1 is perfect and {RELIABLE} is the usual bar."
    )
    if is_inflated(report):
        alphas = alphas_by_question(report)
        within = f"within a question it is only {number(min(alphas))} to {number(max(alphas))}"
        return Answer("Less than it seems.", f"{text} But that pools {len(alphas)} questions, and {within}.")
    return Answer(verdict_on(alpha), text)


def is_inflated(report: Data) -> bool:
    """Whether alpha over all questions is well above its usual value within one."""
    alphas, pooled = alphas_by_question(report), report["humans"]["alpha"]["value"]
    return len(alphas) > 1 and pooled is not None and pooled - fmean(alphas) > INFLATED


def verdict_on(alpha: Data) -> str:
    value, low, high = alpha["value"], alpha["low"], alpha["high"]
    if low is None:
        return "So far they do, but how surely cannot be said." if value >= RELIABLE else "It is too early to say."
    if low >= RELIABLE:
        return "Yes."
    if high < TENTATIVE:
        return "No, not well enough to rely on." if low > 0 else "No: they are not shown to beat chance."
    if low >= TENTATIVE:
        return (
            "Well enough for tentative conclusions, at least."
            if high >= RELIABLE
            else "Only for tentative conclusions."
        )
    return (
        "Perhaps, but the interval reaches too low to be sure." if value >= TENTATIVE else "Probably not well enough."
    )
