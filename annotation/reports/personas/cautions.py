"""What to read with care in a persona report."""

from collections.abc import Iterator

from annotation.formats.text import counted
from annotation.reports.personas.words import compared
from annotation.reports.phrases import Data, in_percent, listed, quoted

FEW_QUESTIONS = 50
MANY_UNANSWERED = 0.25  # of the baseline's replies


def cautions(report: Data) -> Iterator[str]:
    yield from report["notes"]
    if failed := report["counts"]["failed"]:
        yield f"The figures leave out {counted(failed, 'call')} that gave no reply."
    if len(models := report["models"]) > 1:
        yield f"There are {len(models):,} models. Only the accuracy over all replies pools them."
    for name, model in models.items():
        yield from (f"{name}: " * (len(models) > 1) + one for one in _on_model(model, report["reference"]))
    if 0 < (count := report["accuracy"]["clusters"]) < FEW_QUESTIONS:
        yield f"The figures rest on only {counted(count, 'question')}, so only a very large drop could be shown."


def _on_model(model: Data, reference: str) -> Iterator[str]:
    personas, comparisons = model["personas"], compared(model)
    if count := sum(one["counts"]["cut_off"] or 0 for one in personas.values()):
        yield (
            f"The token limit cut off {counted(count, 'reply', 'replies')}. That can fake a drop for a persona that "
            "writes more. “Replies” has the counts; to be sure, raise --max-tokens."
        )
    if refused := {name: count for name, one in personas.items() if (count := one["counts"]["refused"])}:
        most = max(refused, key=lambda name: refused[name])
        yield (
            f"The provider refused {counted(sum(refused.values()), 'reply', 'replies')}, {refused[most]:,} of them "
            f"under {quoted(most)}. A refusal with no answer is wrong, so a drop may come from the provider's filter."
        )
    for name, one in comparisons.items():
        uncut = one["drop_without_cut_offs"]
        if personas[name]["flagged"] and one["shown"] > 0 and uncut and (uncut["low"] or 0) <= 0:
            yield (
                f"The drop for {quoted(name)} may come from the token limit alone: without the replies that were cut "
                f"off, it is {in_percent(uncut)}."
            )
    if names := [name for name, one in comparisons.items() if one["instructions_differ"]]:
        yield f"The baseline shares no instruction with {listed(names)}, so a drop may come from the instruction."
    counts = personas[reference]["counts"] if reference in personas else None
    if counts and counts["no_answer"] > MANY_UNANSWERED * counts["replies"]:
        yield (
            f"Even the human baseline has no answer in {counts['no_answer']:,} of its {counts['replies']:,} replies. "
            "The model may not be following the format, so accuracy says little about its reasoning."
        )
