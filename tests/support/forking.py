"""Runs the command in a fork of a process that has already imported the libraries, which is most of a short one's cost.

It is still a process of its own, with its own settings, connections and exit. This file is also that parent's program.
"""

import atexit
import gc
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

# None of these starts a thread or reads one of Blindpanel's settings as it loads. polars and the hub's client do.
LIBRARIES = [
    *("annotation.cli", "django.core.management", "django.db.migrations.executor", "django.test", "filelock"),
    *("httpx2", "krippendorff", "openai", "openai.resources.chat", "psycopg", "rich.progress", "scipy.stats"),
]
READ_AT_START = ("PYTHON", "LD_", "LC_", "LANG", "TZ", "OPENBLAS_", "OMP_")
_busy = threading.Lock()


def run(command, *, env, cwd, timeout):
    """As subprocess.run would, which it falls back on where a fork would differ or have to wait."""
    parent = _parent()
    if _read_at_start(env) != parent.began_with or not _busy.acquire(blocking=False):
        return subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, timeout=timeout)
    try:
        with TemporaryDirectory() as folder:
            job = {"command": command, "env": env, "cwd": cwd, "folder": folder, "timeout": timeout}
            print(json.dumps(job, default=str), file=parent.stdin, flush=True)
            status = int(parent.stdout.readline())
            return subprocess.CompletedProcess(command, status, *(Path(folder, name).read_text() for name in "12"))
    except BaseException:
        _stop(parent)  # or the next command would be given this one's status
        _parent.cache_clear()
        raise
    finally:
        _busy.release()


def _read_at_start(env):
    return {name: value for name, value in env.items() if name.startswith(READ_AT_START)}


@cache
def _parent():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    parent = subprocess.Popen([sys.executable, "-P", __file__], start_new_session=True, **pipes)
    parent.began_with = _read_at_start(os.environ)
    atexit.register(parent.communicate)
    return parent


def _stop(parent):
    atexit.unregister(parent.communicate)
    with suppress(ProcessLookupError):
        os.killpg(parent.pid, signal.SIGKILL)
    parent.wait()


def _next_job_in_a_fork():
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            return json.loads(line)
        os.write(1, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    os._exit(0)


def _become(job):
    signal.alarm(job["timeout"])
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream in (1, 2):
        os.dup2(os.open(f"{job['folder']}/{stream}", os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)
    os.chdir(job["cwd"])
    os.environ.clear()
    os.environ.update(job["env"])
    sys.argv = job["command"]
    import_module("annotation.cli").main()


if __name__ == "__main__":
    gc.disable()
    for name in LIBRARIES:
        import_module(name)
    gc.freeze()
    gc.enable()
    _become(_next_job_in_a_fork())
