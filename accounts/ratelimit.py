"""A sliding-window limit, kept in the database so that it holds across processes."""

import math
from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone
from rest_framework.exceptions import Throttled

from accounts.locks import lock_until_commit
from accounts.models import Attempt

_SPEND = """
    WITH expired AS (
        DELETE FROM accounts_attempt
        WHERE id IN (SELECT id FROM accounts_attempt WHERE expires_at <= %(now)s FOR UPDATE SKIP LOCKED)
    ), recent AS (
        SELECT expires_at FROM accounts_attempt WHERE key = %(key)s AND expires_at > %(now)s
        ORDER BY expires_at DESC LIMIT %(limit)s
    ), counted AS (
        INSERT INTO accounts_attempt (key, expires_at)
        SELECT %(key)s, %(until)s WHERE (SELECT count(*) FROM recent) < %(limit)s
    )
    SELECT count(*), min(expires_at) FROM recent
"""


def spend(key: str, limit: int, seconds: int) -> int:
    """Count one use of `key` and return how many are left, or raise Throttled with the seconds until the next."""
    with transaction.atomic(), connection.cursor() as cursor:
        lock_until_commit(key)
        now = timezone.now()
        cursor.execute(_SPEND, {"key": key, "limit": limit, "now": now, "until": now + timedelta(seconds=seconds)})
        used, first_to_expire = cursor.fetchone()
    if used >= limit:
        raise Throttled(math.ceil((first_to_expire - now).total_seconds()), "Too many requests.")
    return limit - int(used) - 1


def is_spent(key: str, limit: int) -> bool:
    return Attempt.objects.filter(key=key, expires_at__gt=timezone.now()).count() >= limit


def reset(key: str) -> None:
    Attempt.objects.filter(key=key).delete()
