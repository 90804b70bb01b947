"""The web server: gunicorn, and the embedded worker that it keeps alive."""

import gc
import logging
import os
import signal
import socket
import subprocess
import sys
import time
from typing import Any

from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

from annotation.cli.web_lanes import Lanes, LaneWorker
from annotation.cli.worker_process import PARENT_VARIABLE
from annotation.services.database import close_connections

RESTART_SECONDS = 10
SILENT_SECONDS = 60
logger = logging.getLogger(__name__)


class _WebServer(BaseApplication):  # type: ignore[misc]
    def __init__(self, listener: socket.socket, processes: int | None) -> None:
        if sys.platform == "linux":
            # Browsers open connections that they may never use, and gunicorn would give each a thread to wait on it.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_DEFER_ACCEPT, SILENT_SECONDS)
        self.descriptor = listener.detach()
        self.processes = processes
        super().__init__()

    def load_config(self) -> None:
        workers = self.processes or min(max(os.cpu_count() or 1, 2), 4)
        options = {
            "bind": f"fd://{self.descriptor}",
            "worker_class": "gthread",
            "workers": workers,
            "threads": 8,
            "keepalive": 75,  # seconds: longer than a rater reads, and than a proxy keeps a connection idle
            "worker_connections": 900,  # a process may often open only 1,024 files
            "preload_app": True,
            "graceful_timeout": 10,
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        if sys.platform == "linux":  # macOS can lose a connection that is passed between processes
            options |= {"worker_class": LaneWorker, "workers": workers + 1, "pre_fork": Lanes().assign}
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        import annotation.web.urls  # noqa: F401  (before the fork, so the first rater does not wait for it)
        from annotation.web.wsgi import application

        gc.freeze()  # or each process's collections would search, and so copy, all that it shares
        return application


class _Supervisor(Arbiter):  # type: ignore[misc]
    """gunicorn's master process, which also keeps a judge worker alive."""

    def __init__(self, server: _WebServer, *, with_worker: bool) -> None:
        self.with_worker = with_worker
        self.judge_worker: subprocess.Popen[bytes] | None = None
        self.next_start = 0.0
        self.under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        super().__init__(server)

    def handle_hup(self) -> None:
        """The terminal has closed. gunicorn would reload, and go on holding the port unseen."""
        if not self.under_nohup:
            self.handle_term()

    def manage_workers(self) -> None:
        super().manage_workers()
        alive = self.judge_worker is not None and self.judge_worker.poll() is None
        if alive or not self.with_worker or time.monotonic() < self.next_start:
            return
        if self.judge_worker is not None:
            logger.warning("The judge worker has stopped; starting another.")
        self.next_start = time.monotonic() + RESTART_SECONDS
        # A process of its own, so that a model never shares memory or an interpreter with the pages.
        self.judge_worker = subprocess.Popen(
            [sys.executable, "-P", "-m", "annotation", "worker"],
            env=os.environ | {PARENT_VARIABLE: str(os.getpid())},
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
        )


def run_web_server(listener: socket.socket, *, with_worker: bool, processes: int | None = None) -> None:
    close_connections()
    _Supervisor(_WebServer(listener, processes), with_worker=with_worker).run()
