#!/usr/bin/env bash
# Rebuilds numpy with frame pointers, then checks and samples it beside the stock wheel. See README.md.
#   examples/numpy/run.sh [--build-only | --measure-only] [WORK-DIRECTORY]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=examples/common.sh
source "$here/../common.sh"

build=true measure=true
case ${1:-} in
--build-only) measure=false && shift ;;
--measure-only) build=false && shift ;;
-*) fail "usage: $0 [--build-only | --measure-only] [WORK-DIRECTORY]" ;;
esac
work=${1:-$FPCC_ROOT/build/numpy}
mkdir -p "$work"
cd "$work"

rebuild() (
    # shellcheck source=/dev/null
    source rebuilt/bin/activate
    # A wheel that pip built earlier would be taken from its cache.
    export PIP_NO_CACHE_DIR=1 FPCC_LOG=$PWD/build.jsonl
    rm -f "$FPCC_LOG"
    set -x
    CC=fpcc pip install --no-binary :all: numpy -C setup-args=-Dallow-noblas=false
)

use_fpcc
if $build; then
    need_packages g++ ninja-build patchelf pkg-config libopenblas-dev
    python=$(need_python315)

    heading "Rebuilding numpy, which takes about ten minutes on two cores"
    "$python" -m venv --clear rebuilt
    rebuild

    heading "Installing the stock wheel of the same version"
    version=$(rebuilt/bin/python -c 'import numpy; print(numpy.__version__)')
    "$python" -m venv stock
    show stock/bin/pip install --only-binary :all: "numpy==$version"
fi
if $measure; then
    if [ ! -x rebuilt/bin/python ] || [ ! -x stock/bin/python ]; then fail "nothing was built in $work yet"; fi
    rebuilt/bin/python "$here/claims.py"
fi
