from django.db import connection


def lock_until_commit(name: str, *, shared: bool = False) -> None:
    """Wait for a lock on something that is not a row. It holds across processes and machines."""
    function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(hashtextextended(%s, 0))", [name])
