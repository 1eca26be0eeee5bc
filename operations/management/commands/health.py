from typing import Any

from django.core.management.base import CommandError, CommandParser

from accounts import commands
from operations.database import schema
from operations.server import health


class Command(commands.Command):
    help = "Show the state of each component. Exits with 1 if questions cannot be answered."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true")

    def handle(self, *, json: bool, **_: Any) -> None:
        schema.refuse_newer()
        outdated = bool(schema.pending())
        report = health.report()
        if outdated:
            report = {"status": "unavailable", "components": report["components"] | {"database": "not migrated"}}
        if json:
            self.print_json(report)
        else:
            self.print_pairs({"status": report["status"], **report["components"]})
        if outdated:
            raise CommandError("The database is not ready for this release. Run `honestrag migrate`, or `serve`.")
        if report["components"].get("cluster") == "unavailable":
            raise CommandError("The search cluster is not available. `honestrag doctor` says why.")
        if report["status"] == "unavailable":
            raise CommandError("Not ready yet. `honestrag serve` prepares the models and the index.")
