"""What many parts of a study's report ask of it: its kind, its unit, and which of a judge's figures to go by."""

from annotation.reports.phrases import Data


def unit_of(report: Data) -> str:
    """What gets one label."""
    return "step" if report["study"]["stepwise"] else "pair" if is_paired(report) else "item"


def is_paired(report: Data) -> bool:
    return report["study"]["kind"] in ("preference", "stereotype")


def is_ordered(report: Data) -> bool:
    return bool(report["study"]["level"] != "nominal")


def consensus_of(report: Data) -> str:
    if report["humans"]["raters"] == 1:
        return "the one person who rated"
    return "people's plurality" if report["settings"]["consensus"] == "plurality" else "people's Dawid–Skene label"


def beyond_chance(report: Data, figures: Data) -> Data:
    """The figure that says whether a judge beats chance."""
    found: Data = figures["spearman_rho" if is_ordered(report) else "kappa"]
    return found


def overlap(judge: Data) -> int:
    """How many units both the judge and people labelled."""
    return int(judge["compared"] + judge["ties_left_out"])


def calibrated(judge: Data) -> Data | None:
    """Its calibrated figures, if it has any."""
    found: Data = judge.get("calibrated", {})
    return found if "fitted" in found else None
