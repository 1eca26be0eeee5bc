from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.utils import timezone
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from accounts.actions import digest_of
from accounts.models import ApiToken, User


def user_of(request: HttpRequest | Request) -> User:
    """The signed-in user."""
    if not isinstance(request.user, User):
        raise PermissionDenied("Sign in first.")
    return request.user


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, ApiToken] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        tokens = ApiToken.objects.filter(digest=digest_of(secret.strip()))
        token = tokens.filter(user__is_active=True).select_related("user").first()
        if token is None:
            raise AuthenticationFailed("This token is unknown or revoked. Make a new one with `honestrag token NAME`.")
        now = timezone.now()
        if token.last_used_at is None or now - token.last_used_at > timedelta(minutes=1):
            tokens.update(last_used_at=now)
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
