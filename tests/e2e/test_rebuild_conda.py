"""`fpcc rebuild` in a conda environment, on packages that conda-build and rattler-build have made."""

# ruff: noqa: F811
import hashlib
import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest
from conda_channel import BIN, SUBDIR, add_package, channel  # noqa: F401
from harness import conda_python, need, run, verdicts, write
from rebuilding import only_step, rebuild, snapshot
from running import CALLER_C

SCRIPT = """
mkdir -p $PREFIX/lib $PREFIX/share
$CC $CFLAGS -shared a.c -DPLACE="\\"$PREFIX/share\\"" -o $PREFIX/lib/libtiny.so
date +%N > $PREFIX/share/tiny.txt
"""
HEAD = 'package: {{name: {}, version: "1"}}\nsource:\n  url: {}\n  sha256: {}\n'
NEEDS = "requirements: {build: [toolchain], host: [nothing]}\n"
OUTPUTS = """outputs:
  - name: tiny
    files:
      - lib/libtiny.so
      - share/tiny.txt
  - name: other
    script: other.sh
"""
PLACE = """import ctypes, sys
print(ctypes.c_char_p.in_dll(ctypes.CDLL(sys.prefix + "/lib/libtiny.so"), "place").value.decode())"""


@pytest.fixture(autouse=True)
def own_caches(in_own_directory, monkeypatch):
    need("micromamba")
    Path("home").mkdir()
    Path("index").mkdir()
    variables = {"HOME": "home", "CONDA_PKGS_DIRS": "cache", "RATTLER_CACHE_DIR": "cache", "PIP_FIND_LINKS": "index"}
    for name, folder in variables.items():
        monkeypatch.setenv(name, str(Path(folder).absolute()))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


def source(more="", name="tiny-1.tar.gz"):
    write("tiny-1/a.c", f"{CALLER_C}const char *place = PLACE;\n{more}")
    with tarfile.open(name, "w:gz") as archive:
        archive.add("tiny-1")
    return Path(name).absolute()


def head(name, archive):
    return HEAD.format(name, archive.as_uri(), hashlib.sha256(archive.read_bytes()).hexdigest())


def environment(packages):
    """The test Python's files, with the packages of a channel installed among them."""
    prefix = Path("env").absolute()
    run("micromamba", "create", "-qy", "-p", prefix, "--override-channels", "-c", packages, "tiny")
    base = conda_python("3.15").parents[1]
    for folder in ("bin", "lib"):
        shutil.copytree(base / folder, prefix / folder, symlinks=True, dirs_exist_ok=True, copy_function=link_or_copy)
    return prefix


def link_or_copy(original, copy):
    try:
        os.link(original, copy)
    except OSError:
        shutil.copy2(original, copy)


def own_files(prefix):
    return [snapshot(prefix / folder) for folder in ("conda-meta", "share")], (prefix / "lib/libtiny.so").read_bytes()


def with_builders():
    return {"PATH": f"{os.environ['PATH']}:{BIN}"}


@pytest.mark.parametrize("builder", ["conda-build", "rattler-build"])
def test_a_package_is_rebuilt_from_its_recipe_and_undone(builder, channel):
    archive = source()
    write("recipe/build.sh", SCRIPT)
    write("recipe/other.sh", f"touch {Path('other-was-built').absolute()}")
    if builder == "conda-build":
        write("recipe/meta.yaml", head("split", archive) + NEEDS + OUTPUTS)
        write("home/.condarc", f"channels: [{channel}]\n")
        run(BIN / builder, "recipe", "--no-test", "--croot", "stock", "--output-folder", "out")
        Path("other-was-built").unlink()
    else:
        write("recipe/recipe.yaml", head("tiny", archive) + NEEDS)
        run(BIN / builder, "build", "-r", "recipe", "-c", channel, "--output-dir", "out")
    prefix = environment(Path("out").absolute().as_uri())
    # Now only the user's index has the source.
    archive.rename("index/tiny-1.tar.gz")
    [cached] = Path("cache").rglob("libtiny.so")
    before, in_cache, listed = own_files(prefix), cached.read_bytes(), run("micromamba", "list", "-p", prefix).stdout
    python, library = prefix / "bin/python", prefix / "lib/libtiny.so"

    assert f"fpcc rebuild --yes --python {prefix} {library}" in run("fpcc", "check", library, status=1).stdout
    [step] = rebuild("--plan", "--python", prefix, "tiny")["steps"]
    assert step["fix"].endswith(f"-c conda-forge {builder}")
    step = only_step("--python", prefix, "--wheelhouse", "wheels", library, env=with_builders())
    assert (step["name"], step["kind"], step["status"], step["differences"]) == ("tiny", "conda", "installed", [])
    assert verdicts(library, status=0)["caller"] == "framed" and run(python, "-c", PLACE).stdout == f"{prefix}/share\n"
    assert snapshot(prefix / "share") == before[0][1] and cached.read_bytes() == in_cache
    assert run("micromamba", "list", "-p", prefix).stdout == listed and not Path("other-was-built").exists()
    assert "needs no rebuild" in rebuild("--python", prefix, "tiny")["text"]
    assert only_step("--undo", "--python", prefix)["kind"] == "conda" and own_files(prefix) == before

    # A wheelhouse needs no builder and no source, and a later install over the swap is not undone.
    Path("index/tiny-1.tar.gz").unlink()
    elsewhere = {"XDG_CACHE_HOME": Path("elsewhere").absolute()}
    assert only_step("--python", prefix, "--wheelhouse", "wheels", "tiny", env=elsewhere)["compiled"] is False
    again = ["--override-channels", "-c", Path("out").absolute().as_uri(), "--force-reinstall", "tiny"]
    run("micromamba", "install", "-qy", "-p", prefix, *again)
    assert only_step("--undo", "--python", prefix)["cause"] == "changed" and library.read_bytes() == before[1]


def test_a_requirement_of_the_first_build_that_is_gone_is_solved_anew(channel):
    write("recipe/build.sh", SCRIPT)
    write("recipe/recipe.yaml", head("tiny", source()) + NEEDS)
    run(BIN / "rattler-build", "build", "-r", "recipe", "-c", channel, "--output-dir", "out")
    prefix = environment(Path("out").absolute().as_uri())
    [rendered] = Path("cache").rglob("rendered_recipe.yaml")
    rendered.write_text(rendered.read_text().replace("nothing-1-0.tar.bz2", "gone-1-0.tar.bz2"))
    env = {**with_builders(), "RATTLER_CACHE_DIR": Path("empty").absolute()}
    report = rebuild("--python", prefix, "tiny", env=env)
    assert report["steps"][0]["status"] == "installed" and "solving for others" in report["text"]


def made_by_hand(recipe):
    write("tiny-1/a.c", CALLER_C)
    run("gcc", "-O2", "-shared", "-fPIC", "tiny-1/a.c", "-o", "libtiny.so")
    folder = Path("out", SUBDIR).absolute()
    folder.mkdir(parents=True)
    packages = add_package(folder, "tiny", {"lib/libtiny.so": Path("libtiny.so").read_bytes()}, {}, recipe)
    write(folder / "repodata.json", json.dumps({"info": {"subdir": SUBDIR}, "packages": packages}))
    write("out/noarch/repodata.json", '{"packages": {}}')
    return environment(folder.parent.as_uri())


def test_a_source_with_another_hash_is_built_only_if_accepted(channel):
    archive = source()
    prefix = made_by_hand({"meta.yaml": head("tiny", archive) + NEEDS, "build.sh": SCRIPT})
    before = (prefix / "lib/libtiny.so").read_bytes()
    write("home/.condarc", f"channels: [{channel}]\n")
    other = source("int more;", "repacked.tar.gz")
    # Without the package cache, the recipe comes from the package's own address.
    shutil.rmtree("cache")
    arguments = ("--python", prefix, "tiny")
    other.replace(archive)
    assert only_step(*arguments, status=1)["cause"] == "other-source"
    archive.unlink()
    step = only_step(*arguments, status=1)
    assert step["cause"] == "unreachable" and "--source tiny=" in step["reason"]
    assert only_step(*arguments, "--source", "tiny=tiny-1", status=1)["cause"] == "other-source"
    assert (prefix / "lib/libtiny.so").read_bytes() == before
    step = only_step(*arguments, "--source", "tiny=tiny-1", "--accept", "tiny", env=with_builders())
    assert step["differences"] == ["its source does not have the hash of the recipe's tiny-1.tar.gz"]


@pytest.mark.parametrize(
    ("recipe", "cause", "words"),
    [
        ({}, "no-source", "carries no recipe"),
        ({"meta.yaml": "source: {git_url: 'file:///absent'}"}, "unproven-source", "without an address and a hash"),
        ({"meta.yaml": "source: [\n"}, "error", "meta.yaml: damaged at line 2"),
        ({"meta.yaml": "a: &a [*a]"}, "error", "levels"),
    ],
)
def test_a_package_that_cannot_be_built_has_its_cause_in_the_plan(recipe, cause, words):
    [step] = rebuild("--plan", "--python", made_by_hand(recipe), "tiny")["steps"]
    assert step["cause"] == cause and words in step["reason"]


def test_a_venv_leaves_its_conda_base_alone():
    prefix = made_by_hand({})
    run(prefix / "bin/python", "-m", "venv", "--without-pip", ".venv")
    assert "not installed" in rebuild("tiny", status=2)["errors"][0]
