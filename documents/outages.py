"""Failures that are nobody's mistake and pass by themselves: a service is away, or a disk is full."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psycopg
from django.conf import settings
from django.db import OperationalError

from inference.errors import NO_ROOM, SetupError

RESERVE = 64 * 2**20  # bytes that originals and backups leave free, so that the database keeps running
NEARLY_NOTHING = 32 * 2**20  # PostgreSQL takes room for its log 16 MB at a time
_LOST = (OperationalError, psycopg.OperationalError, psycopg.InterfaceError)


class StorageUnavailable(SetupError):
    """The bucket of originals cannot be used."""


class SearchUnavailable(SetupError):
    """The search cluster cannot be used. Its `reason` is for admins: it names addresses, but never a text."""

    def __init__(self, reason: str, detail: str = "The search cluster is not available. Try again shortly.") -> None:
        super().__init__(detail)
        self.reason = reason


class Outage(NamedTuple):
    code: str
    detail: str


DISK_FULL = Outage("disk_full", "The server's disk is full. Try again when space has been freed.")
DATABASE = Outage("database_unavailable", "The database is not available. Try again shortly.")


def chain(error: BaseException | None) -> Iterator[BaseException]:
    """An error, and then those that led to it."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def behind(error: BaseException | None) -> Outage | None:
    """The outage that caused this error, if one did."""
    causes = list(chain(error))
    if any(isinstance(c, psycopg.errors.DiskFull) or getattr(c, "errno", None) in NO_ROOM for c in causes):
        return DISK_FULL
    if any(isinstance(cause, _LOST) for cause in causes):
        # With no room for its log, PostgreSQL stops without telling its clients why.
        return DISK_FULL if database_lacks_room() else DATABASE
    if isinstance(error, StorageUnavailable):
        return Outage("storage_unavailable", str(error))
    if isinstance(error, SearchUnavailable):
        return Outage("search_unavailable", str(error))
    return None


def database_lacks_room() -> bool:
    return settings.RAG_EMBEDDED_DATABASE and is_full(settings.RAG_DATA_DIR)


def require_database_room() -> None:
    """Raise if the disk is nearly full. Ingest then waits, which leaves room to record questions."""
    if database_lacks_room():
        raise _no_room(settings.RAG_DATA_DIR)


def is_full(folder: Path) -> bool:
    with suppress(OSError):
        return shutil.disk_usage(folder).free < NEARLY_NOTHING
    return False


def require_room(folder: Path, size: int) -> None:
    """Raise the error of a full disk if writing `size` bytes would use up the reserve."""
    if shutil.disk_usage(folder).free - size < RESERVE:
        raise _no_room(folder)


def _no_room(folder: Path) -> OSError:
    return OSError(errno.ENOSPC, "No space left on device", str(folder))
