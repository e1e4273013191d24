#!/bin/sh
# Builds and installs fpcc, or removes it again. docs/installing.md describes it.
set -eu
source_dir=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
# shellcheck source=wrapper/packaging/setup.sh
. "$source_dir/wrapper/packaging/setup.sh"

USAGE='Usage: ./install.sh [--prefix DIR] [--build-dir DIR] [--uninstall | --dependencies]

  --prefix DIR     where to install (default: /usr/local for root, else ~/.local)
  --build-dir DIR  build there and keep it (default: a temporary directory)
  --uninstall      remove what this script installed under the prefix
  --dependencies   only install what the build needs, as before pip install .'

# One path a line, relative to the prefix so that the tree can be moved. Directories end in a slash, and only those
# that an install made are listed.
MANIFEST=libexec/fpcc/installed-files

usage_error() {
    say "install.sh: $1"
    say "$USAGE"
    exit 2
}

parse_arguments() {
    prefix='' build_dir='' action=install_fpcc
    while [ $# -gt 0 ]; do
        option=$1
        shift
        case $option in
        --prefix=* | --build-dir=*) set -- "${option%%=*}" "${option#*=}" "$@" ;;
        --prefix | --build-dir)
            [ -n "${1:-}" ] || usage_error "$option needs a directory"
            if [ "$option" = --prefix ]; then prefix=$(absolute "$1"); else build_dir=$(absolute "$1"); fi
            shift
            ;;
        --uninstall) action=uninstall_fpcc ;;
        --dependencies) action=install_build_dependencies ;;
        -h | --help) echo "$USAGE" && exit ;;
        *) usage_error "unknown option $option" ;;
        esac
    done
    [ -n "$prefix" ] || prefix=$(default_prefix)
}

# The shell leaves the tilde of --prefix=~/x alone.
absolute() {
    case $1 in
    /) echo / ;;
    /*) printf '%s\n' "${1%/}" ;;
    \~ | \~/*) absolute "$HOME${1#\~}" ;;
    *) absolute "$PWD/${1#./}" ;;
    esac
}

default_prefix() {
    if [ "$(id -u)" = 0 ]; then echo /usr/local; else echo "${HOME:?is not set, so give --prefix}/.local"; fi
}

require_writable_prefix() {
    nearest=$prefix
    while [ ! -e "$nearest" ]; do nearest=$(dirname "$nearest"); done
    [ -d "$nearest" ] || fail "$nearest is not a directory"
    [ -w "$nearest" ] || fail "cannot write to $nearest: run this as root, or choose another --prefix"
}

# Removes the manifest's files, then those of its directories that hold nothing else.
remove_listed() {
    sort -r "$prefix/$MANIFEST" | while IFS= read -r entry; do
        case /$entry in
        */../*) say "Ignoring $entry in the manifest: it is outside the prefix" ;;
        /./) ;;
        */) rmdir "$prefix/$entry" 2>/dev/null || true ;;
        *) rm -f "$prefix/$entry" ;;
        esac
    done
}

# plan_manifest STAGE: prints what copying that tree adds, and the directories that an earlier install made.
plan_manifest() {
    {
        [ ! -f "$prefix/$MANIFEST" ] || grep '/$' "$prefix/$MANIFEST" || true
        [ -d "$prefix" ] || echo ./
        (cd "$1" && find . -mindepth 1) | while IFS= read -r found; do
            entry=${found#./}
            if [ ! -d "$1/$entry" ]; then echo "$entry"; elif [ ! -d "$prefix/$entry" ]; then echo "$entry/"; fi
        done
        echo "$MANIFEST"
    } | sort -u
}

# The manifest goes first, so that --uninstall also clears an install that failed halfway.
copy_tree() {
    manifest=$(plan_manifest "$1")
    [ ! -f "$prefix/$MANIFEST" ] || remove_listed
    mkdir -p "$prefix/${MANIFEST%/*}"
    echo "$manifest" >"$prefix/$MANIFEST"
    (cd "$1" && find . ! -type d) | while IFS= read -r entry; do
        mkdir -p "$prefix/${entry%/*}"
        rm -f "$prefix/$entry"
        cp -P "$1/$entry" "$prefix/$entry"
    done
}

advise_on_path() {
    found=$(command -v fpcc) || found=''
    [ -z "$found" ] || [ "$(realpath "$found")" != "$(realpath "$prefix/bin/fpcc")" ] || return 0
    case :$PATH: in
    *:"$prefix/bin":*) say "$found comes before it on your PATH. To use the new one:" ;;
    *) say "$prefix/bin is not on your PATH. Add this to your shell's profile:" ;;
    esac
    say "  export PATH=\"$(printf '%s' "$prefix" | sed 's/["$`\\]/\\&/g')/bin:\$PATH\""
}

install_fpcc() {
    require_writable_prefix
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    trap 'exit 130' INT TERM HUP
    build_release "$source_dir" "${build_dir:-$work/build}"
    umask 022
    quietly env -u DESTDIR cmake --install "${build_dir:-$work/build}" --prefix "$work/stage"
    copy_tree "$work/stage"
    say "Installed $("$prefix/bin/fpcc" version) in $prefix"
    advise_on_path
    say "Next: fpcc doctor"
}

uninstall_fpcc() {
    [ -f "$prefix/$MANIFEST" ] || fail "nothing to remove: install.sh did not install fpcc in $prefix"
    require_writable_prefix
    made_prefix=$(grep -cxF ./ "$prefix/$MANIFEST") || true
    remove_listed
    [ "$made_prefix" = 0 ] || rmdir "$prefix" 2>/dev/null || true
    say "Removed fpcc from $prefix"
}

parse_arguments "$@"
"$action"
