from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core import checks
from django.core.management.base import CommandError, CommandParser
from django.utils import timezone
from huggingface_hub import is_offline_mode

from accounts import commands, public_address
from accounts.signin import setup
from answering.evaluation import calibration
from answering.gate import calibrations, registry
from documents.models import Folder
from documents.sources.folder import scans
from documents.storage import originals
from operations import addresses, datadir
from operations.database import connections, upgrade
from operations.metrics import counting
from operations.server import health, parts, startup, web
from operations.server.preparation import Preparation
from retrieval import tasks
from retrieval.index import config, lifecycle


class Command(commands.Command):
    help = "Start the database, the worker and the portal, and watch the folders. Ctrl-C stops it all."
    with_worker = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER", help="documents to ingest and watch")
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 opens it to colleagues (default: %(default)s)")
        parser.add_argument("--port", type=int, default=8000, help="(default: %(default)s)")

    def handle(self, *, folders: list[Path], host: str, port: int, **_: Any) -> None:
        if not 0 <= port <= 65535:
            raise CommandError(f"--port must be from 1 to 65535, not {port}.")
        # Entered in this order so that, at the end, requests stop before the worker and the database do.
        with (
            web.claim(host, port) as listener,
            ExitStack() as behind,
            Preparation(self.warn, retry=not is_offline_mode()) as preparation,
            startup.starting(preparation),
        ):
            preparation.begin(parts.database())
            if settings.RAG_EMBEDDED_DATABASE and not connections.embedded().cluster.exists():
                preparation.begin(parts.models())  # no stored index or calibration can call for others
            web.allow_host(host)
            self._address, self._announced = web.address(host, listener.getsockname()[1]), False
            with web.serving(listener), suppress(KeyboardInterrupt):
                self._announce(preparation)
                self._open_database(preparation, behind)
                self._check(folders)
                startup.database_open.set()
                supervisor = self._prepare(preparation, behind)
                with _slack_bot():
                    self._greet(host)
                    supervisor.watch()
        self.warn("Stopped.")

    def _open_database(self, preparation: Preparation, stack: ExitStack) -> None:
        for fault in checks.run_checks():
            if fault.is_serious() and not fault.is_silenced():
                raise CommandError(f"{fault.msg} {fault.hint or ''}")
        preparation.finish(parts.database())
        stack.enter_context(connections.opened())
        upgrade.open_installation(needs_originals=True)
        startup.follow_backend_setting(as_service=True)
        stack.enter_context(counting.shared())

    def _check(self, folders: list[Path]) -> None:
        for folder in folders:
            # A missing folder that was watched before is accepted, since it may just be unmounted.
            if not folder.is_dir() and not Folder.objects.filter(location=folder.resolve().as_uri()).exists():
                raise CommandError(f"{folder} is not a folder. For single files, use `honestrag ingest`.")
        originals.check_storage()
        if folders:
            scans.watch_only(folders)
        datadir.write(settings.RAG_DATA_DIR / public_address.FILE, self._address.encode())

    def _prepare(self, preparation: Preparation, stack: ExitStack) -> web.Supervisor:
        """The worker starts as soon as it can embed, and reads the documents while the other models come."""
        calibrations.refresh(at_once=True)  # a calibration can decide which gate is in use
        index = parts.active_index()
        embedders, models = [parts.embedder(index), parts.embedder()], parts.models(index)
        preparation.begin([*embedders, *models])
        self._announce(preparation)
        if self._announced:
            self._offer_setup()
        preparation.finish(embedders[:1], connections.keep_embedded_running)
        # Without a worker of our own, the folders may have been watched all along.
        since = timezone.now() if self.with_worker else None
        supervisor = stack.enter_context(web.Supervisor(with_worker=self.with_worker))
        preparation.finish(embedders, supervisor.look)
        self._check_index()
        preparation.finish(models, supervisor.look)
        health.load_models()
        startup.catch_up(since, then=self._announce_the_end)
        return supervisor

    def _announce(self, preparation: Preparation) -> None:
        """Once, and only if the start takes long."""
        if preparation.steps and not self._announced:
            self._announced = True
            self.say(f"HonestRAG is starting at {self._address}  (the page shows its progress; Ctrl-C stops it)")
            self.stdout.flush()

    def _announce_the_end(self) -> None:
        if self._announced:
            self.warn("Ready for questions.")

    def _check_index(self) -> None:
        index = lifecycle.begin(config.configured())
        if index and not lifecycle.switch_to(index):
            self.warn("A new index is being built in the background. The old one serves until it is whole.")
            tasks.queue_rebuild()

    def _greet(self, host: str) -> None:
        address = self._address
        for folder in Folder.objects.filter(watched=True):
            self.warn(f"Watching {folder}. Every user may read its new files, unless a .honestrag.yml gives them tags.")
        if not addresses.is_loopback(host) and address.startswith("http:"):
            self.warn("Passwords cross the network unencrypted. Put a TLS proxy in front, and set RAG_PUBLIC_URL.")
        for warning in [*calibration.staleness(), *registry.advice(), *([] if self.with_worker else web.unshared())]:
            self.warn(warning)
        self.say(f"HonestRAG is running at {address}  (Ctrl-C stops it)")
        self._offer_setup()

    def _offer_setup(self) -> None:
        if setup.is_needed():
            self.say(f"Create the first admin with this one-time link: {self._address}{setup.link_path()}")
        self.stdout.flush()


def _slack_bot() -> AbstractContextManager[None]:
    if not settings.RAG_SLACK_BOT_TOKEN:
        return nullcontext()
    from operations.server import slack  # only now: its client would slow down every start

    return slack.running()
