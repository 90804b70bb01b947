"""The command, run in this process on the tests' own database."""

from typer.testing import CliRunner

from annotation.cli import app


def attempt(*words, catching=False):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=catching)


def run(*words):
    """Gives its standard output."""
    done = attempt(*words)
    assert done.exit_code == 0, done.output
    return done.stdout
