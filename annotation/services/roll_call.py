"""Which background workers are alive: told through Redis if there is one, and else by file locks in the home."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

from django.conf import settings

from annotation.log_words import describe
from annotation.services import presence

ROLL = "blindpanel:workers"  # a sorted set, by when each was last heard
REPORT_SECONDS, SILENT_SECONDS = 5, 20
REDIS_SECONDS = 2
KEY_VARIABLES = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY")


class BrokerAway(Exception):
    """Its text says why, and is safe to show."""


@dataclass(frozen=True)
class Worker:
    host: str
    process: int
    keys: list[str]  # the names of those that it has


def report_in() -> None:
    """A worker calls it every REPORT_SECONDS."""
    if not settings.REDIS_URL:
        presence.post_note(_own_entry())
        return
    with broker() as redis:
        now = redis.time()[0]  # one clock for all machines
        redis.zadd(ROLL, {_own_entry(): now})
        redis.zremrangebyscore(ROLL, 0, now - SILENT_SECONDS)


def sign_off() -> None:
    if settings.REDIS_URL:
        with broker() as redis:
            redis.zrem(ROLL, _own_entry())


def live_workers() -> list[Worker]:
    if settings.REDIS_URL:
        with broker() as redis:
            entries = redis.zrangebyscore(ROLL, redis.time()[0] - SILENT_SECONDS, "+inf")
    else:
        entries = presence.notes_of_the_living()
    return [Worker(one["host"], one["process"], one["keys"]) for one in map(json.loads, entries)]


@contextmanager
def broker() -> Iterator[Any]:
    """A Redis client. Opened by kombu, so that REDIS_URL means here just what it means to Celery."""
    from kombu.connection import Connection
    from kombu.exceptions import KombuError
    from redis import RedisError

    patience = {"socket_connect_timeout": REDIS_SECONDS, "socket_timeout": REDIS_SECONDS}
    try:
        with Connection(settings.REDIS_URL, transport_options=patience) as link:  # type: ignore[no-untyped-call]
            yield link.ensure_connection(max_retries=0).default_channel.client
    except (KombuError, RedisError, OSError) as error:
        raise BrokerAway(describe(error)) from error
    except ValueError as error:  # whose message would quote a piece of the password
        raise BrokerAway("REDIS_URL cannot be read. Percent-encode any symbols in its password.") from error


def _own_entry() -> str:
    keys = [name for name in KEY_VARIABLES if os.environ.get(name, "").strip()]
    return json.dumps(asdict(Worker(socket.gethostname(), os.getpid(), keys)))
