"""`fpcc rebuild` in each kind of environment, and for each kind of origin."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest
from harness import conda_python, need, run, write
from rebuilding import (
    MODULE,
    SOURCES,
    answer,
    builds,
    is_framed,
    native,
    only_step,
    own_index,  # noqa: F401
    pip_venv,
    project,
    publish,
    rebuild,
    site,
    snapshot,
    statuses,
    text,
    uv_venv,
)


def pip(python, *arguments, **options):
    return run(python, "-m", "pip", *arguments, **options).stdout


def round_trip(python, folder, **options):
    """One rebuild, which changes nothing that the installer says, and its undoing."""
    builds()
    before, frozen = snapshot(folder), pip(conda_python("3.15"), "freeze", "--path", folder)
    assert statuses(rebuild("--python", python, "small", **options)) == {"small": "installed"}
    assert is_framed(folder, "small") and builds() == ["small"]
    assert pip(conda_python("3.15"), "freeze", "--path", folder) == frozen and "small" in frozen
    run(python, "-c", "import small; small.spin(1)", **options)
    rebuild("--python", python, "--undo", **options)
    assert snapshot(folder) == before


def test_a_venv_with_pip_and_a_program_in_the_wheel():
    write("main.c", 'int puts(const char *);\nint main(void) { return puts("hello") < 0; }\n')
    program = {"small-1.0.data/scripts/hello": {"command": f"cc {Path.cwd()}/main.c"}}
    publish(
        "small",
        stock={**program, "small/built.py": text("by = 1")},
        source={**program, "small/built.py": text("by = 2")},
    )
    venv = pip_venv("small")
    before = snapshot(venv)
    round_trip(venv / "bin/python", site(venv))
    assert snapshot(venv) == before
    assert rebuild("small")["steps"][0]["compiled"] is False
    run("fpcc", "check", venv / "bin/hello")
    run(venv / "bin/python", "-c", "from small.built import by; assert by == 1")
    assert snapshot(venv)["bin/small-tool"] == before["bin/small-tool"]
    pip(venv / "bin/python", "uninstall", "--yes", "small")
    assert not [path for path in venv.rglob("*") if path.name in ("small", "hello", "small-tool")]


def test_pip_finds_no_source():
    publish("small", with_source=False)
    pip_venv("small")
    assert rebuild("small", status=1)["steps"][0]["reason"].startswith("no source")


def test_a_venv_without_pip_or_uv():
    publish("small")
    venv = uv_venv("small")
    round_trip(venv / "bin/python", site(venv), env={"PATH": f"{Path(shutil.which('fpcc')).parent}:/usr/bin:/bin"})


def test_the_users_site():
    publish("small")
    env = {"PYTHONUSERBASE": Path("user").absolute()}
    pip(conda_python("3.15"), "install", "--user", "small", env=env)
    round_trip(conda_python("3.15"), site(Path("user")), env=env)


def test_a_target_directory():
    publish("small")
    venv = pip_venv("--target", "vendor", "small")
    round_trip(venv / "bin/python", Path("vendor"), env={"PYTHONPATH": "vendor"})
    assert not list(site(venv).glob("small*"))


def test_pip_inside_conda_and_condas_own_package():
    prefix = Path("conda").absolute()
    base = conda_python("3.15").resolve().parents[1]
    shutil.copytree(
        base, prefix, symlinks=True, copy_function=os.symlink, ignore=lambda _, names: {"share"} & set(names)
    )
    (prefix / "bin/python3.15").unlink()
    shutil.copy(base / "bin/python3.15", prefix / "bin")
    publish("small")
    publish("theirs")
    pip(prefix / "bin/python", "install", "small", "theirs")
    write(next(site(prefix).glob("theirs-*/INSTALLER")), "conda")
    before = snapshot(site(prefix) / "theirs")
    report = rebuild("small", "theirs", status=1, env={"CONDA_PREFIX": prefix})
    assert (statuses(report), builds()) == ({"small": "installed", "theirs": "held"}, ["small"])
    assert "conda" in report["left"][0]["remedy"] and snapshot(site(prefix) / "theirs") == before


@pytest.mark.parametrize("origin", ["directory", "archive", "git"])
def test_a_local_or_versioned_origin_is_never_fetched_by_name(origin):
    need("git")
    source = project("small", folder="my source")
    publish("small", source={"small/_native{suffix}": {"command": "false"}})
    requirement = shutil.make_archive("small-1.0", "gztar", ".", source.name) if origin == "archive" else source
    if origin == "git":
        git = ("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org")
        for arguments in (["init"], ["add", "."], ["commit", "-m", "first"]):
            run(*git, *arguments)
        requirement = f"git+{source.as_uri()}"
    venv = (pip_venv if origin == "git" else uv_venv)(requirement)
    if origin == "git":
        write(source / "module.c", "#error a later commit")
        run(*git, "commit", "-am", "second")
    round_trip(venv / "bin/python", site(venv))


@pytest.mark.parametrize("file", ["small/__init__.py", "module.c"])
def test_a_directory_that_has_changed_is_held_and_nothing_is_left_in_it(file):
    source = project("small", extra={"small/__init__.py": "from ._native import *\n"})
    uv_venv(source)
    write(source / file, (source / file).read_text() + "\n")
    os.utime(source / file, (time.time() + 5,) * 2)
    before = snapshot(source)
    [difference] = rebuild(status=1)["steps"][0]["differences"]
    assert file in difference and "source has changed" in difference and not builds()
    rebuild("--accept", "small")
    assert snapshot(source) == before


def test_a_project_in_a_larger_repository_finds_its_neighbours():
    write("repository/common/answer.h", "#define ANSWER 5\n")
    uv_venv(project("small", folder="repository/python", source={MODULE: native("-include ../common/answer.h")}))
    assert only_step()["status"] == "installed" and answer() == 5


@pytest.mark.parametrize("case", ["wheel", "gone", "damaged"])
def test_one_without_a_known_source_is_left_alone(case):
    wheel, source = publish("small"), project("small", folder="mine")
    venv = uv_venv(wheel if case == "wheel" else source)
    if case == "gone":
        shutil.rmtree(source)
    if case == "damaged":
        write(next(site(venv).glob("small-*/direct_url.json")), '{"url": "file://')
    report = rebuild(status=1)
    assert (statuses(report), builds()) == ({"small": "held"}, [])
    assert "no source" in report["steps"][0]["reason"] and report["left"][0]["package"] == "small"
    assert only_step("--source", "small=index/small-1.0.tar.gz")["status"] == "installed"


EDITABLES = {
    "setuptools": {
        "pyproject.toml": '[project]\nname = "small"\nversion = "1.0"\n',
        "setup.py": "from setuptools import Extension, setup\n"
        "module = Extension('small._native', ['module.c'], extra_compile_args=['-fomit-frame-pointer'])\n"
        "setup(packages=['small'], package_dir={'': 'src'}, ext_modules=[module])\n",
    },
    "meson-python": {
        "pyproject.toml": '[build-system]\nrequires = ["meson-python"]\nbuild-backend = "mesonpy"\n'
        '[project]\nname = "small"\nversion = "1.0"\n',
        "meson.build": "project('small', 'c')\npy = import('python').find_installation(pure: false)\n"
        "py.extension_module('_native', 'module.c', install: true, subdir: 'small')\n"
        "py.install_sources('src/small/__init__.py', subdir: 'small')\n",
    },
}


@pytest.mark.parametrize("backend", EDITABLES)
def test_an_editable_install_stays_editable(backend, monkeypatch):
    need("ninja", "patchelf")
    Path(os.environ["XDG_CONFIG_HOME"], "uv/uv.toml").unlink()
    source = Path("source").absolute()
    for name, contents in {**EDITABLES[backend], "src/small/__init__.py": "from ._native import *\n"}.items():
        write(source / name, contents)
    shutil.copy(SOURCES / "module.c", source)
    venv = uv_venv(backend)
    monkeypatch.setenv("PATH", f"{venv}/bin:{os.environ['PATH']}")
    run("uv", "pip", "install", "--no-build-isolation", "--editable", source)
    where = ("python", "-c", "import small; print(small._native.__file__, small.__file__)")
    module, python_file = run(*where).stdout.split()
    original, frozen = Path(module).read_bytes(), run("uv", "pip", "freeze").stdout
    run("fpcc", "check", module, status=1)

    files = set(source.rglob("*"))
    assert statuses(rebuild("small")) == {"small": "installed"} and set(source.rglob("*")) == files
    assert run(*where).stdout.split() == [module, python_file] and python_file.startswith(str(source))
    run("fpcc", "check", module)
    assert run("uv", "pip", "freeze").stdout == frozen
    rebuild("--undo")
    run(*where)
    assert Path(module).read_bytes() == original


def test_an_externally_managed_python_is_refused():
    assert "externally managed" in rebuild("--python", "/usr/bin/python3", status=2)["errors"][0]


def test_a_read_only_environment_is_refused():
    need("unshare", "mount")
    publish("small")
    uv_venv("small")
    script = "mount --bind .venv .venv && mount -o remount,bind,ro .venv && exec fpcc rebuild --yes --json"
    [error] = json.loads(run("unshare", "--map-root-user", "--mount", "sh", "-c", script, status=2).stdout)["errors"]
    assert "read-only" in error and "site-packages" in error and not builds()
