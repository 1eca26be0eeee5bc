"""The child process of `size.measure`: it starts a database in its own data folder, and prints the figures."""

import json
import signal
import sys
from importlib import import_module

import django
from django.db import connections

from honestrag_site import cli, datadir, environment
from honestrag_site.postgres import EmbeddedPostgres

if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folders = environment.data_dir(), environment.cache_dir()
    datadir.create(*folders)
    django.setup()
    with EmbeddedPostgres(*folders).in_use():
        cli.migrate()
        figures = import_module("honestrag_site.bench.size_timing").measure(**json.loads(sys.argv[1]))  # needs Django
        connections.close_all()
    print(json.dumps(figures))
