import uuid

from django.db import models
from django.utils import timezone

from documents.models import Scope, Version
from retrieval.index.config import IndexConfig


class Index(models.Model):
    """Chunks, postings and a vector table, all made by one config. One index serves while the next is built."""

    class State(models.TextChoices):
        BUILDING = "building"
        ACTIVE = "active"
        RETIRED = "retired"

    TRIAL = "trial"  # the state of an evaluation's temporary index, which never serves: see `trials`

    settings = models.JSONField()  # an IndexConfig
    state = models.CharField(max_length=10, choices=State)
    since = models.DateTimeField(default=timezone.now)
    axes = models.BinaryField(null=True)  # see `backends.axes`

    class Meta:
        constraints = [models.UniqueConstraint("state", condition=~models.Q(state="retired"), name="one_index_a_state")]
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.recipe.embed_model} ({self.state})"

    @property
    def recipe(self) -> IndexConfig:
        return IndexConfig(**self.settings)

    @property
    def vector_table(self) -> str:
        return f"retrieval_vectors_{int(self.pk)}"


class Segment(models.Model):
    """Marks a version as complete in an index, so every back end writes it last. In PostgreSQL it owns the postings."""

    index = models.ForeignKey(Index, models.CASCADE, related_name="segments", db_index=False)
    version = models.ForeignKey(Version, models.CASCADE, related_name="segments")
    scope = models.ForeignKey(Scope, models.PROTECT, null=True, related_name="+", db_index=False)
    chunk_count = models.IntegerField()
    term_count = models.BigIntegerField()
    merged = models.BooleanField(default=False, db_default=False)  # its postings have moved into a pack

    class Meta:
        constraints = [models.UniqueConstraint("index", "version", name="one_segment_a_version")]
        indexes = [
            models.Index(fields=["index", "scope"]),
            models.Index(fields=["index", "scope"], condition=models.Q(merged=False), name="unmerged_segments"),
        ]
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.index_id}:{self.version_id}"


class Posting(models.Model):
    """Every chunk of a segment that holds a term, packed as `packs.POSTING`."""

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


class SegmentSigns(models.Model):
    """The `backends.signs` of a segment's vectors. They stay here when its postings are merged."""

    segment = models.OneToOneField(Segment, models.CASCADE, primary_key=True, related_name="signs")
    data = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.segment_id)


class Pack(models.Model):
    """The merged postings of many segments of one scope. Each chunk has a slot in it, which it keeps."""

    # The cache key for its slots; the id will not do, as ids recur after a restore.
    key = models.UUIDField(default=uuid.uuid4)
    index = models.ForeignKey(Index, models.CASCADE, related_name="packs", db_index=False)
    scope = models.ForeignKey(Scope, models.PROTECT, related_name="+", db_index=False)
    chunk_count = models.IntegerField()  # both counts include the holes
    term_count = models.BigIntegerField()
    slots = models.BinaryField()  # of `packs.SLOT`

    class Meta:
        indexes = [models.Index(fields=["index", "scope"])]
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.index_id}:{self.scope_id}:{self.pk}"


class Span(models.Model):
    """A segment's run of slots in a pack. When the segment goes it is a hole, which searches leave out."""

    pack = models.ForeignKey(Pack, models.CASCADE, related_name="spans")
    segment = models.OneToOneField(Segment, models.SET_NULL, null=True, related_name="span")
    first = models.IntegerField()
    chunk_count = models.IntegerField()
    term_count = models.BigIntegerField()
    scrubbed = models.BooleanField(default=False)  # a hole whose terms have been taken out of the postings

    class Meta:
        indexes = [models.Index(fields=["pack"], condition=models.Q(segment=None), name="holes")]
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.pack_id}:{self.first}"


class PackedPosting(models.Model):
    """Every slot of a pack that holds a term, as `packs.ENTRY`."""

    pk = models.CompositePrimaryKey("pack", "term")
    # Checking each row against its pack would take longer than writing it.
    pack = models.ForeignKey(Pack, models.CASCADE, related_name="postings", db_index=False, db_constraint=False)
    term = models.TextField(db_collation="C")
    data = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.term


class BackendChoice(models.Model):
    """Its one row, if there is one, names the search back end. A backup leaves it out."""

    name = models.TextField()
    setting = models.TextField(blank=True)  # the last RAG_SEARCH_BACKEND that was followed
    addresses = models.TextField(blank=True)  # of the cluster, between spaces

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name


class Mirror(models.Model):
    """An index's counterpart in the search cluster. A backup leaves it out, so a restored site makes its own."""

    class State(models.TextChoices):
        NEW = "new"
        FILLING = "filling"  # every version has been put into the outbox
        SERVING = "serving"

    key = models.UUIDField(default=uuid.uuid4)  # installations can share a cluster
    # Null once it is only waiting to be deleted from the cluster.
    index = models.OneToOneField(Index, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.NEW)
    # Batches are numbered, and the cluster keeps the last number, which must lie between these two.
    announced = models.BigIntegerField(default=0)
    begun = models.BigIntegerField(default=0)
    purged_at = models.DateTimeField(null=True)  # until what was purged has left the cluster's files

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        return f"honestrag-{self.key.hex}"


class OutboxEntry(models.Model):
    """A version that the mirror may hold otherwise than the database.

    A trigger on segments writes one for each scope that a version enters or leaves, so that no way of changing or
    deleting a document can forget it.
    """

    mirror = models.ForeignKey(Mirror, models.CASCADE, related_name="outbox", db_index=False, db_constraint=False)
    version_id = models.BigIntegerField()
    scope_id = models.BigIntegerField()
    chunk_count = models.IntegerField()

    class Meta:
        indexes = [models.Index(fields=["mirror", "scope_id"], name="outbox_by_scope")]
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.mirror_id}:{self.version_id}"


class SentenceVectors(models.Model):
    """Those of one chunk, as `sentence_vectors.packed`. The database deletes them with their chunk."""

    chunk_id = models.BigIntegerField(primary_key=True)
    maker = models.TextField()
    digest = models.BinaryField()  # of the sentences
    data = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.chunk_id)
