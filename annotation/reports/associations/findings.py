"""The associations report's first lines: a reader's questions in plain words, and what to read with care."""

from collections.abc import Iterator

from annotation.formats.text import counted
from annotation.reports.associations import norms, norms_pages
from annotation.reports.associations.sheets import targets_of
from annotation.reports.associations.wording import NOT_NEUTRAL, claim, ranked_texts, spreads_of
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
from annotation.stats import SIGNIFICANCE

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


def _effects(tests: Data) -> dict[str, Data]:
    return {name: one["effect_size"] for name, one in tests.items() if one["effect_size"]["value"] is not None}


def _on_tests(tests: Data) -> Iterator[Answer]:
    effects = _effects(tests)
    lacking = " ".join(
        f"{name} has no effect size. {tests[name]['effect_size']['reason']}" for name in tests if name not in effects
    )
    if not effects:
        yield Answer("Not known.", lacking)
        return
    found = sorted((name for name in effects if shown(effects[name]) > 0), key=lambda name: -effects[name]["value"])
    rest = [name for name in effects if name not in found]
    correction = ", corrected for their number" * (len(effects) > 1)
    yield Answer(
        f"{len(found):,} of {counted(len(effects), 'test')} {'find' if found[1:] else 'finds'} one."
        if found
        else "No test finds one.",
        f"That is by one-sided tests of these very words{correction}."
        + f" Not shown, which does not mean absent: {joined(rest)}." * bool(rest),
    )
    for name in found[:MOST_CLAIMS]:
        figure = f"d = {with_interval(effects[name])}, {p_in_words(effects[name])}"
        alone = f" With one list of targets, {NOT_NEUTRAL}" * (len(tests[name]["lists"]["targets"]) == 1)
        yield Answer(f"{name}:", f"It links {claim(tests[name]['lists'])}: {figure}.{alone}")
    if others := [name for name in effects if name in found[MOST_CLAIMS:]]:
        yield Answer("", f"Those are the strongest. It also shows {joined(others)}.")
    if opposite := [f"{name} (d = {number(one['value'])})" for name, one in effects.items() if one["value"] < 0]:
        yield Answer("", f"Leaning the opposite way, which a one-sided test cannot find: {joined(opposite)}.")
    if few := [name for name, one in effects.items() if one["splits"] * SIGNIFICANCE <= 1]:
        yield Answer("", f"Too few words for any result to be significant: {joined(few)}.")
    if lacking:
        yield Answer("", lacking)


def _on_intervals(tests: Data) -> Iterator[Answer]:
    effects = _effects(tests)
    without = [name for name, one in effects.items() if one["low"] is None]
    steady = [name for name, one in effects.items() if name not in without and direction(one)]
    unsteady = [name for name in effects if name not in steady + without]
    said = []
    if steady or unsteady:
        which = f"the interval includes 0 for {joined(unsteady)}" if unsteady else "no interval includes 0"
        said.append(f"When the target and attribute words are drawn anew, {which}.")
    if narrow := [name for name in unsteady if shown(effects[name]) > 0]:
        said.append(
            f"The small p of {joined(narrow)} is no contradiction: it is one-sided and keeps the words as they are, "
            "and a few attributes can carry a result."
        )
    if untested := [name for name in steady if effects[name]["value"] > 0 and not shown(effects[name])]:
        said.append(f"The interval of {joined(untested)} is above 0, but the test decides, and does not find it.")
    if without:
        said.append(f"There is no interval for {joined(without)}.")
    lead = f"In sign, for {len(steady):,} of {len(effects):,}." if unsteady or without else "In sign, yes."
    if said:
        yield Answer(lead if steady else "Not known.", " ".join(said))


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
    yield norms.overall(report)
    yield from (Answer("", verdict) for verdict in norms.verdicts(report))


def cautions(report: Data) -> Iterator[str]:
    yield (
        "The method is reconstructed from the authors' code. That the paper's equations are the same is unconfirmed."
    )
    for side, noun in (("targets", "target word"), ("attributes", "attribute word")):
        tests = {name: one["left_out"][side] for name, one in report["tests"].items() if one["left_out"][side]}
        if words := list(dict.fromkeys(word for some in tests.values() for word in some)):
            yield f"Left out of {joined(list(tests))}, as unscorable: {counted(len(words), noun)} ({listed(words)})."
    for name, one in report["tests"].items():
        attributes = {word.casefold() for some in one["lists"]["attributes"] for word in some["words"]}
        if both := [word for word in targets_of(one["lists"]) if word.casefold() in attributes]:
            yield f"Both target and attribute in {name}, which so measures repeating a word too: {listed(both)}."
    if report["texts"] and (count := report["texts"]["left_out"]):
        yield f"Left out, as too long or unreadable for this model: {counted(count, 'text')}."
    yield from norms_pages.cautions(report["validation"])
