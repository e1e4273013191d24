# shellcheck shell=bash
# Set-up that the example scripts and tests/setup source. It also brings in say, fail, have, quietly and
# install_build_dependencies.

FPCC_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=wrapper/packaging/setup.sh
source "$FPCC_ROOT/wrapper/packaging/setup.sh"

heading() { printf '\n== %s\n' "$*"; }

# show COMMAND...: prints a command as a user would type it, and runs it.
show() {
    printf '$ %s\n' "$*"
    env "$@"
}

# expect_status STATUS COMMAND...: shows a command, and ends the script unless it exits that way.
expect_status() {
    local wanted=$1 status=0
    shift
    show "$@" || status=$?
    [ "$status" = "$wanted" ] || fail "expected status $wanted, got $status: $*"
}

# need_packages PACKAGE...: installs the Debian packages that are missing. Other systems only get the list.
need_packages() {
    if ! have dpkg-query || ! have apt-get; then
        say "This needs what Debian calls: $*"
        return
    fi
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] || install_packages apt-get "${missing[*]}"
}

# Leaves fpcc on PATH: the one that is there, else one built from this checkout.
use_fpcc() {
    if ! have fpcc; then
        build_release "$FPCC_ROOT" "$FPCC_ROOT/build/release"
        export PATH=$FPCC_ROOT/build/release/bin:$PATH
    fi
    say "Using $(fpcc version) at $(command -v fpcc)"
}

# conda_environment DIRECTORY SPEC...: makes it from conda-forge unless it exists. False without micromamba.
conda_environment() {
    local directory=$1
    shift
    [ ! -s "$directory/conda-meta/history" ] || return 0
    have micromamba || return
    say "Fetching $* from conda-forge"
    quietly micromamba create --yes --prefix "$directory" --channel conda-forge "$@" || fail "could not fetch $*"
}

# Prints the path of a Python 3.15: $PYTHON, else the one on PATH, else conda-forge's. False if there is none.
find_python315() {
    local python fetched=${FPCC_TEST_TOOLS:-$FPCC_ROOT/build/tools}/python3.15
    for python in "${PYTHON:-}" python3.15 python3; do
        if "$python" -c 'import sys; sys.exit(sys.version_info[:2] != (3, 15))' 2>/dev/null; then
            command -v "$python"
            return
        fi
    done
    conda_environment "$fetched" python=3.15 pip && echo "$fetched/bin/python"
}

# The same, for scripts that cannot go on without one: python=$(need_python315)
need_python315() {
    find_python315 || fail "this needs Python 3.15: put python3.15 or micromamba on PATH, or set PYTHON"
}
