"""What the tests of `fpcc rebuild` share: small projects, an index of them, and environments."""

import hashlib
import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest
from harness import INPUTS, conda_python, need, run, verdicts, write

SOURCES = INPUTS / "rebuild"
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'


MODULE = "small/_native{suffix}"


def native(flags="", compiler="cc"):
    return {"command": f"{compiler} -shared module.c {flags}"}


def library(function="helper"):
    return {"command": f"cc -shared library.c -Dhelper={function}"}


def text(contents):
    return {"text": contents}


def project(name, version="1.0", stock=None, source=None, folder=None, headers="", extra=None):
    """`stock` and `source` give the files that only the published wheel has, or only a build from source.

    `extra` are more files of the source itself.
    """
    folder = Path(folder or f"sources/{name}-{version}").absolute()
    files = {f"{name}/__init__.py": text("from ._native import *\n"), f"{name}/_native{{suffix}}": native()}
    description = {"name": name, "version": version, "files": files, "stock": stock or {}, "source": source or {}}
    write(folder / "project.json", json.dumps({**description, "headers": headers}))
    write(folder / "pyproject.toml", f'{PYPROJECT}[project]\nname = "{name}"\nversion = "{version}"\n')
    write(folder / "PKG-INFO", f"Metadata-Version: 2.2\nName: {name}\nVersion: {version}\n{headers}")
    write(folder / "library.c", "int helper(int x) { return x; }\n")
    for file in ("backend.py", "module.c"):
        shutil.copy(SOURCES / file, folder)
    for file, contents in (extra or {}).items():
        write(folder / file, contents)
    return folder


def publish(name, version="1.0", with_source=True, with_wheel=True, index="index", env=None, **differences):
    """Puts a wheel without frame pointers on the index, and its source."""
    folder, index = project(name, version, **differences), Path(index).absolute()
    index.mkdir(exist_ok=True)
    variables = {"BUILD_STOCK": 1, "BUILD_COUNTER": None, "BUILD_WITNESS": None, **(env or {})}
    if with_wheel:
        run(conda_python("3.15"), "-B", "backend.py", index, cwd=folder, env=variables)
    if with_source:
        with tarfile.open(index / f"{folder.name}.tar.gz", "w:gz") as archive:
            archive.add(folder, folder.name)
    return next(index.glob(f"{name}-{version}-*.whl"), None)


@pytest.fixture(autouse=True)
def own_index(in_own_directory, monkeypatch):
    """The user's settings: installers take packages from ./index and nowhere else."""
    need("uv")
    index = Path("index").absolute()
    index.mkdir()
    write(Path(os.environ["XDG_CONFIG_HOME"], "uv/uv.toml"), f'no-index = true\nfind-links = ["{index}"]\n')
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(index))
    monkeypatch.setenv("BUILD_COUNTER", str(Path("builds").absolute()))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)


def builds():
    """The projects built from source since the last call."""
    names = Path("builds").read_text().split() if Path("builds").exists() else []
    Path("builds").unlink(missing_ok=True)
    return names


def uv_venv(*requirements, path=".venv"):
    """It has no pip. The default place is where fpcc looks by itself."""
    path = Path(path).absolute()
    run("uv", "venv", "--python", conda_python("3.15"), path)
    if requirements:
        run("uv", "pip", "install", "--python", path, "--link-mode=copy", *requirements)
    builds()
    return path


def pip_venv(*requirements):
    """pip comes from the base, which saves installing it."""
    path = Path(".venv").absolute()
    run(conda_python("3.15"), "-m", "venv", "--without-pip", "--system-site-packages", path)
    if requirements:
        run(path / "bin/python", "-m", "pip", "install", *requirements)
    builds()
    return path


def site(venv):
    return venv / "lib/python3.15/site-packages"


def snapshot(folder):
    """Every name under it, with each file's mode and digest."""
    return {
        str(path.relative_to(folder)): path.is_file()
        and (path.stat().st_mode, hashlib.sha256(path.read_bytes()).digest())
        for path in Path(folder).rglob("*")
        if not path.is_symlink()
    }


def is_framed(folder, name):
    [module] = Path(folder).glob(f"{name}/_native*.so")
    status = run("fpcc", "check", module, status=None).returncode
    return verdicts(module, status=status)["spin"] == "framed" and status == 0


def rebuild(*arguments, status=0, **options):
    """The JSON report, with the text under "text"."""
    done = run("fpcc", "rebuild", "--json", "--yes", *arguments, status=status, **options)
    report = json.loads(done.stdout)
    assert "--plan" in arguments or report["ok"] == (status == 0)
    return {**report, "text": done.stderr}


def statuses(report):
    return {step["name"]: step["status"] for step in report["steps"]}


def only_step(*arguments, **options):
    [step] = rebuild(*arguments, **options)["steps"]
    return step


def answer(name="small", venv=".venv"):
    return int(run(Path(venv, "bin/python"), "-c", f"import {name}; print({name}.answer())").stdout)


def busy(**seconds):
    """A workload that spends so much CPU time in each package."""
    write(
        "app.py",
        f"""import importlib, time
for name, seconds in {seconds}.items():
    module, end = importlib.import_module(name), time.process_time() + seconds
    while time.process_time() < end:
        module.spin(50000)
print("the workload's own output")
""",
    )
    return ["--", ".venv/bin/python", "app.py"]


# What Python's start-up and the clock cost is the system's, and no rebuild of a distribution mends it.
SYSTEM_EXCUSED = ("--allow", "/usr/lib/*:*", "--allow", "/lib/*:*", "--allow", "[[]vdso]:*")
