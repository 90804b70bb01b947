"""The views that every route is built on, and the decorator that declares an operation.

    class Exclude(StudyView):
        @operation("exclude_rater", Role.EDITOR)
        def post(self, name: str, body: Exclusion) -> Person:
            '''The first line is its summary in the schema.'''

The types of `body`, `query` and the result are models from shapes.py. They check the request and make the
schema, so the two cannot differ. Any other argument is a part of the path.
"""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any, NoReturn, cast, get_type_hints

from django.contrib.auth.models import User
from django.core.paginator import EmptyPage, Paginator
from django.http import HttpResponseBase
from rest_framework.exceptions import APIException, NotAuthenticated
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from annotation.formats.text import counted
from annotation.models import Role, Study
from annotation.rest.parsing import read_body, read_query
from annotation.rest.shapes import Body, Page, PageQuery, Query, Reply, Result
from annotation.rest.tokens import HOW
from annotation.services.database import OUTAGE, RETRY_SECONDS, is_outage
from annotation.services.links import site_of
from annotation.services.permissions import NotFound, study_for

Handler = Callable[..., HttpResponseBase]
ROOT = "/api/v1/"
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Operation:
    name: str
    role: Role
    status: int
    body: type[Body] | None
    query: type[Query]
    reply: type[Reply] | None
    files: Mapping[str, type[Reply] | None]
    headers: Mapping[str, str]


def operation(
    name: str,
    role: Role,
    *,
    status: int = 200,
    files: Mapping[str, type[Reply] | None] | None = None,
    headers: Mapping[str, str] | None = None,
) -> Callable[[Callable[..., Any]], Handler]:
    """`name` is the operation's id, and `role` the least that it needs. A method that gives None answers 204.

    A download gives an HTTP response. It lists its media types in `files`, and describes its own `headers`.
    """

    def decorate(method: Callable[..., Any]) -> Handler:
        types = get_type_hints(method)
        reply = types["return"] if issubclass(types["return"], Reply) else None
        body, query = types.get("body"), types.get("query", Query)
        declared = Operation(
            name, role, status if reply or files else 204, body, query, reply, files or {}, headers or {}
        )

        @wraps(method)
        def handler(view: ApiView, request: Request, **path: Any) -> HttpResponseBase:
            arguments = view.find(role, **path)  # first, so that a stranger learns nothing from other errors
            asked = read_query(request._request, query)
            arguments |= {"query": asked} if "query" in types else {}
            arguments |= {"body": read_body(request._request, body)} if body else {}
            result = method(view, **arguments)
            if isinstance(result, HttpResponseBase):
                return result
            return Response(None if result is None else result.model_dump(mode="json"), status=declared.status)

        vars(handler)["operation"] = declared
        return handler

    return decorate


class AlwaysJson(BaseContentNegotiation):
    """A download's format is in its address, so the Accept header decides nothing."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


class Unavailable(APIException):
    status_code = 503
    default_detail = f"{OUTAGE} Wait, look whether the change was made, and then try again."


class ApiView(APIView):
    content_negotiation_class: Any = AlwaysJson
    http_method_names = ["get", "head", "post", "put", "patch", "delete"]

    def permission_denied(self, request: Request, message: str | None = None, code: str | None = None) -> NoReturn:
        raise NotAuthenticated(f"This needs a researcher's API token. {HOW}")

    def handle_exception(self, exc: Exception) -> Response:
        if not is_outage(exc):
            return super().handle_exception(exc)
        logger.warning("The database or the disk cannot be used, so an API request was put off. %s", exc)
        reply = super().handle_exception(Unavailable())
        reply["Retry-After"] = RETRY_SECONDS
        return reply

    def find(self, least: Role, /, **path: Any) -> dict[str, Any]:
        """Look up what the path names, if the caller may. Gives the parts of the path that the method takes."""
        return path

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    @property
    def site(self) -> str:
        return site_of(self.request)

    def page(self, rows: Any, query: PageQuery, present: Callable[[list[Any]], Iterable[Result]]) -> Page[Result]:
        """`present` gets the whole page of `rows`, so that it can fetch what they need at once."""
        pages = Paginator(rows, query.page_size)
        try:
            page = pages.page(query.page)
        except EmptyPage as error:
            raise NotFound(f"This list has only {counted(pages.num_pages, 'page')}.") from error
        here = self.site + self.request.get_full_path_info()
        return Page(
            count=pages.count,
            next=replace_query_param(here, "page", query.page + 1) if page.has_next() else None,
            previous=replace_query_param(here, "page", query.page - 1) if page.has_previous() else None,
            results=list(present(list(page))),
        )


class StudyView(ApiView):
    """For a path with a `slug`. Another team's study is not found, and too low a role is forbidden."""

    study: Study

    def find(self, least: Role, /, **path: Any) -> dict[str, Any]:
        self.study = study_for(self.user, path.pop("slug"), least)
        return path


class Nowhere(ApiView):
    """Only a caller with a token learns that an address does not exist."""

    schema = None

    def http_method_not_allowed(self, request: Request, *args: Any, **kwargs: Any) -> NoReturn:  # type: ignore[override]
        hint = "" if request.path_info.endswith("/") else " Apart from downloads, addresses end in a slash."
        raise NotFound(f"There is nothing at this address.{hint} The routes are listed at {self.site}{ROOT}docs/")
