#!/usr/bin/env bash
# Set up on first use, then run `honestrag serve` with the same arguments.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
"$root/scripts/setup.sh"
exec "$root/.venv/bin/honestrag" serve "$@"
