"""From a request's bytes to a checked body or query. Whatever is wrong with them is the caller's error."""

import json
from collections.abc import Mapping, Sequence
from types import NoneType
from typing import Any, NoReturn, TypeVar, get_args, get_origin

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest
from django.http.multipartparser import MultiPartParserError
from django.utils.datastructures import MultiValueDict
from pydantic import BaseModel, ValidationError

from annotation.errors import UserError
from annotation.formats.bodies import declared_length
from annotation.formats.json_objects import DECODER, storable
from annotation.formats.limits import MAX_DEPTH, json_values, past_upload_limit
from annotation.formats.text import MAX_SHOWN, quoted, suggestion
from annotation.formats.uploads import MAX_UPLOAD_BYTES
from annotation.rest.errors import InvalidRequest, TooLarge, WrongMediaType
from annotation.rest.shapes import Body, Query, file_fields

JSON, FORM = "application/json", "multipart/form-data"
MAX_PLAIN_BYTES = 1 << 20  # of a body, apart from its tables
TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep"
Checked = TypeVar("Checked", bound=BaseModel)


def read_query(request: HttpRequest, shape: type[Query]) -> Query:
    lists = [name for name, field in shape.model_fields.items() if get_origin(field.annotation) is list]
    given = {name: values if name in lists else _only(name, values) for name, values in request.GET.lists()}
    return _checked(shape, given, "query parameter")


def read_body(request: HttpRequest, shape: type[Body]) -> Body:
    files = file_fields(shape)
    types = [JSON, FORM] if files else [JSON]
    size = declared_length(request.META)
    if not size and "Transfer-Encoding" in request.headers:
        raise UserError("Send the body with a Content-Length, not in chunks.")
    if size and request.content_type not in types:
        raise WrongMediaType(f"Send the body with the Content-Type {' or '.join(types)}.")
    is_form = bool(size) and request.content_type == FORM
    limit = MAX_PLAIN_BYTES + MAX_UPLOAD_BYTES * (len(files) if is_form else bool(files))
    if size > limit:
        onward = " Split the items, and add the rest afterwards." if files else ""
        raise TooLarge(f"The body is over the limit of {limit >> 20} MB.{onward}")
    given = _form(request, shape) if is_form else _decoded(request.read() or b"{}", "The body")
    if not isinstance(given, dict):
        raise UserError("The body must be a JSON object, in braces.")
    return _checked(shape, given, "key", tables=files)


def _form(request: HttpRequest, shape: type[Body]) -> dict[str, Any]:
    """As OpenAPI has it: a table is a file, a text is itself, a list repeats its part, and the rest is JSON."""
    try:
        fields, uploads = request.parse_file_upload(request.META, request)
    except (MultiPartParserError, LookupError, ValueError) as error:
        raise UserError("The multipart form cannot be read. Let your HTTP library set the Content-Type.") from error
    parts: MultiValueDict[str, Any] = MultiValueDict(dict(fields.lists()))
    parts.update(uploads)
    given, types = {}, {name: _without_none(field.annotation) for name, field in shape.model_fields.items()}
    for name, values in parts.lists():
        if name not in types or name in file_fields(shape):
            given[name] = _only(name, values)
        elif get_origin(types[name]) is list:
            given[name] = [_part(name, value, get_args(types[name])[0]) for value in values]
        else:
            given[name] = _part(name, _only(name, values), types[name])
    return given


def _without_none(annotation: Any) -> Any:
    return get_args(annotation)[0] if NoneType in get_args(annotation) else annotation


def _part(name: str, part: Any, wanted: Any) -> Any:
    data = part.read(MAX_PLAIN_BYTES + 1) if isinstance(part, UploadedFile) else part.encode(errors="replace")
    if isinstance(part, UploadedFile) and len(data) > MAX_PLAIN_BYTES:
        raise TooLarge(f"The part {quoted(name)} is over the limit of {MAX_PLAIN_BYTES >> 20} MB.")
    return data.decode(errors="replace") if wanted is str else _decoded(data, f"The part {quoted(name)}")


def _only(name: str, values: list[Any]) -> Any:
    if len(values) > 1:
        raise InvalidRequest(((name,), f"{quoted(name)} is given more than once"))
    return values[0]


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is no JSON value; write null")


def _decoded(data: bytes, what: str) -> Any:
    if cause := past_upload_limit(values=json_values(data)):
        raise TooLarge(f"{what} {cause}")
    try:
        text = data.decode("utf-8-sig")
        return json.loads(text, object_pairs_hook=DECODER.object_pairs_hook, parse_constant=_no_constant)
    except (ValueError, RecursionError) as error:
        cause = TOO_DEEP if isinstance(error, RecursionError) else str(error).partition("; use sys.")[0]
        raise UserError(f"{what} cannot be read as JSON in UTF-8: {cause}.") from error


def _checked(shape: type[Checked], given: dict[str, Any], noun: str, *, tables: Sequence[str] = ()) -> Checked:
    known = list(shape.model_fields)
    for name, value in given.items():
        if name not in known:
            hint = suggestion(name[:60], known) or f" This takes {', '.join(known) or 'none'}."
            raise InvalidRequest(((name[:60],), f"unknown {noun} {quoted(name)}.{hint}"))
        try:
            # A table's own reader does this too, and names the row.
            storable(None if name in tables else value, depth=0)
        except (ValueError, RecursionError) as error:
            raise InvalidRequest(((name,), f"in '{name}', {str(error) or TOO_DEEP}")) from error
    try:
        return shape.model_validate(given)
    except ValidationError as error:
        raise InvalidRequest(*((found["loc"], _cause(found)) for found in error.errors()[:MAX_SHOWN])) from error
    except RecursionError as error:
        raise UserError(f"In the body, {TOO_DEEP}.") from error


def _cause(problem: Mapping[str, Any]) -> str:
    subject = quoted(".".join(map(str, problem["loc"])))
    if problem["type"] == "missing":
        return f"{subject} is missing"
    if problem["type"] == "value_error":
        return f"{subject} {problem['ctx']['error']}"
    first, _, rest = problem["msg"].partition(" ")
    return f"{subject} {rest}" if rest.startswith("should") else f"{subject}: {first.lower()} {rest}"
