from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

Handler = Callable[[HttpRequest], HttpResponse]
POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"


def private_pages(get_response: Handler) -> Handler:
    """No page is cached, framed, indexed, or able to load anything from a third party."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Cache-Control", "no-store")
        response.setdefault("Content-Security-Policy", POLICY)
        response.setdefault("X-Robots-Tag", "noindex")
        return response

    return middleware
