"""Deleting records that have expired, and that nothing would read again. Never a study's data, nor a draft."""

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.sessions.models import Session
from django.utils import timezone

from annotation.models import SignInLink

TIDY_SECONDS = 3600


def tidy_up() -> int:
    """Gives the number of records deleted. Any number of processes may do it at once."""
    now = timezone.now()
    expired = (
        Session.objects.filter(expire_date__lt=now),
        SignInLink.objects.filter(expires_at__lt=now),
        # Each holds an address and a typed name, which may be a password typed in the wrong box.
        AccessAttempt.objects.filter(attempt_time__lt=now - settings.AXES_COOLOFF_TIME),
    )
    return sum(records.delete()[0] for records in expired)
