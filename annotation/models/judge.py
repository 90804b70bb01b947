from functools import cached_property

from django.db import models
from django.utils import timezone

from annotation.models.rater import Rater
from judges.prices import Price
from judges.provider import TIMEOUT_SECONDS, Setup
from judges.settings import JudgeSettings

PANEL = "panel"  # the `model` of several judges combined
SIMULATED = "simulated"  # the `model` of a rehearsal's judge
CONCURRENCY = 32


class Judge(models.Model):
    """A model rater's settings and the state of its run. One worker at a time holds the run."""

    class State(models.TextChoices):
        RUNNING = "running"
        PAUSED = "paused"
        FINISHED = "finished"
        CANCELLED = "cancelled"

    rater = models.OneToOneField(Rater, models.CASCADE, related_name="judge")
    model = models.CharField(max_length=200)
    base_url = models.TextField(blank=True)
    definition = models.JSONField(default=dict)  # JudgeSettings, without its defaults
    fingerprint = models.CharField(max_length=64)  # of the endpoint, model, prompt and parameters
    quirks = models.JSONField(null=True)  # what the model turned out to need; null until it has replied
    members = models.JSONField(default=list)  # a panel's judges, by name
    tuning_only = models.BooleanField(default=False)  # it has seats at the tuning items alone

    state = models.CharField(max_length=10, choices=State, default=State.PAUSED)
    note = models.TextField(blank=True)  # why it is paused, or what it is waiting for
    worker = models.CharField(max_length=32, blank=True)  # blank when nobody holds the run
    heartbeat_at = models.DateTimeField(default=timezone.now)
    pace = models.FloatField(null=True)  # seats a second, of late

    concurrency = models.PositiveIntegerField(default=CONCURRENCY)
    per_minute = models.FloatField(null=True)
    timeout = models.FloatField(default=TIMEOUT_SECONDS)

    # Money is in US dollars, and counts over the judge's whole life.
    budget = models.FloatField(null=True)
    at_budget = models.BooleanField(default=False)  # that is what last paused it
    input_price = models.FloatField(null=True)
    output_price = models.FloatField(null=True)
    price_listed = models.BooleanField(default=False)  # it came from the price list, and so follows it
    spent = models.FloatField(default=0)  # by the usage that the server reported
    unconfirmed = models.FloatField(default=0)  # the most that calls with no such report can have cost
    dearest = models.FloatField(default=0)  # of its calls so far
    calls = models.PositiveIntegerField(default=0)  # that brought a new reply
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)

    @cached_property
    def settings(self) -> JudgeSettings:
        return JudgeSettings.model_validate(self.definition)

    @property
    def setup(self) -> Setup:
        return Setup(self.settings, frozenset(self.quirks or ()), self.timeout)

    @property
    def price(self) -> Price | None:
        if self.input_price is None or self.output_price is None:
            return None
        return Price(self.input_price, self.output_price)
