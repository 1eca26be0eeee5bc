"""Run as a child process by `store.prepare`."""

import logging
import os
import sys
from pathlib import Path
from typing import cast

from inference.errors import SetupError
from inference.store import Role, stop_with_parent
from inference.streamed.convert import convert

stop_with_parent()
os.umask(0o022)
logging.disable(logging.WARNING)
try:
    convert(cast(Role, sys.argv[1]), sys.argv[2], Path(sys.argv[3]), *sys.argv[4:])
except (SetupError, OSError, KeyboardInterrupt) as failure:
    print(failure, flush=True)
    os._exit(1)  # without waiting for the downloads that are under way
