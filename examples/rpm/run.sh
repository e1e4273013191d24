#!/usr/bin/env bash
# Builds words.spec as it is and under `fpcc run`, and checks both packages.
#   examples/rpm/run.sh [WORK-DIRECTORY]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=examples/common.sh
source "$here/../common.sh"

need_packages gcc libc6-dev rpm cpio
use_fpcc
work=${1:-$FPCC_ROOT/build/rpm}
mkdir -p "$work"
cd "$work"
rm -rf stock rebuilt
build=(rpmbuild -bb --quiet --define "_sourcedir $here" "$here/words.spec")

heading "As it is"
"${build[@]}" --define "_topdir $PWD/stock"
expect_status 1 fpcc check stock/RPMS/*/words-1.0-1.*.rpm

heading "Under fpcc run"
fpcc run --require-compiles "${build[@]}" --define "_topdir $PWD/rebuilt"
expect_status 0 fpcc check rebuilt/RPMS/*/words-1.0-1.*.rpm

heading "Looking for traces of fpcc"
mkdir rebuilt/files
for package in rebuilt/RPMS/*/*.rpm; do
    rpm --query --package --xml "$package" >>rebuilt/files/headers.xml
    rpm2cpio "$package" | cpio --quiet --extract --make-directories --directory rebuilt/files
done
"$here/../no_traces.sh" rebuilt/files
