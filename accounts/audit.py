from typing import Any
from uuid import UUID

from accounts.models import AuditEvent, User


def record(action: str, *, acting_user: User | None, target: UUID | None = None, **detail: Any) -> None:
    """Call it inside the transaction that makes the change. No acting user means the system or its command line."""
    username = acting_user.username if acting_user else ""
    AuditEvent.objects.create(action=action, user=acting_user, username=username, target=target, detail=detail)
