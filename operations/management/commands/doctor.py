from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandError, CommandParser

from accounts import commands
from operations.doctor import examination


class Command(commands.Command):
    help = "Check every part of the installation, and name the fix for each fault. Exits with 1 if there is a problem."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--deep", action="store_true", help="also compare every original with its checksum")
        parser.add_argument("--repair", action="store_true", help="send the search cluster whatever it has wrong")
        parser.add_argument("--strict", action="store_true", help="exit with 1 on a warning too")
        parser.add_argument("--json", action="store_true")

    def handle(self, *, deep: bool, strict: bool, json: bool, repair: bool = False, **_: Any) -> None:
        findings = []
        for check, finding in examination.examine(deep=deep, repair=repair):
            findings.append({"check": check, **asdict(finding)})
            if not json:
                self.say(f"{finding.state:9}{check:11}{finding.detail}")
                if finding.fix:
                    self.say(f"{'':20}Fix: {finding.fix}")
        faults = ("problem", "warning") if strict else ("problem",)
        failed = list(dict.fromkeys(finding["check"] for finding in findings if finding["state"] in faults))
        if json:
            self.print_json({"ok": not failed, "findings": findings})
        if failed:
            raise CommandError(f"Needs attention: {', '.join(failed)}.")
