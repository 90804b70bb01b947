"""A page's CSRF token, masked as Django masks it but with one call for random bytes where Django makes 32."""

import secrets

from django.http import HttpRequest
from django.middleware.csrf import CSRF_ALLOWED_CHARS as LETTERS
from django.middleware.csrf import get_token


def form_token(request: HttpRequest) -> str:
    if not (secret := request.META.get("CSRF_COOKIE")):
        return get_token(request)  # which also sets the cookie
    shifts = [number % len(LETTERS) for number in memoryview(secrets.token_bytes(4 * len(secret))).cast("I")]
    shifted = [(LETTERS.index(letter) + shift) % len(LETTERS) for letter, shift in zip(secret, shifts, strict=True)]
    return "".join([LETTERS[place] for place in shifts + shifted])
