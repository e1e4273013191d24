"""--python, --deps and --pid: finding what a program really loads."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from harness import check, conda_python, need, run, write
from packages import FRAMED, bad, calling, errors, good, library, outcomes, save, wheel_of


def brief(*arguments, status=None, **options):
    """The JSON report with offenders only: these inputs have many functions."""
    return json.loads(run("fpcc", "check", "--json", *arguments, status=status, **options).stdout)


def commands(report):
    return {
        p["label"]: [r["command"] for r in p["remedies"]] for p in report["packages"] if p["kind"] == "distribution"
    }


def uv_venv(python):
    need("uv")
    run("uv", "venv", "--quiet", "--offline", "--python", python, "my env")
    return Path("my env/bin/python").absolute(), next(Path("my env").absolute().glob("lib/*/site-packages"))


def demo_wheels():
    members = {"demo/sub/m.abi3.so": bad(), "demo/m.cpython-27-other.so": bad(), "demo.libs/libb-1a.so.3": bad()}
    save("wheels/demo-1.2-py3-none-any.whl", wheel_of("demo", "1.2", members))
    save("wheels/fine-3-py3-none-any.whl", wheel_of("fine", "3", {"fine.so": good()}))
    return ["--no-index", "--find-links", "wheels", "demo", "fine"]


def test_python_groups_what_it_can_import_by_distribution():
    python, site = uv_venv(conda_python("3.15"))
    run("uv", "pip", "install", "--quiet", "--python", python, *demo_wheels())
    save("extra/loose.so", good())
    save("extra/not.importable/m.so", bad())
    save("in_current_directory.so", bad())
    write("sysconfig.py", "raise SystemExit('a module of the current directory was run')")
    write(site / "noisy.pth", "import sys; print('hello from a start-up hook')\n")

    report = brief("--python", python, status=1, env={"PYTHONPATH": "extra"})
    by_package = {}
    for file in report["files"]:
        by_package.setdefault(file["package"], []).append(file["path"])
    interpreter = by_package.pop(next(p["label"] for p in report["packages"] if p["kind"] == "interpreter"))
    assert str(python.resolve()) in interpreter
    assert any("/lib-dynload/" in path for path in interpreter)
    loose = str(Path("extra/loose.so").absolute())
    assert by_package == {
        "demo 1.2": [f"{site}/demo/sub/m.abi3.so", f"{site}/demo.libs/libb-1a.so.3"],
        "fine 3": [f"{site}/fine.so"],
        loose: [loose],
    }
    rebuild = f"fpcc rebuild --yes --python {shlex.quote(str(python))}"
    assert set(commands(report)["demo 1.2"]) == {f"{rebuild} demo", f"{rebuild} libb-1a"}
    rebuild = "fpcc rebuild --yes --python {} demo"

    # A path into the environment is enough to know the distribution.
    assert commands(brief(site / "demo/sub", status=1)) == {"demo 1.2": [rebuild.format(shlex.quote(f"{python}3.15"))]}


def test_the_text_report_gives_the_command_and_points_to_the_doctor():
    run(conda_python("3.15"), "-m", "venv", "--without-pip", "--system-site-packages", "venv")
    python = Path("venv/bin/python3").absolute()
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", *demo_wheels())
    shown = run("fpcc", "check", "--python", "venv", status=1).stdout
    assert re.search(r"^FAIL +demo 1.2 +2 files, 2 of \d+ functions fail", shown, re.MULTILINE)
    assert re.search(r"^ok +fine 3 +1 file,", shown, re.MULTILINE)
    assert f" fpcc rebuild --yes --python {python} demo\n" in shown
    assert f"fpcc doctor --python {python}" in shown


def test_only_a_distribution_whose_sources_are_known_gets_a_command():
    python, site = uv_venv(conda_python("3.15"))
    tree = Path("my project").absolute()
    origins = {
        "edit": {"url": tree.as_uri(), "dir_info": {"editable": True}},
        "vcs": {"url": "https://example.org/v.git", "vcs_info": {"vcs": "git", "commit_id": "abc123"}},
        "file": {"url": "file:///gone/file-1-py3-none-any.whl", "archive_info": {}},
        "gone": {"url": "file:///gone/tree", "dir_info": {}},
        "forge": {"url": "file:///home/conda/feedstock_root/work", "dir_info": {}},
    }
    for name, origin in origins.items():
        write(site / f"{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
        write(site / f"{name}-1.dist-info/RECORD", f"{name}.so,,\n")
        write(site / f"{name}-1.dist-info/direct_url.json", json.dumps(origin))
        save(tree / "build/cp315/m.so" if name == "edit" else site / f"{name}.so", bad())
    write(site / "forge-1.dist-info/INSTALLER", "conda")
    write(site / "old-2.egg-info/PKG-INFO", "Name: Old\nVersion: 2\n")
    write(site / "old-2.egg-info/top_level.txt", "_legacy\n")
    save(site / "_legacy.abi3.so", bad())

    found = commands(brief("--python", python, status=1))
    assert {label: command and shlex.split(command)[5:] for label, (command,) in found.items()} == {
        "edit 1": ["edit"],
        "vcs 1": ["vcs"],
        "file 1": None,
        "gone 1": None,
        "forge 1": None,
        "Old 2": ["Old"],
    }


def shared(path, *flags):
    return library(path, calling("f"), *FRAMED, f"-Wl,-soname,{Path(path).name}", "-Wl,--no-as-needed", *flags)


def program(path, *flags, compiler="gcc"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    source = "int other(int x) { return x; } int main(void) { return 0; }"
    run(compiler, "-x", "c", "-", "-x", "none", "-rdynamic", "-Wl,--no-as-needed", *flags, "-o", path, input=source)


def real_paths(paths):
    return {os.path.realpath(path) for path in paths}


@pytest.mark.parametrize("tags", ["--disable-new-dtags", "--enable-new-dtags"], ids=["rpath", "runpath"])
@pytest.mark.parametrize("variable", [None, "chosen"])
def test_deps_finds_what_the_real_loader_finds(tags, variable):
    for directory in ("app/lib", "chosen"):
        shared(f"{directory}/libinner.so", "-lm")
        shared(f"{directory}/libouter.so", f"{directory}/libinner.so")
    # The loader passes over a library for another machine.
    save("app/foreign/libouter.so", good()[:18] + b"\xb7\0" + good()[20:])
    program(
        "app/bin/main",
        "app/lib/libouter.so",
        f"-Wl,{tags},-rpath,$ORIGIN/../foreign:${{ORIGIN}}/../lib,-rpath-link,app/lib",
    )
    os.symlink("app/bin/main", "link")

    env = {"LD_LIBRARY_PATH": variable}
    trace = run("./link", env={**env, "LD_TRACE_LOADED_OBJECTS": 1}).stdout
    report = brief("--deps", "link", env=env)
    assert real_paths(outcomes(report)) == real_paths(["link", *re.findall(r"(\S*/\S+) \(0x", trace)])
    missing = re.findall(r"(\S+) => not found", trace)
    assert missing == (["libinner.so"] if "enable" in tags and not variable else [])
    assert [message.split()[1] for message in errors(report).values()] == [f"{name}," for name in missing]


def test_deps_takes_every_copy_that_a_cpu_might_load():
    shared("lib/libx.so")
    save("lib/glibc-hwcaps/x86-64-v4/libx.so", bad())
    shared("m.so", "lib/libx.so", "-nostdlib", "-Wl,-rpath,$ORIGIN/lib")
    found = outcomes(check("--deps", "m.so", status=1))
    assert (found[os.path.abspath("lib/libx.so")], found[os.path.abspath("lib/glibc-hwcaps/x86-64-v4/libx.so")]) == (
        True,
        False,
    )


def test_deps_of_a_musl_program():
    need("musl-gcc")
    program("main", compiler="musl-gcc")
    report = brief("--deps", "main")
    assert not report["errors"]
    assert ["musl" in path for path in outcomes(report)] == [False, True]


def test_deps_of_a_big_endian_program_come_from_its_own_library_directory():
    need("s390x-linux-gnu-gcc")
    program("main", compiler="s390x-linux-gnu-gcc")
    libraries = Path(run("s390x-linux-gnu-gcc", "-print-file-name=libc.so.6").stdout.strip()).parent
    report = brief("--deps", "main", status=1, env={"LD_LIBRARY_PATH": libraries})
    assert {Path(file["path"]).name: file["arch"] for file in report["files"]} == dict.fromkeys(
        ["main", "ld64.so.1", "libc.so.6"], "s390x"
    )


def test_deps_of_a_wheel_are_its_own_libraries_and_then_the_systems():
    shared("libb-1a.so")
    shared("m.so", "libb-1a.so", "-Wl,-rpath,$ORIGIN/../demo.libs")
    members = {"demo/m.so": Path("m.so").read_bytes(), "demo.libs/libb-1a.so": Path("libb-1a.so").read_bytes()}
    save("a.whl", wheel_of("demo", "1", members))
    report = brief("--deps", "a.whl", status=1)
    libc = next(package for package in report["packages"] if package["label"].endswith("/libc.so.6"))
    assert libc["kind"] == "system"
    assert any("system package" in remedy["advice"] for remedy in libc["remedies"])
    assert {remedy["command"] for remedy in libc["remedies"]} - {None} == {"fpcc rebuild --yes --system libc.so.6"}


def test_pid_checks_what_is_mapped_even_if_it_was_replaced():
    path = library("plugin.so", calling("f").replace("int other(int);", "int (*other)(int);")).absolute()
    script = f"import ctypes, sys; ctypes.CDLL({str(path)!r}); print(flush=True); sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        maps = Path(f"/proc/{child.pid}/maps").read_text()
        path.unlink()
        save(path, good())
        report = brief("--pid", child.pid, status=1)
    assert set(outcomes(report)) == set(re.findall(r" r-xp .* (/.*)", maps))
    assert outcomes(report)[str(path)] is False
    assert str(child.pid) in run("fpcc", "check", "--pid", child.pid, status=2).stderr
