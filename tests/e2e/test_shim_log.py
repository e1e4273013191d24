"""The build log, `verify`, and builds in which the shim's own files cannot be written."""

import os
import resource
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import INPUTS, run, write
from shim_tools import CALL, KEEP, LEAF, built, framed, on_terminal, outcomes, records

SPIN = INPUTS / "asm_spin.S"
SHARED = ["fpcc", "-O2", "-fPIC", "-shared", CALL, "-o", "a.so"]
LOG = {"FPCC_LOG": "log"}


def test_one_line_for_each_compile_and_link(tmp_path):
    run("fpcc", "-c", "-fPIC", "-fomit-frame-pointer", CALL, "-o", "a.o", env=LOG)
    run("fpcc", "-shared", "a.o", "-o", "a.so", env=LOG)
    run("fpc++", "-c", write("conftest.c", "}"), env=LOG, status=1)
    run("fpcc", "-E", CALL, env=LOG)
    compiled, linked, failed = records()
    assert compiled == {
        "schema": 1,
        "cwd": str(tmp_path),
        "argv": [shutil.which("cc"), "-c", "-fPIC", "-fomit-frame-pointer", str(CALL), "-o", "a.o"],
        "language": "c",
        "sources": [str(CALL)],
        "output": "a.o",
        "links": False,
        "shared": False,
        "probe": False,
        "overrode": True,
        "lookup": False,
        "added": [KEEP, LEAF],
        "outcome": "added",
        "reason": None,
        "note": None,
        "offenders": 0,
    }
    assert [linked[key] for key in ("language", "links", "shared", "added")] == [None, True, True, []]
    assert [failed[key] for key in ("language", "outcome", "probe")] == ["c++", "failed", True]


def test_64_compiles_at_once_with_a_cold_cache():
    long_option = "-DX=" + "x" * 20000

    def compile_one(number):
        run("fpcc", "-O2", long_option, "-c", CALL, "-o", f"{number}.o", env=LOG)
        return Path(f"{number}.o").read_bytes()

    with ThreadPoolExecutor(64) as pool:
        assert set(pool.map(compile_one, range(64))) == {framed()}
    assert sorted(record["output"] for record in records()) == sorted(f"{number}.o" for number in range(64))


@pytest.mark.parametrize("home", [None, "missing", "/proc"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_without_a_usable_home(home, compiler, tmp_path):
    """Not even root can write in /proc."""
    places = {"HOME": home and tmp_path / home, "XDG_CACHE_HOME": None, "XDG_CONFIG_HOME": None}
    for temporary in (tmp_path, "/proc") if compiler == "clang" else (tmp_path,):
        assert built("fpcc", compiler, "-O2", CALL, env={**places, "TMPDIR": temporary}) == framed(compiler)
    assert not Path("missing").exists()


def test_a_log_that_cannot_be_written_never_fails_the_build():
    os.mkfifo("unread")
    expected = framed()
    for log in ("/dev/full", "missing/log", ".", "unread"):
        done = run("fpcc", "-O2", "-c", CALL, env={"FPCC_LOG": log}, timeout=60)
        assert (done.stderr, Path("call.o").read_bytes()) == ("", expected)


def test_a_line_that_does_not_fit_is_taken_back_whole():
    limit = 1 << 20
    before = "{}\n" * ((limit - 100) // 3)
    write("log", before)
    run("fpcc", "-c", CALL, env=LOG, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert Path("log").read_text() == before


def test_verify_is_off_but_under_a_run():
    run(*SHARED, SPIN, env=LOG)
    assert outcomes() == ["added"]
    run(*SHARED, env={"FPCC_RUN_LOG": "run-log"})
    run(*SHARED, SPIN, env={"FPCC_RUN_LOG": "run-log"})
    run(*SHARED, SPIN, env={"FPCC_RUN_LOG": "run-log", "FPCC_VERIFY": "off"})
    assert outcomes("run-log") == ["added", "verified", "added", "offenders", "added"]
    found = records("run-log")[3]
    assert (found["offenders"], found["shared"], found["output"]) == (1, True, str(Path("a.so").absolute()))
    assert "asm_spin (clobbers)" in found["reason"]


def test_verify_warn_speaks_only_to_the_terminal():
    warn = {"FPCC_VERIFY": "warn"}
    assert not run(*SHARED, SPIN, env=warn).stderr
    assert "asm_spin" in on_terminal(*SHARED, SPIN, env=warn)
    assert not on_terminal(*SHARED, env=warn)


def test_verify_error_fails_only_the_link_of_a_shared_object():
    error = {"FPCC_VERIFY": "error"}
    assert "asm_spin" in run(*SHARED, SPIN, env=error, status=1).stderr
    assert not Path("a.so").exists()
    run(*SHARED, env=error)
    run(*SHARED, SPIN, env={**error, "FPCC_RUN_LOG": "run-log"})
    run(*SHARED, SPIN, env={**error, "FPCC_CONFIG": write("my.ini", "[check]\nallow = a.so:asm_*\n")})
    run(*SHARED, SPIN, env={**error, "FPCC_WHEN": "python"})
    run(*SHARED, SPIN, "-o", "conftest.so", env=error)
    run(*SHARED, SPIN, "-o", "/dev/null", env=error)
    run("fpcc", "-O2", INPUTS / "asm_rbp.c", SPIN, env=error)
