from typing import Any

from django.core.management.base import CommandParser

from accounts import actions, commands
from accounts.models import ApiToken


class Command(commands.Command):
    help = "Print a new API token for a user. It cannot be shown again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="the user whose access the token has")

    def handle(self, *, name: str, **_: Any) -> None:
        self.say(actions.issue_token(ApiToken(user=commands.find_user(name)), acting_user=None))
