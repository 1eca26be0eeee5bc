#!/usr/bin/env bash
# Set up with the test tools, then run the tests in two processes, each on a throwaway database.
# Arguments go to pytest; `-n 0` runs them in one.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
scripts/setup.sh dev
exec .venv/bin/pytest -n 2 "$@"
