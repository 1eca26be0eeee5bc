#!/usr/bin/env bash
# Set up with the test tools, then run the tests on a throwaway database. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
scripts/setup.sh dev
exec .venv/bin/pytest "$@"
