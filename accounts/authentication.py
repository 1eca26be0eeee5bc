from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.utils import timezone
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from accounts.actions import digest_of
from accounts.models import ApiToken, User


def user_of(request: HttpRequest | Request) -> User:
    """The signed-in user."""
    if not isinstance(request.user, User):
        raise PermissionDenied("Sign in first.")
    return request.user


def token_for(secret: str) -> ApiToken | None:
    """The token with this secret, if it may be used now. Its user is read afresh."""
    try:
        return _valid_token(secret)
    except exceptions.AuthenticationFailed:
        return None


def _valid_token(secret: str) -> ApiToken:
    # Every request comes through here, and the ORM would take longer to build these two than they take to run.
    tokens = ApiToken.objects.raw("SELECT * FROM accounts_apitoken WHERE digest = %s", [digest_of(secret.strip())])
    token = next(iter(tokens), None)
    users = token and list(User.objects.raw("SELECT * FROM accounts_user WHERE is_active AND id = %s", [token.user_id]))
    if token is None or not users:
        raise exceptions.AuthenticationFailed("This token is unknown or revoked. Make a new one on your account page.")
    token.user = users[0]
    if token.has_expired:
        raise exceptions.AuthenticationFailed("This token has expired. Make a new one on your account page.")
    if token.user.has_lapsed:
        raise exceptions.AuthenticationFailed("This token is paused until its user signs in to the portal again.")
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > timedelta(minutes=1):
        ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
    return token


class BearerAuthentication(BaseAuthentication):
    """A read-only token may POST only to a view that declares `changes_nothing = True`.

    That is checked here and not in a permission class, which a view could replace with its own.
    """

    def authenticate(self, request: Request) -> tuple[User, ApiToken] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        token = _valid_token(secret)
        if token.read_only and not _only_reads(request):
            raise exceptions.PermissionDenied("This token is read-only: it may search and ask, but change nothing.")
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


def _only_reads(request: Request) -> bool:
    view = (request.parser_context or {}).get("view")
    return request.method in SAFE_METHODS or (request.method == "POST" and getattr(view, "changes_nothing", False))
