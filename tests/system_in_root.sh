#!/usr/bin/env bash
# Runs examples/system on another Debian, in a root that at first has neither fpcc nor a compiler. It needs root.
#   tests/system_in_root.sh [SUITE]     default: trixie
set -euo pipefail
# shellcheck source=tests/roots.sh
source "$(dirname "$0")/roots.sh"

make_root "${1:-trixie}"
# A root of its own, since tests/ship.sh needs that one bare.
[ -d "$root-system" ] || { cp -a "$root" "$root.copy" && mv "$root.copy" "$root-system"; }
root=$root-system
mkdir -p "$root/fpcc"
find "$root/fpcc" -mindepth 1 -maxdepth 1 ! -name build -exec rm -rf {} +
git -C "$FPCC_ROOT" ls-files -z | tar -C "$FPCC_ROOT" --null -T - -c | tar -C "$root/fpcc" -x
inside "$root" /fpcc/examples/system/run.sh
