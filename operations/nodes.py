"""Two OpenSearch nodes on loopback, for trials and tests. They have no TLS and no passwords."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2
from filelock import FileLock, Timeout

from inference.errors import SetupError
from inference.programs import install
from operations.privileges import system_account

HOST = "127.0.0.1"
START_SECONDS = 300
MODULES = ("lang-painless", "reindex", "transport-netty4")  # the others would only slow the start
JVM_OPTIONS = (
    *("-XX:+UseSerialGC", "-Djava.io.tmpdir=${OPENSEARCH_TMPDIR}", "-javaagent:agent/opensearch-agent.jar"),
    *("--add-modules=jdk.incubator.vector", "--enable-native-access=ALL-UNNAMED"),
)
LOGGING = """
appender.out.type = Console
appender.out.name = out
appender.out.layout.type = PatternLayout
appender.out.layout.pattern = [%d{ISO8601}][%-5p][%c{1.}] %m%n
rootLogger.level = info
rootLogger.appenderRef.out.ref = out
"""


class Node:
    """Both nodes hold data. The first also manages the cluster."""

    def __init__(self, folder: Path, prefix: Path, port: int, manager: "Node | None", heap_mb: int) -> None:
        self.folder, self.prefix, self.heap_mb = folder, prefix, heap_mb
        self.port, self.transport_port = port, _free_port(0)
        self.url, self.log = f"http://{HOST}:{port}", folder / "node.log"
        self.manager = manager or self
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        self._lay_out()
        environment = {
            "PATH": os.defpath,
            "OPENSEARCH_HOME": str(self.folder / "home"),
            "OPENSEARCH_JAVA_HOME": str(self.prefix / "lib/jvm"),
            "OPENSEARCH_JAVA_OPTS": os.environ.get("OPENSEARCH_JAVA_OPTS", ""),
            "OPENSEARCH_TMPDIR": str(self.folder / "tmp"),
        }
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [self.folder / "home/bin/opensearch"],
                cwd=self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **_unprivileged(),
            )
        (self.folder / "pid").write_text(f"{self.process.pid}\n")

    def _lay_out(self) -> None:
        """A home of its own, since OpenSearch writes into it, with links to the installed programs."""
        installed, home = self.prefix / "libexec/opensearch", self.folder / "home"
        shutil.rmtree(home, ignore_errors=True)
        for name in ("home/config", "home/plugins", "home/extensions", "home/modules", "data", "tmp"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        for name in ("agent", "bin", "lib", *(f"modules/{module}" for module in MODULES)):
            (home / name).symlink_to(installed / name)
        settings = {
            "cluster.name": "honestrag-trial",
            "node.name": self.folder.name,
            "node.roles": ["cluster_manager", "data"] if self.manager is self else ["data"],
            "network.host": HOST,
            "http.port": self.port,
            "transport.port": self.transport_port,
            "discovery.seed_hosts": [f"{HOST}:{self.manager.transport_port}"],
            "cluster.initial_cluster_manager_nodes": [self.manager.folder.name],
            "cluster.routing.allocation.disk.threshold_enabled": False,  # a laptop's disk is often nine tenths full
            "path.data": str(self.folder / "data"),
        }
        (home / "config/opensearch.yml").write_text(json.dumps(settings, indent=2))
        heap = (f"-Xms{self.heap_mb}m", f"-Xmx{self.heap_mb}m")
        (home / "config/jvm.options").write_text("\n".join((*heap, *JVM_OPTIONS)))
        (home / "config/log4j2.properties").write_text(LOGGING)
        if account := _unprivileged():
            for path in (self.folder, *self.folder.rglob("*")):
                os.chown(path, account["user"], account["group"], follow_symlinks=False)

    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(30)
            self.process.kill()
            self.process.wait()
            (self.folder / "pid").unlink(missing_ok=True)


@contextmanager
def running(folder: Path, port: int, cache_dir: Path, heap_mb: int = 512) -> Iterator[list[Node]]:
    """The first node listens on `port`, and the second on the next one if that is free. Their data stays."""
    if _free_port(port) != port:
        raise SetupError(f"Port {port} is in use, or is not open to this user. Name another.")
    prefix = install("opensearch-3", ["opensearch >=3.5,<4"], cache_dir)
    if not _may_enter(prefix):
        raise SetupError(f"OpenSearch's account may not enter {prefix}. Set RAG_CACHE_DIR to a folder that it may.")
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / "lock", timeout=0))
        except Timeout:
            raise SetupError(f"Nodes are already running in {folder}. Stop them, or name another folder.") from None
        except OSError as error:
            raise SetupError(f"Cannot use {folder}: {error.strerror}. Name another folder.") from error
        place = stack.enter_context(_within_reach(folder / "nodes"))
        first = Node(place / "node-1", prefix, port, None, heap_mb)
        nodes = [first, Node(place / "node-2", prefix, _free_port(port + 1), first, heap_mb)]
        for node in nodes:
            stack.callback(node.stop)
            node.start()
        wait_for(nodes)
        yield nodes


def wait_for(nodes: list[Node]) -> None:
    """Until they form a cluster in which every shard is ready."""
    deadline = time.monotonic() + START_SECONDS
    wanted = {"wait_for_nodes": str(len(nodes)), "wait_for_status": "green", "timeout": "1s"}
    with httpx2.Client(params=wanted, trust_env=False) as client:
        while all(node.is_running() for node in nodes) and time.monotonic() < deadline:
            with suppress(httpx2.TransportError):
                if all(client.get(f"{node.url}/_cluster/health").is_success for node in nodes):
                    return
            time.sleep(0.2)
    failed = next((node for node in nodes if not node.is_running()), nodes[0])
    ending = "\n".join(failed.log.read_text(errors="replace").splitlines()[-15:])
    raise SetupError(f"OpenSearch did not start. The log of {failed.folder.name} ends:\n{ending}")


@contextmanager
def _within_reach(folder: Path) -> Iterator[Path]:
    """If the nodes' account cannot reach the folder, as under /root, it is elsewhere while they run, behind a link."""
    if folder.is_symlink() and not folder.exists():
        folder.unlink()
    folder.mkdir(exist_ok=True)
    if not _may_enter(folder.resolve()):
        away = Path(tempfile.mkdtemp(prefix="honestrag-opensearch-", dir="/var/tmp"))
        away.chmod(0o711)
        folder.chmod(0o755)
        folder.symlink_to(shutil.move(folder, away))
    place = folder.resolve()
    try:
        yield place
    finally:
        if place.parent.name.startswith("honestrag-opensearch-") and folder.is_symlink():
            folder.unlink()
            shutil.move(place, folder)
            place.parent.rmdir()


def _unprivileged() -> dict[str, Any]:
    """The arguments of Popen that drop root's rights."""
    account = system_account("honestrag-search", "OpenSearch", "Start as an ordinary user.")
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []} if account else {}


def _may_enter(folder: Path) -> bool:
    return not subprocess.run(["test", "-x", folder], **_unprivileged()).returncode


def _free_port(wished: int) -> int:
    """That port if it is free, or else any."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, wished))
        except (OSError, OverflowError):
            probe.bind((HOST, 0))
        return int(probe.getsockname()[1])
