import getpass
import sys
from typing import Any

from django.core.management.base import CommandError, CommandParser

from accounts import actions, commands


class Command(commands.Command):
    help = "Add a user. On a terminal it asks for a password; otherwise it sets none."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        commands.add_access_arguments(parser)

    def handle(self, *, name: str, admin: bool, tag: list[str], role: list[str], **_: Any) -> None:
        password = None
        if sys.stdin.isatty():
            password = getpass.getpass("Password (empty for none): ") or None
            if password and getpass.getpass("Password again: ") != password:
                raise CommandError("The passwords differ. Nothing was changed.")
        user = actions.add_user(name, password=password, admin=admin, tags=tag, roles=role, acting_user=None)
        self.say(f"Added {user.username}.")
        if password is None:
            self.warn(f"To let them sign in, make them a link: honestrag invite {user.username}")
