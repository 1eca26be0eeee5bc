"""The embedded PostgreSQL. The first process that needs it starts it, and the last one stops it."""

import fcntl
import hashlib
import os
import pwd
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
import psycopg
from filelock import FileLock

from documents import outages
from inference.errors import SetupError
from inference.programs import POSTGRESQL, install
from operations.privileges import system_account

USER = "honestrag"
START_SECONDS = 300  # recovery after a crash can take minutes
LONGEST_SOCKET_FOLDER = 85  # a socket's whole path has at most 103 bytes on macOS, 107 on Linux
SERVER_OPTIONS = [
    *("listen_addresses=", "unix_socket_directories=.", "jit=off", "max_connections=300"),
    # A failed statement, its message and its details may all quote a document.
    *("log_min_error_statement=panic", "log_min_messages=log", "log_error_verbosity=terse"),
]


class EmbeddedPostgres:
    def __init__(self, data_dir: Path, cache_dir: Path) -> None:
        self.data_dir, self.cache_dir = data_dir, cache_dir
        self.cluster = data_dir / "postgres"
        self.log = data_dir / "postgres.log"
        self._start_stop_lock = FileLock(data_dir / "postgres.turn.lock")

    @property
    def socket_folder(self) -> Path:
        """The cluster's own folder, or a short link to it."""
        if len(bytes(self.cluster)) <= LONGEST_SOCKET_FOLDER and "," not in str(self.cluster):
            return self.cluster
        return Path("/tmp") / f"honestrag-{hashlib.sha256(bytes(self.cluster)).hexdigest()[:16]}" / "db"

    def django_database(self) -> dict[str, Any]:
        engine = "django.db.backends.postgresql"
        return {"ENGINE": engine, "NAME": "postgres", "USER": USER, "HOST": str(self.socket_folder), "PORT": 5432}

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Keep the server running.

        Each process holds a shared file lock, which the kernel releases even after a crash.
        """
        with (self.data_dir / "postgres.users.lock").open("w") as users:
            try:
                with self._start_stop_lock:
                    fcntl.flock(users, fcntl.LOCK_SH)
                    self.ensure_running()
                yield
            finally:
                with self._start_stop_lock:
                    with suppress(BlockingIOError):
                        fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        self._stop()
                    fcntl.flock(users, fcntl.LOCK_UN)

    def is_running(self) -> bool:
        return self.postmaster() is not None

    def ensure_running(self) -> None:
        with self._start_stop_lock:
            self._link_socket_folder()
            deadline, launches = time.monotonic() + START_SECONDS, 0
            launched: subprocess.Popen[bytes] | None = None
            while not self._answers():
                if (launched is None or launched.poll() is not None) and not self.postmaster():
                    # The children of a killed server hold its memory for a moment, so a first launch may fail.
                    time.sleep(launches)
                    launches += 1
                    if launches > (2 if outages.is_full(self.data_dir) else 4):
                        raise self._failure("did not start")
                    launched = self._launch()
                if time.monotonic() > deadline:
                    raise self._failure("does not answer")
                time.sleep(0.05)

    def _failure(self, what: str) -> SetupError:
        if outages.is_full(self.data_dir):  # then its log cannot say so
            return SetupError(f"The embedded PostgreSQL {what}: the disk of {self.data_dir} is full. Free some space.")
        lines = self.log.read_text(errors="replace").strip().splitlines() or ["nothing"]
        cause = next((line for line in reversed(lines) if "FATAL" in line or "error" in line), lines[-1])
        return SetupError(f"The embedded PostgreSQL {what}: {cause} (see {self.log}). Fix that, or set DATABASE_URL.")

    def _answers(self) -> bool:
        try:
            psycopg.connect(host=str(self.socket_folder), port=5432, user=USER, dbname="postgres").close()
        except psycopg.OperationalError:
            return False
        return True

    def postmaster(self) -> psutil.Process | None:
        """The running server. After a crash its old pid may belong to anything, so the pid alone is not believed."""
        with suppress(OSError, ValueError, IndexError, psutil.Error):
            process = psutil.Process(int((self.cluster / "postmaster.pid").read_text().split()[0]))
            if self._mark in process.cmdline():
                return process
        return None

    @property
    def _mark(self) -> str:
        return f"--cluster_name=honestrag-{hashlib.sha256(bytes(self.cluster)).hexdigest()[:16]}"

    def _link_socket_folder(self) -> None:
        link = self.socket_folder
        if link == self.cluster:
            return
        link.parent.mkdir(0o700, exist_ok=True)
        status = link.parent.lstat()
        if status.st_uid != os.geteuid() or status.st_mode & 0o077:
            raise SetupError(f"{link.parent} is open to another user. Remove it, or set a shorter RAG_DATA_DIR.")
        if not link.is_symlink():
            link.symlink_to(self.cluster)

    def _launch(self) -> subprocess.Popen[bytes]:
        if not (self.cluster / "PG_VERSION").exists():
            self._initialise()
        for stale in ("postmaster.pid", ".s.PGSQL.5432.lock"):
            (self.cluster / stale).unlink(missing_ok=True)
        return self._spawn("postgres", self.cluster, self._mark, *(f"--{option}" for option in SERVER_OPTIONS))

    def _initialise(self) -> None:
        draft = self.data_dir / "postgres.draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(0o700)
        if account := _account():
            os.chown(draft, account.pw_uid, account.pw_gid)
        locale = ["-E", "UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        if self._spawn("initdb", draft, "-U", USER, "--auth-local=trust", "--auth-host=reject", *locale).wait():
            raise self._failure("could not be set up")
        draft.rename(self.cluster)

    def _spawn(self, program: str, folder: Path, *arguments: str) -> subprocess.Popen[bytes]:
        prefix = programs(self.cache_dir)
        account = _account()
        # The database account reaches the cluster through its working directory, and so needs no access to the data
        # folder.
        path = "/proc/self/cwd" if account else str(folder)
        self.log.touch(0o600)
        try:
            with self.log.open("ab") as log:
                return subprocess.Popen(
                    [prefix / "bin" / program, "-D", path, *arguments],
                    cwd=folder,
                    env={"PATH": os.defpath, "LC_ALL": "C"},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,  # Ctrl-C must not reach it; the last process that uses it stops it
                    user=account.pw_uid if account else None,
                    group=account.pw_gid if account else None,
                    extra_groups=[] if account else None,
                )
        except PermissionError as error:
            raise SetupError(
                f"PostgreSQL's account may not run the programs in {prefix}. "
                "Set RAG_CACHE_DIR to a folder that every user may enter, such as /var/cache/honestrag."
            ) from error

    def _stop(self) -> None:
        if process := self.postmaster():
            process.send_signal(signal.SIGINT)  # PostgreSQL's fast, clean shutdown
            deadline = time.monotonic() + 30
            while self.postmaster() and time.monotonic() < deadline:
                time.sleep(0.02)
        if self.socket_folder != self.cluster:
            shutil.rmtree(self.socket_folder.parent, ignore_errors=True)


def programs(cache_dir: Path) -> Path:
    """The prefix that holds the server and its clients."""
    return install(*POSTGRESQL, cache_dir)


def _account() -> pwd.struct_passwd | None:
    return system_account("honestrag-db", "PostgreSQL", "Start as an ordinary user, or set DATABASE_URL.")
