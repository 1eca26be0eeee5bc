from typing import Any

from accounts import commands
from documents import access
from documents.models import Document
from documents.serializers import DocumentSerializer


class Command(commands.UserCommand):
    help = "List documents and their states: all of them, or those that --user may read."

    def handle(self, *, user: str | None, json: bool, **_: Any) -> None:
        readable = access.readable(commands.find_user(user)) if user else Document.objects.all()
        documents = readable.prefetch_related("scope__tags")
        if json:
            self.print_json(DocumentSerializer(documents, many=True, context={"readable": readable}).data)
            return
        for document in documents:
            self.say(f"{document.status:11}{document.chunk_count:5} passages  {document.path}  [{document.scope}]")
            for note in filter(None, [document.error, *document.warnings]):
                self.say(f"{'':27}{note}")
        if not documents:
            self.warn("There are no documents. Add some with `honestrag ingest FOLDER`.")
