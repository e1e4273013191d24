"""Python packages under `fpcc run`: four backends, two installers, and every cache warm from a build without fpcc."""

import os
import tarfile
import zipfile
from pathlib import Path

import pytest
from harness import FPCC, ROOT, conda_python, need, run, verdicts, write
from rebuilding import rebuild, snapshot
from running import CALLER_C, CALLER_CXX, CALLER_RUST, CARGO_TOML, script, summary

MODULE = """
#include <Python.h>
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "small"};
PyMODINIT_FUNC PyInit_small(void) { return PyModuleDef_Init(&definition); }
"""
SOURCES = {"a.c": MODULE + CALLER_C, "b.cpp": CALLER_CXX}
SETUP = "from setuptools import Extension, setup\nsetup(ext_modules=[Extension('small', ['a.c', 'b.cpp'])])\n"
MESON = """project('small', 'c', 'cpp')
import('python').find_installation(pure: false).extension_module('small', 'a.c', 'b.cpp', install: true)
"""
CMAKE = """cmake_minimum_required(VERSION 3.18)
project(small C CXX)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
python_add_library(small MODULE WITH_SOABI a.c b.cpp)
install(TARGETS small DESTINATION .)
"""
BACKENDS = {
    "setuptools": ("setuptools.build_meta", {**SOURCES, "setup.py": SETUP}),
    "meson-python": ("mesonpy", {**SOURCES, "meson.build": MESON}),
    "scikit-build-core": ("scikit_build_core.build", {**SOURCES, "CMakeLists.txt": CMAKE}),
    "maturin": ("maturin", {"Cargo.toml": CARGO_TOML, "src/main.rs": CALLER_RUST}),
}


def project(backend):
    module, files = BACKENDS[backend]
    metadata = f"""[build-system]
requires = ["{backend}"]
build-backend = "{module}"
[project]
name = "small"
version = "1.0"
[tool.scikit-build]
install.strip = false
"""
    for name, text in {**files, "pyproject.toml": metadata}.items():
        write(Path("small-1.0", name), text)
    return Path("small-1.0").absolute()


def sdist(backend):
    Path("dist").mkdir()
    with tarfile.open("dist/small-1.0.tar.gz", "w:gz") as archive:
        archive.add(project(backend).name)
    return Path("dist/small-1.0.tar.gz").absolute()


def make_venv(tmp_path_factory, version, installer="pip"):
    path = tmp_path_factory.mktemp("venv")
    run(conda_python(version), "-m", "venv", "--without-pip", path)
    if installer == "pip":
        run("uv", "pip", "install", "--python", path, "pip")
    return path


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """On a Python without frame pointers, so that setuptools has none to hand on."""
    return make_venv(tmp_path_factory, "3.13")


def built(venv, backend, status):
    """The verdicts of the package's own functions."""
    if backend == "maturin":
        return {verdicts(venv / "bin/small", status=status)["main"]}
    found = verdicts(*venv.glob("lib/python3.13/site-packages/small.*.so"), status=status)
    return {found["caller"], found["cxx_caller"]}


def install_command(installer, venv):
    if installer == "uv":
        return ["uv", "pip", "install", "--python", venv]
    return [venv / "bin/pip", "install", "--no-compile"]


@pytest.mark.parametrize(("backend", "installer"), [("setuptools", "pip"), *((backend, "uv") for backend in BACKENDS)])
def test_an_sdist_that_was_built_before_is_built_again(backend, installer, venv):
    need("cargo", "cmake", "ninja", "patchelf")
    install = [*install_command(installer, venv), "--force-reinstall", f"small @ {sdist(backend).as_uri()}"]
    run(*install)
    assert built(venv, backend, status=1) == {"frameless"}
    cached = list(Path(os.environ["XDG_CACHE_HOME"], installer).rglob("small-*.whl"))
    assert cached

    report = summary(*install, options=["--require-compiles"])
    assert report["languages"] == ({"rust": 1} if backend == "maturin" else {"c": 1, "c++": 1})
    assert [output["ok"] for output in report["outputs"]] == [True]
    [python] = report["pythons"]
    assert (python["executable"].startswith(str(venv)), python["keeps_frame_pointers"]) == (True, False)
    assert built(venv, backend, status=0) == {"framed"}
    run("fpcc", "check", *(venv.glob("bin/small") if backend == "maturin" else venv.rglob("small.*.so")))
    run(*([venv / "bin/small"] if backend == "maturin" else [venv / "bin/python", "-c", "import small"]))
    assert all(wheel.exists() for wheel in cached)


@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize("backend", BACKENDS)
def test_what_an_installer_built_from_an_index_is_rebuilt_and_undone(backend, installer, tmp_path_factory):
    need("cargo", "cmake", "ninja", "patchelf")
    venv = make_venv(tmp_path_factory, "3.13", installer)
    write("small-1.0/PKG-INFO", "Metadata-Version: 2.2\nName: small\nVersion: 1.0\n")
    index = {f"{installer.upper()}_FIND_LINKS": sdist(backend).parent}
    run(*install_command(installer, venv), "small==1.0", env=index)
    before = snapshot(venv)
    [step] = rebuild("--python", venv, "small", env=index)["steps"]
    assert (step["status"], step["differences"], built(venv, backend, status=0)) == ("installed", [], {"framed"})
    run(*([venv / "bin/small"] if backend == "maturin" else [venv / "bin/python", "-Bc", "import small"]))
    rebuild("--undo", "--python", venv)
    assert snapshot(venv) == before


def test_a_build_directory_of_setuptools_is_compiled_again_and_the_users_config_holds(venv):
    source = project("setuptools")
    write(source / "hook.c", "int (*volatile other_hook)(int);\nint in_library(int x) { return other_hook(x) + 1; }")
    write(source / "b.cpp", CALLER_CXX + 'extern "C" int in_library(int);\nauto kept = in_library;\n')
    write(source / "a.c", SOURCES["a.c"] + "#ifndef USERS_MACRO\n#error\n#endif\n")
    write(source / "setup.py", SETUP.replace("setup(", "setup(libraries=[('hook', {'sources': ['hook.c']})], "))
    users = write("extra.cfg", "[build]\nforce = 0\n[build_ext]\ndefine = USERS_MACRO\n").absolute()
    install = [*install_command("uv", venv), "--reinstall", source]
    run(*install, env={"DIST_EXTRA_CONFIG": users})
    before = set((source / "build").rglob("*"))

    assert summary(*install, env={"DIST_EXTRA_CONFIG": users})["languages"] == {"c": 2, "c++": 1}
    assert verdicts(*venv.glob("lib/python3.13/site-packages/small.*.so"), status=0)["in_library"] == "framed"
    assert before <= set((source / "build").rglob("*"))


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_a_prebuilt_wheel_and_a_satisfied_requirement_compile_nothing(installer, venv):
    run(*install_command("uv", venv), "--reinstall", "setuptools")
    for options in ([], ["--force-reinstall", "--no-deps"]):
        text = run(
            "fpcc", "run", "--require-compiles", *install_command(installer, venv), *options, "setuptools", status=1
        ).stderr
        for part in ("nothing was compiled", "--force-reinstall", "--no-binary"):
            assert part in text


def test_uv_keeps_a_cache_that_it_cannot_do_without(venv):
    install = [*install_command("uv", venv), "--reinstall", "setuptools"]
    run(*install)
    [note] = summary(*install, "--offline")["notes"]
    assert "uv cache clean" in note


@pytest.mark.parametrize("settings", ["offline = true", "link-mode = 'symlink'"])
def test_uv_installs_as_its_settings_say(settings, venv):
    install = [*install_command("uv", venv), "--target", "site", "--reinstall", "setuptools"]
    run(*install)
    write("pyproject.toml", f"[tool.uv]\n{settings}\n")
    [note] = summary(*install)["notes"]
    assert "uv cache clean" in note
    module = Path("site/setuptools/__init__.py")
    assert (module.exists(), module.is_symlink()) == (True, "symlink" in settings)


OFFLINE = "offline = true"


@pytest.mark.parametrize(
    ("files", "command", "keeps_cache"),
    [
        ({}, "uv sync", False),
        ({"uv.toml": OFFLINE, "a/pyproject.toml": "[project]"}, "uv sync", True),
        ({"uv.toml": OFFLINE, "a/pyproject.toml": "[tool.uv]\npackage = true"}, "uv sync", False),
        ({"a/uv.toml": "", "a/pyproject.toml": f"[tool.uv]\n{OFFLINE}"}, "uv sync", False),
        ({"pyproject.toml": f"[tool.uv]\n{OFFLINE}\nworkspace.members = ['a']", "a/uv.toml": ""}, "uv sync", True),
        ({"user/uv/uv.toml": f"# mine\r\n{OFFLINE}\r\n"}, "uv sync", True),
        ({"system/uv/uv.toml": OFFLINE}, "uv sync", True),
        ({"system/uv/uv.toml": OFFLINE, "user/uv/uv.toml": "offline = false"}, "uv sync", False),
        ({"uv.toml": OFFLINE}, "uv sync --no-config", False),
        ({"uv.toml": OFFLINE}, "uv tool install x", False),
        ({"a/other.toml": OFFLINE}, "uv --config-file other.toml sync", True),
        ({"b/uv.toml": OFFLINE}, "uv --directory=../b sync", True),
        ({"b/uv.toml": OFFLINE}, "cd ../b && uv sync", True),
        ({"uv.toml": "[pip]\nlink-mode = 'symlink'"}, "uv pip install x", True),
        ({"uv.toml": "[pip]\nlink-mode = 'symlink'"}, "uv sync", False),
        ({"uv.toml": "link-mode = 'symlink'"}, "uv sync --link-mode copy", False),
        ({"uv.toml": "no-cache = false"}, "uv sync", True),
        ({}, "true; uv sync --offline", True),
    ],
)
def test_uvs_settings_are_found_as_uv_finds_them(files, command, keeps_cache, tmp_path):
    for name, text in {"a/x": "", **files}.items():
        write(name, text)
    uv = script("bin/uv", 'echo "$UV_NO_CACHE"')
    env = {"PATH": uv.parent, "XDG_CONFIG_HOME": tmp_path / "user", "XDG_CONFIG_DIRS": tmp_path / "system"}
    done = run(FPCC, "run", "/bin/sh", "-c", command, cwd="a", env=env)
    assert (done.stdout, "uv keeps its cache" in done.stderr) == ("\n" if keeps_cache else "1\n", keeps_cache)


def test_pip_keeps_a_cache_that_the_command_asks_for(venv):
    assert "pip keeps its cache" in summary(venv / "bin/pip", "cache", "dir")["notes"][0]
    assert "--cache-dir is given" in summary(script("pip", ""), "install", "--cache-dir", "mine")["notes"][0]


@pytest.fixture(scope="module")
def python_with_setuptools(tmp_path_factory):
    path = tmp_path_factory.mktemp("setuptools")
    run("uv", "venv", "--python", conda_python("3.13"), path)
    run("uv", "pip", "install", "--python", path, "setuptools")
    return path / "bin/python"


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("setup.cfg", "[build]\r\nbuild_base = out\r\n", []),
        ("extra.cfg", "[build]\nbuild_base: out\n", []),
        ("pyproject.toml", "[project]\nname = 'a'\nversion = '1'\n[tool.distutils.build]\nbuild-base = 'out'\n", []),
        ("setup.cfg", "[build]\nbuild_base = overruled\n", ["--build-base", "out"]),
        ("setup.cfg", "", ["-b", "out"]),
    ],
)
def test_setuptools_builds_where_the_user_says(name, text, options, python_with_setuptools):
    write("a.c", CALLER_C)
    write(
        "setup.py",
        "import setuptools\nsetuptools.setup(name='a', py_modules=[], libraries=[('a', {'sources': ['a.c']})])",
    )
    write(name, text)
    build, env = [python_with_setuptools, "setup.py", "build", *options], {"DIST_EXTRA_CONFIG": "extra.cfg"}
    run(*build, env=env)
    before = set(Path().iterdir())
    assert summary(*build, env=env)["compiles"] == 1
    assert set(Path().iterdir()) == before
    assert verdicts(*Path("out").rglob("liba.a")) == {"caller": "framed"}


def test_python_is_remarked_on_only_where_the_build_has_one(venv):
    write("a.c", CALLER_C)
    write("uv.toml", OFFLINE)
    active = {"PATH": f"{venv}/bin:{os.environ['PATH']}"}
    text = run("fpcc", "run", "cc", "-c", "a.c", env=active).stderr
    assert "Python" not in text and "uv" not in text
    include = f"-I{conda_python('3.13').parents[1]}/include/python3.13"
    for build in (["cc", include, "-c", "a.c"], ["python", "-c", "import os; os.system('cc -c a.c')"]):
        assert "does not keep frame pointers itself" in run("fpcc", "run", *build, env=active).stderr


@pytest.mark.parametrize(("version", "expected"), [("3.15", "framed"), ("3.13", "frameless")])
def test_when_python_with_maturin(version, expected):
    need("cargo")
    run("uv", "venv", "--python", conda_python(version))
    report = summary("uv", "pip", "install", project("maturin"), env={"FPCC_WHEN": "python", "VIRTUAL_ENV": None})
    assert verdicts(".venv/bin/small", status=int(expected != "framed"))["main"] == expected
    assert [python["keeps_frame_pointers"] for python in report["pythons"]] == [expected == "framed"]


def test_the_target_python_is_the_commands_own_else_the_active_one(venv):
    new = conda_python("3.15")
    active = {"PATH": f"{new.parent}:{os.environ['PATH']}"}
    for command, version in (
        (["true"], "3.15"),
        ([venv / "bin/python", "-V"], "3.13"),
        (["env", venv / "bin/pip", "-V"], "3.13"),
        ([venv / "bin/python", "-m", "pip", "--python", new, "-V"], "3.15"),
    ):
        [python] = summary(*command, env=active)["pythons"]
        assert python["version"].startswith(version)

    write("a.c", CALLER_C)
    include = conda_python("3.13").parents[1] / "include/python3.13"
    [python] = summary("cc", f"-I{include}", "-c", "a.c", env=active)["pythons"]
    assert ("python3.13" in python["sysconfig"], python["keeps_frame_pointers"]) == (True, False)


def test_the_ci_script_leaves_a_flat_layout_discoverable(venv):
    source = project("setuptools")
    write(source / "flat/__init__.py", "")
    write(source / "setup.py", SETUP.replace("'small'", "'flat.small'"))
    for step in ("build", "check"):
        run(ROOT / "examples/ci/wheel.sh", step, cwd=source, env={"PYTHON": venv / "bin/python"})
    [wheel] = source.glob("dist/*.whl")
    assert "flat/__init__.py" in zipfile.ZipFile(wheel).namelist()
