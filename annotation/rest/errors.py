"""Every refusal has one shape, `Error`."""

import logging
from collections.abc import Iterable
from typing import Any

from django.core.exceptions import SuspiciousOperation
from rest_framework.exceptions import APIException
from rest_framework.response import Response

from annotation.errors import UserError
from annotation.formats.toml_file import InvalidSettings, Location
from annotation.rest.shapes import Error, Problem
from annotation.services.permissions import Forbidden, NotFound

logger = logging.getLogger(__name__)
OUR_FAULT = "Something went wrong on our side. Look whether the change was made, and then try again."


class InvalidRequest(UserError):
    def __init__(self, *problems: tuple[Location, str]) -> None:
        super().__init__("\n".join(cause for _, cause in problems))
        self.problems = problems


class TooLarge(UserError):
    pass


class WrongMediaType(UserError):
    pass


STATUSES = {Forbidden: 403, NotFound: 404, TooLarge: 413, WrongMediaType: 415, UserError: 400}


def error_reply(error: Exception, context: dict[str, Any]) -> Response:
    if isinstance(error, InvalidSettings):
        return _reply(400, str(error), ((("settings", *at), cause) for at, cause in error.problems))
    if isinstance(error, InvalidRequest):
        return _reply(400, str(error), error.problems)
    if isinstance(error, UserError):
        return _reply(next(status for kind, status in STATUSES.items() if isinstance(error, kind)), str(error))
    if isinstance(error, SuspiciousOperation):
        return _reply(400, "The request has too many fields, or too long a one. Send large tables as files.")
    if isinstance(error, APIException):
        reply = _reply(error.status_code, str(error.detail))
        if challenge := getattr(error, "auth_header", None):
            reply["WWW-Authenticate"] = challenge
        return reply
    logger.error("The API could not serve a request.", exc_info=error)
    return _reply(500, OUR_FAULT)


def _reply(status: int, detail: str, problems: Iterable[tuple[Location, str]] = ()) -> Response:
    found = [Problem(key=_whole(".".join(map(str, at))), message=_whole(cause)) for at, cause in problems]
    return Response(Error(detail=_whole(detail), problems=found).model_dump(), status=status)


def _whole(text: str) -> str:
    """A message may quote half of a character, which no encoding can carry."""
    return text.encode(errors="backslashreplace").decode()
