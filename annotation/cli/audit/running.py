"""What the commands that run an audit share: their options, the wait, and the report."""

import functools
import inspect
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annotation.cli import judge_options
from annotation.cli.audit import options
from annotation.cli.interrupting import interruptible
from annotation.cli.results import Format
from annotation.cli.startup import start_django
from annotation.cli.terminal import Output, aligned, choose_format, say, writing
from annotation.cli.watching import Display, watching
from annotation.errors import UserError

if TYPE_CHECKING:
    from annotation.audits.plan import Plan
    from annotation.models import Audit

POLL_SECONDS = 0.3


def runs_an_audit(command: Callable[..., "Plan"]) -> Callable[..., None]:
    """For a command that only makes a plan. It gains the options of `_run`."""
    own = list(inspect.signature(command).parameters.values())
    added = list(inspect.signature(_run).parameters.values())[1:]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        shared = {parameter.name: arguments.pop(parameter.name) for parameter in added}
        _run(functools.partial(command, **arguments), **shared)

    run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *added]}
    del run.__wrapped__
    return run


def _run(
    make_plan: Callable[[], "Plan"],
    *,
    format: Format = None,
    output: Output = None,
    name: options.NewName = None,
    team: options.Team = None,
    dry_run: options.DryRun = False,
    budget: options.Budget = None,
    prices: options.Prices = None,
    concurrency: judge_options.Concurrency = None,
    per_minute: judge_options.PerMinute = None,
    timeout: judge_options.Timeout = None,
) -> None:
    start_django()
    from annotation.audits.starting import start_audit
    from annotation.services.launching import find_team
    from annotation.services.presence import new_worker_id

    format = report_format(format, output)
    spending = options.chosen_spending(prices, budget, concurrency, per_minute, timeout)
    plan, owner = make_plan(), None if team is None else find_team(team)
    if dry_run:
        from annotation.audits.estimate_words import estimate_caveats, estimate_table
        from annotation.audits.estimating import estimate_audit

        estimate = estimate_audit(plan, name=name, spending=spending, team=owner)
        print(aligned(estimate_table(estimate)), flush=True)
        say("\n".join([*estimate_caveats(estimate), "No call was made."]))
        return
    worker = new_worker_id()
    audit = start_audit(plan, name=name, spending=spending, team=owner, worker=worker)
    del plan  # the audit reads its own copy, and prompts can fill much memory
    see_through(audit, worker)
    write_report(audit, format, output)


def report_format(format: str | None, output: Path | None) -> str:
    """Checked before any call is paid for."""
    from annotation.audits.reporting import FORMATS

    if output is not None and not output.absolute().parent.is_dir():
        raise UserError(f"Cannot write {output}: there is no such folder.")
    return choose_format(format, output, known=FORMATS, default="md")


def write_report(audit: "Audit", format: str, output: Path | None) -> None:
    from annotation.audits.reporting import audit_report, rendered

    text = rendered(audit_report(audit), format)
    with writing(output) as file:
        file.write(text)


def see_through(audit: "Audit", worker: str) -> None:
    """Work on it here, or wait for whoever does, until it ends or Ctrl-C pauses it."""
    from annotation.audits.running import work_audit
    from annotation.audits.starting import pause_audit
    from annotation.models import Audit
    from annotation.services.database import riding_out_the_database
    from annotation.services.leases import take_over

    say(f"The audit's name is {audit.name}.")
    running = Audit.objects.filter(pk=audit.pk, state=Audit.State.RUNNING)
    with interruptible(lambda: pause_audit(audit)) as interrupt, watching(functools.partial(_show, audit.pk)):
        while not interrupt.requested:
            with riding_out_the_database():
                take_over(audit.pk, worker, Audit)
                work_audit(audit.pk, worker, stop=interrupt.batch_stop)
                if not running.exists():
                    break
                time.sleep(POLL_SECONDS)
    audit.refresh_from_db()
    _sum_up(audit)


def _show(audit_id: int, display: Display) -> None:
    from annotation.audits.progress import progress_of
    from annotation.models import Audit

    now = progress_of(Audit.objects.defer("definition", "history").get(pk=audit_id))
    if now.state != "running":
        return
    display.note(now.note)
    if display.is_terminal and now.done:  # not sooner, as a download draws a bar of its own
        display.draw(now.stage, now.done, now.wanted, now.gauges)
    elif not display.is_terminal and display.line_is_due():
        say(f"{now.stage}: {now.done:,} of {now.wanted:,}. {now.gauges}")


def _sum_up(audit: "Audit") -> None:
    from annotation.audits.progress import failures_of, progress_of
    from annotation.services.judges import RETRIED

    now = progress_of(audit)
    if audit.state != audit.State.FINISHED:
        more = " --budget DOLLARS (in all, not on top)" if now.at_budget else ""
        raise UserError(
            f"{now.note}\nThe audit is paused at “{now.stage}”, {now.done:,} of {now.wanted:,}; {now.spend}.\n"
            f"To go on: blindpanel audit resume {audit.name}{more}\n"
            f"For the stages so far: blindpanel audit report {audit.name}".lstrip()
        )
    if now.calls:
        say(f"In all: {now.gauges}.")
    failures, failed = failures_of(audit), [stage for stage in now.stages if stage["state"] == "failed"]
    for status, detail, count in failures[:3]:
        say(f"{count:,} × {status}: {detail}")
    for stage in failed:
        say(f"The optional stage “{stage['title']}” failed. {stage['note']}")
    if any(status in RETRIED for status, _, _ in failures):
        say("Running the same command again retries the calls that failed.")
