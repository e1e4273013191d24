#!/usr/bin/env bash
# Unpacks a Debian source package into DIRECTORY, without root and without changing the system's apt sources.
#   examples/debian/source.sh PACKAGE DIRECTORY [SUITE]     with a suite, only upstream's part of the package there
set -euo pipefail
# shellcheck source=examples/common.sh
source "$(dirname "$0")/../common.sh"
[ $# = 2 ] || [ $# = 3 ] || fail "usage: $0 PACKAGE DIRECTORY [SUITE]"
[ ! -e "$2" ] || fail "$2 exists already"

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$state/lists/partial"

# shellcheck disable=SC2016 # these are apt's variables
entry='deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(REPO_URI) $(RELEASE) $(COMPONENT)'
only=('Origin: Debian')
if [ $# = 3 ]; then entry=${entry/\$(RELEASE)/$3} only+=('Label: Debian'); fi
apt-get indextargets --format "$entry" 'Created-By: Packages' "${only[@]}" | sort -u >"$state/sources.list"
[ -s "$state/sources.list" ] || fail "apt knows no Debian archive; on Debian, run apt-get update first"

private_apt() {
    quietly apt-get -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=- \
        -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state" "$@"
}
private_apt update
if [ $# = 3 ]; then
    (cd "$state" && private_apt source --tar-only "$1")
    mkdir "$2"
    tar -xf "$state"/*.orig.tar.?z* -C "$2" --strip-components=1
else
    (cd "$state" && private_apt source --download-only "$1")
    quietly dpkg-source --no-copy --extract "$state"/*.dsc "$2"
fi
