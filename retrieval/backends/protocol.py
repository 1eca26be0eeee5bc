"""What a search back end must do. Documents, chunks and their scopes stay in the database, whichever one is used."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol

from inference.runtime import Floats
from retrieval.filters import SearchFilter
from retrieval.models import Index

ChunkTerms = Iterable[tuple[int, list[str]]]  # each chunk's id with its terms
Chore = tuple[Callable[[], object], float]  # background work, and the seconds between its runs


class Scores(NamedTuple):
    """Each by chunk id, best first. Ties go to the lower id."""

    dense: dict[int, float]  # cosines
    sparse: dict[int, float]  # BM25


class SearchBackend(Protocol):
    """The methods that write are called inside the transaction of the change, and must hold from its commit on."""

    def search(
        self, index: Index, vector: Floats | None, terms: Sequence[str], visible: SearchFilter, limit: int
    ) -> Scores:
        """Up to `limit` chunks from each search. A chunk outside `visible` must not affect any result or score."""

    def require_available(self) -> None:
        """Raise what a search would raise for an outage of the back end."""

    def create(self, index: Index, width: int) -> None:
        """Make room for a new index, whose vectors have this many dimensions."""

    def drop(self, index: Index) -> None:
        """Delete a retired index, with its chunks and its row. If it is busy, leave the rest for a later call."""

    def lacking_vectors(self, index: Index, version_id: int) -> list[int]:
        """The ids of a version's chunks that have no vector yet, in order."""

    def add_vectors(self, index: Index, chunk_ids: Sequence[int], vectors: Floats) -> None:
        """Nobody finds them until `copy_scopes`."""

    def write_terms(self, index: Index, version_id: int, chunks: ChunkTerms, scope_id: int | None) -> None:
        """Replace a version's terms, and save the `Segment` that marks the version as complete in the index."""

    def copy_scopes(self, index: Index, version_id: int, chunks: Callable[[], ChunkTerms]) -> None:
        """Take over the scopes that a version's chunks have now. `chunks` gives the terms, should they be needed."""

    def erase_deleted(self) -> None:
        """Leave no term or vector of any deleted document in storage."""

    def tidy(self) -> None:
        """Compact what ingest has written. No score changes by it."""

    def chores(self) -> list[Chore]:
        """What a worker must repeat for this back end. Several workers may run the same chore at once."""

    def problems(self, index: Index) -> list[str]:
        """Where the stored index disagrees with the database, each with its fix. It changes nothing."""
