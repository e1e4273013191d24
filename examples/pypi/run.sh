#!/usr/bin/env bash
# Rebuilds real packages from PyPI under `fpcc run`, and prints a table of their checks before and after.
# It uses $PYTHON or else python3; rpds-py needs a current Rust on PATH.
#   examples/pypi/run.sh [WORK-DIRECTORY]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=examples/common.sh
source "$here/../common.sh"

have cargo || fail "rpds-py needs cargo on PATH"
need_packages g++ libyaml-dev python3-dev python3-venv
use_fpcc
work=${1:-$FPCC_ROOT/build/pypi}
mkdir -p "$work"
cd "$work"
"${PYTHON:-python3}" -m venv --clear venv
venv/bin/python "$here/rebuild.py"
