"""install.sh, the wheel and the .deb, each made from a copy of the checkout and used after that copy is gone."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from harness import BUILD, ROOT, need, run, write

DEMO = ROOT / "examples" / "demo"
SOURCES = ("CMakeLists.txt", "LICENSE", "install.sh", "pyproject.toml", "shims", "wrapper")
SYSTEM_PYTHON = "/usr/bin/python3"


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """Every build is two folders below the sources, so that all of them share one set of objects in ccache."""
    need("ccache", "cmake", "g++")
    monkeypatch.setenv("PATH", ":".join(d for d in os.environ["PATH"].split(":") if not Path(d, "fpcc").exists()))
    monkeypatch.setenv("CC", "cc")
    # Optimising would take half of these tests' time, and they are about where the files go.
    launcher = write(tmp_path / "unoptimised", '#!/bin/sh\nexec ccache "$@" -O0\n')
    launcher.chmod(0o755)
    monkeypatch.setenv("CMAKE_C_COMPILER_LAUNCHER", str(launcher.absolute()))
    monkeypatch.setenv("CCACHE_DIR", str(BUILD / "release-ccache"))
    monkeypatch.setenv("CCACHE_BASEDIR", str(tmp_path))
    monkeypatch.setenv("SKBUILD_BUILD_DIR", "build/wheel")
    copy = tmp_path / "checkout"
    copy.mkdir()
    run("cp", "-a", *SOURCES, copy, cwd=ROOT)
    return copy


def tree(directory):
    return sorted(str(path.relative_to(directory)) for path in Path(directory).rglob("*"))


def assert_whole_install(prefix):
    """Builds, checks and samples a C and C++ extension with nothing but this install."""
    for name in ("man/man1/fpcc.1", "man/man1/fpcc-check.1", "man/man5/fpcc.ini.5", "bash-completion/completions/fpcc"):
        assert (prefix / "share" / name).stat().st_size
    env = {"PATH": f"{prefix / 'bin'}:{os.environ['PATH']}"}
    includes = run(f"{SYSTEM_PYTHON}-config", "--includes").stdout.split()
    run("fpcc", "-O2", "-fPIC", *includes, "-c", DEMO / "module.c", DEMO / "queens.c", env=env)
    run("fpc++", "-O2", "-fPIC", "-shared", DEMO / "median.cpp", "module.o", "queens.o", "-o", "fpdemo.so", env=env)
    assert "Fortran" in run("fpfortran", "--version", env=env).stdout
    run("fpcc", "check", "fpdemo.so", env=env)
    workload = (SYSTEM_PYTHON, "-S", "-c", "import fpdemo; fpdemo.work(0.7)")
    run("fpcc", "sample", "--min", "90", "--folded", "stacks", "--", *workload, env=env)
    assert "place_queens;place_queens" in Path("stacks").read_text()
    assert "worker;random_median" in Path("stacks").read_text()
    run("fpcc", "run", "--require-compiles", "cc", "-O2", "-c", DEMO / "queens.c", "-o", "wrapped.o", env=env)
    run("fpcc", "check", "wrapped.o", env=env)

    for command in ("rebuild", "exec"):
        assert (prefix / f"share/man/man1/fpcc-{command}.1").stat().st_size
    run(SYSTEM_PYTHON, "-m", "venv", "--without-pip", "bare")
    plan = run("fpcc", "rebuild", "--plan", "--json", "--python", "bare", env=env).stdout
    assert json.loads(plan)["steps"] == []
    assert run("fpcc", "exec", "echo", "ran", env=env).stdout == "ran\n"
    # Stripping or relocating it must have left a module that the loader takes.
    assert run("true", env={"LD_AUDIT": prefix / "libexec/fpcc/fpcc-overlay.so"}).stderr == ""


def test_install_move_and_uninstall(checkout, tmp_path):
    prefix = tmp_path / "a prefix"
    write(prefix / "bin" / "other", "someone else's")
    (prefix / "share" / "man").mkdir(parents=True)
    prefix_before, checkout_before = tree(prefix), tree(checkout)

    said = run(checkout / "install.sh", "--prefix", "a prefix", env={"TMPDIR": checkout}).stderr
    assert f"{prefix}/bin is not on your PATH" in said
    assert tree(checkout) == checkout_before

    moved = prefix.rename(tmp_path / "moved")
    hidden = checkout.rename(tmp_path / "hidden")
    assert_whole_install(moved)

    write(moved / "share/man/man5/mine.5", "added later")
    run(hidden / "install.sh", "--uninstall", f"--prefix={moved}")
    assert tree(moved) == sorted([*prefix_before, "share/man/man5", "share/man/man5/mine.5"])
    assert "nothing to remove" in run(hidden / "install.sh", "--uninstall", "--prefix", moved, status=1).stderr


def test_upgrade_drops_old_files_and_uninstall_drops_a_prefix_it_made(checkout, tmp_path):
    prefix = tmp_path / "new"
    install = (checkout / "install.sh", "--prefix", prefix, "--build-dir", checkout / "build/release")
    run(*install, umask=0o077)
    assert (prefix / "bin/fpcc").stat().st_mode & 0o777 == 0o755
    installed = tree(prefix)

    write(prefix / "libexec/fpcc/dropped", "from an older version")
    outside = write(tmp_path / "outside", "not ours")
    with open(prefix / "libexec/fpcc/installed-files", "a") as manifest:
        manifest.write("libexec/fpcc/dropped\n../outside\n")
    assert "PATH" not in run(*install, env={"PATH": f"{prefix}/bin:{os.environ['PATH']}"}).stderr
    assert tree(prefix) == installed
    assert outside.exists()

    run(*install, "--uninstall")
    assert not prefix.exists()


def test_deb(checkout, tmp_path):
    need("cpack", "dpkg-deb", "dpkg-shlibdeps", "file")
    run("cmake", "-S", checkout, "-B", checkout / "build/release")
    run("cpack", "--config", checkout / "build/release/CPackConfig.cmake", env={"MAKEFLAGS": "-j2"})
    shutil.rmtree(checkout)
    (deb,) = tmp_path.glob("fpcc_*.deb")
    depends = run("dpkg-deb", "--field", deb, "Depends").stdout
    for library in ("libelf", "libdw", "libarchive", "libjansson", "libzydis", "libzstd", "libnettle"):
        assert library in depends
    run("dpkg-deb", "--extract", deb, "root")
    assert os.listdir("root") == ["usr"]
    assert_whole_install(tmp_path / "root/usr")


def test_pip_install_from_a_directory(checkout, tmp_path):
    venv = tmp_path / "venv"
    run(SYSTEM_PYTHON, "-m", "venv", venv)
    before = {path for path in venv.rglob("*") if path.is_file() and path.suffix != ".pyc"}
    run(venv / "bin/pip", "install", ".", cwd=checkout)
    shutil.rmtree(checkout)
    for name in ("fpcc", "fpc++", "fpfortran"):
        assert (venv / "bin" / name).read_bytes()[:4] == b"\x7fELF"
    assert_whole_install(venv)

    listed = json.loads(run(venv / "bin/pip", "list", "--format=json").stdout)
    (version,) = (entry["version"] for entry in listed if entry["name"] == "fpcc")
    assert run(venv / "bin/fpcc", "version").stdout == f"fpcc {version}\n"
    run(venv / "bin/pip", "uninstall", "--yes", "fpcc")
    assert {path for path in venv.rglob("*") if path.is_file() and path.suffix != ".pyc"} == before


def test_wheel_from_git_with_and_without_its_libraries(checkout, tmp_path):
    need("git", "patchelf", "uv")
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for words in (("init",), ("add", "."), ("commit", "-m", "All")):
        run("git", *identity, *words, cwd=checkout)
    venv = tmp_path / "venv"
    run("uv", "venv", "--seed", "--python", SYSTEM_PYTHON, venv)
    run(venv / "bin/pip", "wheel", f"git+file://{checkout}", env={"TMPDIR": tmp_path})
    shutil.rmtree(checkout)
    (wheel,) = tmp_path.glob("fpcc-*-py3-none-linux_*.whl")
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if name.endswith(".py")]
    run("uv", "pip", "install", "--python", venv, "--link-mode=copy", wheel)
    assert_whole_install(venv)

    absent = ("libabsent-one.so.1", "libabsent-two.so.2")
    for library in absent:
        run("patchelf", "--add-needed", library, venv / "libexec/fpcc/fpcc-cli")
    run(venv / "bin/fpcc", "-c", DEMO / "queens.c")
    said = run(venv / "bin/fpcc", "check", "queens.o", status=2).stderr
    assert all(library in said for library in absent)
