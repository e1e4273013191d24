#!/usr/bin/env bash
# Builds Debian's lz4 source package as it is and under `fpcc run`, and checks both sets of packages.
#   examples/debian/run.sh [WORK-DIRECTORY]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=examples/common.sh
source "$here/../common.sh"

need_packages build-essential debhelper
use_fpcc
work=${1:-$FPCC_ROOT/build/debian}
mkdir -p "$work"
cd "$work"
rm -rf stock rebuilt
mkdir stock
"$here/source.sh" lz4 stock/lz4
cp -a stock rebuilt

# lz4's own tests run for many minutes.
DEB_BUILD_OPTIONS="nocheck parallel=$(nproc)"
export DEB_BUILD_OPTIONS
build=(dpkg-buildpackage --build=any --no-sign --build-profiles=nocheck)

heading "As Debian builds it"
(cd stock/lz4 && quietly "${build[@]}")
expect_status 1 fpcc check stock/liblz4-1_*.deb stock/liblz4-dev_*.deb stock/lz4_*.deb

heading "Under fpcc run"
(cd rebuilt/lz4 && quietly fpcc run --require-compiles -o ../summary "${build[@]}")
cat rebuilt/summary
expect_status 0 fpcc check rebuilt/liblz4-1_*.deb rebuilt/liblz4-dev_*.deb rebuilt/lz4_*.deb

heading "Looking for traces of fpcc"
for package in rebuilt/*.deb; do dpkg-deb --raw-extract "$package" "${package%.deb}.files"; done
"$here/../no_traces.sh" rebuilt/*.files rebuilt/*.buildinfo
