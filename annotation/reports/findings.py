"""The report's first lines: what the figures say, and what should make a reader careful."""

from collections.abc import Iterator

from annotation.reports.layout import FIGURES
from annotation.reports.phrases import Data, counted, listed_statuses, number, unit_of, with_interval

FEW_CLUSTERS = 30


def summary(report: Data) -> list[str]:
    unit, humans = unit_of(report), report["humans"]
    judges = [_about_judge(name, judge, humans, unit) for name, judge in report["judges"].items()]
    return [_about_people(humans, unit), *(judges or ["No judge has rated this study."])]


def _about_people(humans: Data, unit: str) -> str:
    if not humans["raters"]:
        return "Nobody has rated this study yet."
    who = f"{counted(humans['raters'], 'person', 'people')} labelled {counted(humans['labelled'], unit)}."
    raw, alpha = humans["raw_agreement"], humans["alpha"]
    if raw["value"] is None:
        return f"{who} Agreement among people needs two of them on the same {unit}."
    agreed = f"Two people on the same {unit} agreed {number(raw['value'], percent=True)} of the time"
    if alpha["value"] is None:
        return f"{who} {agreed}, but only one label was used, so Krippendorff's alpha is undefined."
    return f"{who} {agreed}; Krippendorff's alpha is {with_interval(alpha)}."


def _about_judge(name: str, judge: Data, humans: Data, unit: str) -> str:
    accuracy, kappa = judge["accuracy"], judge["kappa"]
    if accuracy["value"] is None:
        return f"The judge “{name}” labelled {counted(judge['labelled'], unit)}, with none yet to compare with people."
    reference = "the one person who rated" if humans["raters"] == 1 else "people's plurality"
    sentence = (
        f"The judge “{name}” matched {reference} on {with_interval(accuracy, percent=True)} of "
        f"{counted(accuracy['n'], unit)}; always giving the commonest label would match "
        f"{number(judge['commonest_label_accuracy']['value'], percent=True)}."
    )
    if judge["commonest_label_accuracy"]["value"] == 1:
        return f"{sentence} With only one label among them, these {unit}s cannot show whether it beats chance."
    doubtful = kappa["value"] <= 0 or (kappa["low"] is not None and kappa["low"] <= 0)
    return f"{sentence} Kappa is {with_interval(kappa)}{', which does not show it beating chance' * doubtful}."


def cautions(report: Data) -> list[str]:
    found = [caution for name, judge in report["judges"].items() for caution in _judge_cautions(name, judge)]
    raters = [report["humans"], *report["judges"].values()]
    estimates = [one for rater in raters for key, one in rater.items() if key in FIGURES]
    sizes = [estimate["clusters"] for estimate in estimates if estimate["value"] is not None]
    if sizes and min(sizes) < FEW_CLUSTERS:
        found.append(
            f"Some figures rest on only {counted(min(sizes), 'independent item')}. With fewer than "
            f"{FEW_CLUSTERS}, intervals tend to be too narrow."
        )
    if report["study"]["stop_at_first_no"]:
        found.append("A first No ended each progression, so later steps were seen only by raters who had said Yes.")
    return found


def _judge_cautions(name: str, judge: Data) -> Iterator[str]:
    if judge["state"] != "finished":
        partial = f"The judge “{name}” is {judge['state']}, so its figures cover only part of the study."
        yield f"{partial} {judge['note']}".strip()
    if failures := {status: count for status, count in judge["statuses"].items() if status != "answered"}:
        yield (
            f"The judge “{name}” gave no label in {sum(failures.values()):,} of {sum(judge['statuses'].values()):,} "
            f"ratings ({listed_statuses(failures)}). They are left out of every figure."
        )
    bias = judge.get("position_bias")
    if bias and bias["low"] is not None and bias["low"] * bias["high"] > 0:
        favoured = f"Response {1 if bias['value'] > 0 else 2}"
        rate = number((1 + abs(bias["value"])) / 2, percent=True)
        yield f"The judge “{name}” is swayed by position: when it chose a side, it chose {favoured} {rate} of the time."
    if judge["model"] == "embedded":
        yield f"The judge “{name}” is a small, uncalibrated baseline. Do not let it stand in for people."
