#!/usr/bin/env bash
# Builds a small C and C++ extension without fpcc and with it, then checks and samples both builds.
#   examples/demo.sh [DIRECTORY]     leaves its environments and flame graphs there (default: build/demo)
set -euo pipefail
# shellcheck source=examples/common.sh
source "$(dirname "$0")/common.sh"

set_up() {
    heading "Setting up"
    need_packages g++ ninja-build patchelf pkg-config python3-dev python3-venv ca-certificates
    use_fpcc
    mkdir -p "$1"
    cd "$1"
    # Short paths for the commands that are shown.
    ln -sfn "$FPCC_ROOT/examples/demo" fpdemo
    unset CC CXX CFLAGS CXXFLAGS
}

# try NAME STATUS [VARIABLE=VALUE]: builds the extension in its own environment; check and sample must exit with STATUS.
try() {
    local name=$1 status=$2
    shift 2
    [ ! -f "$name/pyvenv.cfg" ] || rm -r "$name"
    "${PYTHON:-python3}" -m venv "$name"
    show "$@" "$name/bin/pip" install --quiet --disable-pip-version-check --no-cache-dir ./fpdemo
    echo
    expect_status "$status" fpcc check "$name"/lib/python*/site-packages/fpdemo.*.so
    echo
    expect_status "$status" fpcc sample --min 90 --flamegraph "$name.svg" -- "$name/bin/python" fpdemo/workload.py
}

set_up "${1:-$FPCC_ROOT/build/demo}"

heading "Before: an ordinary build"
try before 1

heading "After: the same source, with CC=fpcc for both C and C++"
try after 0 CC=fpcc

heading "Result"
cat <<END
The ordinary build failed the check and cut its stacks. The build with CC=fpcc passed both.
Open the flame graphs in a browser:
  $PWD/before.svg
  $PWD/after.svg

The extension works on a thread of its own, so this holds on any Python. Stacks that pass through the
interpreter need one with frame pointers, as Python 3.15 has. To see where yours stands:
  $(command -v fpcc) doctor
END
