from typing import Any
from uuid import UUID

from django.core.management.base import CommandError, CommandParser

from accounts import commands
from answering.audit import erasing
from documents.models import Document


class Command(commands.Command):
    help = "Delete a document, and erase its text from the audit log. This cannot be undone."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("document", help="its path, or its id, which also serves after it has been deleted")
        parser.add_argument("--yes", action="store_true", help="do it; without this, only say what would be done")

    def handle(self, *, document: str, yes: bool, **options: Any) -> None:
        document_id = _id_of(document)
        if not yes:
            count = erasing.affected_by(document_id).count()
            raise CommandError(f"Questions that hold text of {document_id}: {count}. Add --yes to purge it.")
        self.print_pairs(erasing.purge(document_id, acting_user=None))


def _id_of(given: str) -> UUID:
    try:
        return UUID(given)
    except ValueError:
        ids = list(Document.objects.filter(path=given).values_list("pk", flat=True))
    if not ids:
        raise CommandError(f"No document has the path {given!r}. For a deleted one, take its id from the audit log.")
    if len(ids) > 1:
        raise CommandError(f"Several documents have that path. Name one by its id: {', '.join(map(str, ids))}.")
    return ids[0]
