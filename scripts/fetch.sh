#!/usr/bin/env bash
# Download into FOLDER all that ./start.sh needs on a machine without a network. `torch` adds its CPU build.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
case "$#:${2:-}:${1:-}" in
  1::[!-]* | 2:torch:[!-]*) ;;
  *) echo "Usage: scripts/fetch.sh FOLDER [torch]" >&2 && exit 1 ;;
esac
"$root/scripts/setup.sh" lazy ${2:+"$2"}

wheels=$1/wheels
download() { "$root/.venv/bin/python" -m pip --disable-pip-version-check --quiet --no-cache-dir wheel --no-deps --wheel-dir "$wheels" "$@"; }
echo "Downloading the Python packages ..." >&2
download --requirement "$root/requirements/base.txt" --requirement "$root/requirements/uv.txt"
if [ -n "${2:-}" ]; then
  torch=$(grep '^torch==' "$root/requirements/torch.txt")
  # shellcheck disable=SC2046
  download $(grep -v -e '^#' -e '^torch==' "$root/requirements/torch.txt")
  if [ "$(uname)" = Linux ]; then
    download --retries 1 "$torch+cpu" 2>/dev/null || download --index-url https://download.pytorch.org/whl/cpu "$torch+cpu"
  else
    download "$torch"
  fi
fi
exec "$root/.venv/bin/honestrag" fetch "$1"
