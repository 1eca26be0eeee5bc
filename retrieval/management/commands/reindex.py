import time
from typing import Any

from django.core.management.base import CommandError

from accounts import commands
from documents.models import Version
from retrieval import indexes, recipes, tasks


class Command(commands.Command):
    help = (
        "Cut and embed the stored text again under the present settings. The old index serves until the new one is "
        "whole; after a stop, run it again and it goes on."
    )

    def handle(self, **_: Any) -> None:
        indexes.drop_retired()
        index = indexes.begin(recipes.configured(), even_if_unchanged=True)
        total = Version.objects.filter(state=Version.State.LIVE).count()
        with commands.bar("Reindexing", total=total) as bar:
            while index and indexes.building() == index:
                bar.update(max(total - indexes.missing_from(index).count(), 0) - bar.n)
                if not tasks.rebuild_step():
                    time.sleep(0.2)
        if indexes.active() != index:
            raise CommandError("A reindex with other settings has taken over from this one.")
        self.say(f"Reindexed {total} documents with {indexes.active().recipe.embed_model}.")
