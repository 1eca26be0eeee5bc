"""The child process of `size.measure`: it starts a database in its own data folder, and prints the figures."""

import json
import signal
import sys
from importlib import import_module

import django
from django.conf import settings

from honestrag_site import cli, environment
from operations import datadir
from operations.database import connections

if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    datadir.create(environment.data_dir(), environment.cache_dir())
    django.setup()
    with connections.opened():
        cli.migrate()
        options = json.loads(sys.argv[1])
        kept = options.pop("kept", False)
        figures = import_module("operations.bench.size_timing").measure(**options)  # both need Django
        if settings.RAG_OPENSEARCH_URL:
            cluster = import_module("operations.bench.size_cluster")
            figures["opensearch"] = cluster.measure(options["chunks"], options["queries"], kept=kept)
    print(json.dumps(figures))
