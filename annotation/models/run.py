"""What judges and audits share: work that one worker holds at a time, and the books of a model's calls."""

from django.db import models
from django.utils import timezone

from judges.prices import Price
from judges.provider import TIMEOUT_SECONDS

CONCURRENCY = 32


class Run(models.Model):
    class State(models.TextChoices):
        RUNNING = "running"
        PAUSED = "paused"
        FINISHED = "finished"
        CANCELLED = "cancelled"

    state = models.CharField(max_length=10, choices=State, default=State.PAUSED)
    note = models.TextField(blank=True)  # why it is paused, or what it is waiting for
    worker = models.CharField(max_length=32, blank=True)  # blank when nobody holds the run
    heartbeat_at = models.DateTimeField(default=timezone.now)
    pace = models.FloatField(null=True)  # a judge's seats a second of late, or an audit's calls

    concurrency = models.PositiveIntegerField(default=CONCURRENCY)
    per_minute = models.FloatField(null=True)
    timeout = models.FloatField(default=TIMEOUT_SECONDS)
    budget = models.FloatField(null=True)  # in US dollars, over the run's whole life
    at_budget = models.BooleanField(default=False)  # that is what last paused it

    class Meta:
        abstract = True


class Payer(models.Model):
    """Money is in US dollars."""

    model = models.CharField(max_length=200)
    base_url = models.TextField(blank=True)
    quirks = models.JSONField(null=True)  # what the model turned out to need; null until it has replied

    input_price = models.FloatField(null=True)
    output_price = models.FloatField(null=True)
    price_listed = models.BooleanField(default=False)  # it came from the price list, and so follows it
    spent = models.FloatField(default=0)  # by the usage that the server reported
    unconfirmed = models.FloatField(default=0)  # the most that calls with no such report can have cost
    dearest = models.FloatField(default=0)  # of its calls so far
    calls = models.PositiveIntegerField(default=0)  # that brought a new reply
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)

    class Meta:
        abstract = True

    @property
    def price(self) -> Price | None:
        if self.input_price is None or self.output_price is None:
            return None
        return Price(self.input_price, self.output_price)
