import time
from typing import Any

from django.core.management.base import CommandError

from accounts import commands
from documents.ingest import workers
from documents.models import Version
from retrieval import tasks
from retrieval.backends.registry import backend
from retrieval.index import config, lifecycle


class Command(commands.Command):
    help = (
        "Cut and embed the stored text again under the present settings. The old index serves until the new one is "
        "whole; after a stop, run it again and it goes on."
    )

    def handle(self, **_: Any) -> None:
        lifecycle.drop_retired()
        index = lifecycle.begin(config.configured(), even_if_unchanged=True)
        total = Version.objects.filter(state=Version.State.LIVE).count()
        with commands.bar("Reindexing", total=total) as bar:
            while index and lifecycle.building() == index:
                bar.update(max(total - lifecycle.missing_from(index).count(), 0) - bar.n)
                if not tasks.rebuild_step():
                    time.sleep(0.2)
        if lifecycle.active() != index:
            raise CommandError("A reindex with other settings has taken over from this one.")
        if not workers.alive():  # a worker would do this as a chore
            backend().tidy()
        self.say(f"Reindexed {total} documents with {lifecycle.active().recipe.embed_model}.")
