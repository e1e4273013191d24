# shellcheck shell=sh
# System packages and the release build. install.sh and examples/common.sh source this; it is POSIX sh.
# Messages go to standard error, so that callers can capture results.

say() { printf '%s\n' "$*" >&2; }

fail() {
    say "${0##*/}: $*"
    exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

# quietly COMMAND...: shows a command's output only if it fails.
quietly() {
    quiet_output=$("$@" 2>&1) && return
    say "$quiet_output"
    return 1
}

# What fpcc and its build need: how to tell that it is there, then its packages in the order of PACKAGE_MANAGERS.
# Encoder.h tells Zydis 4 from Zydis 3.
PACKAGE_MANAGERS='apt-get dnf zypper pacman'
BUILD_DEPENDENCIES='
header:linux/perf_event.h  gcc,libc6-dev   gcc,glibc-devel        gcc,glibc-devel    gcc
program:cmake              cmake           cmake                  cmake              cmake
program:make               make            make                   make               make
program:awk                mawk            gawk                   gawk               gawk
program:pkg-config         pkg-config      pkgconf-pkg-config     pkg-config         pkgconf
program:patchelf           patchelf        patchelf               patchelf           patchelf
module:inih                libinih-dev     inih-devel             libinih-devel      libinih
module:libelf              libelf-dev      elfutils-libelf-devel  libelf-devel       libelf
module:libdw               libdw-dev       elfutils-devel         libdw-devel        libelf
module:libarchive          libarchive-dev  libarchive-devel       libarchive-devel   libarchive
module:jansson             libjansson-dev  jansson-devel          libjansson-devel   jansson
module:zlib                zlib1g-dev      zlib-devel             zlib-devel         zlib
module:libzstd             libzstd-dev     libzstd-devel          libzstd-devel      zstd
module:liblzma             liblzma-dev     xz-devel               xz-devel           xz
module:nettle              nettle-dev      nettle-devel           libnettle-devel    nettle
module:yaml-0.1            libyaml-dev     libyaml-devel          libyaml-devel      libyaml
header:Zydis/Encoder.h     libzydis-dev    zydis-devel            zydis-devel        zydis
'

# Prints the first of PACKAGE_MANAGERS that this system has.
package_manager() {
    for manager in $PACKAGE_MANAGERS; do
        if have "$manager"; then
            echo "$manager"
            return
        fi
    done
    return 1
}

# install_command MANAGER PACKAGES: prints the command, each step after $3 ("sudo " or nothing).
install_command() {
    case $1 in
    apt-get) echo "${3}apt-get update && ${3}apt-get install -y --no-install-recommends $2" ;;
    dnf) echo "${3}dnf install -y $2" ;;
    zypper) echo "${3}zypper --non-interactive install $2" ;;
    pacman) echo "${3}pacman -S --needed --noconfirm $2" ;;
    esac
}

# Asks for a password only on a terminal and of an administrator: sudo reports anyone else who tries.
may_sudo() {
    have sudo || return
    sudo -n true 2>/dev/null && return
    [ -t 0 ] && id -nG | grep -qwE 'sudo|wheel|admin' && sudo -v
}

# install_packages MANAGER PACKAGES: installs them, or ends the script with the command that would.
install_packages() {
    if [ "$(id -u)" = 0 ]; then as_root=''; else as_root='sudo '; fi
    install=$(install_command "$1" "$2" "$as_root")
    if [ -n "$as_root" ]; then
        say "These packages are missing: $2"
        may_sudo || fail "installing them takes root. Run this, then try again:
  $install"
    fi
    say "Running: $install"
    DEBIAN_FRONTEND=noninteractive quietly sh -c "$install" </dev/null || fail "could not install $2"
}

is_present() {
    case $1 in
    program:*) have "${1#*:}" ;;
    module:*) pkg-config --exists "${1#*:}" 2>/dev/null ;;
    header:*) echo "#include <${1#*:}>" | ${CC:-cc} -E -x c - >/dev/null 2>&1 ;;
    esac
}

# missing_dependencies MANAGER: prints its packages for what is absent; with "" for a manager, what is absent.
missing_dependencies() {
    echo "$BUILD_DEPENDENCIES" | while read -r probe packages; do
        if [ -z "$probe" ] || is_present "$probe"; then continue; fi
        [ -n "$1" ] || echo "${probe#*:}"
        for manager in $PACKAGE_MANAGERS; do
            [ "$manager" != "$1" ] || echo "${packages%% *}"
            packages=${packages#"${packages%% *}"}
            packages=${packages#"${packages%%[! ]*}"}
        done
    done | tr , '\n' | sort -u | paste -sd ' ' -
}

refuse_musl() {
    ! ldd --version 2>&1 | grep -q '^musl' ||
        fail "building fpcc takes glibc, and this system has musl. Use a release: see docs/installing.md."
}

install_build_dependencies() {
    refuse_musl
    chosen=$(package_manager) || chosen=''
    missing=$(missing_dependencies "$chosen")
    [ -n "$missing" ] || return 0
    [ -n "$chosen" ] || fail "install these with your package manager, then try again: $missing"
    install_packages "$chosen" "$missing"
    missing=$(missing_dependencies '')
    [ -z "$missing" ] || say "Still not found, so this system's version may be too old: $missing"
}

# build_release SOURCE BUILD: configures and builds fpcc; a second call only builds what changed.
build_release() {
    install_build_dependencies
    say "Building fpcc in $2"
    { quietly cmake -S "$1" -B "$2" -DCMAKE_BUILD_TYPE=Release && quietly cmake --build "$2" -j "$(nproc)"; } ||
        fail "the build failed"
}
