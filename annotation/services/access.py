"""One-time sign-in links for whoever can run commands on this installation."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.utils import timezone

from annotation.models import SignInLink

OPERATOR = "operator"
LINK_LIFE = timedelta(hours=24)


def new_sign_in_secret() -> str:
    defaults = {"is_staff": True, "is_superuser": True, "password": make_password(None)}
    user, _ = User.objects.get_or_create(username=OPERATOR, defaults=defaults)
    SignInLink.objects.filter(expires_at__lte=timezone.now()).delete()
    secret = secrets.token_urlsafe(32)
    SignInLink.objects.create(user=user, digest=_digest(secret), expires_at=timezone.now() + LINK_LIFE)
    return secret


def redeem(secret: str) -> User | None:
    links = SignInLink.objects.filter(digest=_digest(secret), expires_at__gt=timezone.now())
    link = links.select_related("user").first()
    # Of two requests at once, only one deletes the row.
    return link.user if link and links.delete()[0] else None


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
