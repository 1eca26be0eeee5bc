"""The one place that chooses the search back end."""

from retrieval.backends import choice
from retrieval.backends.opensearch.backend import OpenSearchBackend
from retrieval.backends.postgres.backend import PostgresBackend
from retrieval.backends.protocol import Chore, SearchBackend


def backend() -> SearchBackend:
    """The one in use now. A process that has no address of the cluster goes on in PostgreSQL, which holds it all."""
    chosen = choice.current()
    return OpenSearchBackend() if chosen.name == choice.OPENSEARCH and choice.addresses(chosen) else PostgresBackend()


def chores() -> list[Chore]:
    """Of both back ends, since an installation can be moved while its workers run."""
    return OpenSearchBackend().chores()
