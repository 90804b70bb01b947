"""The `blindpanel` command. Results go to standard output; progress and warnings to standard error."""

import atexit
import gc
import os
import sys

import typer

from annotation.cli import (
    accounts,
    audit,
    backups,
    doctor,
    download,
    export,
    importing,
    judge,
    judge_control,
    planning,
    rehearse,
    results,
    scheduler,
    server,
    studies,
    tuning,
)
from annotation.cli.terminal import say
from annotation.errors import UserError

app = typer.Typer(
    help="People and language-model judges rate the same blinded items; a report says how far they agree.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    server.demo,
    server.serve,
    server.worker,
    scheduler.scheduler,
    doctor.doctor,
    studies.launch,
    judge.judge,
    judge_control.judges,
    judge_control.pause,
    judge_control.resume,
    judge_control.cancel,
    judge_control.reread,
    judge_control.prices,
    tuning.split,
    tuning.tuning,
    tuning.panel,
    results.report,
    results.agree,
    planning.plan,
    rehearse.rehearse,
    export.export,
    download.download,
    backups.backup,
    backups.restore,
    backups.archive,
    backups.unarchive,
    accounts.signin,
    accounts.adduser,
    accounts.token,
):
    app.command()(command)
app.command("retry", help="Ask again where a judge's calls failed. The same as `resume`.")(judge_control.resume)
app.command("import")(importing.import_files)
app.add_typer(audit.app, name="audit")


def main() -> None:
    # Reports multiply many small matrices, for which BLAS threads only fight over a busy machine's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Most objects are the libraries' and never become garbage. Searching them took a quarter of a short command.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="blindpanel")
    except UserError as error:
        say(f"Error: {error}")
        sys.exit(1)
