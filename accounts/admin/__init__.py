from accounts.admin import audiences, tokens, users
from accounts.admin.base import ReadOnlyAdmin

__all__ = ["ReadOnlyAdmin", "audiences", "tokens", "users"]
