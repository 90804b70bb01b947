"""What every page is sent with, and what any request may send."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, UnreadablePostError
from django.http.multipartparser import MultiPartParserError

from annotation.formats.bodies import CutShort, WholeBody, declared_length
from annotation.formats.uploads import MAX_UPLOAD_BYTES
from annotation.web.problems import from_rater, problem

MAX_FORM_BYTES = 1 << 20  # from anyone who is not signed in, and the room for fields beside a file
Handler = Callable[[HttpRequest], HttpResponse]
POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"


def is_for_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def private_pages(get_response: Handler) -> Handler:
    """No page is cached, framed, indexed, or able to load anything from a third party."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Cache-Control", "no-store")
        response.setdefault("Content-Security-Policy", POLICY)
        response.setdefault("X-Robots-Tag", "noindex")
        return response

    return middleware


def bounded_uploads(get_response: Handler) -> Handler:
    """Refuses an oversize form unread. Checking its CSRF token would first copy all of it to disk."""
    return _Bounds(get_response)


class _Bounds:
    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if length := declared_length(request.META):
            # Django would take the part that came for the whole: half of a file, or a 1 for a 10.
            vars(request)["_stream"] = WholeBody(vars(request)["_stream"], length)
        refusal = None if is_for_api(request) else _refusal(request, length)  # the API answers in its own words
        return refusal or self.get_response(request)

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        """Django calls this once it can tell who is signed in, and before it checks the CSRF token."""
        if declared_length(request.META) <= MAX_FORM_BYTES or is_for_api(request):
            return None
        if request.user.is_authenticated:
            return _unreadable(request, form=True)
        text = f"Only a researcher who is signed in may send over {MAX_FORM_BYTES >> 20} MB. Sign in and send it again."
        return problem(request, "That form is too large", text, status=413, onward=request.get_full_path())


def _refusal(request: HttpRequest, length: int) -> HttpResponse | None:
    if length > MAX_FORM_BYTES and from_rater(request):
        text = f"The limit is {MAX_FORM_BYTES >> 20} MB. Nothing was recorded from it. Go back and shorten your text."
        return problem(request, "That form is too large", text, status=413)
    if length > MAX_UPLOAD_BYTES + MAX_FORM_BYTES:
        text = (
            f"The limit for an upload is {MAX_UPLOAD_BYTES >> 20} MB, and nothing was stored. Go back, split the "
            "file and add the rest after launch, or use “blindpanel launch”."
        )
        return problem(request, "That file is too large", text, status=413)
    if not length and request.method == "POST" and "HTTP_TRANSFER_ENCODING" in request.META:
        text = "Nothing was recorded from it. A form must be sent with a Content-Length, not in chunks."
        return problem(request, "That form did not say how long it is", text, status=411)
    return _unreadable(request, form=0 < length <= MAX_FORM_BYTES)


def _unreadable(request: HttpRequest, *, form: bool) -> HttpResponse | None:
    """Django reads each on first use, and keeps it. Where it cannot, its own page would not say why."""
    try:
        _ = request.GET, form and request.POST
    except (TooManyFieldsSent, TooManyFilesSent):
        fields, files = settings.DATA_UPLOAD_MAX_NUMBER_FIELDS, settings.DATA_UPLOAD_MAX_NUMBER_FILES
        cause, status = f"It has more than the limit of {fields:,} fields or {files} files.", 400
    except RequestDataTooBig:
        megabytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE / (1 << 20)
        cause, status = f"Its texts are over the limit of {megabytes:g} MB. Go back and shorten them.", 413
    except (CutShort, UnreadablePostError, MultiPartParserError):
        cause, status = "It did not arrive whole. Go back and send it again.", 400
    else:
        return None
    return problem(request, "That request could not be read", f"Nothing was recorded from it. {cause}", status=status)
