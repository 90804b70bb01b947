"""Commands for audits that have been started."""

from annotation.cli import judge_options
from annotation.cli.audit import options
from annotation.cli.audit.running import report_format, see_through, write_report
from annotation.cli.results import Format
from annotation.cli.startup import start_django
from annotation.cli.terminal import Output, aligned, say


def list_audits() -> None:
    """List the audits here, the newest first."""
    start_django()
    from annotation.audits.progress import models_of, progress_of
    from annotation.audits.studies import studies_from
    from annotation.models import Audit

    rows = [["Name", "Audit", "Started", "State", "Models", "Cost", "Studies"]]
    for audit in Audit.objects.order_by("-pk").prefetch_related("callers"):
        models = ", ".join(models_of(audit))
        studies = ", ".join(str(one.study.slug) for one in studies_from(audit))
        started = f"{audit.created_at:%Y-%m-%d}"
        rows.append([audit.name, audit.method, started, audit.state, models, progress_of(audit).spend, studies])
    if rows[1:]:
        print(aligned(rows))
    else:
        say("No audit has been started yet.")


def report(name: options.AuditName, format: Format = None, output: Output = None) -> None:
    """Write an audit's report, with what people have rated so far. It makes no call."""
    start_django()
    from annotation.audits.starting import find_audit

    write_report(find_audit(name), report_format(format, output), output)


def pause(name: options.AuditName) -> None:
    """Pause an audit, whoever is working on it. The calls in flight are stored."""
    start_django()
    from annotation.audits.starting import find_audit, pause_audit

    audit = find_audit(name)
    pause_audit(audit)
    audit.refresh_from_db()
    say(f"{audit.name} is {audit.state}.")


def resume(
    name: options.AuditName,
    format: Format = None,
    output: Output = None,
    budget: options.Budget = None,
    prices: options.Prices = None,
    concurrency: judge_options.Concurrency = None,
    per_minute: judge_options.PerMinute = None,
    timeout: judge_options.Timeout = None,
) -> None:
    """Go on with an audit, asking again where calls failed, and write its report."""
    start_django()
    from annotation.audits.starting import find_audit, resume_audit
    from annotation.services.presence import new_worker_id

    format, worker = report_format(format, output), new_worker_id()
    spending = options.chosen_spending(prices, budget, concurrency, per_minute, timeout)
    audit = resume_audit(find_audit(name), spending=spending, worker=worker)
    see_through(audit, worker)
    write_report(audit, format, output)
