"""`blindpanel doctor`."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from itertools import chain
from typing import Annotated

import typer

from annotation.cli.checkup.findings import Finding
from annotation.cli.checkup.starting import start_untouched
from annotation.cli.terminal import choose_format, printable
from annotation.log_words import without_secrets

STATUS_WIDTH, CHECK_WIDTH = 9, 16


def doctor(
    format: Annotated[str, typer.Option(help="text or json.")] = "text",
    ask_providers: Annotated[
        bool,
        typer.Option(
            "--ask-providers",
            help="Also ask OpenAI, Anthropic and each server in the settings for its list of models, which is free.",
        ),
    ] = False,
    timeout: Annotated[int, typer.Option(min=1, max=86400, help="Seconds for each check.")] = 30,
) -> None:
    """Check the settings, database, broker, workers and providers. Changes nothing; exits 1 on a failure."""
    as_json = choose_format(format, None, known=("text", "json"), default="text") == "json"
    environment = dict(os.environ)  # before any variable is left out
    unread, left_out = start_untouched()
    from annotation.cli.checkup.rounds import all_findings

    findings = chain(unread, all_findings(seconds=timeout, ask_providers=ask_providers, left_out=left_out))
    if not show(findings, environment, as_json=as_json):
        raise typer.Exit(1)


def show(findings: Iterable[Finding], environment: Mapping[str, str], *, as_json: bool) -> bool:
    """Text comes line by line, as a check may be slow. True if nothing has failed."""
    shown = []
    for raw in findings:
        found, advice = (without_secrets(" ".join(text.split()), environment) for text in (raw.found, raw.advice))
        shown.append(replace(raw, found=found, advice=advice))
        if not as_json:
            below = f"\n{'':{STATUS_WIDTH + CHECK_WIDTH}}{advice}" if advice else ""
            print(printable(f"{raw.status:{STATUS_WIDTH}}{raw.check:{CHECK_WIDTH}}{found}{below}"), flush=True)
    tally = Counter(finding.status for finding in shown)
    if as_json:
        print(json.dumps({"ok": not tally["failure"], "checks": list(map(asdict, shown))}, indent=2))
    else:
        print(f"\nFailures: {tally['failure']}. Warnings: {tally['warning']}.")
    return not tally["failure"]
