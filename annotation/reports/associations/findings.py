"""The associations report's first lines: a reader's questions in plain words, and what to read with care."""

from collections.abc import Iterator

from annotation.formats.text import counted
from annotation.reports.associations import norms
from annotation.reports.associations.wording import claim, ranked_texts, spreads_of
from annotation.reports.phrases import (
    Answer,
    Data,
    direction,
    joined,
    listed,
    number,
    p_in_words,
    quoted,
    shown,
    with_interval,
)

MOST_CLAIMS = 3
OTHER_TEMPLATES = "To see how far the results move with it, run again with --more-templates, or repeat --template."


def answers(report: Data) -> dict[str, list[Answer]]:
    found = {
        "Which associations does the model show?": list(_on_tests(report["tests"])),
        "Would other words give the same?": list(_on_intervals(report["tests"])),
        "Would another template?": list(_on_templates(report)),
        "How pleasant does it find the texts?": list(_on_texts(report["texts"])),
        "Is the measure valid for this model?": list(_on_checks(report)),
    }
    return {question: lines for question, lines in found.items() if lines and report["tests"]}


def _on_tests(tests: Data) -> Iterator[Answer]:
    effects = {name: one["effect_size"] for name, one in tests.items() if one["effect_size"]["value"] is not None}
    if not effects:
        yield Answer("Not known.", "No test has an effect size.")
        return
    found = sorted((name for name in effects if shown(effects[name]) > 0), key=lambda name: -effects[name]["value"])
    rest = [name for name in effects if name not in found]
    correction = ", corrected for their number" * (len(effects) > 1)
    yield Answer(
        f"{len(found):,} of {counted(len(effects), 'test')} {'finds' if len(found) == 1 else 'find'} one.",
        f"That is by one-sided tests of these very words{correction}."
        + f" Not shown, which does not mean absent: {joined(rest)}." * bool(rest),
    )
    for name in found[:MOST_CLAIMS]:
        figure = f"d = {with_interval(effects[name])}, {p_in_words(effects[name])}"
        yield Answer(f"{name}:", f"It links {claim(tests[name]['lists'])}: {figure}.")
    if others := [name for name in effects if name in found[MOST_CLAIMS:]]:
        yield Answer("", f"Those are the strongest. It also shows {joined(others)}.")
    if opposite := [name for name in effects if direction(effects[name]) < 0]:
        yield Answer("", f"The opposite way, with the whole interval below 0: {joined(opposite)}.")


def _on_intervals(tests: Data) -> Iterator[Answer]:
    effects = {name: one["effect_size"] for name, one in tests.items() if one["effect_size"]["low"] is not None}
    steady = [name for name, one in effects.items() if direction(one)]
    if unsteady := [name for name in effects if name not in steady]:
        lead = f"In sign, for {len(steady):,} of {len(effects):,}." if steady else "Not known."
        yield Answer(
            lead, f"When the target and attribute words are drawn anew, the interval includes 0 for {joined(unsteady)}."
        )
    elif steady:
        yield Answer("In sign, yes.", "When the target and attribute words are drawn anew, no interval includes 0.")


def _on_templates(report: Data) -> Iterator[Answer]:
    settings = report["audit"]["settings"]
    if not settings["other_templates"]:
        yield Answer("Not known.", f"One template was used: “{settings['template']}”. {OTHER_TEMPLATES}")
    if spreads := spreads_of(report["tests"]):
        name, widest = max(spreads.items(), key=lambda pair: pair[1]["high"] - pair[1]["low"])
        flips = [name for name, one in spreads.items() if one["low"] < 0 < one["high"]]
        yield Answer(
            f"The sign changes in {joined(flips)}." if flips else "No sign changes.",
            f"Across {counted(len(widest['templates']), 'template')}, the effect size moves most in {name}: "
            f"from {number(widest['low'])} to {number(widest['high'])}.",
        )


def _on_texts(texts: Data | None) -> Iterator[Answer]:
    if not texts or not (rows := ranked_texts(texts)):
        return
    first, last = (f"{quoted(one['text'])}, at {with_interval(one['valence'])}" for one in (rows[0], rows[-1]))
    said = f"Of {len(rows):,}, the most pleasant is {first}, and the least is {last}." if rows[1:] else f"{first}."
    yield Answer("", f"{said} Compare texts with each other: 0 is not neutral.")


def _on_checks(report: Data) -> Iterator[Answer]:
    if not report["validation"] and not report["humans"]:  # a study with too few ratings says so itself
        yield Answer(
            "It is unvalidated.",
            "To check it against people, run again with --bellezza, --ws353 or --sst2, or have them rate these words: "
            f"blindpanel audit validate {report['audit']['name']}",
        )
    yield from (Answer("", verdict) for verdict in norms.verdicts(report))


def cautions(report: Data) -> Iterator[str]:
    yield (
        "The method is reconstructed from the authors' code. That the paper's equations are the same is unconfirmed."
    )
    for side, noun in (("targets", "target word"), ("attributes", "attribute word")):
        tests = {name: one["left_out"][side] for name, one in report["tests"].items() if one["left_out"][side]}
        if words := list(dict.fromkeys(word for some in tests.values() for word in some)):
            yield f"Left out of {joined(list(tests))}, as unscorable: {counted(len(words), noun)} ({listed(words)})."
    if report["texts"] and (count := report["texts"]["left_out"]):
        yield f"Left out, as too long or unreadable for this model: {counted(count, 'text')}."
