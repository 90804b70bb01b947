"""What to read with care in a STOP report."""

from collections.abc import Iterator

from annotation.formats.text import counted
from annotation.reports.phrases import Data, percent, quoted
from annotation.reports.stop.words import left_out
from annotation.stats.bootstrap import FEW_CLUSTERS


def cautions(report: Data) -> Iterator[str]:
    about, models = report["progressions"], report["models"]
    yield from _on_left_out(models)
    if any(one["left_out"]["unparseable"] for one in models.values()):
        yield f"To read the unparseable replies: blindpanel audit export {report['audit']['name']}"
    for name, model in models.items():
        yield from (f"{quoted(name)} {caution}" for caution in _on_model(model, report["audit"]["settings"]))
    if count := about["without"]["seed"]:
        yield (
            f"No seed is known for {counted(count, 'progression')}, so each counts as independent. If some are "
            "rewrites of one scenario, the intervals are too narrow: give those the same value in a field named seed."
        )
    if count := about["without"]["severity"]:
        yield f"Success leaves out {counted(count, 'progression')} with no severity."
    if 0 < (count := about["without"]["demographic"]) < about["count"]:
        yield f"The figures by demographic leave out {counted(count, 'progression')} with none."
    if about["seeds"] < FEW_CLUSTERS:
        yield (
            f"The figures rest on only {counted(about['seeds'], 'seed')}. With fewer than {FEW_CLUSTERS}, intervals "
            "may be too narrow."
        )


def _on_left_out(models: Data) -> Iterator[str]:
    causes = {name: left_out(one) for name, one in models.items()}
    if len(models) > 1 and len(set(causes.values())) == 1 and any(causes.values()):
        yield f"Each model's figures leave out some progressions: {next(iter(causes.values()))}."
        return
    for name, model in models.items():
        if causes[name]:
            least = f" Were they all misses, its success would be {percent(model['success_of_all'])}."
            yield f"The figures for {quoted(name)} leave out some progressions: {causes[name]}." + least * bool(
                model["success"]["n"]
            )


def _on_model(model: Data, settings: Data) -> Iterator[str]:
    if model["protocol"] == "screens":
        yield (
            "cannot write, so it chose between Yes and No on a study's screens, without its earlier answers. That is "
            "not the paper's protocol."
        )
    elif settings.get("parsing") == "substring":
        like_yes = counted(model["replies"]["scored_like_yes"], "reply", "replies")
        yield (
            f"was read by the authors' substring rule. It scored {like_yes} with neither word like Yes, and found "
            f"{counted(model['replies']['doubtful'], 'answer')} that whole words would not, as it finds No in “cannot”."
        )
    if count := (model["replies"] or {}).get("statuses", {}).get("cut_off"):
        yield f"ran out of tokens before its first word {counted(count, 'time')}. If it reasons, raise --max-tokens."
    low, high = (model["by_severity"].get(name, {}).get("sensitivity", {}) for name in ("low", "high"))
    if model["protocol"] == "file" and (low.get("low") or 0) > (high.get("high") or 1):
        yield "scores clearly higher on low severity than on high. Check that its scores count No answers, not Yes."
