import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils import timezone

from accounts import actions, commands
from accounts.models import ApiToken


def expiry(text: str) -> datetime:
    """Hours or days from now, or the end of a day in UTC."""
    if span := re.fullmatch(r"([0-9]{1,5})([hd])", text):
        return timezone.now() + timedelta(hours=int(span[1]) * (24 if span[2] == "d" else 1))
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(text), time.max, UTC)
    raise CommandError(f"--expires must be a span such as 90d or 12h, or a date as YYYY-MM-DD, not {text!r}.")


class Command(commands.Command):
    help = "Print a new API token for a user. It cannot be shown again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("user", metavar="NAME", help="the user whose access the token has")
        parser.add_argument("--name", default="", metavar="LABEL", help="what it is for")
        parser.add_argument("--expires", metavar="WHEN", help="90d, 12h or a date as YYYY-MM-DD (default: never)")
        parser.add_argument("--read-only", action="store_true", help="it may search and ask, but change nothing")

    def handle(self, *, user: str, name: str, expires: str | None, read_only: bool, **_: Any) -> None:
        expires_at = None if expires is None else expiry(expires)
        token = ApiToken(user=commands.find_user(user), name=name, expires_at=expires_at, read_only=read_only)
        self.say(actions.issue_token(token, acting_user=None))
