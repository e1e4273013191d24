#!/usr/bin/env bash
# Makes a wheel and a tarball that need nothing but Linux, in build/dist. It runs on Debian.
#   wrapper/packaging/release.sh
set -euo pipefail
# shellcheck source=examples/common.sh
source "$(dirname "$0")/../../examples/common.sh"

work=$FPCC_ROOT/build/static
dist=$FPCC_ROOT/build/dist
# Debian's packages of all that is linked in. Their static libraries serve, and their licences go along.
bundled=(libc6-dev libelf-dev libdw-dev libarchive-dev libjansson-dev nettle-dev libyaml-dev libinih-dev libacl1-dev
    liblz4-dev libbz2-dev liblzma-dev libzstd-dev zlib1g-dev libzydis-dev libzycore-dev)

install_build_dependencies
need_packages g++ dpkg-dev python3-venv
mkdir -p "$work/lib" "$dist"
cd "$work"

# Only libarchive needs these two, so they are unpacked here and not installed.
for package in libacl1-dev liblz4-dev; do
    [ ! -d "$package" ] || continue
    quietly apt-get download "$package"
    dpkg-deb --extract "$package"_*.deb "$package"
    cp "$package"/usr/lib/*/*.a lib/
done
# Debian has no static Zydis.
if [ ! -f lib/libZydis.a ]; then
    rm -rf zydis
    "$FPCC_ROOT/examples/debian/source.sh" zydis zydis
    quietly cmake -S zydis -B zydis/build -DCMAKE_BUILD_TYPE=Release -DZYAN_SYSTEM_ZYCORE=ON
    quietly cmake --build zydis/build --target Zydis -j "$(nproc)"
    cp zydis/build/libZydis.a lib/
fi
[ -x venv/bin/wheel ] || { python3 -m venv venv && quietly venv/bin/pip install wheel; }

say "Building fpcc"
rm -rf plain unpacked
LIBRARY_PATH=$work/lib quietly venv/bin/pip wheel --no-deps --wheel-dir plain "$FPCC_ROOT" \
    -C cmake.define.FPCC_STATIC=ON -C build-dir="$work/fpcc" -C install.strip=true
quietly venv/bin/wheel unpack --dest unpacked plain/*.whl
tree=$(echo unpacked/*) name=${tree#*/}
licences=$tree/$name.data/data/share/doc/fpcc/bundled
mkdir -p "$licences"
for package in "${bundled[@]}" "libstdc++6"; do
    # Some packages point to the notice of their library's, which is installed.
    notice=/usr/share/doc/$package/copyright
    [ -f "$notice" ] || notice=$(echo "$package"/usr/share/doc/*/copyright)
    [ -f "$notice" ] || notice=/usr/share/doc/${package/%-dev/-1}/copyright
    cp "$notice" "$licences/${package%-dev}"
done
cp /usr/share/common-licenses/{GPL-2,GPL-3,LGPL-2.1,LGPL-3,Apache-2.0} "$licences/"
dpkg-query -W -f '${source:Package} ${source:Version}\n' "${bundled[@]}" 2>/dev/null | sort -u >"$licences/VERSIONS" || true

# Nothing in it asks for a glibc, so the tag is the oldest that installers on every architecture know.
rm -f "$dist"/fpcc-* plain/*
quietly venv/bin/wheel pack --dest-dir plain "$tree"
quietly venv/bin/wheel tags --remove --platform-tag "manylinux_2_17_$(uname -m).manylinux2014_$(uname -m)" plain/*.whl
mv plain/*.whl "$dist/"

mv "$tree/$name.data/data" "plain/$name"
mv "$tree/$name.data/scripts" "plain/$name/bin"
for link in fpc++ fpfortran; do ln -sf fpcc "plain/$name/bin/$link"; done
tar -C plain --owner=0 --group=0 -czf "$dist/$name-linux-$(uname -m).tar.gz" "$name"
ls -l "$dist"
