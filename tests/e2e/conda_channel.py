"""A tiny local conda channel, whose toolchain is the system's compiler drivers."""

import hashlib
import io
import json
import platform
import tarfile
from pathlib import Path

import pytest
from harness import TOOLS, need, write

BIN = TOOLS / "conda-build" / "bin"
SUBDIR = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}[platform.machine()]
HOST = f"{platform.machine()}-conda-linux-gnu"
DRIVERS = {f"{HOST}-gcc": "gcc", f"{HOST}-c++": "g++", f"{HOST}-gfortran": "gfortran", "clang-19": "clang-19"}
LINKS = {f"{HOST}-cc": f"{HOST}-gcc", "clang++": "clang-19", "clang-cpp": "clang-19"}

# conda-forge's scripts give some compilers by name and others by path.
ACTIVATION = f"""
export CC={HOST}-cc CXX={HOST}-c++ FC=$CONDA_PREFIX/bin/{HOST}-gfortran RUSTC=$CONDA_PREFIX/bin/rustc
export CFLAGS="-O2 -fPIC -DCONDAS_FLAG"
# A driver finds the rest of its compiler from where it lies.
mkdir -p $CONDA_PREFIX/lib && ln -sf /usr/lib/gcc /usr/lib/rustlib $CONDA_PREFIX/lib
"""


def add_package(folder, name, files, links, recipe=None):
    """Returns the package's row in the channel's index."""
    index = {"name": name, "version": "1", "build": "0", "build_number": 0, "depends": [], "subdir": SUBDIR}
    paths = [
        {"_path": path, "path_type": "hardlink", "size_in_bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}
        for path, data in files.items()
    ]
    paths += [{"_path": path, "path_type": "softlink"} for path in links]
    info = {"info/index.json": index, "info/paths.json": {"paths_version": 1, "paths": paths}}
    files = {**{f"info/recipe/{path}": text.encode() for path, text in (recipe or {}).items()}, **files}
    archive = folder / f"{name}-1-0.tar.bz2"
    with tarfile.open(archive, "w:bz2", compresslevel=1) as tar:
        for path, content in {**{path: json.dumps(value).encode() for path, value in info.items()}, **files}.items():
            member = tarfile.TarInfo(path)
            member.size, member.mode = len(content), 0o755
            tar.addfile(member, io.BytesIO(content))
        for path, target in links.items():
            member = tarfile.TarInfo(path)
            member.type, member.linkname = tarfile.SYMTYPE, target
            tar.addfile(member)
    content = archive.read_bytes()
    return {archive.name: {**index, "size": len(content), "sha256": hashlib.sha256(content).hexdigest()}}


@pytest.fixture(scope="module")
def channel(tmp_path_factory):
    if not (BIN / "conda-build").exists():
        pytest.skip("no conda-build: tests/setup installs it where micromamba is on PATH")
    drivers = {name: f"/usr/bin/{program}" for name, program in {**DRIVERS, "rustc": "rustc"}.items()}
    need("/usr/bin/cargo", *drivers.values())
    files = {f"bin/{name}": Path(path).read_bytes() for name, path in drivers.items()}
    files["etc/conda/activate.d/toolchain.sh"] = ACTIVATION.encode()
    links = {f"bin/{name}": target for name, target in LINKS.items()}
    root = tmp_path_factory.mktemp("channel")
    write(root / "noarch/repodata.json", '{"packages": {}}')
    (root / SUBDIR).mkdir()
    packages = add_package(root / SUBDIR, "toolchain", files, links)
    packages |= add_package(root / SUBDIR, "nothing", {"share/nothing": b""}, {})
    write(root / SUBDIR / "repodata.json", json.dumps({"info": {"subdir": SUBDIR}, "packages": packages}))
    return root.as_uri()
