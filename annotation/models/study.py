from datetime import timedelta
from functools import cached_property

from django.db import models
from django.utils import timezone

from annotation.formats.study_file import StudySettings
from annotation.kinds.base import Kind


class Study(models.Model):
    # Null while the items are being imported: nothing can find a study until it is whole.
    slug = models.CharField(max_length=64, unique=True, null=True)
    # The study file with every default filled in, so that a later release cannot reword a live study.
    definition = models.JSONField()
    fingerprint = models.CharField(max_length=64)
    item_count = models.PositiveIntegerField()
    metadata_fields = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)

    @cached_property
    def settings(self) -> StudySettings:
        return StudySettings.model_validate(self.definition)

    @cached_property
    def task(self) -> Kind:
        return self.settings.task()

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
