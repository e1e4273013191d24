#!/usr/bin/env bash
# Takes a job on numpy, pandas and scikit-learn from stock wheels to whole stacks, and measures the result.
#   examples/science/run.sh [WORK-DIRECTORY]
# The first run compiles for about half an hour of CPU time. The builds stay in fpcc's cache.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=examples/common.sh
source "$here/../common.sh"

need_packages build-essential linux-perf patchelf
use_fpcc
python=$(need_python315)
work=${1:-$FPCC_ROOT/build/science}
mkdir -p "$work"
cd "$work"

heading "Installing the stock wheels"
for environment in stock rebuilt; do
    "$python" -m venv --clear "$environment"
    quietly "$environment/bin/pip" install --only-binary :all: numpy pandas scikit-learn pytest hypothesis
done
PYTHONPATH=$here/.. exec "$python" -B "$here/claims.py"
