"""Finding the target Python from a compile's include paths, and what follows from its flags."""

from pathlib import Path

import pytest
from harness import conda_python, need, run, write
from shim_tools import KEEP, LEAF, flags

WHEN_PYTHON = {"FPCC_WHEN": "python"}
PLAIN_FILE = "_sysconfigdata__linux_x86_64-linux-gnu.py"


def propagating(globs):
    return {"FPCC_CONFIG": write("my.ini", f"[python]\npropagate = {globs}\n")}


def ask(python, expression):
    return run(python, "-c", f"import sysconfig; print(sysconfig.{expression})").stdout.strip()


def sysconfig_file(path, cflags):
    return write(path, f"build_time_vars = {{'BASECFLAGS': '-fwrapv {KEEP}',\n 'CFLAGS': {cflags!r}}}\n").absolute()


@pytest.mark.parametrize("version", ["debian", "3.13", "3.14t", "3.15"])
def test_real_pythons_hand_on_exactly_what_they_have(version):
    python = "/usr/bin/python3" if version == "debian" else conda_python(version)
    need(python)
    cflags = ask(python, "get_config_var('CFLAGS')").split()
    include = ask(python, "get_path('include')")
    wanted = ["-fwrapv", "-fno-strict-overflow", "-fstack-protector-strong"]
    handed_on = flags(f"-I{include}", env=propagating(" ".join(wanted)))
    assert set(handed_on) - {KEEP, LEAF} == set(wanted) & set(cflags) != set()
    assert flags(f"-I{include}") == [KEEP, LEAF]
    assert flags("-isystem", f"{include}/", env=WHEN_PYTHON) == [KEEP, LEAF] * (KEEP in cflags)
    assert (KEEP in cflags) == (version == "3.15")


def test_a_venv_leads_to_its_base():
    run(conda_python("3.15"), "-m", "venv", "--without-pip", "venv")
    for include in ("venv/include", "venv/include/python3.15", Path("venv/include/site/python3.15").absolute()):
        assert flags(f"-I{include}", env=WHEN_PYTHON) == [KEEP, LEAF]


@pytest.mark.parametrize(
    ("include", "file"),
    [
        ("versions/3.12.1/include/python3.12", f"versions/3.12.1/lib/python3.12/{PLAIN_FILE}"),
        ("include/python3.15t/internal", "lib/python3.15t/_sysconfigdata_t_linux_x86_64-linux-gnu.py"),
        ("include/python3.7m", "lib/python3.7/_sysconfigdata_m_linux_x86_64-linux-gnu.py"),
        ("include/python3.15", f"lib64/python3.15/{PLAIN_FILE}"),
        ("include/python3.11d", "lib/python3.11/_sysconfigdata_d_x86_64-linux-gnu.py"),
        ("include/s390x-linux-gnu/python3.11", "lib/python3.11/_sysconfigdata__s390x-linux-gnu.py"),
    ],
)
def test_layouts(include, file):
    sysconfig_file("usr/lib/python3.11/_sysconfigdata__x86_64-linux-gnu.py", "-O2")
    sysconfig_file(f"usr/lib/python3.12/{PLAIN_FILE}", "-O2")
    assert flags(f"-Iusr/{include}", env=propagating("-fwrapv")) == [KEEP, LEAF]
    sysconfig_file(f"usr/{file}", "-O2 -fwrapv")
    assert flags("-I.", f"-Iusr/{include}", env=propagating("-fwrapv")) == ["-fwrapv", KEEP, LEAF]


def test_condas_variable_chooses_among_its_files():
    include = "-I" + ask(conda_python("3.15"), "get_path('include')")
    settings = propagating("-march=*")
    assert flags(include, env=settings) == [KEEP, LEAF]
    named = {**settings, "_PYTHON_SYSCONFIGDATA_NAME": "_sysconfigdata_x86_64_conda_linux_gnu"}
    assert flags(include, env=named) == ["-march=nocona", KEEP, LEAF]


def test_only_flags_that_the_compiler_accepts_are_handed_on():
    need("clang")
    file = sysconfig_file("data.py", "-fno-tree-pre -fbogus -isystem '/a b' -fomit-frame-pointer -fwrapv -DNDEBUG")
    settings = {**propagating("-f* -isystem"), "FPCC_SYSCONFIG": file}
    assert run("fpcc", "flags", "gcc", env=settings).stdout == f"-fno-tree-pre -isystem '/a b' -fwrapv {KEEP} {LEAF}\n"
    assert "-fno-tree-pre" not in flags("clang", env=settings)


@pytest.mark.parametrize(
    "triple", ["riscv64-linux-gnu", "arm-linux-gnueabihf", "s390x-linux-gnu", "powerpc64le-linux-gnu"]
)
def test_pythons_leaf_flag_never_reaches_a_gcc_that_rejects_it(triple):
    need(f"{triple}-gcc")
    settings = {**propagating("-m* -f*"), "FPCC_SYSCONFIG": sysconfig_file("data.py", f"{KEEP} {LEAF}")}
    assert flags(f"{triple}-gcc", env=settings) == flags(f"{triple}-gcc")
    assert LEAF not in flags(f"{triple}-gcc")


def test_clang_follows_an_interpreter_in_arm_mode():
    need("clang")
    settings = {"FPCC_SYSCONFIG": sysconfig_file("data.py", f"{KEEP} -mno-thumb")}
    assert flags("clang", "--target=arm-linux-gnueabihf", env=settings) == [KEEP, LEAF, "-mno-thumb"]
    assert flags("clang", env=settings) == [KEEP, LEAF]


def test_when_python_without_an_include():
    assert flags(env=WHEN_PYTHON) == []
    keeping = {**WHEN_PYTHON, "FPCC_SYSCONFIG": sysconfig_file("data.py", KEEP)}
    assert flags(env=keeping) == [KEEP, LEAF]
    sysconfig_file(f"lib/python3.13/{PLAIN_FILE}", f"{KEEP} -fomit-frame-pointer")
    assert flags("-Iinclude/python3.13", env=keeping) == []


def test_a_damaged_file_does_not_fail_the_compile():
    write(f"lib/python3.13/{PLAIN_FILE}", "build_time_vars = {'CFLAGS': '-fwrapv")
    assert flags("-Iinclude/python3.13", env=propagating("-fwrapv")) == [KEEP, LEAF]
