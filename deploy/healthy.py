#!/usr/bin/env python
"""A container's health check: `healthy.py web [PORT]`, `worker` or `scheduler`. Exits 1, and says why, if it is ill."""

import os
import socket
import sys
import time
from http.client import HTTPConnection, HTTPException

SILENT_SECONDS = 60


def web(port: str = "8000") -> str | None:
    connection = HTTPConnection("127.0.0.1", int(port), timeout=8)
    connection.request("GET", "/readyz")
    reply = connection.getresponse()
    return None if reply.status == 200 else f"/readyz answers {reply.status}."


def worker() -> str | None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "annotation.settings"
    from annotation.services.roll_call import BrokerAway, live_workers

    try:
        here = any(one.host == socket.gethostname() for one in live_workers())
    except BrokerAway as error:
        return f"Redis cannot be reached: {error}"
    return None if here else "No worker on this host has reported in."


def scheduler() -> str | None:
    from annotation import conf

    silent = time.time() - conf.scheduler_mark().stat().st_mtime
    return None if silent < SILENT_SECONDS else f"The scheduler's last round was {silent:.0f} seconds ago."


CHECKS = {"web": web, "worker": worker, "scheduler": scheduler}

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in CHECKS:
        sys.exit(__doc__)
    try:
        sys.exit(CHECKS[sys.argv[1]](*sys.argv[2:]))
    except (OSError, HTTPException) as error:
        sys.exit(str(error))
