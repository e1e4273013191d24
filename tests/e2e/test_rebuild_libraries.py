"""Wheels that carry libraries: keeping them, rebuilding a bundled one, and rebuilding one that is linked in."""

import os
import shutil
from pathlib import Path

import pytest
from harness import need, run, verdicts, write
from rebuilding import (
    MODULE,
    SYSTEM_EXCUSED,
    answer,
    is_framed,
    native,
    only_step,
    own_index,  # noqa: F401
    publish,
    rebuild,
    site,
    snapshot,
    statuses,
    uv_venv,
)

BUNDLED = "libmix-0a1b2c3d.so.1.4.2"
MIX = """
static volatile long sink;
__attribute__((noipa)) static void grind(long n) { while (n--) sink++; }
int helper(int n) { grind(n); grind(n); return sink ? PATCH : PATCH + 0; }
const char *mix_version(void) { return "1.4." STRING; }
const char *mix_codecs(void) { return CODECS; }
"""
BUILD_FILES = {
    "cmake": {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.18)\nproject(mix C)\nadd_library(mix mix.c)\n"
        "set_target_properties(mix PROPERTIES VERSION {version} SOVERSION 1)\ninstall(TARGETS mix)\n"
    },
    "meson": {"meson.build": "project('mix', 'c')\nlibrary('mix', 'mix.c', version: '{version}', install: true)\n"},
    "autotools": {
        "configure.ac": "AC_INIT([mix], [{version}])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nLT_INIT\n"
        "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        "Makefile.am": "lib_LTLIBRARIES = libmix.la\nlibmix_la_SOURCES = mix.c\n"
        "libmix_la_LDFLAGS = -version-number 1:4:2\n",
    },
}


def mix_source(version="1.4.2", system="cmake", codecs="deflate, arithmetic"):
    need("cmake", "meson", "autoreconf", "patchelf")
    folder, patch = Path(f"libmix-{version}").absolute(), version[-1]
    write(folder / "mix.c", f'#define PATCH {patch}\n#define STRING "{patch}"\n#define CODECS "{codecs}"\n{MIX}')
    for name, text in BUILD_FILES[system].items():
        write(folder / name, text.format(version=version))
    return folder


def shared_library(source, path, soname):
    Path(path).parent.mkdir(exist_ok=True)
    run("cc", "-O2", "-fPIC", "-shared", source / "mix.c", f"-Wl,-soname,{soname}", "-o", path)
    return Path(path).absolute()


def bundling():
    """As auditwheel leaves a wheel. The module's answer is the last number of its library's version."""
    stock = shared_library(mix_source(), f"stock/{BUNDLED}", BUNDLED)
    calls = "-DANSWER=helper(1) -DBEFORE_SPINNING=helper(100000000)"
    files = {
        MODULE: native(f"{calls} {stock} -Wl,--disable-new-dtags,-rpath,$ORIGIN/../small.libs"),
        f"small.libs/{BUNDLED}": {"command": f"cc -shared {Path.cwd()}/libmix-1.4.2/mix.c -Wl,-soname,{BUNDLED}"},
    }
    publish("small", stock=files, source={MODULE: native(f"{calls} -lmix")})
    shutil.rmtree("stock")
    return uv_venv("small")


def has_frames(path):
    return verdicts(path, status=run("fpcc", "check", path, status=None).returncode)["helper"] == "framed"


def test_a_module_is_linked_against_any_library_of_the_interface_and_runs_on_the_wheels():
    before = snapshot(venv := bundling())
    shared_library(mix_source("1.4.0"), "other/libmix.so", "libmix.so.2")
    step = only_step("small", env={"LIBRARY_PATH": Path("other").absolute()}, status=1)
    assert "small._native now needs libmix.so.2" in step["differences"] and snapshot(venv) == before
    shared_library(mix_source("1.4.0"), "near/libmix.so", "libmix.so.1")
    rebuild("small", env={"LDFLAGS": "-Lnear"})
    shutil.rmtree("near")
    assert is_framed(site(venv), "small") and answer() == 2
    assert "RPATH" in run("readelf", "-d", *site(venv).glob("small/_native*")).stdout


def test_the_plan_asks_for_the_development_files():
    bundling()
    write("fpcc.ini", "[recipe libmix]\npackages = libmix1-dev\n")
    assert only_step("--plan", "small")["fix"].endswith(" libmix1-dev")


@pytest.mark.parametrize("system", BUILD_FILES)
def test_a_bundled_library_builds_with_no_recipe(system):
    before = snapshot(venv := bundling())
    shutil.rmtree("libmix-1.4.2")
    archive = shutil.make_archive("mix", "gztar", ".", mix_source(system=system).name)
    step = only_step("--source", f"libmix={archive}", "libmix")
    assert (step["kind"], step["version"], step["differences"]) == ("library", "1.4.2", [])
    assert has_frames(site(venv) / "small.libs" / BUNDLED) and answer() == 2
    rebuild("--undo")
    assert snapshot(venv) == before


def test_a_workload_gets_the_module_and_its_library_and_a_wheelhouse_keeps_both():
    before = snapshot(venv := bundling())
    workload = ("--min", 90, *SYSTEM_EXCUSED, "--", ".venv/bin/python", "-c", "import small; small.spin(500000)")
    report = rebuild("--source", "libmix=libmix-1.4.2", "--wheelhouse", "wheels", *workload)
    assert statuses(report) == {"libmix": "installed", "small": "installed"} and answer() == 2
    assert statuses(rebuild("--undo")) == {"libmix": "undone", "small": "undone"} and snapshot(venv) == before
    shutil.rmtree(os.environ["XDG_CACHE_HOME"])
    shutil.rmtree("index")
    assert [step["compiled"] for step in rebuild("--wheelhouse", "wheels", "small", "libmix")["steps"]] == [False] * 2


def test_another_version_or_a_lost_feature_is_held():
    before = snapshot(venv := bundling())
    [difference] = only_step("--source", f"libmix={mix_source('1.4.0')}", "libmix", status=1)["differences"]
    assert difference == "is libmix.so.1.4.0, where the wheel has libmix.so.1.4.2"
    lesser = ("--source", f"libmix={mix_source(codecs='deflate')}", "libmix")
    assert "may lack a feature" in only_step(*lesser, status=1)["differences"][0]
    write("fpcc.ini", "[recipe libmix]\nversion = text(lib.mix_version)\nfeatures = text(lib.mix_codecs).split(', ')\n")
    step = only_step("--source", f"libmix={mix_source('1.4.0')}", "libmix", status=1)
    assert (step["cause"], step["compiled"], snapshot(venv)) == ("version-gone", False, before)
    assert only_step("--accept", "libmix", *lesser)["differences"][-1] == f"{BUNDLED} lacks arithmetic"


def test_a_library_that_is_linked_in_is_built_first_from_its_recipes_address():
    source = mix_source()
    uses = "-DANSWER=helper(1)"
    publish("small", stock={MODULE: native(f"{uses} {source}/mix.c")}, source={MODULE: native(f"{uses} -lmix")})
    venv = uv_venv("small")
    archive = Path(shutil.make_archive("mix", "gztar", ".", source.name))
    recipe = f"[recipe libmix]\nmark = mix_codecs\nversion = text(lib.mix_version)\nsource = 1.4.2 {archive.as_uri()} "
    write("fpcc.ini", recipe + "0" * 64)
    assert "hash" in only_step(status=1)["reason"]
    write("fpcc.ini", recipe + run("sha256sum", archive).stdout[:64])
    assert only_step()["differences"] == []
    assert has_frames(*site(venv).glob("small/_native*")) and answer() == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("confgure = x", "did you mean 'configure'"),
        ("variable = CFLAGS", "takes NAME=VALUE"),
        ("source = 1.0 mix.tar.gz", "takes VERSION URL SHA-256"),
        ("seconds = long", "takes a whole number"),
    ],
)
def test_a_mistake_in_a_recipe_has_its_file_and_line(line, message):
    write("fpcc.ini", f"[recipe libmix]\n\n{line}\n")
    said = run("fpcc", "rebuild", "--plan", status=2).stderr
    assert "fpcc.ini:3: " in said and message in said


def test_a_library_that_the_projects_own_source_has_needs_no_other():
    write("fpcc.ini", "[recipe libown]\nmark = own_parse\n")
    module = {MODULE: native("own.c")}
    publish("small", stock=module, source=module, extra={"own.c": "int\nown_parse(int a, int b)\n{ return a + b; }\n"})
    uv_venv("small")
    assert only_step()["status"] == "installed"


def test_a_bundled_library_whose_file_has_another_number_than_its_soname_is_kept():
    write("j.c", "int helper(int x) { return x; }")
    Path("lib").mkdir()
    run("gcc", "-shared", "j.c", "-Wl,-soname,libj.so.7", "-o", "lib/libj.so.2.5.0")
    Path("lib/libj.so.7").symlink_to("libj.so.2.5.0")
    bundled = "libj-0a1b2c3d.so.2.5.4"
    run("gcc", "-shared", "j.c", f"-Wl,-soname,{bundled}", "-o", bundled)
    here, linked = Path.cwd(), "-DANSWER=helper(3) -Wl,--no-as-needed"
    stock = {
        MODULE: native(f"{linked} {here}/{bundled} -Wl,-rpath,$ORIGIN/../small.libs"),
        f"small.libs/{bundled}": {"command": f"cc -shared {here}/j.c -Wl,-soname,{bundled}"},
    }
    publish("small", stock=stock, source={MODULE: native(f"{linked} {here}/lib/libj.so.7 -Wl,-rpath,{here}/lib")})
    uv_venv("small")
    assert only_step("small")["status"] == "installed"
    Path("lib/libj.so.7").unlink()
    assert answer() == 3
