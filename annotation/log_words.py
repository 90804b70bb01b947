"""What a log may say. Words written in source code pass; values pass only where they are listed here. No Django.

A library's message or an error's may quote anything that it was handed: a path with a sign-in secret, a row with a
platform id, a header with a key. No pattern could find all of those.
"""

import inspect
import logging
import os
import re
import sys
import traceback
from collections.abc import Iterator, Mapping
from types import FrameType
from urllib.parse import unquote

from annotation.errors import UserError

WITHHELD = "[withheld]"
# Their messages name code, or a server of the operator's, and never a request's data.
TELLING_ERRORS = {
    "builtins.AttributeError",
    "builtins.ImportError",
    "builtins.NameError",
    "builtins.RecursionError",
    "builtins.ZeroDivisionError",
    "kombu.exceptions.OperationalError",
    "psycopg.InterfaceError",
    "psycopg.OperationalError",
    "redis.exceptions.ConnectionError",
    "redis.exceptions.TimeoutError",
}
# PostgreSQL's errors whose first line has no value in it: connections, constraints, transactions, sign-in, missing
# tables and rights, resources and shutdowns. Their DETAIL and CONTEXT do quote rows.
TELLING_SQLSTATES = ("08", "23", "25", "28", "3D", "40", "42501", "42703", "42P01", "53", "55", "57", "58")
# How messages begin that a library has filled in by itself: gunicorn's, and Python's warnings.
TELLING_OPENING = re.compile(r"Invalid request|\S+\.py:\d+: \w+Warning")
SIGNAL_NAME = re.compile(r"SIG[A-Z]{3,6}")
SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")
SHORTEST_SECRET = 8  # anything shorter is a stand-in, and would blank ordinary words
URL_PASSWORD = re.compile(r"://[^/:@]*:(.+)@|[?&]password=([^&]+)")


def message_of(record: logging.LogRecord) -> str:
    """Call it while the record is being logged, as it looks at the callers' code."""
    if isinstance(record.msg, BaseException):
        return describe(record.msg)
    ours, template = record.name.partition(".")[0] in ("annotation", "judges"), str(record.msg)
    if not record.args:
        if ours or any(text is template for frame in _callers() for text in _written_for(frame)):
            return template
        opening = TELLING_OPENING.match(template)
        cause = describe(error) if (error := sys.exception()) else WITHHELD  # such as why gunicorn refused a request
        return f"{opening[0] if opening else f'Logged at {record.filename}:{record.lineno}'}: {cause}"
    try:
        if isinstance(record.args, Mapping):
            return template % {name: _shown(value, ours) for name, value in record.args.items()}
        return template % tuple(_shown(value, ours) for value in record.args)
    except (TypeError, ValueError, KeyError):
        return template


def describe(error: BaseException) -> str:
    """Its class, and its message if that can be trusted."""
    return f"{_name(type(error)).removeprefix('builtins.')}: {' '.join(_reason(error).split()) or WITHHELD}"


def traceback_of(error: BaseException) -> str:
    """As Python prints one, causes first, but with each message as `describe` gives it."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.insert(0, link)
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    return "\nThat led to:\n".join(
        "".join(["Traceback (most recent call last):\n", *traceback.format_tb(one.__traceback__), describe(one)])
        for one in chain
    )


def secrets_in(environment: Mapping[str, str]) -> list[str]:
    """Keys, tokens, and the passwords in addresses. The longest first, as one may hold another."""
    found = {value.strip() for name, value in environment.items() if SECRET_VARIABLE.search(name)}
    for name, value in environment.items():
        for match in URL_PASSWORD.finditer(value) if name.upper().endswith(("_URL", "_URLS", "_PROXY")) else ():
            found |= {match[1] or match[2], unquote(match[1] or match[2])}
    return sorted((secret for secret in found if len(secret) >= SHORTEST_SECRET), key=len, reverse=True)


def without_secrets(text: str, environment: Mapping[str, str] = os.environ) -> str:
    """A second guard, for the words that were let through."""
    for secret in secrets_in(environment):
        text = text.replace(secret, WITHHELD)
    return re.sub(r"(?<=://)(?!user:password@)[^\s/]*:\S*@", f"{WITHHELD}@", text)  # but for our example


def _shown(value: object, ours: bool) -> object:
    if isinstance(value, BaseException):
        return str(value) if ours and isinstance(value, UserError) else describe(value)
    harmless = value is None or isinstance(value, int | float) or (type(value) is str and SIGNAL_NAME.fullmatch(value))
    return value if ours or harmless else WITHHELD


def _reason(error: BaseException) -> str:
    if type(error).__module__ == "django.db.utils" and error.__cause__:  # a copy of the driver's
        return _reason(error.__cause__)
    if state := getattr(error, "sqlstate", None):
        first_line = str(error).partition("\n")[0] if state.startswith(TELLING_SQLSTATES) else WITHHELD
        return f"{first_line} (SQLSTATE {state})"
    if hasattr(error, "sqlite_errorcode") or any(_name(kind) in TELLING_ERRORS for kind in type(error).__mro__):
        return str(error)  # SQLite is given values apart from the statement, and names only tables and columns
    if isinstance(error, OSError) and isinstance(error.errno, int) and error.errno > 0:
        return os.strerror(error.errno)  # without the file's name, which may be a user's
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    literals = frames[-1].f_code.co_consts if frames and error.args else ()
    return next((text for text in literals if isinstance(text, str) and text is error.args[0]), "")


def _written_for(frame: FrameType) -> list[object]:
    """The function's literals, and its module's constants."""
    return [*frame.f_code.co_consts, *(value for name, value in list(frame.f_globals.items()) if name.isupper())]


def _callers() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame:
        yield frame
        frame = frame.f_back


def _name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"
