from datetime import timedelta
from functools import cached_property
from typing import Any

from django.db import models
from django.utils import timezone

from annotation.formats.study_settings import StudySettings
from annotation.kinds.base import Kind
from annotation.models.access import Team

PEOPLE = "people"
GROUP_POOL_PREFIX = "group:"


class Study(models.Model):
    class State(models.TextChoices):
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    # Null while the items are being imported: nothing can find a study until it is whole.
    slug = models.CharField(max_length=64, unique=True, null=True)
    # The study file with every default filled in, so that a later release cannot reword a live study.
    definition = models.JSONField()
    fingerprint = models.CharField(max_length=64)
    item_count = models.PositiveIntegerField()
    metadata_fields = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)
    team = models.ForeignKey(Team, models.PROTECT, null=True, related_name="studies")  # null: the operator's alone
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    additions = models.JSONField(default=list)  # the item count before each addition of items
    check_count = models.PositiveIntegerField(default=0)
    link_key = models.CharField(max_length=32, blank=True)  # from which the groups' links are made
    simulated = models.BooleanField(default=False)  # a rehearsal's throwaway copy, which no list or command finds

    @cached_property
    def settings(self) -> StudySettings:
        return StudySettings.model_validate(self.definition)

    @cached_property
    def task(self) -> Kind:
        return self.settings.task()

    @property
    def pools(self) -> dict[str, int]:
        """The pools of people's seats, with how many each has at an item."""
        by_group = {GROUP_POOL_PREFIX + quota.group: quota.raters_per_item for quota in self.settings.quotas}
        return by_group or {PEOPLE: self.settings.raters_per_item}

    @property
    def seat_count(self) -> int:
        """People's, in all pools."""
        return self.item_count * self.settings.raters_per_item

    @property
    def records_signals(self) -> bool:
        """Not if it was launched before there were any, as its raters' consent does not cover them."""
        return "ask_reason" in self.definition  # a key that came with them

    def lock(self) -> None:
        """Until the transaction ends."""
        Study.objects.select_for_update(no_key=True).only("pk").get(pk=self.pk)

    def redefine(self, **changes: Any) -> None:
        self.definition = self.definition | changes
        vars(self).pop("settings", None)

    @property
    def lease(self) -> timedelta:
        return timedelta(minutes=self.settings.lease_minutes)


class Item(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="items", db_index=False)
    position = models.PositiveIntegerField()
    key = models.CharField(max_length=200)  # the user's id
    cluster = models.TextField()
    # The counterfactual, if any, is the step after these. Kept so that reports need not load content.
    steps = models.PositiveIntegerField(default=1)
    metadata = models.JSONField(default=dict)
    content = models.JSONField()  # last, so that SQLite reads the other columns without it

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "position"], name="item_position"),
            models.UniqueConstraint(fields=["study", "key"], name="item_key"),
        ]


class Draft(models.Model):
    """An upload on its way to being a study. Launching it deletes it."""

    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="drafts")
    created_at = models.DateTimeField(default=timezone.now)
    definition = models.JSONField(default=dict)  # the study file's keys so far, which may not yet be valid
    items_name = models.CharField(max_length=200)
    row_count = models.PositiveIntegerField()
    examples = models.JSONField()  # each column's name, with the start of a value from it
    checks_name = models.CharField(max_length=200, blank=True)
    checks_data = models.BinaryField(default=b"")
    items_data = models.BinaryField()


class Event(models.Model):
    """Who changed a study, and how. Raters appear by pseudonym only."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="events")
    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=150)
    action = models.CharField(max_length=30)
    detail = models.TextField(blank=True)
