"""A sliding-window limit, kept in the database so that it holds across processes."""

import math
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from rest_framework.exceptions import Throttled

from accounts.locks import lock_until_commit
from accounts.models import Attempt


def spend(key: str, limit: int, seconds: int) -> int:
    """Count one use of `key` and return how many are left, or raise Throttled with the seconds until the next."""
    with transaction.atomic():
        lock_until_commit(key)
        now = timezone.now()
        expired = Attempt.objects.filter(expires_at__lte=now).select_for_update(skip_locked=True)
        Attempt.objects.filter(pk__in=expired.values("pk")).delete()
        recent = Attempt.objects.filter(key=key, expires_at__gt=now).order_by("-expires_at")
        used = recent.count()
        if blocking := recent[limit - 1 : limit].first():
            raise Throttled(math.ceil((blocking.expires_at - now).total_seconds()), "Too many requests.")
        Attempt.objects.create(key=key, expires_at=now + timedelta(seconds=seconds))
        return limit - used - 1


def is_spent(key: str, limit: int) -> bool:
    return Attempt.objects.filter(key=key, expires_at__gt=timezone.now()).count() >= limit


def reset(key: str) -> None:
    Attempt.objects.filter(key=key).delete()
