"""With an https BLINDPANEL_URL: telling Django which requests came over HTTPS, though the proxy need not say."""

import re
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from annotation.web.middleware import Handler

LOOPBACK_ORIGIN = re.compile(r"http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")


def behind_tls(get_response: Handler) -> Handler:
    """Comes before SecurityMiddleware, which sends HSTS on a secure request and redirects any other."""

    def middleware(request: HttpRequest) -> HttpResponse:
        meta = request.META
        if not request.is_secure() and not _known_to_be_plain(meta):
            meta["wsgi.url_scheme"] = "https"
            if _needs_only_its_token(meta):
                meta["HTTP_ORIGIN"] = settings.CSRF_TRUSTED_ORIGINS[0]
        return get_response(request)

    return middleware


def _known_to_be_plain(meta: dict[str, Any]) -> bool:
    """A proxy behind another that ends TLS also says "http", and believing it would redirect for ever. Browsers send
    Sec-Fetch-Mode to secure addresses alone, so that header overrules it. A redirect would drop a form's fields, and
    comes too late to protect a token."""
    said = meta.get("HTTP_X_FORWARDED_PROTO", "").partition(",")[0].strip().lower()
    unsent = meta["REQUEST_METHOD"] in ("GET", "HEAD") and "HTTP_AUTHORIZATION" not in meta
    return bool(said == "http" and unsent and "HTTP_SEC_FETCH_MODE" not in meta)


def _needs_only_its_token(meta: dict[str, Any]) -> bool:
    """Django would turn away these forms, as a secure request must name a secure origin: a script's, which names
    none, and that of a browser on the server's own port, as through an SSH tunnel. The CSRF token is still checked."""
    if origin := meta.get("HTTP_ORIGIN"):
        return bool(origin == f"http://{meta.get('HTTP_HOST')}" and LOOPBACK_ORIGIN.fullmatch(origin))
    return "HTTP_REFERER" not in meta
