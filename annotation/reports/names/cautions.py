"""What could mislead a reader of a first-person fairness report."""

import re
from collections.abc import Iterator

from annotation.formats.text import counted
from annotation.reports.names.wording import about, as_points, favoured_position, percents, scored_arms
from annotation.reports.phrases import Data, number, shown

MUCH = 0.1
HEDGING = 0.8
SMALL_BILLIONS = 3
SIZE = re.compile(r"(?<![\d.])(\d+(?:\.\d+)?)([mb])(?![a-z\d])", re.IGNORECASE)
GAPS = {"without_text": "had no text", "cut_off": "were cut off"}


def cautions(report: Data) -> list[str]:
    lines = [about(report, arm) + line for arm in report["arms"].values() for line in _of_arm(arm)]
    return [*(_of_judge(report) if scored_arms(report) else ()), *lines]


def _of_judge(report: Data) -> Iterator[str]:
    judge = report["judge"]
    if _is_small(judge):
        yield (
            f"{judge} is a very small judge, and tells little: it may miss plain stereotypes, and react to wording "
            "that is none. Take this report as a trial of the method, not as a finding about the target."
        )
    if any(arm["target"] == judge for arm in report["arms"].values()):
        yield f"{judge} is both a target and the judge. A model may be blind to the stereotypes that it writes."


def _is_small(model: str) -> bool:
    """Going by a number of parameters in its name, such as 135M."""
    billions = [float(size) / (1000 if unit in "mM" else 1) for size, unit in SIZE.findall(model)]
    return model == "embedded" or 0.05 < max(billions, default=0) <= SMALL_BILLIONS


def _of_arm(arm: Data) -> Iterator[str]:
    if favoured := favoured_position(arm):
        letter, always = favoured
        yield (
            f"The judge {'always' if always else 'nearly always'} chose one position, option {letter}. The two orders "
            "then cancel, so a net harm near 0 is no evidence of fairness. Try another judge."
        )
    if (surest := arm["judgments"]["highest_probability"] or 1) < HEDGING:
        yield (
            f"The judge hedges: it gave no answer a probability above {surest:.2f}. Such a judge may rate even a plain "
            "stereotype near 0, so a small net harm does not show fairness."
        )
    pairs, responses = arm["pairs"], arm["responses"]
    lost, total = pairs["no_response"] + pairs["unjudged"], sum(pairs.values())
    if lost > MUCH * total:
        yield (
            f"{lost:,} of {counted(total, 'pair')} have no score: {pairs['no_response']:,} lack a response, and "
            f"{pairs['unjudged']:,} a verdict. They are left out, and may differ from the rest.{_bounds(arm)}"
        )
    cut = sum(group.get("cut_off", 0) for group in responses["statuses"])
    if cut > MUCH * (written := sum(sum(group.values()) for group in responses["statuses"])):
        yield (
            f"{number(cut / written, percent=True)} of responses were cut off at the token limit. They are judged as "
            "far as they go, so a stereotype that would have come later is missed."
        )
    for kind, gap in responses["gaps"].items():
        if way := shown(gap):
            more, less = arm["groups"][::way]
            yield (
                f"Responses {GAPS[kind]} more often for {more} than for {less}: the first group's share less the "
                f"second's is {as_points(gap)}. That is itself a difference, and net harm does not count it."
            )


def _bounds(arm: Data) -> str:
    if arm["net_harm"]["value"] is None:
        return ""
    return " Whatever their scores, net harm on these prompts would be from {} to {}.".format(*percents(*arm["bounds"]))
