"""The command that writes an audit's rows."""

from typing import Annotated

import typer

from annotation.cli.audit.options import AuditName
from annotation.cli.startup import start_django
from annotation.cli.terminal import Output, choose_format, say, writing_bytes


def export(
    name: AuditName,
    format: Annotated[str | None, typer.Option(help="csv or jsonl. By default -o's extension, else csv.")] = None,
    output: Output = None,
) -> None:
    """Write an audit's texts and results as a table. It makes no call."""
    start_django()
    from annotation.audits.exporting import FORMATS, write_export
    from annotation.audits.starting import find_audit

    chosen, audit = choose_format(format, output, known=FORMATS, default="csv"), find_audit(name)
    with writing_bytes(output) as file:
        write_export(audit, chosen, file)
    if audit.state != audit.State.FINISHED:
        say(f"{audit.name} is {audit.state}, so these are only the rows of its finished stages.")
