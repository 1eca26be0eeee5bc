from typing import Any

from accounts import commands
from documents import access, stats
from documents.models import Document


class Command(commands.UserCommand):
    help = "Count documents and passages: all of them, or those that --user may read."

    def handle(self, *, user: str | None, json: bool, **_: Any) -> None:
        counts = stats.counts(access.readable(commands.find_user(user)) if user else Document.objects.all())
        if json:
            self.print_json(counts)
        else:
            self.print_pairs(counts)
