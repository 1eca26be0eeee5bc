"""The `honestrag` command: Django's management commands, with the database made ready around them."""

import gc
import os
import signal
import sys
from contextlib import ExitStack, nullcontext

import django
from django.conf import settings
from django.core.management import call_command, execute_from_command_line
from django.db import DatabaseError, OperationalError, connection, connections
from django.db.migrations.executor import MigrationExecutor

from honestrag_site import datadir, environment
from honestrag_site.bench import throwaway
from honestrag_site.postgres import EmbeddedPostgres
from inference.errors import SetupError, TooLong

WITHOUT_DATABASE = {"help", "version", "--version", "check", "measure_checks"}
MIGRATION_LOCK = 0x486F6E657374


def main() -> None:
    gc.set_threshold(50_000)  # at the usual 700, collecting takes a tenth of start-up and finds next to nothing
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "honestrag_site.settings")
    # Unwind on SIGTERM as on Ctrl-C, so that whatever was started is stopped.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    try:
        with throwaway.data_folder() if sys.argv[1:2] == ["bench"] else nullcontext():
            run(["honestrag", *sys.argv[1:]])
    except (SetupError, TooLong) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


def run(argv: list[str]) -> None:
    command = argv[1] if len(argv) > 1 else "help"
    remote = command == "mcp" and any(argument.startswith("--url") for argument in argv)
    needs_database = command not in WITHOUT_DATABASE and not remote and not {"-h", "--help"} & set(argv)
    if needs_database:
        datadir.create(environment.data_dir(), environment.cache_dir())
    django.setup()
    with ExitStack() as stack:
        if needs_database:
            if settings.RAG_EMBEDDED_DATABASE:
                stack.enter_context(EmbeddedPostgres(settings.RAG_DATA_DIR, settings.RAG_CACHE_DIR).in_use())
            stack.callback(connections.close_all)
            connect()
            if command not in ("migrate", "makemigrations", "showmigrations"):
                migrate()
        execute_from_command_line(argv)


def connect() -> None:
    try:
        connection.ensure_connection()
    except OperationalError as error:
        reason = str(error).strip().partition("\n")[0]
        raise SetupError(f"Cannot reach the database: {reason}. Start it, or correct DATABASE_URL.") from error


def migrate() -> None:
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    print("Setting up the database ...", file=sys.stderr)
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
        except DatabaseError as error:
            raise SetupError(
                "The database in DATABASE_URL lacks pgvector. Install pgvector 0.8 or later on its server, "
                "and run CREATE EXTENSION vector in it as a superuser."
            ) from error
        call_command("migrate", verbosity=0, interactive=False)
        cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
