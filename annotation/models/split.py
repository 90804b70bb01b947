from django.db import models
from django.utils import timezone

from annotation.models.study import Item, Study


class Split(models.Model):
    """A study's human-rated items, divided once by cluster, so that prompts can be tried on one part."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="split")
    seed = models.PositiveBigIntegerField()
    created_at = models.DateTimeField(default=timezone.now)


class ItemPart(models.Model):
    class Name(models.TextChoices):
        TUNING = "tuning"
        HELD_OUT = "held_out"

    item = models.OneToOneField(Item, models.CASCADE, related_name="part", primary_key=True)
    name = models.CharField(max_length=10, choices=Name)
