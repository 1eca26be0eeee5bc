"""Two real OpenSearch nodes, started once by the documented script. Every test here commits, as the outbox needs."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest

from retrieval.backends import choice
from retrieval.backends.opensearch import mirrors
from retrieval.index import lifecycle
from tests.product import free_port

SCRIPT = Path(__file__).resolve().parents[3] / "scripts" / "opensearch.sh"


class Nodes(NamedTuple):
    urls: list[str]
    folder: Path

    def process(self, number):
        return psutil.Process(int((self.folder / f"nodes/node-{number}/pid").read_text()))


@pytest.fixture(scope="package")
def nodes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("opensearch")
    # Java's optimising compiler would take more time than it saves here.
    own = {"VIRTUAL_ENV": sys.prefix, "OPENSEARCH_JAVA_OPTS": "-XX:TieredStopAtLevel=1"}
    command = [SCRIPT, folder, str(free_port())]
    with subprocess.Popen(command, env=os.environ | own, stdout=subprocess.PIPE, text=True) as script:
        try:
            said = script.stdout.readline()
            assert "RAG_OPENSEARCH_URL=" in said
            started = psutil.Process(script.pid).children()
            yield Nodes(said.strip().partition("=")[2].split(","), folder)
        finally:
            script.terminate()
    assert script.returncode == 0
    assert not any(node.is_running() for node in started)


@pytest.fixture(autouse=True)
def cluster_at_hand(nodes, transactional_db, library, settings):
    settings.RAG_OPENSEARCH_URL = nodes.urls


@pytest.fixture
def mirrored(cluster_at_hand):
    """The installation searches in the cluster."""
    choice.move_to(choice.OPENSEARCH)
    index = lifecycle.active()
    mirrors.catch_up()
    return index
