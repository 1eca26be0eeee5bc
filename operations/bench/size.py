"""Search at a given size, on synthetic text and vectors in a database of its own.

python -m operations.bench.size 100000 [--keep FOLDER] [--no-hnsw]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from inference.errors import SetupError
from operations.bench.figures import Figures

FEWEST, MOST = 2000, 10_000_000
LARGEST_GRAPH = 200_000  # beyond this the build takes too long to be done unasked


def measure(chunks: int, *, keep: Path | None = None, hnsw: bool | None = None, queries: int = 50) -> Figures:
    """It runs in a child process, which never opens the installation's database.

    With `keep`, the loaded database stays in that folder, and the next run at the same size only times it.
    If RAG_OPENSEARCH_URL is set, the chunks are also copied into an index of their own there, which `keep` keeps too.
    """
    if not FEWEST <= chunks <= MOST:
        raise SetupError(f"The size must be from {FEWEST:,} to {MOST:,} chunks, not {chunks:,}.")
    with tempfile.TemporaryDirectory(prefix="honestrag-size-") as scratch:
        folder = (keep or Path(scratch)).resolve() / f"size-{chunks}"
        own = {"RAG_DATA_DIR": str(folder), "DATABASE_URL": "", "DJANGO_SETTINGS_MODULE": "honestrag_site.settings"}
        # A kept database's upgrade backup would otherwise land among the installation's.
        own["RAG_SKIP_UPGRADE_BACKUP"] = "on"
        own["RAG_SEARCH_BACKEND"] = ""
        options = {"chunks": chunks, "queries": queries, "graph": chunks <= LARGEST_GRAPH if hnsw is None else hnsw}
        options["kept"] = keep is not None
        command = [sys.executable, "-P", "-m", "operations.bench.size_process", json.dumps(options)]
        with subprocess.Popen(command, env=os.environ | own, stdout=subprocess.PIPE) as child:
            try:
                output = child.communicate()[0]
            except KeyboardInterrupt:  # it must stop its database before the folder goes
                child.terminate()
                child.wait()
                raise
    if child.returncode:
        raise SetupError("The size benchmark failed; the lines above say why.")
    figures: Figures = json.loads(output)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description="Time search on synthetic text and vectors.")
    parser.add_argument("chunks", type=int)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the loaded database here, and use it again")
    parser.add_argument("--hnsw", action=argparse.BooleanOptionalAction, help=f"(default: up to {LARGEST_GRAPH:,})")
    parser.add_argument("--queries", type=int, choices=(10, 50, 200), default=50, help="(default: %(default)s)")
    try:
        print(json.dumps(measure(**vars(parser.parse_args())), indent=2))
    except SetupError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
