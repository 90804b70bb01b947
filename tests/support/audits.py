"""The audit commands, run in this process, and an audit's report."""

from typer.testing import CliRunner

from annotation.audits.reporting import audit_report, rendered
from annotation.cli import app


def try_audit(*arguments):
    """A refusal is the result's `exception`."""
    return CliRunner().invoke(app, ["audit", *map(str, arguments)])


def audit_command(*arguments):
    """It must succeed."""
    done = CliRunner().invoke(app, ["audit", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def as_text(audit):
    return rendered(audit_report(audit), "md")
