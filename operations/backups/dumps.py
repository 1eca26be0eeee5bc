"""The database as SQL, through PostgreSQL's own pg_dump and psql."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, cast

from django.conf import settings
from django.db import connection
from psycopg import pq
from psycopg.conninfo import make_conninfo

from inference.errors import SetupError
from operations.database import embedded

DUMP_OPTIONS = [
    *("--no-owner", "--no-privileges", "--no-comments", "--no-tablespaces", "--no-security-labels"),
    *("--no-publications", "--no-subscriptions", "--extension=vector", "--encoding=UTF8"),
    "--exclude-table-data=documents_heartbeat",  # or the restored site would count on workers that are not its own
    # A restored copy is an installation of its own, which must never take the first one's storage for its own.
    *("--exclude-table-data=honestrag_site_installation", "--exclude-table-data=honestrag_site_orphan"),
    # Nor its indexes in a search cluster, which have moved on since.
    *(f"--exclude-table-data=retrieval_{table}" for table in ("backendchoice", "mirror", "outboxentry")),
    "--lock-wait-timeout=10min",
]
# pgvector before 0.8.4 has faults in parallel index builds.
OPENING = b"BEGIN;\nSET max_parallel_maintenance_workers = 0;\nSET maintenance_work_mem = '%dMB';\n"
ONLY_SINCE_17 = b"\nSET transaction_timeout = 0;\n"
# `schema.require_pgvector` has created the extension, and Azure refuses this statement to ordinary roles.
_EXTENSION = re.compile(rb"\nCREATE EXTENSION IF NOT EXISTS vector\b.*;\n")


@contextmanager
def dump(snapshot: str) -> Iterator[IO[bytes]]:
    """The database as an exported snapshot sees it. Leaving the block raises if the SQL was not whole."""
    with _running("pg_dump", f"--snapshot={snapshot}", *DUMP_OPTIONS, stdout=subprocess.PIPE) as process:
        yield cast(IO[bytes], process.stdout)


def load(sql: IO[bytes]) -> None:
    """Load a dump in one transaction. The commit is sent last, so a failure leaves nothing."""
    options = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse"]
    with (
        _running("psql", *options, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process,
        suppress(BrokenPipeError),  # psql has stopped, and says why
        cast(IO[bytes], process.stdin) as pipe,
    ):
        head = _EXTENSION.sub(b"\n", sql.read(4096).replace(ONLY_SINCE_17, b"\n", 1), count=1)
        pipe.write(OPENING % settings.RAG_HNSW_BUILD_MB + head)
        shutil.copyfileobj(sql, pipe)
        pipe.write(b"\nCOMMIT;\n")


@contextmanager
def _running(program: str, *arguments: str, **streams: Any) -> Iterator["subprocess.Popen[bytes]"]:
    keywords = {option.keyword.decode() for option in pq.Conninfo.get_defaults()}
    target = {name: value for name, value in connection.get_connection_params().items() if name in keywords}
    # The password goes in the environment, since other users of the machine can read a command line.
    environment = os.environ | ({"PGPASSWORD": target.pop("password")} if "password" in target else {})
    path = embedded.programs(settings.RAG_CACHE_DIR) / "bin" / program
    command = [str(path), "--no-password", f"--dbname={make_conninfo(**target)}", *arguments]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, **streams) as process:
        try:
            yield process
            said = cast(IO[bytes], process.stderr).read().decode(errors="replace").splitlines()
        except BaseException:
            process.kill()
            raise
    if process.returncode:
        errors = [line for line in said if "error:" in line.lower() or "FATAL" in line]
        reason = (errors or said or [f"status {process.returncode}"])[0].removeprefix(f"{program}: error: ")
        raise SetupError(f"{program} failed: {reason.rstrip('.')}. Run `honestrag doctor`, then try again.")
