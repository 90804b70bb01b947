"""What tells one judge, or one version of a judge, from another."""

from annotation.formats.text import dollars
from annotation.reports.pages.blocks import Row, Table
from annotation.reports.phrases import Data, listed
from annotation.reports.setups import SOURCES, adaptations, own_parts

HEADER = ["Judge", "Probabilities", "Prompt", "Reasoning", "Samples", "Temperature", "Fingerprint", "Spent"]


def how_asked(report: Data) -> Table:
    setups = report.get("setups", {})
    rows = [
        Row(name, _cells(setup), _note(name, report["judges"][name]["model"], setup)) for name, setup in setups.items()
    ]
    note = "The fingerprint stands for the server, model, prompt and parameters: any change gives another."
    note += " Money is in US dollars, at the prices given." * any(one["spent"] is not None for one in setups.values())
    return Table(f"How {'each' if len(rows) > 1 else 'the'} judge was asked", HEADER, rows, note)


def _cells(setup: Data) -> list[str]:
    method = SOURCES[setup["probabilities"]][0] if setup["probabilities"] else "none yet"
    if setup["members"]:
        return [method, *[""] * (len(HEADER) - 2)]
    unset = "the model's" if "no_temperature" in setup["quirks"] else "none"
    return [
        method,
        "custom" if own_parts(setup) else "built in",
        "yes" if setup["reasoning"] else "no",
        str(setup["samples"]),
        unset if setup["temperature"] is None else f"{setup['temperature']:g}",
        setup["fingerprint"],
        _spent(setup),
    ]


def _note(name: str, model: str, setup: Data) -> str:
    if setup["members"]:
        return f"A panel of {listed(setup['members'], most=30)}."
    parts = [
        f"{model}." * (model != name),
        f"Its own {', '.join(own_parts(setup))}." * bool(own_parts(setup)),
        "With int8 weights." * setup["int8"],
        f"Replies of up to {setup['max_tokens']:,} tokens." if setup["max_tokens"] else "",
        adaptations(setup),
    ]
    return " ".join(filter(None, parts))


def _spent(setup: Data) -> str:
    if setup["spent"] is None:
        return "no price"
    most = setup["spent"] + setup["unconfirmed"]
    return dollars(setup["spent"]) + f" (at most {dollars(most)})" * (dollars(most) != dollars(setup["spent"]))
