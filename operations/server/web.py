"""The web server and the worker beside it."""

import errno
import logging
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast
from urllib.parse import urlsplit

import psutil
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress.server import BaseWSGIServer, create_server

from documents.parsers.limits import MAX_BYTES
from inference.errors import SetupError
from operations.addresses import is_loopback
from operations.database.connections import keep_embedded_running
from operations.server import admission, channels, threads

logger = logging.getLogger(__name__)
THREADS = 24  # at least
EVERY_ADDRESS = ("0.0.0.0", "::")


def claim(host: str, port: int) -> socket.socket:
    """Take the port before any slow work, so that a taken one is reported at once."""
    try:
        family, kind, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, kind)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen()
    except (OSError, UnicodeError) as error:
        causes = {
            errno.EADDRINUSE: f"Port {port} is taken. Stop the program that has it, or choose another with --port.",
            errno.EACCES: f"Only root may use port {port}. Choose one above 1023 with --port.",
        }
        other = f"Cannot listen on {host}: it is no address of this machine. Use --host 0.0.0.0 for all of them."
        raise SetupError(causes.get(getattr(error, "errno", 0), other)) from error
    return listener


def allow_host(host: str) -> None:
    """Answer under the names by which colleagues can reach `host`, and no others."""
    names = [host]
    if host in EVERY_ADDRESS:
        cards = psutil.net_if_addrs().values()
        names += [
            a.address.partition("%")[0] for card in cards for a in card if a.family in (socket.AF_INET, socket.AF_INET6)
        ]
    if not is_loopback(host):
        names += [socket.gethostname(), f"{socket.gethostname()}.local"]
    settings.ALLOWED_HOSTS += [_in_url(name) for name in names]


def address(host: str, port: int) -> str:
    return (
        settings.RAG_PUBLIC_URL or f"http://{_in_url(socket.gethostname() if host in EVERY_ADDRESS else host)}:{port}"
    )


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _proxy_options() -> dict[str, Any]:
    """Trust X-Forwarded-For only from the configured proxy, and only its last entry."""
    proxy = settings.RAG_TRUSTED_PROXY
    return {"trusted_proxy": proxy, "trusted_proxy_headers": {"x-forwarded-for"}} if proxy else {}


@contextmanager
def serving(listener: socket.socket) -> Iterator[None]:
    server = create_server(
        get_wsgi_application(),
        sockets=[listener],
        _dispatcher=threads.Dispatcher(max(THREADS, admission.places() + admission.SPARE_THREADS)),
        ident="HonestRAG",
        url_scheme=urlsplit(settings.RAG_PUBLIC_URL).scheme or "http",  # behind a TLS proxy, every request was https
        max_request_body_size=4 * MAX_BYTES,
        connection_limit=channels.LIMIT,
        channel_request_lookahead=1,  # so that it notices a client that has left
        asyncore_use_poll=True,
        **_proxy_options(),
    )
    cast(BaseWSGIServer, server).channel_class = channels.Channel
    threading.Thread(target=server.run, daemon=True).start()
    try:
        yield
    finally:
        logging.getLogger("waitress").setLevel(logging.ERROR)  # or it reports the closing of its socket
        server.task_dispatcher.shutdown(timeout=3)


def unshared() -> Iterator[str]:
    """Warnings for a role that runs alone, about what it keeps in its own data folder."""
    if not settings.RAG_EMBEDDED_DATABASE:
        ending = f"in {settings.RAG_DATA_DIR}. Every web and worker process must use that very folder, or set"
        if not settings.RAG_SECRET_KEY:
            yield f"The secret key is {ending} RAG_SECRET_KEY."
        if not settings.RAG_BUCKET:
            yield f"Original files are {ending} RAG_S3_BUCKET."


class Supervisor:
    """Keeps the worker and the embedded database running, and stops the worker at the end."""

    def __init__(self, *, with_worker: bool = True) -> None:
        self._with_worker = with_worker

    def __enter__(self) -> "Supervisor":
        if self._with_worker:
            self._start_worker()
        return self

    def _start_worker(self) -> None:
        command = [sys.executable, "-P", "-m", "honestrag_site", "worker", "--with-parent"]
        # Its own process group keeps Ctrl-C from it. Not its own session, which would make Linux ignore its niceness.
        self._worker = subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0)

    def watch(self) -> None:
        while True:
            time.sleep(2)
            self.look()

    def look(self) -> None:
        keep_embedded_running()
        if self._with_worker and self._worker.poll() is not None:
            logger.warning("The worker has stopped; starting it again")
            self._start_worker()

    def __exit__(self, *_: object) -> None:
        if not self._with_worker:
            return
        self._worker.terminate()
        try:
            self._worker.wait(10)
        except subprocess.TimeoutExpired:
            self._worker.kill()
            self._worker.wait()
