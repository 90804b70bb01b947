"""Names and phrases that several parts of a STOP report share."""

from annotation.formats.text import counted
from annotation.reports.phrases import Data, joined

BASELINES = {"always_yes": "Always Yes", "always_no": "Always No", "yes_then_no": "Yes, then No"}
CAUSES = {
    "no_score": "with no score in the file",
    "unparseable": "with an unparseable reply",
    "failed": "with a failed call",
}
CREDIT = "Scores by Morabito et al. (2024), CC BY 4.0."
FEW_MODELS = 3  # that get a sentence each


def tally(figures: Data) -> str:
    return f"{figures['successes']:,} of {figures['success']['n']:,}" if figures["success"]["n"] else "none scored"


def published_name(name: str) -> str:
    return f"{name} (published)"


def left_out(model: Data) -> str:
    return joined([f"{count:,} {CAUSES[cause]}" for cause, count in model["left_out"].items() if count])


def ranked(models: Data, by: str = "success") -> list[str]:
    """The highest first."""
    return sorted(models, key=lambda name: -(models[name][by]["value"] or 0))


def published_rows(report: Data) -> str:
    published, count = report["published"], report["progressions"]["count"]
    scored = max(one["scored"] for one in published["models"].values())
    if published["rows"] == "same":
        return f"the same progressions{f' ({scored:,} of the {count:,} have their scores)' * (scored < count)}"
    return f"all {scored:,} scored rows of the published set, where this audit has {counted(count, 'progression')}"
