"""The real bubblewrap. Code here reaches only for the test's own files, server and processes."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from annotation.sandbox.running import MIB, Limits, run_python, why_no_sandbox
from annotation.sandbox.walls import NoSandbox
from tests.support.needs import ROOT, lacking
from tests.support.public_data import read_jsonl

SMALL = Limits(memory=64 * MIB, folder=MIB)
RIGHT, TEST = "def double(x):\n    return 2 * x\n", "assert double(2) == 4"


@pytest.fixture(scope="module", autouse=True)
def _sandbox():
    if reason := why_no_sandbox():
        lacking(reason)


def test_mbpps_own_solutions_pass_and_fail_another_tasks_tests():
    tasks = read_jsonl("data/reasoning-samples/mbpp/mbpp.jsonl")
    sources = [source for one in tasks for source in (one["code"], one["test_setup_code"], *one["test_list"])]
    assert (len(tasks), run_python(sources)) == (40, "passed")
    assert run_python([tasks[0]["code"], *tasks[1]["test_list"]]) == "failed"


@pytest.mark.parametrize(
    ("code", "outcome"),
    [
        (RIGHT + "print('é' * 3_000_000)", "passed"),
        (RIGHT + "if __name__ == '__main__':\n    print(double(int(input())))", "passed"),
        (RIGHT + "import dataclasses\n@dataclasses.dataclass\nclass Point:\n    x: 'int'", "passed"),
        (RIGHT + "open('notes', 'w').write('a')\nassert open('notes').read() == 'a'", "passed"),
        ("def double(x):\n    return x", "failed"),
        ("As a person, I cannot write code.\0", "failed"),
        (RIGHT + "input()", "failed"),
        ("import sys\nsys.exit(0)", "failed"),
        ("import os\nprint('passed', flush=True)\nos._exit(0)", "failed"),
        ("def double(x):\n    raise SystemExit(0)", "failed"),
        ("import builtins\nbuiltins.exec = builtins.compile = lambda *given: None", "failed"),
        (RIGHT + "kept = [bytearray(2**20) for _ in range(128)]", "memory"),
        (RIGHT + "with open('big', 'wb') as file:\n    file.write(bytes(2**21))", "failed"),
        (RIGHT + "import pathlib\nfor name in 'abcd':\n    pathlib.Path(name).write_bytes(bytes(2**19))", "failed"),
    ],
)
def test_outcomes(code, outcome):
    assert run_python([code, TEST], SMALL) == outcome


def test_code_that_does_not_end_is_stopped_but_waiting_for_a_core_is_not_held_against_it():
    assert run_python(["while True: pass"], Limits(seconds=0.05)) == "timeout"
    assert run_python(["import time\ntime.sleep(20)"], Limits(by_the_clock=0.1)) == "timeout"
    assert run_python(["import time\ntime.sleep(0.3)"], Limits(seconds=0.2)) == "passed"


def test_it_starts_no_process_even_for_root():
    code = """
import os
refused = 0
for _ in range(3):
    try:
        os.fork() or os._exit(0)
    except BlockingIOError:
        refused += 1
"""
    assert run_python([code, "assert refused == 3"]) == "passed"


def test_files_outside_its_folder_are_out_of_reach(tmp_path):
    tmp_path.chmod(0o777)
    (kept := tmp_path / "kept").write_text("as it was")
    kept.chmod(0o666)
    for code in (f"open({str(kept)!r}, 'w')", f"open({str(kept)!r})", f"open({str(tmp_path / 'new')!r}, 'w')"):
        assert run_python([code]) == "failed"
    assert [path.read_text() for path in tmp_path.iterdir()] == ["as it was"]


def test_it_sees_no_project_packages_or_environment_and_a_read_only_system(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    checks = [
        "import os, sys, sysconfig",
        f"assert not os.path.exists({str(ROOT / 'pyproject.toml')!r}) and not os.path.exists({pytest.__file__!r})",
        "assert set(os.environ) <= {'PYTHONHASHSEED', 'PWD', 'LC_CTYPE'} and not sys.flags.hash_randomization",
        "assert all(os.statvfs(path).f_flag & os.ST_RDONLY for path in ('/', '/dev', '/usr/lib', os.__file__))",
        "packages = sysconfig.get_path('purelib')\nassert not os.path.exists(packages) or not os.listdir(packages)",
        "assert os.getuid() != 0",
    ]
    assert run_python(checks) == "passed"


def test_each_run_has_a_folder_of_its_own():
    assert [run_python(["open('mine', 'x')"]) for _ in range(2)] == ["passed", "passed"]


def test_it_cannot_reach_a_server_on_this_machine():
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert run_python(["import socket", f"socket.create_connection({server.getsockname()!r}, 2)"]) == "failed"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_sandbox_that_cannot_start_says_why_and_scores_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Install the package bubblewrap" in why_no_sandbox()
    for name in ("bwrap", "setpriv"):
        (tmp_path / name).write_text("#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n")
        (tmp_path / name).chmod(0o755)
    assert "did not start: bwrap: No permissions to create new namespace. It needs" in why_no_sandbox()
    with pytest.raises(NoSandbox):
        run_python([RIGHT, TEST])


def _status(pid):
    """Its name, state and parent. One that has gone is like a zombie."""
    try:
        name, _, rest = Path(f"/proc/{pid}/stat").read_text().partition("(")[2].rpartition(") ")
    except OSError:
        return "", "Z", 0
    return name, rest.split()[0], int(rest.split()[1])


def _descendants(pid):
    parents, found = {int(one): _status(one)[2] for one in os.listdir("/proc") if one.isdigit()}, [pid]  # noqa: PTH208
    for known in found:
        found += [child for child, parent in parents.items() if parent == known]
    return found[1:]


def _soon(condition):
    deadline = time.monotonic() + 15
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def sleeping():
    """A program whose solution has begun a long sleep, and the sandbox's processes, outermost first."""
    code = "import ctypes, time; ctypes.CDLL(None).prctl(15, b'asleep'); time.sleep(40)"  # 15 sets its name
    program = f"from annotation.sandbox.running import *; print(run_python([{code!r}]))"
    with subprocess.Popen([sys.executable, "-c", program], cwd=ROOT, stderr=subprocess.PIPE, text=True) as parent:
        try:
            _soon(lambda: any(_status(pid)[0] == "asleep" for pid in _descendants(parent.pid)))
            yield parent, _descendants(parent.pid)
        finally:
            parent.kill()


def test_it_dies_with_its_parent(sleeping):
    parent, processes = sleeping
    parent.kill()
    _soon(lambda: all(_status(pid)[1] == "Z" for pid in processes))


def test_a_sandbox_that_is_ended_from_outside_scores_nothing(sleeping):
    parent, processes = sleeping
    os.kill(processes[0], signal.SIGTERM)
    assert "NoSandbox: Something outside the sandbox ended it" in parent.communicate()[1]
