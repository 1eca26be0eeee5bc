"""What the product's commands share."""

import json
import re
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError
from django.core.serializers.json import DjangoJSONEncoder

from accounts.models import User


class Command(BaseCommand):
    requires_system_checks = ()
    suppressed_base_arguments = {"--version", "--settings", "--pythonpath", "--no-color", "--force-color", "--verbosity"}

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error

    def say(self, text: str) -> None:
        self.stdout.write(_printable(text))

    def warn(self, text: str) -> None:
        self.stderr.write(_printable(text), style_func=str)

    def print_json(self, data: Any) -> None:
        self.stdout.write(json.dumps(data, cls=DjangoJSONEncoder, indent=2))


def _printable(text: str) -> str:
    """Documents and file names must not drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


def find_user(name: str) -> User:
    user = User.objects.filter(username=name, is_active=True).first()
    if user is None:
        raise CommandError(f"There is no active user {name!r}. Add one with `honestrag adduser NAME`.")
    return user
