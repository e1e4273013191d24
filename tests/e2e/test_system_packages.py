"""`fpcc rebuild --system`, from a signed apt archive to the overlay and back."""

# ruff: noqa: F811
import os
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import check, run, write
from system_packages import (  # noqa: F401
    RULES,
    SOURCES,
    Package,
    bare_python,
    is_rebuilt,
    keys,
    mapped,
    only_step,
    rebuild,
    system,
)

pytestmark = pytest.mark.usefixtures("bare_python")


def under_exec(*argv, **options):
    return run("fpcc", "exec", *argv, **options)


def entries():
    return sorted(Path(os.environ["XDG_DATA_HOME"]).glob("fpcc/overlay/entries/*"))


def compile_library(path, word=""):
    return f'mkdir -p "$1{path.parent}"; gcc $flags -shared -fPIC -DVERSION=\\"{word}\\" tiny.c -o "$1{path}"'


def test_a_blamed_library_is_rebuilt_used_and_undone(system):
    system.install(system.tiny())
    system.install(Package("tiny", "tiny-data", "1.0-1", 'mkdir -p "$1"'))
    system.publish("stable", system.tiny())
    app, stock = system.app(), system.library.read_bytes()
    sources = {path: path.read_bytes() for path in system.sources.iterdir()}

    report = rebuild("--min", "80", "--allow", "*/libc.so*:*", "--wheelhouse", "debs", "--", app, "400")
    (step,) = report["steps"]
    assert (step["name"], step["version"], step["kind"]) == ("tiny", "1.0-1", "system")
    assert (step["status"], step["compiled"], step["differences"]) == ("installed", True, [])
    assert report["before"] < 20 and report["after"] >= 80
    assert [Path(step["wheel"]).resolve()] == list(Path("debs").resolve().glob("libtiny1_1.0-1_*.deb"))
    check(step["wheel"])
    assert system.library.read_bytes() == stock and not system.hook_ran.exists()
    assert {path: path.read_bytes() for path in system.sources.iterdir()} == sources
    assert entries()[0].parents[1].stat().st_mode & 0o077 == 0

    done = under_exec(app)
    assert done.stdout.startswith("1.0-1\n") and is_rebuilt(done.stdout, "libtiny") and not done.stderr
    assert not is_rebuilt(run(app).stdout, "libtiny")
    printed = dict(line.split("=", 1) for line in under_exec("--print").stdout.splitlines())
    assert is_rebuilt(run(app, env=printed).stdout, "libtiny")

    run("fpcc", "rebuild", "--undo", "--yes")
    assert not entries() and not is_rebuilt(under_exec(app).stdout, "libtiny")
    done = run(app, env=printed)
    assert not is_rebuilt(done.stdout, "libtiny") and not done.stderr

    # The kept build serves again, and so does the wheelhouse on a machine that has neither it nor an archive.
    shutil.rmtree(system.home / "archives")
    assert only_step("libtiny1")["compiled"] is False
    assert only_step("tiny")["compiled"] is False and len(entries()) == 1
    elsewhere = {"XDG_CACHE_HOME": Path("cache").resolve(), "XDG_DATA_HOME": Path("data").resolve()}
    step = only_step(
        "--wheelhouse", "debs", "libtiny.so.1", env={**elsewhere, "LD_LIBRARY_PATH": system.library.parent}
    )
    assert (step["status"], step["compiled"]) == ("installed", False)
    assert is_rebuilt(under_exec(app, env=elsewhere).stdout, "libtiny")

    # The package is one that dpkg installs.
    system.dpkg("--install", step["wheel"])
    check(system.library)


def test_an_upgrade_takes_the_copy_out_of_use_at_once(system):
    system.install(system.tiny())
    system.publish("stable", system.tiny(), system.tiny("1.0-2"), one_line=True)
    app = system.app()
    only_step("tiny")
    printed = dict(line.split("=", 1) for line in under_exec("--print").stdout.splitlines())

    system.install(system.tiny("1.0-2"))
    assert run(app, env=printed).stdout.startswith("1.0-2\n")
    done = under_exec(app)
    assert done.stdout.startswith("1.0-2\n") and not is_rebuilt(done.stdout, "libtiny")
    assert "libtiny.so.1.0" in done.stderr and "has changed" in done.stderr
    assert "fpcc rebuild --system tiny" in done.stderr

    assert only_step("tiny")["version"] == "1.0-2" and len(entries()) == 1
    done = under_exec(app)
    assert done.stdout.startswith("1.0-2\n") and is_rebuilt(done.stdout, "libtiny") and not done.stderr


def test_every_suite_that_lists_the_version_is_tried_and_rules_may_need_their_docs(system):
    tiny = system.tiny(before='case "$DEB_BUILD_OPTIONS" in *nodoc*) exit 1; esac', rules=RULES + "# nodoc\n")
    system.install(tiny)
    system.publish("a-security", tiny, system.tiny("1.0-9"), served=False)
    system.publish("b-main", tiny)
    assert only_step("tiny")["status"] == "installed"


def test_a_superseded_version_is_held_with_the_upgrade_that_can_be_had(system):
    system.install(system.tiny("1.0-2"))
    system.publish("a-security", system.tiny("1.0-10"), served=False)
    system.publish("b-main", *map(system.tiny, ["1.0-1", "1.0-3", "1.0-9"]))
    app = system.app()
    step = only_step("tiny", status=1)
    assert step["status"] == "held" and "1.0-2" in step["reason"] and not entries()
    assert step["fix"].endswith("apt-get install --only-upgrade libtiny1=1.0-9")

    step = only_step("--accept", "libtiny1", "tiny")
    assert step["differences"] == ["is version 1.0-9, newer than the installed 1.0-2"]
    assert under_exec(app).stdout.startswith("1.0-9\n")


def test_a_source_package_that_no_archive_serves_can_be_given(system):
    system.install(system.tiny())
    for package in (system.tiny(), system.tiny("1.0-2"), system.tiny(source="other")):
        system.add_source(Path("saved here").absolute(), package, served=True)
    assert only_step("tiny", status=1)["cause"] == "no-source"
    for name, words in (
        ("tiny_1.0-2.dsc", "is of version 1.0-2"),
        ("other_1.0-1.dsc", "not a .dsc file of the source package tiny"),
        ("tiny_1.0-1.tar.gz", "not a .dsc file"),
        ("", "not a .dsc file"),
    ):
        step = only_step("--source", f"tiny=saved here/{name}", "tiny", status=1)
        assert step["cause"] == "other-source" and words in step["reason"]
    assert only_step("--source", "tiny=saved here/tiny_1.0-1.dsc", "tiny")["status"] == "installed"
    run("fpcc", "rebuild", "--undo", "--system")
    # Its build is not taken for that of the archive's source.
    assert only_step("tiny", status=1)["cause"] == "no-source"


def test_an_older_version_is_called_older(system):
    system.install(system.tiny("1.0-2"))
    system.publish("stable", system.tiny("1.0-1"))
    step = only_step("tiny", status=1)
    assert step["status"] == "held" and "older" in step["reason"] and not step["fix"] and not entries()


def test_a_libc_of_another_version_cannot_be_accepted(system):
    def libc(version):
        return system.tiny(version, before=f'mkdir -p "$1{system.root}"; gcc -shared -xc /dev/null -o "$1{loader}"')

    loader = system.root / "ld-linux-tiny.so.2"
    system.install(libc("1.0-1"))
    system.publish("stable", libc("1.0-2"))
    step = only_step("--accept", "tiny", "tiny", status=1)
    assert step["status"] == "failed" and "loader" in step["reason"] and "libtiny1=1.0-2" in step["fix"]
    assert not entries()


def test_an_archive_signed_by_a_stranger_or_changed_since_is_refused(system):
    system.install(system.tiny())
    system.publish("forged", system.tiny(), signer="stranger")
    system.publish("tampered", system.tiny())
    description = system.home / "archives/tampered/pool/tiny_1.0-1.dsc"
    description.write_text(description.read_text().replace("any", "all"))
    step = only_step("tiny", status=1)
    assert step["status"] == "failed" and not entries()
    assert "forged cannot be read or verified" in step["reason"] and "tampered lists 1.0-1" in step["reason"]


def test_missing_build_dependencies_are_one_command(system):
    tiny = system.tiny(depends="fpcc-absent (>= 2), one | other, only-tests <!nocheck>, build-essential, last")
    system.install(tiny)
    system.publish("stable", tiny)
    installed = (system.database / "status").read_text()
    step = only_step("tiny", status=1)
    assert step["status"] == "failed" and (system.database / "status").read_text() == installed
    wanted = ["apt-get", "satisfy", "-y", "--no-install-recommends", "fpcc-absent (>= 2), one | other, last"]
    assert shlex.split(step["fix"])[-5:] == wanted
    assert only_step("--plan", "tiny")["fix"] == step["fix"]


def test_a_copy_that_differs_is_held_until_accepted(system):
    def script(version):
        return {"versions": f"{version} {{ tiny_work; }};\n"}

    system.install(system.tiny(options="-Wl,--version-script=versions", files=script("TINY_1")))
    other = "-Wl,--version-script=versions,-soname,libtiny.so.2,--no-as-needed -lz -DWITHOUT_EXTRA"
    system.publish("stable", system.tiny(options=other, files=script("TINY_2")))
    step = only_step("--wheelhouse", "debs", "tiny", status=1)
    assert step["status"] == "held" and not entries() and not list(Path("debs").glob("*.deb"))
    soname, lacks, needs = step["differences"]
    assert "libtiny.so.2" in soname and "libz.so.1" in needs
    assert "tiny_extra" in lacks and "tiny_work@TINY_1" in lacks
    step = only_step("--accept", "tiny", "tiny")
    assert (step["status"], step["compiled"]) == ("installed", False)


def test_a_kept_build_has_the_same_options_and_never_loses_optimisation(system):
    tiny = system.tiny(before='case "$DEB_BUILD_OPTIONS" in *noopt*) exit 1; esac')
    system.install(tiny)
    system.publish("stable", tiny)
    for options, compiled in (("noopt", True), ("parallel=1", False), ("hardening=+all", True)):
        assert only_step("tiny", env={"DEB_BUILD_OPTIONS": options})["compiled"] is compiled
        run("fpcc", "rebuild", "--undo", "--python", os.environ["VIRTUAL_ENV"], status=1)
        assert entries()
        run("fpcc", "rebuild", "--undo", "--system", "--python", os.environ["VIRTUAL_ENV"])


@pytest.mark.parametrize("alone", [True, False])
def test_a_copy_that_never_passed_its_test_does_not_outlive_a_kill(system, alone):
    system.install(system.tiny())
    system.publish("stable", system.tiny())
    test = f"{system.app()} | grep -q overlay/entries || exit 0; echo $$ >id; mv id testing; exec sleep 600"
    command = ["fpcc", "rebuild", "--system", "--yes", "--test", test, "tiny"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as first:
        while not Path("testing").exists():
            assert first.poll() is None
            time.sleep(0.05)
        # As a power cut would, this ends the process that clears up too.
        for child in [] if alone else Path(f"/proc/{first.pid}/task/{first.pid}/children").read_text().split()[:1]:
            os.kill(int(child), signal.SIGKILL)
        first.kill()
        first.communicate()
    assert bool(entries()) != alone
    run("fpcc", "rebuild", "--yes")
    assert not entries()


def test_two_rebuilds_at_once_take_turns(system):
    hold = system.home / "hold"
    system.install(system.tiny())
    system.publish("stable", system.tiny(before=f"echo >>{hold}; while [ -s {hold} ]; do sleep 0.1; done"))
    command = ["fpcc", "rebuild", "--system", "--yes", "tiny"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as first:
        while not hold.exists():
            assert first.poll() is None
            time.sleep(0.05)
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as second:
            said = second.stderr.readline()
            hold.unlink()
            second.communicate()
    assert "Waiting" in said and (first.returncode, second.returncode, len(entries())) == (0, 0, 1)


def two_packages(system, first, second):
    """Each runs its shell text before it compiles."""
    packages = []
    for name, before in (("one", first), ("two", second)):
        compile_ = compile_library(system.root / f"{name}.so")
        system.install(Package(name, name, "1.0-1", compile_))
        packages.append(Package(name, name, "1.0-1", f"{before}\n{compile_}"))
    system.publish("stable", *packages)


def test_independent_packages_are_built_side_by_side(system):
    def meets(own, other):
        return f"touch {system.home}/{own}; timeout 60 sh -c 'until [ -e {system.home}/{other} ]; do sleep 0.1; done'"

    two_packages(system, meets("one", "two"), meets("two", "one"))
    steps = rebuild("one", "two")["steps"]
    assert [(step["name"], step["status"], step["compiled"]) for step in steps] == [
        ("one", "installed", True),
        ("two", "installed", True),
    ]
    assert all(step["seconds"] > 0.1 and step["estimate_seconds"] > 0 for step in steps)


def test_a_limit_on_jobs_keeps_builds_apart(system):
    alone = f"mkdir {system.home}/busy; sleep 1; rmdir {system.home}/busy"
    two_packages(system, alone, alone)
    rebuild("one", "two", env={"DEB_BUILD_OPTIONS": "parallel=2"})
    assert len(entries()) == 2


def test_a_build_that_fails_beside_another_is_explained_and_not_run_again(system):
    runs = system.home / "runs"
    two_packages(system, f"echo >>{runs}; echo '#include <yaml-absent.h>' | gcc -xc -c -", "")
    failed, other = rebuild("one", "two", status=1)["steps"]
    assert (failed["cause"], other["status"], runs.read_text()) == ("build-failed", "installed", "\n")
    assert "yaml-absent.h" in failed["reason"] and "yaml-absent.h" in Path(failed["log"]).read_text()
    assert any("yaml-absent.h" in line for line in failed["excerpt"])


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_build_beside_another_outlives_fpcc(system, number):
    marks = [system.home / name for name in ("one", "two")]
    two_packages(system, *(f"echo $$ >{mark}.new; mv {mark}.new {mark}; exec sleep 600" for mark in marks))
    with subprocess.Popen(["fpcc", "rebuild", "--system", "--yes", "one", "two"], stderr=subprocess.PIPE) as fpcc:
        while not all(mark.exists() for mark in marks):
            assert fpcc.poll() is None
            time.sleep(0.05)
        fpcc.send_signal(number)
        fpcc.communicate()
    deadline = time.monotonic() + 30
    while any(Path("/proc", mark.read_text().strip()).exists() for mark in marks):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert fpcc.returncode and not entries()


def test_a_diverted_file_is_the_diverting_packages(system):
    system.install(system.tiny())
    divert = ("--package", "libvendor1", "--rename", "--divert", f"{system.library}.distrib", "--add", system.library)
    run("dpkg-divert", "--admindir", system.database, *divert)
    vendor = Package("vendor", "libvendor1", "7-1", system.tiny().compile.rpartition("\n")[0])
    system.install(vendor)
    system.publish("stable", system.tiny(), vendor)
    assert only_step(system.library)["name"] == "vendor" and under_exec(system.app()).stdout.startswith("7-1\n")


def test_a_package_that_the_archive_built_again_keeps_its_version(system):
    system.install(system.tiny(), binary_version="1.0-1+b1")
    system.publish("stable", system.tiny())
    step = only_step("--wheelhouse", "debs", "tiny")
    assert run("dpkg-deb", "--field", step["wheel"], "Version").stdout == "1.0-1+b1\n"


def test_a_build_that_gets_round_the_wrapper_is_not_used(system):
    tiny = system.tiny(before="PATH=/usr/bin:/bin; unset DEB_CFLAGS_APPEND")
    system.install(tiny)
    system.publish("stable", tiny)
    step = only_step("tiny", status=1)
    assert step["status"] == "failed" and "lack frame pointers" in step["reason"] and not entries()


def test_a_kill_or_a_failed_write_leaves_nothing_in_the_way(system):
    hold = write(system.home / "hold", "")
    tiny = system.tiny(before=f"if [ -e {hold} ]; then echo $$ >{hold}; exec sleep 600; fi")
    system.install(system.tiny())
    system.publish("stable", tiny)
    with subprocess.Popen(["fpcc", "rebuild", "--system", "--yes", "tiny"], stderr=subprocess.DEVNULL) as first:
        while not hold.read_text().strip():
            assert first.poll() is None
            time.sleep(0.05)
        first.kill()
    subprocess.run(["kill", f"-{signal.SIGKILL.value}", hold.read_text().strip()], check=False, capture_output=True)
    hold.unlink()
    assert not entries()

    # The last file to be written cannot be, and a kill has left half an entry.
    overlay = Path(os.environ["XDG_DATA_HOME"]) / "fpcc/overlay"
    write(overlay / "draft/files/half", "")
    write(overlay / "table/in-the-way", "")
    step = only_step("tiny", status=1)
    assert step["status"] == "failed" and "cannot write" in step["reason"] and not entries()
    shutil.rmtree(overlay / "table")
    assert only_step("tiny")["compiled"] is False
    assert sorted(path.name for path in overlay.iterdir()) == ["entries", "fpcc-overlay.so", "table"]


@pytest.mark.parametrize(
    ("place", "why"),
    [("conda/lib", "conda"), ("site-packages/pkg.libs", "wheel"), ("opt", "no installed package")],
)
def test_no_debian_library_stands_in_for_anothers(system, place, why):
    system.install(system.tiny())
    write("conda/conda-meta/history", "")
    Path(place).mkdir(parents=True)
    copy = shutil.copy(system.library, place)
    done = run("fpcc", "rebuild", "--system", "--yes", Path(copy).resolve(), status=2)
    assert why in done.stderr and not entries()


# In the shape of Debian's, which trains twice. The flags come last in each compile, as there.
PYTHON_RULES = """#!/usr/bin/make -f
PVER = python3.99
with_pgo = yes
with_lto = yes
LTO_CFLAGS = -g -O2 -flto -ffat-lto-objects
NJOBS = -j 2
clean:
binary-arch:
\tfalse
stamps/stamp-patch:
\t! grep _testembed Makefile.pre.in
stamps/stamp-build-static: stamps/stamp-patch
\ttest -z '$(filter nopgo nolto noopt,$(DEB_BUILD_OPTIONS))'
\tmkdir -p build-static/build/lib.linux
\tcp test.py build-static
\tcd build-static && for pass in 1 2; do python3 $(PROFILE_TASK) </dev/null || true; done
\ttest "$$(grep -c -e '--pgo.* -j 2' build-static/trainings)" = 1
\tgcc -O2 -no-pie host.c -o build-static/python
\tgcc -shared -fPIC -DVERSION='""' tiny.c -o build-static/_tiny.so $(LTO_CFLAGS)
\tln -s ../../_tiny.so build-static/build/lib.linux/
stamps/stamp-build-shared: stamps/stamp-patch
\tmkdir build-shared
\tgcc -shared -fPIC -DVERSION='""' tiny.c -o build-shared/libpython3.99.so.1.0 $(LTO_CFLAGS)
"""


def debians_python(system, training_status=2):
    """Status 2 is a test that fails, as one does whenever SIGINT is ignored."""
    files = {
        "test.py": f'import sys; print(*sys.argv, file=open("trainings", "a")); sys.exit({training_status})\n',
        "Makefile.pre.in": "build_all: python \\\n\t\tgdbhooks Programs/_testembed python-config\n",
    }
    compile_ = interpreter_in(system.root)
    python = Package("python3.99", "python3.99-minimal", "3.99.0-1", compile_, rules=PYTHON_RULES, files=files)
    system.install(python)
    system.publish("stable", python)


def with_library(system, binary, name):
    """Installs another binary package of that Python."""
    library = system.root / "lib" / name
    system.install(Package("python3.99", binary, "3.99.0-1", compile_library(library)))
    return library


def copies(name):
    return [path for entry in entries() for path in entry.rglob(name)]


def interpreter_in(prefix):
    modules = f"$1{prefix}/lib/python3.99/lib-dynload"
    return (
        f'mkdir -p "$1{prefix}/bin" "{modules}"\n'
        f'gcc $flags -no-pie {SOURCES}/host.c -o "$1{prefix}/bin/python3.99"\n'
        f'gcc $flags -shared -fPIC -DVERSION=\\"\\" {SOURCES}/tiny.c -o "{modules}/_tiny.so"\n'
    )


def assert_runs_rebuilt(prefix):
    """As a venv's link, and as the script of a child process."""
    module = prefix / "lib/python3.99/lib-dynload/_tiny.so"
    Path("python").symlink_to(prefix / "bin/python3.99")
    script = write("serve", f"#!{Path('python').absolute()} {module}\n")
    script.chmod(0o755)
    for command, name in ((["./python", module], "python"), (["sh", "-c", "./serve; true"], "serve")):
        output = under_exec(*command).stdout
        assert is_rebuilt(output, "python3.99") and is_rebuilt(output, "_tiny.so")
        assert output.splitlines()[0].endswith("/python") and output.splitlines()[1] == f"comm {name}"
        assert "FPCC_RESTARTED" not in output
    check(*mapped(output, "python3.99"), *mapped(output, "_tiny.so"))


def test_debians_python_is_built_once_and_swapped_in_children(system):
    debians_python(system)
    with_library(system, "libpython3.99", "libpython3.99.so.1.0")
    step = only_step(system.root / "lib/python3.99/lib-dynload/_tiny.so")
    assert (step["name"], step["kind"], step["status"]) == ("python3.99", "interpreter", "installed")
    assert_runs_rebuilt(system.root)
    assert not copies("libpython*")
    sections = run("readelf", "--sections", "--wide", *copies("_tiny.so")).stdout
    assert ".symtab" in sections and ".eh_frame" in sections and ".debug_info" not in sections


def test_libpython_is_built_when_it_is_asked_for(system):
    debians_python(system)
    assert only_step(with_library(system, "libpython3.99", "libpython3.99.so.1.0"))["status"] == "installed"
    (copy,) = copies("libpython3.99.so.1.0")
    check(copy)
    assert_runs_rebuilt(system.root)


def test_a_python_whose_training_did_not_run_is_not_used(system):
    debians_python(system, training_status=4)
    assert only_step(system.root / "bin/python3.99", status=1)["cause"] == "build-failed" and not entries()


def test_the_builds_of_python_that_are_not_made_are_refused_at_the_plan(system):
    debians_python(system)
    debug = with_library(system, "libpython3.99-dbg", "libpython3.99d.so.1.0")
    for arguments, word in (
        (["--wheelhouse", "debs", system.root / "bin/python3.99"], "--wheelhouse"),
        ([debug], "-dbg"),
    ):
        step = only_step("--plan", *arguments)
        assert step["cause"] == "unsupported" and word in step["reason"]


SQLITE_RULES = f"""{RULES}\t: rm $(DESTDIR)/libsqlite3.la
configure-stamp:
\ttest '$(confflags)' = --disable-static
"""
SQLITE_MAKEFILE = """libsqlite3.la:
\tmkdir .libs
\tgcc -O2 -shared -fPIC -DVERSION='"alone"' tiny.c -o .libs/libsqlite3.so.0.8.6
"""


@pytest.mark.parametrize("way", ["alone", "for a wheelhouse", "by other rules"])
def test_a_shortcut_is_taken_only_where_it_gives_all_that_is_wanted(system, way):
    library = system.root / "lib/libsqlite3.so.0.8.6"
    compile_ = compile_library(library, "whole")
    rules = RULES if way == "by other rules" else SQLITE_RULES
    sqlite = Package("sqlite3", "libsqlite3-0", "3.0-1", compile_, rules=rules, files={"Makefile": SQLITE_MAKEFILE})
    system.install(sqlite)
    system.publish("stable", sqlite)
    only_step(*(["--wheelhouse", "debs"] if way == "for a wheelhouse" else []), library)
    (copy,) = copies(library.name)
    assert (b"alone" in copy.read_bytes()) == (way == "alone")
    assert len(list(Path().glob("debs/*.deb"))) == (way == "for a wheelhouse")


# What pyenv's does with these variables, once it has fetched and patched the source.
PYTHON_BUILD = """#!/bin/sh -e
mkdir -p "$PYTHON_BUILD_BUILD_PATH" && cd "$PYTHON_BUILD_BUILD_PATH" && cp "$PYTHON_BUILD_CACHE_PATH/Python-$1"/* .
LDFLAGS="-L$2/lib" $PYTHON_CONFIGURE --prefix="$2" --enable-shared
make install $PYTHON_MAKE_INSTALL_OPTS
"""


@pytest.mark.parametrize("name", ["3.99.0", "3.99.0-debug", "3.99-dev"])
def test_pyenvs_python_is_built_with_the_options_that_it_had(name):
    root = Path(".pyenv").resolve()
    prefix, source = root / "versions" / name, root / "cache/Python-3.99.0"
    options = [f"--prefix={prefix}", "--enable-optimizations", "CFLAGS=-O2 -DTWO=2"]
    write(source / "compile", "flags='-O2 -fomit-frame-pointer'\n" + interpreter_in(prefix))
    # As ensurepip does, this works on the real installation whatever DESTDIR says.
    write(
        source / "Makefile", f"install:\n\tsh -e compile $(DESTDIR)\n\ttest '$(ENSUREPIP)' = no || rm -f {prefix}/pip\n"
    )
    write(source / "configure", f'#!/bin/sh\nprintf "%s\\n" "$@" $LDFLAGS >{root}/options\n').chmod(0o755)
    write(root / "plugins/python-build/bin/python-build", PYTHON_BUILD).chmod(0o755)
    run("make", "-C", source)
    settings = {"CONFIG_ARGS": " ".join(f"'{option}'" for option in options)}
    write(prefix / "lib/python3.99/_sysconfigdata__linux.py", f"build_time_vars = {settings!r}\n")
    stock = (prefix / "bin/python3.99").read_bytes()
    pip = write(prefix / "pip", "")

    if name.endswith("-dev"):
        assert only_step(prefix / "bin/python3.99", status=1)["cause"] == "unproven-source"
        return
    step = only_step(prefix / "bin/python3.99")
    assert (step["name"], step["kind"], step["status"]) == (
        f"pyenv-{name}",
        "interpreter",
        "installed",
    ) and pip.exists()
    assert (root / "options").read_text().splitlines() == options
    assert (prefix / "bin/python3.99").read_bytes() == stock
    assert_runs_rebuilt(prefix)
