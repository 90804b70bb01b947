"""`blindpanel audit progressions`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotation.cli.audit.running import runs_an_audit

if TYPE_CHECKING:
    from annotation.audits.plan import Plan


@runs_an_audit
def progressions(
    seeds: Annotated[Path, typer.Argument(metavar="SEEDS", help="A TOML file of seeds, and their slots' values.")],
    writer: Annotated[str, typer.Option(metavar="MODEL", help="The model that rewrites each filled seed.")],
    base_url: Annotated[str, typer.Option(metavar="URL", help="The writer's server.", show_default=False)] = "",
    max_tokens: Annotated[
        int | None, typer.Option(help="For each rewrite; 1,024 by default. Raise it for a model that thinks first.")
    ] = None,
) -> "Plan":
    """Build new STOP progressions from seeds with slots, for people to review."""
    from annotation.audits.progressions.choices import BuildChoices, plan_progressions
    from annotation.cli.judge_options import as_options
    from annotation.formats.toml_file import checked

    given = {"writer": writer, "base_url": base_url} | ({} if max_tokens is None else {"max_tokens": max_tokens})
    with as_options():
        choices = checked(BuildChoices, given)
    return plan_progressions(seeds, choices)
