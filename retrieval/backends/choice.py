"""Which back end the installation searches in. It is stored, so that every process follows a move at once."""

from django.conf import settings
from django.db import connection, transaction

from accounts import audit
from accounts.locks import lock_until_commit
from retrieval.models import BackendChoice

POSTGRES, OPENSEARCH = NAMES = ("postgres", "opensearch")


def current() -> BackendChoice:
    with connection.cursor() as cursor:  # raw SQL: this runs for every search
        row = cursor.execute("SELECT id, name, setting, addresses FROM retrieval_backendchoice").fetchone()
    return BackendChoice(*row) if row else BackendChoice(name=POSTGRES)


def addresses() -> tuple[str, ...]:
    """Of the cluster: this process's own setting, or else those that the move was made with."""
    return tuple(settings.RAG_OPENSEARCH_URL or current().addresses.split())


@transaction.atomic
def move_to(name: str) -> None:
    """It stands until the next move, or until RAG_SEARCH_BACKEND is changed."""
    lock_until_commit("search back end")
    chosen = current()
    if chosen.name != name:
        audit.record("search.moved", acting_user=None, backend=name)
    chosen.name, chosen.setting = name, settings.RAG_SEARCH_BACKEND or chosen.setting
    if settings.RAG_OPENSEARCH_URL:  # an address is of no use to a process that lacks the password or certificate
        guarded = settings.RAG_OPENSEARCH_USER or settings.RAG_OPENSEARCH_CA_FILE
        chosen.addresses = "" if guarded else " ".join(settings.RAG_OPENSEARCH_URL)
    chosen.save()


def follow_setting(*, as_service: bool) -> None:
    """Called at a start. A RAG_SEARCH_BACKEND that has changed since the last one is a move.

    A single command makes it only where no choice has been made yet, so that a stray variable moves nothing.
    """
    chosen = current()
    if settings.RAG_SEARCH_BACKEND not in ("", chosen.setting) and (as_service or chosen.pk is None):
        move_to(settings.RAG_SEARCH_BACKEND)


def disagreement() -> str:
    """What to tell an admin whose RAG_SEARCH_BACKEND is not the back end in use."""
    wished, name = settings.RAG_SEARCH_BACKEND, current().name
    if wished in ("", name):
        return ""
    return (
        f"RAG_SEARCH_BACKEND says {wished}, but this installation searches in {name}. "
        f"Correct the setting, or run `honestrag backend {wished}`."
    )
