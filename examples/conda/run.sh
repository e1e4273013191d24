#!/usr/bin/env bash
# Takes a job on conda-forge's Python 3.15, numpy and zlib from stock to whole stacks, measures it, and undoes it.
#   examples/conda/run.sh [WORK-DIRECTORY]
# The first run compiles for about a quarter of an hour of CPU time. The builds stay in fpcc's cache.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=examples/common.sh
source "$here/../common.sh"

have micromamba || fail "this needs micromamba"
need_packages dpkg-dev linux-perf
use_fpcc
work=${1:-$FPCC_ROOT/build/conda}
mkdir -p "$work"
cd "$work"

heading "Installing the stock packages"
rm -rf rebuilt
for environment in stock rebuilt; do
    conda_environment "$PWD/$environment" python=3.15 numpy=2.5.4 libzlib=1.3.2
done
# Debian has repacked it, so it needs --accept. This shows the way for a source whose address is out of reach.
[ -d zlib ] || "$here/../debian/source.sh" zlib zlib unstable
FPCC_CONFIG=$here/fpcc.ini PYTHONPATH=$here/.. exec stock/bin/python -B "$here/claims.py"
