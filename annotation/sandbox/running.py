"""Running one solution and its tests."""

import marshal
import os
import secrets
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import IO, Any

from annotation.sandbox.walls import NoSandbox, sandboxed_python

MIB = 2**20
SECONDS_TO_START, SECONDS_TO_END = 30, 10
MOST_HEARD = 4096  # bytes, of all that comes out of the sandbox
INSIDE = Path(__file__).with_name("inside.py")
ADVICE = "It needs bubblewrap 0.8 or later, and a system that lets users make namespaces, as most containers do not."


@dataclass(frozen=True)
class Limits:
    seconds: float = 10  # of CPU, so that a busy machine fails no solution
    by_the_clock: float = 120  # for code that sleeps or waits
    memory: int = 512 * MIB
    folder: int = 16 * MIB

    def for_kernel(self) -> dict[str, int]:
        """With no second process or thread, these hold for the solution as a whole."""
        return {
            "RLIMIT_NPROC": 0,
            "RLIMIT_CPU": ceil(self.seconds) + 1,
            "RLIMIT_AS": self.memory,
            "RLIMIT_FSIZE": self.folder,
            "RLIMIT_NOFILE": 32,
            "RLIMIT_CORE": 0,
        }


LIMITS = Limits()


def run_python(sources: Sequence[str], limits: Limits = LIMITS) -> str:
    """Runs them in turn in one module, and gives passed, failed, timeout or memory. Raises NoSandbox.

    An exit status proves nothing, as the code may exit. To pass, a random mark must come out after the last source.
    """
    marks = {name: secrets.token_hex(16).encode() for name in ("started", "passed", "failed", "memory")}
    request = {"sources": list(sources), "limits": limits.for_kernel(), "seconds": limits.seconds, "marks": marks}
    with _start(request, limits) as process:
        try:
            return _outcome(process, marks, limits.by_the_clock)
        finally:
            process.kill()


def why_no_sandbox() -> str | None:
    """Found by trying it."""
    try:
        outcome = run_python(["import collections, heapq, math, re", "open('trial', 'w').close()"])
    except NoSandbox as error:
        return str(error)
    return None if outcome == "passed" else "The sandbox starts, but Python's standard library does not work in it."


def _start(request: dict[str, Any], limits: Limits) -> subprocess.Popen[bytes]:
    command = [*sandboxed_python(limits.folder), "-c", INSIDE.read_text(encoding="utf-8")]
    try:
        with tempfile.TemporaryFile() as given:  # unlike a pipe, it cannot keep us waiting
            given.write(marshal.dumps(request))
            given.seek(0)
            # In a session of its own, or Ctrl-C would end it, and the solution would seem to have failed.
            return subprocess.Popen(
                command, stdin=given, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env={}, start_new_session=True
            )
    except OSError as error:
        raise NoSandbox(f"The sandbox did not start: {error}.") from error


def _outcome(process: subprocess.Popen[bytes], marks: Mapping[str, bytes], seconds: float) -> str:
    assert process.stdout
    heard = bytearray()
    _listen(process.stdout, heard, [marks["started"]], SECONDS_TO_START)
    if marks["started"] not in heard:
        said = heard.decode(errors="replace").strip().rpartition("\n")[2][:300].rstrip(".")
        raise NoSandbox(f"The sandbox did not start: {said or 'it gave no reason'}. {ADVICE}")
    endings = {name: mark for name, mark in marks.items() if name != "started"}
    in_time = _listen(process.stdout, heard, list(endings.values()), seconds)
    if ending := next((name for name, mark in endings.items() if mark in heard), None):
        return ending
    # A signal to the code comes out as a status above 128. One to bubblewrap itself cannot be the code's doing.
    status = _status(process) if in_time and len(heard) < MOST_HEARD else 0
    if status < 0:
        raise NoSandbox("Something outside the sandbox ended it, so the code in it has no result. Try again.")
    return "failed" if in_time and status != 128 + signal.SIGPROF else "timeout"


def _listen(pipe: IO[bytes], heard: bytearray, marks: Sequence[bytes], seconds: float) -> bool:
    """Until one of the marks comes, the pipe closes or too much has come. False if the time ran out first."""
    deadline = time.monotonic() + seconds
    with selectors.DefaultSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        while len(heard) < MOST_HEARD and not any(mark in heard for mark in marks):
            if not selector.select(deadline - time.monotonic()):
                return False
            if not (more := os.read(pipe.fileno(), MOST_HEARD)):
                break
            heard += more
    return True


def _status(process: subprocess.Popen[bytes]) -> int:
    try:
        return process.wait(SECONDS_TO_END)
    except subprocess.TimeoutExpired:
        return 0
