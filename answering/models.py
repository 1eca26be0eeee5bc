import uuid

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone

from accounts.models import Record, User


class Conversation(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="conversations")
    name = models.CharField(max_length=200, blank=True, db_default="")  # until it is renamed, its first question
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.pk)


class Query(Record):
    """The audit record of one question: who, when, ids, scores and timings. Its text is in the snapshot."""

    class Status(models.TextChoices):
        ANSWERED = "answered"
        PARTIAL = "partial"
        REFUSED = "refused"
        FAILED = "failed"
        STOPPED = "stopped"

    conversation = models.ForeignKey(Conversation, models.DO_NOTHING, db_constraint=False, related_name="queries")
    status = models.CharField("outcome", max_length=10, choices=Status)
    format = models.CharField(max_length=10)
    triage = models.BooleanField()
    cached = models.BooleanField(default=False)
    confidence = models.FloatField()
    settings = models.JSONField()
    model_names = models.JSONField()
    searches = models.JSONField()  # for each part, its confidence and its passages' ids, hashes, ranks and scores
    timings_ms = models.JSONField()
    cache_key = models.CharField(max_length=64, blank=True, db_index=True)

    class Meta:
        ordering = ["-at"]
        default_permissions = ["view"]
        verbose_name = "question"

    def __str__(self) -> str:
        return f"{self.username or 'command line'} at {self.at:%Y-%m-%d %H:%M}"


class Snapshot(models.Model):
    """The text of a question and its answer. It is shown only to those who may read `documents` now."""

    query = models.OneToOneField(Query, models.CASCADE, primary_key=True, related_name="snapshot")
    question = models.TextField()
    standalone = models.TextField()  # the question as it was searched, if it was a follow-up
    answer = models.JSONField(encoder=DjangoJSONEncoder)  # an Answer; empty if there was none
    found = models.JSONField(encoder=DjangoJSONEncoder)  # every Source that was weighed, also for a refusal
    trace = models.JSONField(encoder=DjangoJSONEncoder)  # each stage's detail
    documents = ArrayField(models.UUIDField())

    class Meta:
        indexes = [GinIndex(fields=["documents"])]
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.query_id)


class Feedback(models.Model):
    """What the asker thought of an answer. It is erased with the answer's text."""

    class Kind(models.TextChoices):
        UP = "up"
        DOWN = "down"
        DOCUMENT_THIS = "document_this"

    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="feedback", db_index=False)
    kind = models.CharField(max_length=15, choices=Kind)
    reason = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("snapshot", "kind", name="one_feedback_a_kind")]
        default_permissions = ()

    def __str__(self) -> str:
        return self.kind


class Recheck(models.Model):
    """A question asked again from the gap report, which therefore does not count as someone asking it."""

    snapshot = models.OneToOneField(Snapshot, models.CASCADE, primary_key=True, related_name="recheck")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.snapshot_id)


class Insights(Feedback):
    """Gives the reports their place in the admin, and their permission `view_insights`."""

    class Meta:
        proxy = True
        default_permissions = ["view"]
        verbose_name = verbose_name_plural = "insights"
