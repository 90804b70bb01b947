"""What the processes write to standard error: which records, and in which form. log_words.py chooses their words."""

import json
import logging
import logging.config
import os
import sys
import threading
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any, TextIO

from annotation.errors import UserError
from annotation.log_words import describe, message_of, traceback_of, without_secrets

FORMATS = ("json", "text")
LEVELS = ("debug", "info", "warning", "error", "critical")
REQUESTS = "annotation.requests"  # the logger
request_id: ContextVar[str] = ContextVar("request_id", default="")
logger = logging.getLogger(__name__)


def configuration(*, service: bool = False) -> dict[str, Any]:
    """A service is a server or a worker. Any other command talks to a person, and logs only what goes wrong."""
    unattended = service and not (sys.stderr and sys.stderr.isatty())
    form = _chosen("BLINDPANEL_LOG_FORMAT", FORMATS) or ("json" if unattended else "text")
    chosen = _chosen("BLINDPANEL_LOG_LEVEL", LEVELS).upper()

    def at_least(level: str) -> dict[str, Any]:
        """Libraries say too much below their level: Django's queries, and each call's address."""
        return {"handlers": ["stderr"], "level": max(level, chosen or level, key=logging.getLevelName)}

    loggers = {
        "annotation": {"handlers": ["stderr"], "level": chosen or ("INFO" if service else "WARNING")},
        REQUESTS: {"handlers": ["stderr"], "level": (chosen or "WARNING") if service else "ERROR"},
        "axes": at_least("ERROR"),
        "django": at_least("ERROR"),
    }
    if service:
        loggers |= {"gunicorn.error": at_least("WARNING"), "celery": at_least("WARNING")}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"lines": {"()": Lines, "as_json": form == "json"}},
        "handlers": {"stderr": {"()": Forgiving, "formatter": "lines"}},
        "loggers": {name: {**one, "propagate": False} for name, one in loggers.items()},
        **({"root": at_least("WARNING")} if service else {}),
    }


def start_service() -> None:
    """Call it once Django has started. From then on, warnings and uncaught errors go through the log too."""
    from django.conf import settings

    settings.LOGGING = configuration(service=True)  # Celery starts Django a second time
    logging.config.dictConfig(settings.LOGGING)
    logging.captureWarnings(True)
    sys.excepthook = lambda _, error, __: logger.critical("The process has failed.", exc_info=error)
    threading.excepthook = lambda ended: logger.error("A thread has failed.", exc_info=ended.exc_value)


class Lines(logging.Formatter):
    """Log with `extra={"fields": {…}}` to add keys to a line."""

    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        said = "A request has raised an error." if _is_djangos_on_a_request(record) else message_of(record)
        message, fields = without_secrets(said.strip()), dict(getattr(record, "fields", {}))
        if request_id.get():
            fields["request_id"] = request_id.get()
        error = record.exc_info[1] if record.exc_info else None
        trace = without_secrets(traceback_of(error)) if error else ""
        if not self.as_json:
            pairs = "".join(f" {name}={value}" for name, value in fields.items())
            text = f"{self.formatTime(record)} {record.levelname} {message}{pairs}\n{trace}".rstrip()
            return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": message,
            **fields,
            **({"error": without_secrets(describe(error)), "traceback": trace} if error else {}),
        }
        return json.dumps(line, default=str)


class Forgiving(logging.StreamHandler[TextIO]):
    def filter(self, record: logging.LogRecord) -> bool:
        """Without an error, Django's line only repeats the request's own."""
        return bool(record.exc_info) or not _is_djangos_on_a_request(record)

    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk costs the line and no more. Python would go on to print the record's raw arguments."""


def _is_djangos_on_a_request(record: logging.LogRecord) -> bool:
    return record.name.startswith(("django.request", "django.security"))


def _chosen(variable: str, known: tuple[str, ...]) -> str:
    value = os.environ.get(variable, "").strip().lower()
    if value and value not in known:
        raise UserError(f"{variable} must be one of {', '.join(known)}. Unset it for the default.")
    return value
