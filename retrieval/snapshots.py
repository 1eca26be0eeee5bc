"""A search reads the database as of one moment, and others can wait until the searches under way have ended."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

# A search locks this table before it takes its snapshot. The lock blocks nobody, and only shows in pg_locks.
_SIGN = "retrieval_backendchoice"
_HOLDERS = """
    SELECT virtualtransaction FROM pg_locks WHERE relation = %s::regclass AND mode = %s AND pid <> pg_backend_pid()
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""
LONGEST_WAIT = 20  # seconds


@contextmanager
def one_moment() -> Iterator[None]:
    """One database snapshot, so a document that is being replaced is found in exactly one of its versions."""
    isolation = "" if connection.in_atomic_block else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; "
    with transaction.atomic():
        with connection.cursor() as cursor:
            cursor.execute(f"{isolation}LOCK TABLE {_SIGN} IN ROW SHARE MODE")
        yield


def outlast_searches() -> bool:
    """Wait until every search sees what has been committed by now. False if one of them takes too long."""
    return _outlast(_SIGN, "RowShareLock")


def outlast_changes() -> bool:
    """Wait for the transactions that have begun to change an index. False if one of them takes too long."""
    return _outlast("retrieval_segment", "RowExclusiveLock")


def _outlast(table: str, mode: str) -> bool:
    deadline = time.monotonic() + LONGEST_WAIT
    with connection.cursor() as cursor:
        earlier = set(cursor.execute(_HOLDERS, [table, mode]).fetchall())
        while earlier and time.monotonic() < deadline:
            time.sleep(0.02)
            earlier &= set(cursor.execute(_HOLDERS, [table, mode]).fetchall())
    return not earlier
