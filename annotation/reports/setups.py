"""How each judge was asked, and where its probabilities came from, in words."""

from collections.abc import Iterator

from annotation.formats.text import counted
from annotation.reports.phrases import Data, joined, quoted

# By method: a table's cell, and the end of a sentence that begins with the probabilities.
SOURCES = {
    "log_probabilities": ("tokens", "came from token log-probabilities"),
    "samples": ("samples", "are the labels' shares of {samples} samples, less any that gave no verdict"),
    "none": ("none", "are unknown, as each verdict was read from its text"),
    "mixed": ("tokens, in part", "came from token log-probabilities, except where only the text gave the verdict"),
    "panel": ("panel's mean", "are the mean over a panel of {members}, where a bare verdict counts as certain"),
}
QUIRKS = {
    "no_logprobs": "gives no log-probabilities",
    "no_temperature": "takes no temperature, so its replies may vary",
    "no_system": "takes no system message",
    "hidden_reasoning": "reasons unseen, and was given room for that",
    "top_logprobs": "gives the probabilities of at most {} tokens",
    "reply_tokens": "writes at most {} tokens",
}


def setup_of(report: Data, name: str) -> Data | None:
    """None for a judge that was run elsewhere, or simulated."""
    found: Data | None = report.get("setups", {}).get(name)
    return found


def source(setup: Data) -> str:
    members = joined([quoted(name) for name in setup["members"]])
    return SOURCES[setup["probabilities"]][1].format(samples=setup["samples"], members=members)


def own_parts(setup: Data) -> list[str]:
    """What the user put in the prompt."""
    examples = [counted(setup["examples"], "example")] * bool(setup["examples"])
    return [*(part for part in ("template", "rubric") if setup[part]), *examples]


def adaptations(setup: Data) -> str:
    quirks = (quirk.partition("=") for quirk in setup["quirks"])
    needs = [QUIRKS[name].format(cap) if name in QUIRKS else f"needs {quoted(name)}" for name, _, cap in quirks]
    return f"The model {'; it '.join(needs)}." if needs else ""


def in_methods(report: Data, names: list[str]) -> Iterator[str]:
    for name in names:
        if not (setup := setup_of(report, name)):
            continue
        ways = [f"with a custom prompt ({', '.join(own_parts(setup))})"] * bool(own_parts(setup))
        ways += ["with reasoning before its verdict"] * setup["reasoning"]
        ways += ["with int8 weights"] * setup["int8"]
        if setup["temperature"] is not None:
            ways.append(f"at temperature {setup['temperature']:g}")
        elif "no_temperature" in setup["quirks"]:
            ways.append("at the model's own temperature")
        if ways:
            yield f"The judge {name} was run {joined(ways)}."
        if setup["probabilities"]:
            yield f"The probabilities of {name} {source(setup)}."
