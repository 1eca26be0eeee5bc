"""Changes to users and tokens. Each is atomic and audited."""

import hashlib
import secrets
from collections.abc import Sequence

from django.contrib.auth.password_validation import validate_password
from django.db import transaction

from accounts import audit
from accounts.models import ApiToken, User
from accounts.tags import ensure_tags


@transaction.atomic
def add_user(
    name: str, *, password: str | None = None, admin: bool = False, tags: Sequence[str] = (), acting_user: User | None
) -> User:
    user = User(username=name, is_staff=admin, is_superuser=admin)
    user.set_password(password)
    user.full_clean()
    if password is not None:
        validate_password(password, user)
    user.save()
    granted = ensure_tags(tags)
    user.tags.set(granted)
    audit.record("user.added", acting_user=acting_user, target=user.pk, admin=admin, tags=[t.name for t in granted])
    return user


def digest_of(secret: str) -> str:
    """A fast hash will do: the secret is 256 random bits, not a password."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@transaction.atomic
def issue_token(token: ApiToken, *, acting_user: User | None) -> str:
    """Save a new token and return its secret, which cannot be read again."""
    secret = "hr_" + secrets.token_urlsafe(32)
    token.digest, token.hint = digest_of(secret), secret[:9]
    token.save()
    audit.record("token.issued", acting_user=acting_user, target=token.pk, owner=token.user.username)
    return secret


@transaction.atomic
def revoke_token(token: ApiToken, *, acting_user: User | None) -> None:
    audit.record("token.revoked", acting_user=acting_user, target=token.pk, owner=token.user.username)
    token.delete()
