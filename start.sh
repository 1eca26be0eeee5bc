#!/usr/bin/env bash
# Set up on first use, then run `honestrag serve` with the same arguments.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
unset PYTHONDONTWRITEBYTECODE # a lazy setup leaves the compiling to the first import
# If a model needs torch, the server runs HONESTRAG_LAUNCHER in its own place, with HONESTRAG_EXTRA=torch.
"$root/scripts/setup.sh" lazy ${HONESTRAG_EXTRA:+"$HONESTRAG_EXTRA"}
HONESTRAG_LAUNCHER=$root/start.sh exec "$root/.venv/bin/honestrag" serve "$@"
