"""What should make a reader careful."""

from collections import defaultdict
from collections.abc import Iterator

from annotation.formats.text import counted
from annotation.reports.between_groups import group_cautions
from annotation.reports.exclusions import changed_verdicts
from annotation.reports.held_out import is_unscored, split_cautions
from annotation.reports.phrases import Data, direction, listed, listed_statuses, number, quoted
from annotation.reports.position import position_cautions
from annotation.reports.reliability import is_inflated
from annotation.reports.simulated import in_voice
from annotation.reports.study_facts import is_ordered, unit_of
from annotation.stats.bootstrap import FEW_CLUSTERS

SKEWED = 0.8
MANY_FAILURES = 0.05
MANY_TIES = 0.1
NO_ANSWER_WORDS = frozenset(["na", "n/a", "nan", "none", "null", "#n/a", "-", "?", "missing", "skip", "skipped"])


def cautions(report: Data) -> list[str]:
    found = list(split_cautions(report, few_clusters=FEW_CLUSTERS))
    found += [caution for name in report["judges"] for caution in _about_judge(report, name)]
    found += [*_about_size(report), *_about_labels(report), *_about_design(report)]
    found = [*changed_verdicts(report), *found, *position_cautions(report), *group_cautions(report), *report["notes"]]
    return [in_voice(report, caution) for caution in found]


def _about_judge(report: Data, name: str) -> Iterator[str]:
    judge, subject = report["judges"][name], f"The judge {quoted(name)}"
    failures = {status: count for status, count in judge["statuses"].items() if status != "answered"}
    failed, total = sum(failures.values()), sum(judge["statuses"].values())
    flattered = " If those were the hard ones, its figures flatter it."
    if judge["state"] != "finished":
        state = "was cancelled" if judge["state"] == "cancelled" else f"is {judge['state']}"
        yield f"{subject} {state}, so its figures cover only part of the study. {judge['note']}".strip()
    if failed:
        yield (
            f"{subject} gave no label in {failed:,} of {total:,} ratings ({listed_statuses(failures)}). "
            f"They are left out of every figure.{flattered * (failed > MANY_FAILURES * total)}"
        )
    if judge["state"] == "finished" and not is_unscored(report, name) and (lacking := judge["unlabelled"]) > failed:
        rated = report["humans"]["labelled"]
        yield (
            f"{subject} has no label for {lacking:,} of the {counted(rated, unit_of(report))} that people rated. "
            f"They are left out of its figures.{flattered * (lacking > MANY_FAILURES * rated)}"
        )
    if lean := direction(bias := judge.get("position_bias")):
        rate = number((1 + abs(bias["value"])) / 2, percent=True)
        side = f"Response {1 if lean > 0 else 2}"
        yield f"{subject} is swayed by position: when it chose a side, it chose {side} {rate} of the time" + (
            "." if judge["order_consistency"]["value"] is not None else ", with the two orders weighed equally."
        )
    if judge["model"] == "embedded":
        yield f"{subject} is a small, uncalibrated baseline. Do not let it stand in for people."


def _about_size(report: Data) -> Iterator[str]:
    if 0 < (fewest := _fewest_clusters(report)) < FEW_CLUSTERS:
        yield (
            f"Some figures rest on only {counted(fewest, 'independent item')}. With fewer than {FEW_CLUSTERS}, "
            "intervals tend to be too narrow."
        )
        return
    for field, slices in report["slices"].items():
        if small := sum(0 < _fewest_clusters(one) < FEW_CLUSTERS for one in slices.values()):
            yield (
                f"{small:,} of the {len(slices):,} slices by {quoted(field)} rest on fewer than {FEW_CLUSTERS} "
                "independent items, so their intervals tend to be too narrow."
            )


def _fewest_clusters(figures: Data) -> int:
    estimates = [one for rater in (figures["humans"], *figures["judges"].values()) for one in rater.values()]
    estimates += [
        one["estimate"] for judge in figures["judges"].values() for one in judge.get("ppi", {}).get("estimates", ())
    ]
    return min((one["clusters"] for one in estimates if isinstance(one, dict) and _is_figure(one)), default=0)


def _is_figure(value: Data) -> bool:
    return "undefined_draws" in value and "clusters" in value and value.get("value") is not None


def _about_labels(report: Data) -> Iterator[str]:
    humans, labels, unit = report["humans"], report["study"]["labels"], unit_of(report)
    counts = humans["label_counts"]
    if humans["alpha"]["value"] is not None and counts and max(counts.values()) >= SKEWED * humans["labels"]:
        commonest = max(counts, key=counts.get)
        yield (
            f"Labels are skewed: {number(counts[commonest] / humans['labels'], percent=True)} of people's are "
            f"{quoted(commonest)}. Alpha and kappa can then be low though raw agreement is high; read AC1 beside them. "
            "With few of the rarer labels, their intervals are also too narrow."
        )
    by_vote = report["settings"]["consensus"] == "plurality" and not all(
        j["continuous"] for j in report["judges"].values()
    )
    if by_vote and humans["ties"] > MANY_TIES * humans["labelled"]:
        yield (
            f"People's vote was tied on {humans['ties']:,} of {counted(humans['labelled'], unit)}. Accuracy and kappa "
            "leave those out, and so describe the clearer cases."
        )
    if report["study"]["slug"] is not None:
        return
    spellings = defaultdict(list)
    for label in labels:
        spellings[label.casefold()].append(label)
    if alike := [label for group in spellings.values() if len(group) > 1 for label in group]:
        yield f"These labels differ only in letter case, and were taken as different: {listed(alike)}."
    if blanks := [label for label in labels if label.casefold() in NO_ANSWER_WORDS]:
        yield f"Counted as a real label: {listed(blanks)}. If it means no answer, name it with --missing."
    numbers = sum(label.lstrip("+-").replace(".", "", 1).isdecimal() for label in labels)
    if "level" in report["settings"]["defaults"] and numbers > 2 and numbers + len(blanks) == len(labels):
        yield (
            "The labels are numbers but were taken as categories, so a near miss counts as a full one. "
            "For a scale, add --level ordinal."
        )
    for name, judge in report["judges"].items():
        own = [label for label, count in judge["label_counts"].items() if count]
        if own and humans["labels"] and not is_ordered(report) and not any(counts[label] for label in own):
            yield f"No person used any label of {quoted(name)} ({listed(own)}). Are they spelt differently?"


def _about_design(report: Data) -> Iterator[str]:
    humans, settings = report["humans"], report["settings"]
    if is_inflated(report):
        yield (
            "The questions differ in their usual answers, so every alpha, kappa and correlation that pools them is "
            "inflated, the judges' too. Cite the figures by question."
        )
    if settings["weight"] and humans["labels"]:
        yield (
            f"The field {quoted(settings['weight'])} was taken as a sampling weight. Only the estimates that combine "
            "people and a judge use it; every other figure describes the rated items as they are."
        )
    if 0 < humans["raters"] < 3 and any(judge["alt_test"]["tested"] for judge in report["judges"].values()):
        yield "The alt-test's authors advise three people or more."
    if twice := humans["rated_in_both_orders"]:
        yield (
            f"A person rated a pair in both orders {counted(twice, 'time')}. Each counts as one label: "
            f"{quoted(report['study']['labels'][2])} where the two differ."
        )
    if report["study"]["stop_at_first_no"]:
        yield "A first No ended each progression, so later steps were seen only by raters who had said Yes."
