#!/usr/bin/env bash
# Takes Debian's own python3 to whole stacks with `fpcc rebuild --system`, and measures the result. See docs/system.md.
#   examples/system/run.sh [WORK-DIRECTORY]
# The overlay goes in the work directory. Finished builds stay in fpcc's cache, so a second run compiles nothing.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=examples/common.sh
source "$here/../common.sh"

need_packages build-essential linux-perf python3
use_fpcc
work=${1:-$FPCC_ROOT/build/system}
mkdir -p "$work"
cd "$work"
export XDG_DATA_HOME=$PWD/data
rm -rf data

PYTHONPATH=$here/.. exec /usr/bin/python3 -B "$here/claims.py"
