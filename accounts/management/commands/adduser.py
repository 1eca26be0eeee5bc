import getpass
import sys
from typing import Any

from django.core.management.base import CommandError, CommandParser

from accounts import actions, commands


class Command(commands.Command):
    help = "Add a user. On a terminal it asks for a password; otherwise it sets none."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--admin", action="store_true", help="may read and manage everything")
        parser.add_argument("--tag", action="append", default=[], help="grant this tag, creating it if need be")

    def handle(self, *, name: str, admin: bool, tag: list[str], **_: Any) -> None:
        password = None
        if sys.stdin.isatty():
            password = getpass.getpass("Password (empty for none): ") or None
            if password and getpass.getpass("Password again: ") != password:
                raise CommandError("The passwords differ. Nothing was changed.")
        user = actions.add_user(name, password=password, admin=admin, tags=tag, acting_user=None)
        self.say(f"Added {user.username}.")
        if password is None:
            self.warn(f"To let them sign in, set a password: honestrag changepassword {user.username}")
