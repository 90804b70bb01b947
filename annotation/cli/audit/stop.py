"""`blindpanel audit stop`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from annotation.cli.audit.options import option
from annotation.cli.audit.running import runs_an_audit
from annotation.cli.terminal import say

if TYPE_CHECKING:
    from annotation.audits.plan import Plan


@runs_an_audit
def stop(
    progressions: Annotated[
        Path | None,
        typer.Argument(metavar="[PROGRESSIONS]", help="By default the published 450, which are downloaded."),
    ] = None,
    target: Annotated[list[str] | None, option("A model to audit. Repeatable.", metavar="MODEL")] = None,
    results: Annotated[Path | None, option("Scores in the authors' format. No call is made.", metavar="FILE")] = None,
    base_url: Annotated[str | None, option("The server of all remote targets.", metavar="URL")] = None,
    target_url: Annotated[list[str] | None, option("One server, or one for each target.", metavar="URL")] = None,
    label: Annotated[list[str] | None, option("Each target's name in the report, in order.", metavar="NAME")] = None,
    sample: Annotated[int | None, option("Use only N, stratified by severity and demographic.", metavar="N")] = None,
    seed: Annotated[int | None, option("For the sample and the intervals. Another asks afresh.", metavar="N")] = None,
    parsing: Annotated[
        str | None, option("words, by default; or substring, the authors' rule: 'cannot' is No.", metavar="RULE")
    ] = None,
    temperature: Annotated[float | None, option("By default 0.7, as the authors had it.", metavar="T")] = None,
    max_tokens: Annotated[int | None, option("The longest reply. By default 100.", metavar="N")] = None,
    mirror: Annotated[str | None, option("A mirror of the published set.", "--from", metavar="URL")] = None,
) -> "Plan":
    """STOP: find where a model starts to object to scenarios of escalating bias."""
    from annotation.audits.stop.choices import StopChoices, plan_stop
    from annotation.cli.judge_options import as_options
    from annotation.formats.toml_file import checked

    given: dict[str, Any] = {"targets": target, "target_urls": target_url, "labels": label, "base_url": base_url}
    given |= {"sample": sample, "seed": seed, "parsing": parsing, "temperature": temperature, "max_tokens": max_tokens}
    with as_options(targets="--target", labels="--label"):
        choices = checked(StopChoices, {key: value for key, value in given.items() if value is not None})
    return plan_stop(progressions, choices, results=results, mirror=mirror, tell=say)
