"""What a check finds, and running one so that it can neither stop the others nor hang."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from annotation.errors import UserError
from annotation.log_words import describe

Status = Literal["ok", "warning", "failure"]


@dataclass(frozen=True)
class Finding:
    check: str
    status: Status
    found: str
    advice: str = ""


def ok(check: str, found: str) -> Finding:
    return Finding(check, "ok", found)


def warning(check: str, found: str, advice: str) -> Finding:
    return Finding(check, "warning", found, advice)


def failure(check: str, found: str, advice: str) -> Finding:
    return Finding(check, "failure", found, advice)


def examined(
    check: str, look: Callable[[], Iterable[Finding]], seconds: float, *, otherwise: Status = "failure"
) -> list[Finding]:
    """In a thread that is left behind if it takes too long: not every socket or disk can be given a time limit."""
    findings: list[Finding] = []

    def run() -> None:
        from django.db import connections

        try:
            for finding in look():
                findings.append(finding)  # one by one, so that those before a fault are kept
        except UserError as error:
            findings.append(Finding(check, otherwise, str(error)))
        except Exception as error:
            file = f" ({error.filename})" if isinstance(error, OSError) and error.filename else ""
            found = f"It could not be checked. {describe(error)}{file}"
            findings.append(Finding(check, otherwise, found, "Put that right, and run this again."))
        finally:
            connections.close_all()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    advice = "See whether it is overloaded or cut off, or allow longer with --timeout."
    late = [Finding(check, otherwise, f"The check did not end in {seconds:g} s.", advice)] if thread.is_alive() else []
    return [*findings, *late]
