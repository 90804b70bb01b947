from django.db import models
from django.utils import timezone

from annotation.models.audit import Caller
from annotation.models.judge import Judge


class ModelCall(models.Model):
    """A finished call. An identical request is answered from here, in any study."""

    key = models.CharField(max_length=64, unique=True)  # of the endpoint, request and sample number
    endpoint = models.TextField()
    seconds = models.FloatField()
    created_at = models.DateTimeField(default=timezone.now)
    # JSON as ASCII text: PostgreSQL's own JSON type refuses some of what models write.
    request = models.TextField()
    reply = models.TextField()


class Line(models.Model):
    """One model at one server. All runs that use it share its limits, and claim calls under its lock."""

    key = models.CharField(max_length=64, primary_key=True)
    # In seconds since the epoch.
    next_at = models.FloatField(default=0)  # by the rate limit
    closed_until = models.FloatField(default=0)  # by the server's request


class Flight(models.Model):
    """A call that has been claimed and has not ended. It holds a place on its line, and its highest cost."""

    key = models.CharField(max_length=64, primary_key=True)  # the ModelCall's
    line = models.ForeignKey(Line, models.PROTECT, related_name="+", db_index=False)
    # Its payer is one or the other.
    judge = models.ForeignKey(Judge, models.CASCADE, null=True, related_name="flights", db_index=False)
    caller = models.ForeignKey(Caller, models.CASCADE, null=True, related_name="flights", db_index=False)
    worker = models.CharField(max_length=32)
    ceiling = models.FloatField()
