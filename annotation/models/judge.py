from django.db import models
from django.utils import timezone

from annotation.models.rater import Rater


class Judge(models.Model):
    """A model rater's settings and the state of its run. One worker at a time holds the run."""

    class State(models.TextChoices):
        RUNNING = "running"
        PAUSED = "paused"
        FINISHED = "finished"

    rater = models.OneToOneField(Rater, models.CASCADE, related_name="judge")
    model = models.CharField(max_length=200)
    base_url = models.TextField(blank=True)
    fingerprint = models.CharField(max_length=64)  # of the endpoint, model, prompt and parameters
    state = models.CharField(max_length=10, choices=State, default=State.PAUSED)
    note = models.TextField(blank=True)  # why it is paused, or what it is waiting for
    worker = models.CharField(max_length=32, blank=True)  # blank when nobody holds the run
    heartbeat_at = models.DateTimeField(default=timezone.now)


class ModelCall(models.Model):
    """A finished call. An identical request is answered from here, in any study."""

    key = models.CharField(max_length=64, unique=True)  # of the endpoint, request and sample number
    endpoint = models.TextField()
    seconds = models.FloatField()
    created_at = models.DateTimeField(default=timezone.now)
    # JSON as ASCII text: PostgreSQL's own JSON type refuses some of what models write.
    request = models.TextField()
    reply = models.TextField()
