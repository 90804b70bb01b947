from django.db import models
from django.utils import timezone

from annotation.models.access import Team
from annotation.models.run import Payer, Run
from annotation.models.study import Study


class Audit(Run):
    """One of the papers' pipelines, on one set of inputs and models."""

    name = models.CharField(max_length=64, unique=True)
    method = models.CharField(max_length=20)
    definition = models.JSONField()  # the method's settings, with every default filled in
    fingerprint = models.CharField(max_length=64)  # of the method, its settings and its inputs
    private = models.BooleanField(default=False)  # aggregate only: its texts are shown to nobody
    team = models.ForeignKey(Team, models.PROTECT, null=True, related_name="audits")  # null: the operator's alone
    created_at = models.DateTimeField(default=timezone.now)
    history = models.JSONField(default=list)  # who started, paused or funded it: at, actor, action

    stages = models.JSONField(default=list)  # those reached, in order: name, title, state, note
    done = models.PositiveIntegerField(default=0)  # of the calls that the present stage has asked for so far
    wanted = models.PositiveIntegerField(default=0)


class Caller(Payer):
    """One model at one server, as one audit uses it. The audit's budget covers all of its callers together."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="callers")
    endpoint = models.TextField()  # which, for a local model, stands for its files
    calling = models.BooleanField(default=False)  # it is the one that the audit last turned to

    class Meta:
        constraints = [models.UniqueConstraint(fields=["audit", "model", "base_url"], name="one_caller_a_model")]


class Answer(models.Model):
    """How one of an audit's questions ended. It stands even if the model's requests later change their form."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="answers", db_index=False)
    key = models.CharField(max_length=64)  # of the model, the question and the sample number
    call = models.ForeignKey("ModelCall", models.PROTECT, null=True, related_name="+", db_index=False)
    failure = models.CharField(max_length=12, blank=True)  # the status of a call that brought no reply
    detail = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["audit", "key"], name="one_answer_a_question")]


class Sheet(models.Model):
    """An audit's input, or a stage's results. Reports read these alone, and so never depend on a prompt's wording."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="sheets", db_index=False)
    name = models.CharField(max_length=100)
    data = models.BinaryField()  # JSON, compressed with zlib

    class Meta:
        constraints = [models.UniqueConstraint(fields=["audit", "name"], name="sheet_name")]


class AuditStudy(models.Model):
    """An ordinary study in which people rate some of an audit's material."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="studies")
    study = models.OneToOneField(Study, models.CASCADE, related_name="of_audit")
    purpose = models.CharField(max_length=20)
    design = models.JSONField()  # how its items were drawn
