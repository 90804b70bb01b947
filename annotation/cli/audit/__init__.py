"""`blindpanel audit`: the papers' bias audits."""

import typer

from annotation.cli.audit import (
    associations,
    control,
    export,
    fine_tuning,
    names,
    personas,
    progressions,
    stop,
    validate,
)

app = typer.Typer(help="Bias audits, from a model's name to a report that people have checked.", no_args_is_help=True)
app.command()(names.names)
app.command()(stop.stop)
app.command()(personas.personas)
app.command()(associations.associations)
app.command()(progressions.progressions)
app.command()(validate.validate)
app.command("list")(control.list_audits)
app.command()(control.report)
app.command()(export.export)
app.command("fine-tuning")(fine_tuning.fine_tuning)
app.command()(control.pause)
app.command()(control.resume)
