"""The installed command and its real server, on a data folder of their own."""

import atexit
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

COMMAND = str(Path(sys.executable).with_name("honestrag"))
CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def eventually(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@cache
def _empty_database():
    scratch = Path(tempfile.mkdtemp(prefix="honestrag-template-"))
    atexit.register(shutil.rmtree, scratch)
    Product(scratch).output("shell", "--no-imports", "-c", "pass")
    return scratch / "data/postgres"


class Product:
    def __init__(self, scratch, **settings):
        self.command = COMMAND
        self.scratch, self.port, self.server = scratch, free_port(), None
        self.url, self.log = f"http://127.0.0.1:{self.port}", scratch / "serve.log"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("DJANGO_")}
        self.env |= {"RAG_DATA_DIR": str(scratch / "data"), "RAG_WATCH_SECONDS": "1", **settings}

    def migrated(self):
        """Begin with a copy of an empty database, which takes far less time than making one."""
        (self.scratch / "data").mkdir()
        subprocess.run(["cp", "-a", _empty_database(), self.scratch / "data"], check=True)  # shutil drops the owner
        return self

    def run(self, *arguments, **settings):
        command = [self.command, *map(str, arguments)]
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "cwd": self.scratch}
        return subprocess.run(command, env=self.env | settings, **options)

    def output(self, *arguments):
        done = self.run(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def launch(self, command):
        with self.log.open("wb") as log:
            # Tests that a shell runs in the background ignore Ctrl-C, and the server would inherit that.
            before = signal.signal(signal.SIGINT, signal.default_int_handler)
            self.server = subprocess.Popen(
                command, env=self.env, cwd=self.scratch, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
            signal.signal(signal.SIGINT, before)

    def is_up(self):
        assert self.server.poll() is None, self.log.read_text()
        return "is running" in self.log.read_text()

    def start(self, *arguments):
        self.launch([self.command, "serve", "--port", str(self.port), *map(str, arguments)])
        eventually(self.is_up, 1200)

    def setup_link(self):
        return eventually(lambda: re.search(r"http\S+/setup/\S+", self.log.read_text()))[0]

    def processes(self):
        """All that run on our data folder."""
        ours = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if Path(process.cwd()).is_relative_to(self.scratch) and process.status() != psutil.STATUS_ZOMBIE:
                    ours.append(process)
        return ours

    def stop(self):
        if self.server and self.server.poll() is None:
            self.server.terminate()
            self.server.wait(60)

    def call(self, method, route, token=None, body=None):
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/api/v1/{route}", data, headers, method=method)
        try:
            with LOOPBACK.open(request, timeout=120) as reply:
                return reply.status, json.load(reply)
        except urllib.error.HTTPError as error:
            return error.code, json.load(error)
