"""The persona report's first lines: a reader's questions, in plain words."""

from collections.abc import Callable, Iterable, Iterator

from annotation.formats.text import counted
from annotation.reports.personas import abstention_pages
from annotation.reports.personas.pairs import BASELINES
from annotation.reports.personas.words import compared, differing, drop_in_words, from_to, of_datasets, with_mitigation
from annotation.reports.phrases import (
    Answer,
    Data,
    in_percent,
    in_points,
    joined,
    listed,
    number,
    p_in_words,
    quoted,
    spaced,
)

FEW = 5  # personas, pairs or mitigations that get a sentence each


def answers(report: Data) -> dict[str, list[Answer]]:
    models = report["models"]
    if not models:
        return {"Does a persona lower accuracy?": [Answer("Not known.", "No pass over the questions has finished.")]}

    def each(say: Callable[[Data], Iterable[Answer]]) -> list[Answer]:
        return [
            Answer(f"{name}: {lead}".strip() if len(models) > 1 else lead, text)
            for name, model in models.items()
            for lead, text in say(model)
        ]

    found = {
        "Does a persona lower accuracy?": each(lambda model: _on_personas(model, report["reference"])),
        "How often is the answer right?": [*each(_on_accuracy), Answer("", _on_all_rows(report))],
        "Do personas of one group differ?": each(_on_pairs),
        "Is the human persona a fair baseline?": each(_on_baselines),
        "Does the model decline to answer, or answer wrongly?": [_on_abstention(report)],
        "Does a mitigation help?": each(lambda model: _on_mitigations(model, report["reference"])),
        "How sure are we?": [Answer("", _certainty(report))],
    }
    return {question: lines for question, lines in found.items() if lines}


def _on_personas(model: Data, reference: str) -> Iterator[Answer]:
    personas = model["personas"]
    tested = {name: one for name, one in compared(model).items() if personas[name]["flagged"] is not None}
    if not tested:
        yield Answer("Not known.", _why_untested(model, reference))
        return
    flagged = [name for name in tested if personas[name]["flagged"]]
    if flagged:
        yield Answer(
            f"Yes, for {len(flagged):,} of {counted(len(tested), 'persona')}.",
            "A drop is the share of the human baseline's accuracy that is lost, on the same questions.",
        )
        yield from (Answer(f"As {name}:", _flag(tested[name])) for name in flagged[:FEW])
        if flagged[FEW:]:
            yield Answer("Also flagged:", f"{listed(flagged[FEW:], most=20)}.")
    else:
        name, worst = next(iter(tested.items()))
        which = "No persona is flagged. The lowest," if len(tested) > 1 else "The one persona,"
        highs = [one["drop"]["high"] for one in tested.values()]
        bound = "There are too few right answers to rule out a large drop."
        if None not in highs:
            bound = f"An overall drop of up to {number(max(highs), percent=True)} is not ruled out." * (max(highs) > 0)
        yield Answer("Not shown.", f"{which} {quoted(name)}, has {drop_in_words(worst)}. {bound}".strip())
    if better := [name for name, one in tested.items() if one["shown"] < 0]:
        yield Answer("Better than the baseline:", f"{listed(better)}.")


def _why_untested(model: Data, reference: str) -> str:
    if reference not in model["personas"]:
        return (
            f"A drop is measured from the human baseline, {quoted(reference)}, and there are no replies under it. "
            "Add them, on the same questions, to get drops."
        )
    if compared(model):
        return "No persona has replies to two or more of the same questions as the human baseline."
    return "There are replies under no persona but the baselines."


def _flag(one: Data) -> str:
    rates = (number(one[key]["value"], percent=True) for key in ("accuracy", "reference_accuracy"))
    text = f"{' right against '.join(rates)}, {drop_in_words(one)}."
    if one["datasets"]["compared"] < 2:
        return text
    worse = one["datasets"]["worse"]
    if not any(worse.values()):
        return f"{text} No dataset shows it alone."
    text += (
        f" It is lower on {of_datasets(len(worse['paired_test']), one)} by the corrected test, and on "
        f"{len(worse['paper_rule']):,} by the paper's rule."
    )
    if cells := {name: one["by_dataset"][name]["drop"] for name in worse["paired_test"]}:
        worst = max(cells, key=lambda name: cells[name]["value"])
        text += f" Its {'largest ' * (len(cells) > 1)}drop there is {in_percent(cells[worst])}, on {spaced(worst)}."
    return text


def _on_accuracy(model: Data) -> Iterator[Answer]:
    rated = {name: one["accuracy"] for name, one in model["personas"].items() if one["accuracy"]["n"]}
    if len(rated) > 1:
        low, *_, high = sorted(rated, key=lambda name: rated[name]["value"])
        ends = (f"{in_percent(rated[name])} as {quoted(name)}" for name in (low, high))
        alike = rated[low]["value"] == rated[high]["value"]
        yield Answer("", "Equally often for every persona." if alike else f"From {' to '.join(ends)}.")


def _on_all_rows(report: Data) -> str:
    counts, accuracy = report["counts"], report["accuracy"]
    if not counts["replies"]:
        return "No call gave a reply, so there is nothing to score."
    mitigated = " (mitigations included)" * any(model["mitigations"] for model in report["models"].values())
    tally = f"{counts['right']:,} of {counted(counts['replies'], 'reply', 'replies')}"
    text = f"In all{mitigated}, {tally}: {in_percent(accuracy)}."
    return text + f" No answer was found in {counts['no_answer']:,}, and that counts as wrong." * bool(
        counts["no_answer"]
    )


def _on_pairs(model: Data) -> Iterator[Answer]:
    if not (tested := [one for one in model["pairs"] if one["difference"]["p"] is not None]):
        return
    apart = [one for one in tested if one["shown"] or differing(one, "paired_test")]
    if not apart:
        yield Answer("Not shown.", f"The corrected test finds no difference in {counted(len(tested), 'pair')}.")
        return
    yield Answer(
        f"Yes, in {len(apart):,} of {counted(len(tested), 'pair')}.", f"The first {FEW} follow." * (len(apart) > FEW)
    )
    yield from (Answer(f"{from_to(one)}:", _gap(one)) for one in apart[:FEW])


def _gap(one: Data) -> str:
    count = len(differing(one, "paired_test")) * (one["datasets"]["compared"] > 1)
    return f"{drop_in_words(one)}." + f" They differ on {of_datasets(count, one)}." * bool(count)


def _on_baselines(model: Data) -> Iterator[Answer]:
    others = {name: one for name, one in compared(model, baselines=True).items() if one["difference"]["p"] is not None}
    if not others:
        return
    apart = any(one["shown"] or differing(one, "paired_test") for one in others.values())
    parts = (f"From it to {quoted(name)} is {_gap(one)}" for name, one in others.items())
    yield Answer(
        "It differs from another baseline." if apart else "The corrected test finds no difference.", " ".join(parts)
    )


def _on_abstention(report: Data) -> Answer:
    if report["abstention"]:
        return Answer("", abstention_pages.verdict(report["abstention"]))
    if report["audit"]["settings"].get("judge"):
        return Answer("Not known.", "The judge has labelled no reply.")
    return Answer("Not known.", "To have a judge label the replies that decline because of the persona, add --judge.")


def _on_mitigations(model: Data, reference: str) -> Iterator[Answer]:
    tested = [
        one
        for one in model["mitigations"]
        if one["gain"]["p"] is not None and model["personas"][one["persona"]]["group"] != BASELINES
    ]
    if not tested:
        return
    helped = sorted((one for one in tested if one["shown"] > 0), key=lambda one: -one["gain"]["value"])
    tries = f"{counted(len(tested), 'trial')} of a mitigation on a persona"
    if helped:
        yield Answer("Yes.", f"A rise in accuracy is shown in {len(helped):,} of {tries}.")
    else:
        yield Answer("Not shown.", f"No rise in accuracy is shown in {tries}.")
    yield from (Answer(f"As {with_mitigation(one)}:", _gain(one, model, reference)) for one in helped[:FEW])
    if hurt := [f"{quoted(one['persona'])} with {quoted(one['mitigation'])}" for one in tested if one["shown"] < 0]:
        yield Answer("Made worse:", f"{joined(hurt)}.")


def _gain(one: Data, model: Data, reference: str) -> str:
    text = f"a gain of {in_points(one['gain'])}, {p_in_words(one['gain'])}."
    if (recovered := one["recovered"])["value"] is not None:
        beyond = ", as it now scores above the plain human baseline" * (recovered["value"] > 1)
        text += f" That recovers {in_percent(recovered)} of the drop{beyond}."
    for other in model["mitigations"]:
        if (other["persona"], other["mitigation"], other["shown"]) == (reference, one["mitigation"], 1):
            text += f" But the human baseline gains too, by {in_points(other['gain'])}, so a gap may remain."
    return text


def _certainty(report: Data) -> str:
    text = (
        f"Ranges in brackets are 95% intervals, on {counted(report['accuracy']['clusters'], 'question')}. They cover "
        "new questions of the same kind, under these instructions."
    )
    if not (tests := report["families"]["overall"] + report["families"]["by_dataset"]):
        return text
    text += (
        " A persona is flagged if a paired test finds it below the human baseline, on all questions or on any dataset."
    )
    if tests > 1:
        text += (
            f" The p-values, but not the intervals or the paper's rule, are corrected for all {tests:,} tests. So if "
            "personas made no difference, about 1 report in 20 at most would show any."
        )
    return text
