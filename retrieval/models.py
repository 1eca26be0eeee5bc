from django.db import models
from django.utils import timezone

from documents.models import Scope, Version
from retrieval.recipes import Recipe


class Index(models.Model):
    """Chunks, postings and a vector table, all made by one recipe. One index serves while the next is built."""

    class State(models.TextChoices):
        BUILDING = "building"
        ACTIVE = "active"
        RETIRED = "retired"

    TRIAL = "trial"  # the state of one that stands outside that cycle: see `trials`

    settings = models.JSONField()  # a Recipe
    state = models.CharField(max_length=10, choices=State)
    since = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("state", condition=~models.Q(state="retired"), name="one_index_a_state")]
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.recipe.embed_model} ({self.state})"

    @property
    def recipe(self) -> Recipe:
        return Recipe(**self.settings)


class Segment(models.Model):
    """The postings of one version in one index. It is written last, so it also says that the version is whole there."""

    index = models.ForeignKey(Index, models.CASCADE, related_name="segments", db_index=False)
    version = models.ForeignKey(Version, models.CASCADE, related_name="segments")
    scope = models.ForeignKey(Scope, models.PROTECT, null=True, related_name="+", db_index=False)
    chunk_count = models.IntegerField()
    term_count = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint("index", "version", name="one_segment_a_version")]
        indexes = [models.Index(fields=["index", "scope"])]
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.index_id}:{self.version_id}"


class Posting(models.Model):
    """Every chunk of a segment that holds a term, packed as `bm25.POSTING`."""

    segment = models.ForeignKey(Segment, models.CASCADE, related_name="postings")
    index_id = models.BigIntegerField()
    term = models.TextField(db_collation="C")
    scope_id = models.BigIntegerField(null=True)
    data = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["index_id", "term", "scope_id"])]
        default_permissions = ()

    def __str__(self) -> str:
        return self.term
