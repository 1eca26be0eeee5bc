"""A sliding-window limit, kept in the database so that it holds across processes."""

import math
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from rest_framework.exceptions import Throttled

from accounts.locks import lock_until_commit
from accounts.models import Attempt


def spend(key: str, limit: int, seconds: int) -> None:
    """Count one use of `key`, or raise Throttled with the seconds until the next is allowed."""
    with transaction.atomic():
        lock_until_commit(key)
        now = timezone.now()
        attempts = Attempt.objects.filter(key=key)
        attempts.filter(expires_at__lte=now).delete()
        if blocking := attempts.order_by("-expires_at")[limit - 1 : limit].first():
            raise Throttled(math.ceil((blocking.expires_at - now).total_seconds()), "Too many requests.")
        Attempt.objects.create(key=key, expires_at=now + timedelta(seconds=seconds))
