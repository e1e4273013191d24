"""conda-build and rattler-build under `fpcc run`, with the system's compiler drivers in a tiny local channel."""

# ruff: noqa: F811
import os
import shutil
from pathlib import Path

import pytest
from conda_channel import BIN, HOST, SUBDIR, channel  # noqa: F401
from harness import FPCC, run, verdicts, write
from running import CALLER_C, CALLER_CXX, CALLER_FORTRAN, CALLER_RUST, CARGO_TOML, script, summary

BUILD_SCRIPT = """
mkdir -p $PREFIX/lib $PREFIX/bin $PREFIX/share
$CC $CFLAGS -flto -c a.c
$CXX $CFLAGS -c b.cc
$FC $CFLAGS -c c.f90
clang++ $CFLAGS -x c -Dcaller=clang_caller -Dhook=clang_hook -c a.c -o d.o
$CC $CFLAGS -flto -shared a.o b.o c.o d.o -o $PREFIX/lib/libtiny.so
/usr/bin/cargo build --release --offline
cp target/release/small $PREFIX/bin
{
    echo $CC $CXX $FC $RUSTC $BASH
    type -P $CC $CXX clang++ rustc bash dirname
    $CC -print-search-dirs
    $FC -v
    clang++ -### d.o
    clang-cpp $CFLAGS -P a.c
} 2>&1 | sed "s|${SRC_DIR%/work}|BUILD|g; s|$PREFIX|PREFIX|g" > $PREFIX/share/recorded
"""
RECIPE = """
package: {name: tiny, version: "1"}
source: {path: ../source}
requirements: {build: [toolchain], host: [nothing]}
"""
SPLIT_RECIPE = """
package: {name: split, version: "1"}
source: {path: ../source}
outputs:
  - name: tiny
    script: part.sh
    requirements: {build: [toolchain], host: [nothing]}
"""
FUNCTIONS = ("caller", "cxx_caller", "fortran_caller_", "clang_caller", "main")


@pytest.fixture
def commands(channel, tmp_path, monkeypatch):
    """Writes a recipe for each tool, and gives the commands that build it."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CONDA_PKGS_DIRS", str(tmp_path / "cache"))
    monkeypatch.setenv("RATTLER_CACHE_DIR", str(tmp_path / "cache"))
    Path("home").mkdir()
    write("source/a.c", "#ifndef CONDAS_FLAG\n#error\n#endif" + CALLER_C)
    write("source/b.cc", CALLER_CXX)
    write("source/c.f90", CALLER_FORTRAN)
    write("source/Cargo.toml", CARGO_TOML)
    write("source/src/main.rs", CALLER_RUST)
    write("conda/meta.yaml", RECIPE)
    write("rattler/recipe.yaml", RECIPE)
    for folder in ("conda", "rattler"):
        write(f"{folder}/build.sh", BUILD_SCRIPT)
    options = ["-c", channel, "--package-format"]
    return {
        "conda-build": ["conda", "--override-channels", "--no-test", "--croot", "out", *options, "tar.bz2"],
        "rattler-build": ["build", "-r", "rattler", "--output-dir", "out", *options, "tar-bz2:1"],
    }


def take_package():
    """Unpacks what was built, and returns the content of each file."""
    (package,) = Path("out", SUBDIR).glob("tiny-*.tar.bz2")
    shutil.rmtree("unpacked", ignore_errors=True)
    Path("unpacked").mkdir()
    run("tar", "-xf", package, "-C", "unpacked")
    shutil.rmtree("out")
    return {
        str(path.relative_to("unpacked")): path.read_bytes() for path in Path("unpacked").rglob("*") if path.is_file()
    }


def own_verdicts():
    found = verdicts("unpacked/lib/libtiny.so", "unpacked/bin/small", "--allow", "*:*")
    return {found[name] for name in FUNCTIONS}


@pytest.mark.parametrize("tool", ["conda-build", "rattler-build"])
def test_the_package_gains_frame_pointers_and_nothing_else(tool, commands):
    report = summary(BIN / tool, *commands[tool])
    wrapped = take_package()
    assert report["languages"] == {"c": 2, "c++": 1, "fortran": 1, "rust": 1}
    assert report["with_frame_pointers"] == 5
    assert own_verdicts() == {"framed"}
    for ours in (FPCC.parent, os.environ["XDG_DATA_HOME"], "fpcc-run-", ".real"):
        assert not [name for name, content in wrapped.items() if os.fsencode(ours) in content]

    # From the same package cache, whose files the first build had hard links to.
    run(BIN / tool, *commands[tool])
    plain = take_package()
    assert own_verdicts() == {"frameless"}
    assert wrapped.keys() == plain.keys()
    assert b"BUILD/" in plain["share/recorded"]
    assert wrapped["share/recorded"].decode() == plain["share/recorded"].decode()


def test_a_script_that_activates_conda_builds_an_output_by_its_own_script(commands):
    write("conda/meta.yaml", SPLIT_RECIPE)
    Path("conda/build.sh").rename("conda/part.sh")
    release = script("release", f'. "{BIN}/../etc/profile.d/conda.sh" && conda activate base && conda build "$@"')
    assert summary(release, *commands["conda-build"])["with_frame_pointers"] == 5
    take_package()
    assert own_verdicts() == {"framed"}


def test_a_recipe_may_still_call_fpcc_itself(commands):
    write("rattler/build.sh", 'eval "$(fpcc env)"' + BUILD_SCRIPT)
    assert summary(BIN / "rattler-build", *commands["rattler-build"])["with_frame_pointers"] == 5
    assert b"fpcc/conda" not in take_package()["share/recorded"]
    assert own_verdicts() == {"framed"}


def test_the_runs_settings_get_through_the_cleared_environment(commands):
    write("fpcc.ini", "[build]\nskip = b.cc\n")
    summary(BIN / "rattler-build", *commands["rattler-build"])
    take_package()
    found = verdicts("unpacked/lib/libtiny.so", "--allow", "*:*")
    assert (found["caller"], found["cxx_caller"]) == ("framed", "frameless")


def test_fpcc_env_reaches_the_build_too(commands):
    run("sh", "-c", 'eval "$(fpcc env)"; "$@"', "sh", BIN / "rattler-build", *commands["rattler-build"])
    take_package()
    assert own_verdicts() == {"framed"}


def test_the_active_python_is_not_blamed_for_a_build_against_another(commands):
    write("rattler/build.sh", "mkdir -p $PREFIX/include/python3.9; $CC $CFLAGS -I$PREFIX/include/python3.9 -c a.c")
    report = summary(BIN / "rattler-build", *commands["rattler-build"])
    assert (report["compiles"], report["uses_python"], report["pythons"]) == (1, True, [])


def test_a_merged_environment_is_left_alone_and_the_advice_reaches_it(commands):
    write("rattler/recipe.yaml", RECIPE + "build: {merge_build_and_host_envs: true}\n")
    compile_only = "mkdir -p $PREFIX/share; $CC $CFLAGS -c a.c -o $PREFIX/share/a.o"
    write("rattler/build.sh", compile_only)
    command = [BIN / "rattler-build", *commands["rattler-build"]]
    (advice,) = summary(*command)["advice"]
    assert not [name for name in take_package() if name.startswith("bin/")]
    write("rattler/build.sh", f"{advice.split('with: ')[1]}\n{compile_only}")
    assert summary(*command)["with_frame_pointers"] == 1


def test_other_builds_find_the_real_bash_and_dirname():
    Path("build_env/conda-meta").mkdir(parents=True)
    Path("project").mkdir()
    ask = ["sh", "-c", "command -v bash; command -v dirname"]
    assert run("fpcc", "run", *ask, cwd="project").stdout == run(*ask).stdout
