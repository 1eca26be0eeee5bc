from typing import Any

from django.core.management.base import CommandError, CommandParser

from accounts import commands
from honestrag_site import health


class Command(commands.Command):
    help = "Show the state of each component. Exits with 1 if questions cannot be answered."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true")

    def handle(self, *, json: bool, **_: Any) -> None:
        report = health.report()
        if json:
            self.print_json(report)
        else:
            self.print_pairs({"status": report["status"], **report["components"]})
        if report["status"] == "unavailable":
            raise CommandError("Not ready yet. `honestrag serve` prepares the models and the index.")
