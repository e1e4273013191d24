# shellcheck shell=bash
# Debian roots under build/roots, for the scripts that try fpcc on other releases. They need root.

# shellcheck source=examples/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../examples/common.sh"

mirror() { # LABEL: where this machine gets that archive
    # shellcheck disable=SC2016 # apt's variable
    apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sort -u | head -n 1
}

# make_root SUITE: sets `root` to a bare system of that suite, with Python. It is kept.
make_root() {
    root=$FPCC_ROOT/build/roots/$1
    [ ! -d "$root" ] || return 0
    need_packages debootstrap
    mkdir -p "$root.new"
    quietly debootstrap --variant=minbase --include=python3-venv "$1" "$root.new" "$(mirror Debian)"
    echo "deb $(mirror Debian-Security) $1-security main" >>"$root.new/etc/apt/sources.list"
    # The way to the mirror, such as a proxy.
    apt-config dump --no-empty Acquire >"$root.new/etc/apt/apt.conf.d/00host"
    mv "$root.new" "$root"
}

# inside ROOT SCRIPT: in a mount namespace of its own, so that nothing stays mounted.
inside() {
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount sh -ec 'mount -t proc proc "$0/proc"
        mount --rbind /sys "$0/sys"; mount --rbind /dev "$0/dev"
        exec chroot "$0" env -i HOME=/root PATH=/venv/bin:/usr/bin:/usr/sbin bash -euxc "$1"' "$@"
}
