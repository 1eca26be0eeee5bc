from typing import Any

from django.conf import settings

from accounts import commands
from answering.audit import erasing


class Command(commands.Command):
    help = "Erase the text of questions older than RAG_AUDIT_RETENTION_DAYS now. A running server does it every hour."

    def handle(self, **options: Any) -> None:
        if not settings.RAG_AUDIT_RETENTION_DAYS:
            self.warn("RAG_AUDIT_RETENTION_DAYS is 0, so everything is kept.")
        self.print_pairs({"erased": erasing.enforce_retention()})
