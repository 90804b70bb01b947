from django.conf import settings
from django.db import models


class SignInLink(models.Model):
    """Deleted when used. Only a hash of the link's secret is kept."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
