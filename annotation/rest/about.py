"""The API's front door, its schema, and the reference page that is made from the schema."""

from functools import cache
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from rest_framework.authentication import SessionAuthentication
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.models import Role
from annotation.rest.base import ROOT, ApiView, operation
from annotation.rest.reference import reference
from annotation.rest.shapes import Reply
from annotation.rest.tokens import TokenAuthentication
from annotation.services.remote_judging import allowed_local_models, allowed_servers


class About(Reply):
    user: str
    """Whose token this is."""
    judge_urls: list[str]
    """The operator's allow-list for an `openai/` judge's `base_url`."""
    anthropic_urls: list[str]
    """The same for `anthropic/`."""
    local_models: list[str]
    """The judges that may be run on the server itself."""
    docs_url: str
    schema_url: str


class Root(ApiView):
    @operation("get_about", Role.VIEWER)
    def get(self) -> About:
        """Check a token, and see which servers a judge may use."""
        root = self.site + ROOT
        return About(
            user=self.user.username,
            judge_urls=allowed_servers("openai"),
            anthropic_urls=allowed_servers("anthropic"),
            local_models=allowed_local_models(),
            docs_url=f"{root}docs/",
            schema_url=f"{root}schema/",
        )


class _Describing(ApiView):
    """These two hold no data and change nothing, so a browser that is signed in to the console may read them."""

    authentication_classes = [TokenAuthentication, SessionAuthentication]
    schema = None

    def document(self) -> dict[str, Any]:
        return _generated() | {"servers": [{"url": self.site}]}


class Schema(_Describing):
    def get(self, request: Request) -> Response:
        return Response(self.document())


class Docs(_Describing):
    def get(self, request: Request) -> HttpResponse:
        return render(request._request, "rest/docs.html", reference(self.document()))


@cache
def _generated() -> dict[str, Any]:
    # Imported late, as a process that only serves raters never needs it.
    from drf_spectacular.generators import SchemaGenerator

    return dict(SchemaGenerator().get_schema(public=True))  # type: ignore[no-untyped-call]
