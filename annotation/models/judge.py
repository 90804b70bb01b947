from functools import cached_property

from django.db import models

from annotation.models.rater import Rater
from annotation.models.run import Payer, Run
from judges.provider import Setup
from judges.settings import JudgeSettings

PANEL = "panel"  # the `model` of several judges combined
SIMULATED = "simulated"  # the `model` of a rehearsal's judge


class Judge(Run, Payer):
    """A model rater's settings, the state of its run, and its books."""

    rater = models.OneToOneField(Rater, models.CASCADE, related_name="judge")
    definition = models.JSONField(default=dict)  # JudgeSettings, without its defaults
    fingerprint = models.CharField(max_length=64)  # of the endpoint, model, prompt and parameters
    members = models.JSONField(default=list)  # a panel's judges, by name
    tuning_only = models.BooleanField(default=False)  # it has seats at the tuning items alone

    @cached_property
    def settings(self) -> JudgeSettings:
        return JudgeSettings.model_validate(self.definition)

    @property
    def setup(self) -> Setup:
        return Setup(self.settings, frozenset(self.quirks or ()), self.timeout)
