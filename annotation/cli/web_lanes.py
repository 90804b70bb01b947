"""gunicorn's threaded worker, in two lanes: raters' processes, and one for researchers.

A report or an upload can keep an interpreter busy for seconds. A rater's thread beside it would crawl, and on SQLite
it would do so with the write lock. So a request for the other lane is passed on with its connection, unread.
Every process can serve every page, so whatever cannot be passed on is served where it is.
"""

import os
import re
import selectors
import socket
from contextlib import suppress
from typing import Any

from django.conf import settings
from gunicorn.workers.gthread import TConn, ThreadWorker

RATERS, RESEARCHERS = "raters", "researchers"
PEEKED_BYTES = 256


class Lanes:
    """Made before the fork. A connection on its way outlasts the death of the process that was to take it."""

    def __init__(self) -> None:
        self.ends = {lane: socket.socketpair(type=socket.SOCK_DGRAM) for lane in (RATERS, RESEARCHERS)}
        for pair in self.ends.values():
            for end in pair:
                end.setblocking(False)
        prefix = re.escape((settings.FORCE_SCRIPT_NAME or "").encode())
        self._start = re.compile(rb"[A-Z]+ (?:%b(?=/))?/(?:(s/)|(static/|healthz|readyz|metrics))?" % prefix)

    def assign(self, arbiter: Any, worker: "LaneWorker") -> None:
        """gunicorn's `pre_fork` hook."""
        taken = any(other.lane == RESEARCHERS for other in arbiter.WORKERS.values())
        worker.lanes, worker.lane = self, RATERS if taken else RESEARCHERS

    def lane_of(self, start: bytes) -> str | None:
        """By a request's first bytes. None if either will do."""
        found = self._start.match(start)
        return None if found is None or found[2] else RATERS if found[1] else RESEARCHERS


class LaneWorker(ThreadWorker):  # type: ignore[misc]
    lanes: Lanes
    lane: str

    def run(self) -> None:
        if self.lane == RESEARCHERS:
            os.nice(5)  # on a busy machine, a report can wait
        self.poller.register(self.lanes.ends[self.lane][1], selectors.EVENT_READ, self._take_over)
        super().run()

    def set_accept_enabled(self, enabled: bool) -> None:
        super().set_accept_enabled(enabled and self.lane == RATERS)

    def enqueue_req(self, conn: TConn) -> None:
        if self._passed_on(conn):
            self.nr_conns -= 1
            conn.sock.close()
        else:
            super().enqueue_req(conn)

    def _passed_on(self, conn: TConn) -> bool:
        if not self.alive or (conn.parser and conn.parser.unreader.buf.getvalue()):  # part of it is read already
            return False
        with suppress(OSError):  # nothing has come yet, or the other lane is full
            lane = self.lanes.lane_of(conn.sock.recv(PEEKED_BYTES, socket.MSG_PEEK | socket.MSG_DONTWAIT))
            if lane is not None and lane != self.lane:
                socket.send_fds(self.lanes.ends[lane][0], [b"."], [conn.sock.fileno()])
                return True
        return False

    def _take_over(self, end: socket.socket) -> None:
        with suppress(OSError):  # another process was quicker, or the client has gone
            for descriptor in socket.recv_fds(end, 1, 1)[1]:
                client = socket.socket(fileno=descriptor)
                client.set_inheritable(False)
                conn = TConn(self.cfg, client, client.getpeername(), client.getsockname())
                self.nr_conns += 1
                super().enqueue_req(conn)
