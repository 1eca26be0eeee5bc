"""Install OpenSearch and run two nodes on loopback, until SIGTERM or Ctrl-C. For trials and tests."""

import argparse
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from honestrag_site import environment
from inference.errors import SetupError
from operations import nodes


def main() -> None:
    parser = argparse.ArgumentParser("scripts/opensearch.sh", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="for the nodes' data and logs")
    parser.add_argument("port", type=int, metavar="PORT", help="of the first node; the second takes the next")
    parser.add_argument("--heap", type=int, default=512, metavar="MB", help="of each node (default: %(default)s)")
    given = parser.parse_args()
    if not 1 <= given.port <= 65535 or given.heap < 256:
        parser.error("PORT must be from 1 to 65535, and --heap at least 256")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with nodes.running(given.folder.resolve(), given.port, environment.cache_dir(), given.heap) as started:
        print(f"OpenSearch is running. RAG_OPENSEARCH_URL={','.join(node.url for node in started)}", flush=True)
        while any(node.is_running() for node in started):  # one may be killed, to see what happens
            time.sleep(0.5)
    raise SetupError(f"Both nodes have stopped. Their logs are in {given.folder / 'nodes'}.")


if __name__ == "__main__":
    try:
        with suppress(KeyboardInterrupt):
            main()
    except SetupError as error:
        sys.exit(str(error))
