#!/usr/bin/env bash
# Make .venv from the lock files. It does nothing, offline, if they have not changed.
#   torch   adds what a GPU and models of other architectures need
#   dev     adds that, and the test tools
#   lazy    leaves each module to be compiled by its first import, for a user who may write to .venv
set -euo pipefail
called_in=$PWD
cd "$(dirname "${BASH_SOURCE[0]}")/.."
exec >&2

fail() { echo "$*"; exit 1; }
for word in "$@"; do
  case $word in torch | dev | lazy) ;; *) fail "Usage: scripts/setup.sh [torch] [dev] [lazy]" ;; esac
done
asked() { [[ " $words " = *" $1 "* ]]; }
words=$*

unreachable="Could not install the Python packages (see above). If pip could not connect, check the network and HTTPS_PROXY.
If it found no matching version, remove .venv and name another interpreter, as in PYTHON=python3.12. Then start again."
wanted=$({ pwd; cat requirements/*.txt pyproject.toml; } | cksum)
is_done() { [ "$(cat ".venv/$1.done" 2>/dev/null)" = "$wanted" ]; }
mark_done() { echo "$wanted" >".venv/$1.done"; }
downloads=$PWD/.venv/downloads # kept for an interrupted setup, and removed by a finished one

# A cache folder that scripts/fetch.sh made holds every package, so no index is asked.
cache=${RAG_CACHE_DIR:-$(sed -n 's/^RAG_CACHE_DIR=//p' .env 2>/dev/null | tr -d "\"'\r" | tail -n 1 || true)}
wheels=$(cd "$called_in" && cd "${cache:-/nonexistent}/wheels" 2>/dev/null && pwd || true)
sources=()
if [ -n "$wheels" ]; then
  sources=(--no-index --find-links "$wheels")
  unreachable="Could not install the Python packages from $wheels (see above). Run scripts/fetch.sh again, with this
release and this version of Python, and with \`torch\` if that is missing. Or remove that folder, to use the network."
fi

has_usable_venv() {
  PYTHON=.venv/bin/python scripts/find_python.sh >/dev/null 2>&1 && .venv/bin/python -m pip --version >/dev/null 2>&1
}

make_venv() {
  local python
  python=$(scripts/find_python.sh) || exit 1
  "$python" -m venv --clear .venv || fail "Could not make .venv. On Debian or Ubuntu: apt install python3-venv"
}

pip() {
  .venv/bin/python -m pip --disable-pip-version-check --quiet --cache-dir "$downloads/pip" install --no-compile \
    ${sources[@]+"${sources[@]}"} "$@"
}

find_uv() {
  command -v uv && return
  [ -x .venv/bin/uv ] || pip --retries 1 --only-binary :all: --requirement requirements/uv.txt >/dev/null 2>&1 || return 0
  echo .venv/bin/uv
}

# uv is several times as fast. pip has the last word, as it may reach an index that uv cannot.
install() {
  uv=${uv-$(find_uv)}
  if [ -n "$uv" ]; then
    UV_CACHE_DIR=${UV_CACHE_DIR:-$downloads/uv} .venv/bin/python scripts/uv_install.py "$uv" --quiet \
      ${sources[@]+"${sources[@]}"} "$@" && return
    echo "uv could not install them; trying pip."
    uv=
  fi
  pip "$@"
}

has_gpu() { nvidia-smi >/dev/null 2>&1; }
needs_torch() { asked torch || asked dev || compgen -G '.venv/lib/*/site-packages/torch' >/dev/null || { has_gpu && [ -z "$wheels" ]; }; }

# On Linux the ordinary torch brings 3 GB of GPU libraries, so the CPU build is taken where there is no GPU.
install_torch() {
  local torch
  torch=$(grep '^torch==' requirements/torch.txt)
  # shellcheck disable=SC2046
  install --no-deps $(grep -v -e '^#' -e '^torch==' requirements/torch.txt) || return
  if [ "$(uname)" = Linux ] && ! has_gpu && [ -z "$wheels" ]; then
    (install --no-deps "$torch+cpu") 2>/dev/null >&2 && return
    pip --no-deps --retries 1 --index-url https://download.pytorch.org/whl/cpu "$torch+cpu" && return
    echo "The CPU build of torch could not be had; taking the larger, ordinary one."
  fi
  install --constraint requirements/base.txt --constraint requirements/torch.txt "$torch"
}

if ! is_done base; then
  echo "Installing the Python packages (first time only) ..."
  has_usable_venv || make_venv
  install --no-deps --requirement requirements/base.txt || fail "$unreachable"
  install --no-deps --no-build-isolation --editable . || fail "$unreachable"
  mark_done base
fi
if ! is_done torch && needs_torch; then
  echo "Installing torch ..."
  install_torch || fail "$unreachable"
  rm -f .venv/compiled.done
  mark_done torch
fi
if asked dev && ! is_done dev; then
  echo "Installing the test tools ..."
  install --no-deps --requirement requirements/dev.txt || fail "$unreachable"
  mark_done dev
fi
rm -rf "$downloads"
if ! is_done compiled && ! asked lazy; then
  echo "Compiling the Python packages ..."
  # Some packages carry files for other versions of Python, which do not compile and are never imported.
  .venv/bin/python -W ignore -m compileall -qq -j 0 .venv/lib accounts answering documents honestrag_compat \
    honestrag_site inference operations retrieval || true
  mark_done compiled
fi
