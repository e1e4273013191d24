"""`CC=fpcc` alone under real installers. It rests on their private directory names, so these use their current ones."""

import os
import shutil
from pathlib import Path

import pytest
from harness import need, run, verdicts, write
from shim_tools import CALL, built, framed, on_terminal, path_with, records
from test_run_python import MESON, install_command, make_venv, project

FORTRAN = """subroutine fortran_caller(callback, x)
  external callback
  call callback(x)
  x = x + 1
end
"""


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """On a Python without frame pointers, so that setuptools has none to hand on."""
    return make_venv(tmp_path_factory, "3.13")


def install(installer, venv, source, status=0, **variables):
    run(*install_command(installer, venv), "--force-reinstall", source, env={"CC": "fpcc", **variables})
    return verdicts(*venv.glob("lib/python3*/site-packages/small.*.so"), status=status)


def meson_project_with(name, text, language):
    source = project("meson-python")
    write(source / name, text)
    library = f"add_languages('{language}')\nvendored = static_library('vendored', '{name}', pic: true)\nimport("
    write(
        source / "meson.build", MESON.replace("import(", library).replace("install:", "link_whole: vendored, install:")
    )
    return source


@pytest.mark.parametrize(
    ("installer", "backend"),
    [("pip", "setuptools"), ("uv", "setuptools"), ("pip", "meson-python"), ("uv", "scikit-build-core")],
)
def test_cc_alone_covers_every_language(installer, backend, venv):
    need("uv", "g++", "gfortran", "ninja", "cmake", "ccache")
    with_fortran = backend == "meson-python"
    source = meson_project_with("c.f90", FORTRAN, "fortran") if with_fortran else project(backend)
    found = install(installer, venv, source, FPCC_LOG=Path("log").absolute())
    assert {found[name] for name in ["caller", "cxx_caller"] + ["fortran_caller_"] * with_fortran} == {"framed"}
    assert not [record["note"] for record in records() if record["note"]]
    assert not list(venv.glob("bin/*++"))


@pytest.mark.parametrize(("installer", "version", "verdict"), [("pip", "3.15", "framed"), ("uv", "3.13", "frameless")])
def test_when_python_reaches_sources_that_name_no_python(installer, version, verdict, tmp_path_factory):
    need("uv", "g++", "ninja")
    source = meson_project_with("vendored.c", "int f(int);\nint vendored(int x) { return f(x) + 1; }\n", "c")
    status = int(verdict != "framed")
    found = install(installer, make_venv(tmp_path_factory, version), source, status, FPCC_WHEN="python")
    assert {found[name] for name in ("caller", "cxx_caller", "vendored")} == {verdict}


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_without_isolation_the_terminal_is_warned_once(installer, venv):
    run("uv", "pip", "install", "--python", venv, "setuptools")
    command = [
        *install_command(installer, venv),
        "--quiet",
        "--force-reinstall",
        "--no-build-isolation",
        project("setuptools"),
    ]
    shown = on_terminal(*command, env={"CC": "fpcc", "PIP_BUILD_CONSTRAINT": ""})
    assert shown.count("CXX=fpc++") == shown.count("fpcc run") == 1


@pytest.fixture
def overlay():
    Path("pip-build-env-abcd1234").mkdir()
    return Path("pip-build-env-abcd1234/overlay/bin").absolute()


def test_links_replace_nothing_and_name_only_what_exists(overlay):
    write(overlay / "g++", "theirs")
    run("fpcc", "--version", env={"PATH": path_with(overlay)})
    assert (overlay / "g++").read_text() == "theirs"
    linked = [link.name for link in overlay.iterdir() if link.is_symlink()]
    assert "c++" in linked and "cc" not in linked
    assert all(shutil.which(name) for name in linked)


def test_the_linked_name_follows_the_chosen_compiler(overlay):
    need("clang++", "musl-gcc")
    run("fpcc", "--version", env={"PATH": path_with(overlay)})
    for chosen, expected in (("clang", "clang++"), ("musl-gcc", "c++")):
        ours = built("c++", "-O2", CALL, env={"PATH": path_with(overlay), "FPCC_CC": chosen})
        assert ours == framed(expected)


@pytest.mark.parametrize(("cxx", "warned"), [("/usr/bin/g++", True), ("g++ -pthread", False), ("ccache fpc++", False)])
def test_an_absolute_cxx_is_warned_of(overlay, cxx, warned):
    done = run("fpcc", "-c", CALL, env={"PATH": path_with(overlay), "CXX": cxx, "FPCC_LOG": "log"})
    assert not done.stderr
    assert ("CXX=fpc++" in (records()[0]["note"] or "")) == warned


def test_other_builds_are_left_untouched(overlay):
    directories = [Path(name).absolute() for name in ("venv/bin", "build-env-mine/bin", "build-env-release1/bin")]
    for directory in directories:
        directory.mkdir(parents=True)
    overlay.parents[1].rmdir()
    overlay.parents[1].symlink_to("venv")
    assert not on_terminal("fpcc", "-c", CALL, env={"PATH": path_with(*directories)})
    run("fpcc", "-c", CALL, env={"PATH": path_with(overlay)})
    assert not [name for directory in directories for name in os.listdir(directory)]
    assert not overlay.exists()
