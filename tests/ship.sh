#!/usr/bin/env bash
# Tries what wrapper/packaging/release.sh has made on bare Debian roots. It needs root, and takes a few minutes a suite.
#   tests/ship.sh [SUITE...]     default: bookworm trixie
set -euo pipefail
# shellcheck source=tests/roots.sh
source "$(dirname "$0")/roots.sh"
[ $# -gt 0 ] || set -- bookworm trixie
[ -d "$FPCC_ROOT/build/dist" ] || "$FPCC_ROOT/wrapper/packaging/release.sh"

for suite; do
    heading "$suite"
    make_root "$suite"
    rm -rf "$root/dist" "$root/venv"
    cp -r "$FPCC_ROOT/build/dist" "$root/dist"
    echo 'import zlib
for _ in range(40): zlib.compress(bytes(range(256)) * 40000, 9)' >"$root/job.py"
    # shellcheck disable=SC2016 # for the shell in the root
    inside "$root" '
        exits() { local wanted=$1 status=0; shift; "$@" >/tmp/said 2>&1 || status=$?; [ $status = $wanted ] || { cat /tmp/said; false; }; }
        python3 -m venv /venv
        pip install -q --no-index /dist/*.whl
        exits 1 fpcc check /usr/lib/*/libz.so.1; grep -q deflate /tmp/said
        exits 1 fpcc check /dist/*.whl --json; grep -q fpcc-cli /tmp/said
        exits 1 fpcc sample -- python /job.py; grep -q libz /tmp/said
        exits 1 fpcc doctor; grep -q "sysconfig claims" /tmp/said
        exits 0 fpcc exec python /job.py
        tar -C /tmp -xzf /dist/*.tar.gz
        exits 0 /tmp/fpcc-*/bin/fpcc version'
done

heading "Through uvx and pipx"
tools=$FPCC_ROOT/build/roots/tools
python3 -m venv "$tools"
quietly "$tools/bin/pip" install uv pipx
"$tools/bin/uvx" --no-cache --from "$FPCC_ROOT"/build/dist/*.whl fpcc version
PIPX_HOME=$tools/pipx "$tools/bin/pipx" run --no-cache --spec "$FPCC_ROOT"/build/dist/*.whl fpcc version
