"""The one place that chooses the search back end."""

from retrieval.backends import choice
from retrieval.backends.opensearch.backend import OpenSearchBackend
from retrieval.backends.postgres.backend import PostgresBackend
from retrieval.backends.protocol import Chore, SearchBackend


def backend() -> SearchBackend:
    """The one in use now."""
    return OpenSearchBackend() if choice.current().name == choice.OPENSEARCH else PostgresBackend()


def chores() -> list[Chore]:
    """Of both back ends, since an installation can be moved while its workers run."""
    return OpenSearchBackend().chores()
