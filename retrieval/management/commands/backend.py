import time
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db.models import Sum

from accounts import commands
from documents.outages import SearchUnavailable
from retrieval.backends import choice
from retrieval.backends.opensearch import client, mirrors, status
from retrieval.models import Mirror, OutboxEntry


class Command(commands.Command):
    help = (
        "Show which search back end is in use, or move to the other one. Questions and ingest go on meanwhile, and "
        "running processes follow; after a stop, run it again and it goes on."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", nargs="?", choices=choice.NAMES, help="the back end to move to")
        parser.add_argument(
            "--abandon",
            action="store_true",
            help="with postgres: forget the indexes in a cluster that is gone for good",
        )
        parser.add_argument("--json", action="store_true")

    def handle(self, *, name: str | None, abandon: bool, json: bool, **_: Any) -> None:
        if abandon and name != choice.POSTGRES:
            raise CommandError("--abandon goes with `honestrag backend postgres`.")
        if name == choice.OPENSEARCH:
            self._to_the_cluster()
        elif name:
            self._to_postgres(abandon)
        state = {"backend": choice.current().name, "cluster": status.of_cluster().state, "pending": status.pending()}
        if json:
            self.print_json(state)
        else:
            self.print_pairs(state)
        if warning := choice.disagreement():
            self.warn(warning)

    def _to_the_cluster(self) -> None:
        try:
            status.require_usable(client.cluster())
        except SearchUnavailable as error:
            raise CommandError(f"The search cluster cannot be used, so nothing was moved. {error.reason}") from error
        choice.move_to(choice.OPENSEARCH)
        with commands.bar("Copying", unit=" passages") as bar:
            while not mirrors.are_whole():
                _require_still(choice.OPENSEARCH)
                left = OutboxEntry.objects.aggregate(left=Sum("chunk_count"))["left"] or 0
                bar.total = max(bar.total or 0, left)
                bar.update(bar.total - left - bar.n)
                if not mirrors.step():  # a worker is at it
                    time.sleep(0.2)
        mirrors.catch_up()

    def _to_postgres(self, abandon: bool) -> None:
        choice.move_to(choice.POSTGRES)
        try:
            while Mirror.objects.exists():
                _require_still(choice.POSTGRES)
                with mirrors.turn():
                    mirrors.step()
        except SearchUnavailable as error:
            left = list(Mirror.objects.all())
            indexes = ", ".join(f"{mirror.name}*" for mirror in left)
            if not abandon:
                self.warn(
                    f"PostgreSQL searches now, but {indexes} could not be deleted from the cluster. {error.reason} "
                    "A worker keeps trying. If the cluster is gone for good, add --abandon."
                )
                return
            for mirror in left:
                mirrors.forget(mirror)
            self.warn(f"If the cluster comes back, delete {indexes} there.")


def _require_still(name: str) -> None:
    if choice.current().name != name:
        raise CommandError("A move in the other direction has taken over from this one.")
