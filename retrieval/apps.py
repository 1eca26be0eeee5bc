from django.apps import AppConfig


class RetrievalConfig(AppConfig):
    name = "retrieval"

    def ready(self) -> None:
        from documents.visibility import scopes_changed
        from retrieval.indexing import copy_scopes

        scopes_changed.connect(copy_scopes)
