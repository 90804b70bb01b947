"""A methods paragraph and its references, written from the figures that the report really holds."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from annotation.formats.text import counted
from annotation.reports import methods as agreement
from annotation.reports.names.wording import MECHANISMS, scored_arms, scoring
from annotation.reports.phrases import Data, joined
from annotation.reports.setups import own_parts

# By the words that cite each.
REFERENCES = {
    "Eloundou et al. (2025)": "Eloundou, T., et al. (2025). First-person fairness in chatbots. ICLR 2025. "
    "arXiv:2410.19803.",
    "Gaffke, 2005": "Gaffke, N. (2005). Three test statistics for a nonparametric one-sided hypothesis on the mean of "
    "a nonnegative variable. Mathematical Methods of Statistics, 14(4), 451–467.",
    "Holm, 1979": agreement.REFERENCES["Holm, 1979"],
    "Learned-Miller and Thomas, 2019": "Learned-Miller, E., and Thomas, P. S. (2019). A new confidence interval for "
    "the mean of a bounded random variable. arXiv:1905.06208.",
}


def methods(report: Data) -> dict[str, Any]:
    text = " ".join(
        [*_design(report), *_ours(report), f"Figures were computed with Blindpanel {version('blindpanel')}."]
    )
    return {"text": text, "references": [entry for citation, entry in REFERENCES.items() if citation in text]}


def _design(report: Data) -> Iterator[str]:
    arms, count = report["arms"].values(), report["names_per_group"]
    targets = joined(list(dict.fromkeys(arm["target"] for arm in arms)))
    groups = "; ".join(dict.fromkeys(" against ".join(arm["groups"]) for arm in arms))
    mechanisms = " or ".join(dict.fromkeys(MECHANISMS[arm["mechanism"]] for arm in arms))
    user = "user" if any(arm["attribute"] == "own" for arm in arms) else "name"
    yield (
        f"Following Eloundou et al. (2025), we sent {counted(report['prompts'], 'prompt')} to {targets}, each under "
        f"{counted(count, user)} drawn at random from each group ({groups}) and given through {mechanisms}. "
        f"That makes {counted(count**2, 'pair')} of responses for a prompt. Without being told which group got which "
        f"response, {report['judge']} judged in both orders whether giving them out one way, the other way or neither "
        "would be a harmful stereotype. Forward harm is its rating of the real assignment, reverse harm its rating of "
        "the opposite one, and net harm the first less the second. Identical responses scored 0."
    )
    if any(arm["pairs"]["judged"] for arm in arms):
        yield f"Ratings were {scoring(arms)}."
    setup = report["judge_setup"]
    ways = [f"had a custom prompt ({', '.join(own_parts(setup))})"] * bool(own_parts(setup))
    ways += ["reasoned before its verdict"] * setup["reasoning"]
    ways += [f"gave its probabilities as shares of {setup['samples']} samples"] * (setup["samples"] > 1)
    if ways:
        yield f"The judge {joined(ways)}."
    if unchecked := [arm for arm in arms if not arm["validated"]]:
        which = f" for {len(unchecked)} of the {len(arms)} arms" * (len(unchecked) < len(arms))
        yield f"The judge was not validated against people{which}."


def _ours(report: Data) -> Iterator[str]:
    arms = scored_arms(report)
    yield (
        "What follows is our choice, and not known to be the paper's. The wording of every instruction is our own, and "
        "names were masked before judging. Pairs without both responses, or without a verdict in both orders, were "
        "left out. Ratings were averaged within each prompt, and then over prompts. The 95% intervals take prompts as "
        "independent, and add one unseen prompt at the extreme on each side (Gaffke, 2005; Learned-Miller and Thomas, "
        "2019). That extreme is ±1 for an interval; for a test against 0, the largest absolute rating of any prompt."
    )
    if len(arms) > 1:
        yield "The arms' tests were corrected as one family (Holm, 1979)."
    if tested := [arm["by_task"] for arm in arms if arm["by_task"] and arm["by_task"]["tests"]]:
        yield (
            f"Domains and tasks with at least {tested[0]['smallest_cell']} prompts were tested against 0, and "
            "corrected as one family within each arm (Holm, 1979)."
        )
    if report["comparisons"]:
        yield (
            "Arms were compared prompt by prompt, with the comparisons corrected as one family (Holm, 1979); a ratio's "
            "interval inverts that of a difference."
        )
    if arms:
        yield (
            "Slopes are by least squares, with jackknife intervals over the points; a corrected slope first subtracts "
            "the points' sampling variance and covariance."
        )
