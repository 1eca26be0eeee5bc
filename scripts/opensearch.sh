#!/usr/bin/env bash
# Usage: scripts/opensearch.sh FOLDER PORT
# For trials and tests: install OpenSearch and run two nodes on loopback, until SIGTERM or Ctrl-C.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
python=${VIRTUAL_ENV:-$root/.venv}/bin/python
if ! "$python" -c 'import django, httpx2, rattler' 2>/dev/null; then
  "$root/scripts/setup.sh"
  python=$root/.venv/bin/python
fi
PYTHONPATH=$root exec "$python" "$root/scripts/opensearch.py" "$@"
