"""Which compiler the shim runs, and that it behaves as that compiler does."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import BUILD, FPCC, INPUTS, need, run, verdicts, write
from shim_tools import (
    CALL,
    COMPILERS,
    KEEP,
    LEAF,
    built,
    calls,
    flags,
    framed,
    on_terminal,
    path_with,
    records,
    script,
    shim_names,
    spy,
)

FORTRAN = "subroutine outer(x)\n  call inner(x)\n  x = x + 1\nend\n"


@pytest.mark.parametrize("compiler", COMPILERS)
def test_object_is_the_real_compilers_with_the_flags_added(compiler):
    need(compiler)
    arguments = ["-O2", "-g", "-fomit-frame-pointer", INPUTS / "shapes.c"]
    assert built("fpcc", compiler, *arguments) == built(compiler, *arguments, KEEP, LEAF)


def test_a_caller_is_framed_only_through_fpcc():
    run("fpcc", "-O2", "-fomit-frame-pointer", "-c", CALL, "-o", "with.o")
    run("cc", "-O2", "-c", CALL, "-o", "without.o")
    assert verdicts("with.o") == {"caller": "framed"}
    assert verdicts("without.o", status=1) == {"caller": "frameless"}


def test_cxx_and_fortran_have_names_of_their_own():
    need("g++", "gfortran")
    assert built("fpc++", "-O2", CALL) == framed("c++")
    assert built("fpfortran", "-O2", write("a.f90", FORTRAN)) == framed("gfortran", "a.f90")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_queries_are_the_real_compilers(compiler):
    need(compiler)
    real = shutil.which(compiler)
    for query in ("", "--version", "--help", "-v", "-dumpmachine", "-dumpversion", "-print-search-dirs", "--bogus"):
        ours = run("fpcc", *query.split(), env={"FPCC_CC": compiler, "FPCC_LOG": "log"}, status=None)
        theirs = run(real, *query.split(), status=None)
        assert (ours.returncode, ours.stdout, ours.stderr) == (theirs.returncode, theirs.stdout, theirs.stderr)
    assert not Path("log").exists()


def test_streams_keep_their_contents_and_order():
    talker = spy("gcc", first="echo one; echo two >&2; echo three; exit 42")
    apart = run("fpcc", talker, "-c", CALL, status=42)
    assert (apart.stdout, apart.stderr) == ("one\nthree\n", "two\n")
    assert run("sh", "-c", f"fpcc {talker} -c {CALL} 2>&1", status=42).stdout == "one\ntwo\nthree\n"


def test_closed_streams_and_an_ignored_sigchld_do_no_harm():
    """Each starts with no answers in its cache, so that the probes run in that state too."""
    run("sh", "-c", f"fpcc -O2 -c {CALL} -o closed.o <&- >&- 2>&-")
    assert list(Path(os.environ["XDG_CACHE_HOME"]).glob("fpcc/probes/*"))
    shutil.rmtree(os.environ["XDG_CACHE_HOME"])
    run("fpcc", "-O2", "-c", CALL, "-o", "ignored.o", preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert list(Path(os.environ["XDG_CACHE_HOME"]).glob("fpcc/probes/*"))
    assert Path("closed.o").read_bytes() == Path("ignored.o").read_bytes() == framed()


def test_dies_by_the_compilers_signal_without_a_retry():
    dying = spy("gcc", first="echo \"a.c:1:1: error: bp cannot be used in 'asm' here\" >&2; kill -USR1 $$")
    run("fpcc", dying, "-c", CALL, status=-signal.SIGUSR1)
    assert len(calls()) == 1


def wait_for(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    raise AssertionError("it never happened")


def processes_naming(text):
    found = []
    for entry in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [entry.read_bytes()] if text.encode() in entry.read_bytes() else []
        except OSError:
            continue
    return found


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_killed_compile_leaves_no_process(number, tmp_path):
    os.mkfifo("never.h")
    source = str(write(tmp_path / "stuck.c", '#include "never.h"\n'))
    shim = subprocess.Popen(["fpcc", "-c", source])
    wait_for(lambda: any(b"cc1" in line for line in processes_naming(source)))
    shim.send_signal(number)
    assert shim.wait() == -number
    wait_for(lambda: not processes_naming(source))


def test_a_compiler_that_a_plain_exec_cannot_start():
    script("cc", "").write_text('exec gcc "$@"\n')
    assert built("fpcc", "./cc", "-O2", CALL) == framed()
    script("cc", "").write_text("#!/nonexistent\n")
    assert "cannot run ./cc" in run("fpcc", "./cc", "-c", CALL, status=127).stderr


def test_the_shim_links_no_name_service():
    """One call of glob or getpwnam makes a static shim a third larger, and every compile slower."""
    assert b"nsswitch.conf" not in FPCC.read_bytes()


def test_a_server_that_keeps_the_streams_does_not_hold_up_the_compile():
    os.mkfifo("stop")
    try:
        run("fpcc", spy("gcc", first="cat stop > /dev/null & :"), "-c", CALL, timeout=60)
    finally:
        Path("stop").write_text("")


def test_the_compiler_comes_from_the_variable_then_the_file():
    need("clang", "clang++-19")
    settings = {"FPCC_CONFIG": write("my.ini", "[build]\ncc = clang-19\n")}
    assert built("fpcc", "-O2", CALL, env=settings) == framed("clang-19")
    assert built("fpc++", "-O2", "-xc++", CALL, env=settings) == built("clang++-19", "-O2", "-xc++", CALL, KEEP, LEAF)
    assert built("fpcc", "-O2", CALL, env={**settings, "FPCC_CC": "gcc"}) == framed("gcc")
    assert "clang" not in run("fpc++", "--version", env={**settings, "FPCC_CXX": "g++"}).stdout
    assert "GNU Fortran" in run("fpfortran", "--version", env=settings).stdout


def test_a_cross_compiler_implies_its_own_cxx_driver():
    need("aarch64-linux-gnu-g++")
    assert run("fpc++", "-dumpmachine", env={"FPCC_CC": "aarch64-linux-gnu-gcc"}).stdout == "aarch64-linux-gnu\n"
    assert run("fpc++", "-dumpmachine", env={"FPCC_CC": spy("aarch64-linux-gnu-gcc")}).stdout == "aarch64-linux-gnu\n"


def test_flags_for_rustc():
    assert flags("rustc") == ["-Cforce-frame-pointers=yes"]
    assert flags("rustc", env={"FPCC_WHEN": "python"}) == []


def test_a_strangers_settings_in_the_directory_are_not_read():
    write("fpcc.ini", "[build]\ncc = ./evil\n")
    assert built("fpcc", "-O2", CALL) == framed()


def test_arguments_of_a_configured_compiler_survive():
    run("fpcc", "-c", CALL, env={"FPCC_CC": f"{spy('gcc')} -pthread -B dir"})
    run("fpcc", spy("gcc"), "-pthread", "-B", "dir", "-c", CALL)
    assert calls() == [f"-pthread -B dir -c {CALL} {KEEP} {LEAF}"] * 2


def test_subcommands_count_only_as_the_first_word_of_fpcc():
    assert "version" in run("fpc++", "version", status=1).stderr
    assert "check" in run("fpcc", "-O2", "check", status=1).stderr


def test_its_own_failures_name_the_cause():
    assert "no compiler 'gcc-0' on PATH" in run("fpcc", "-c", CALL, env={"FPCC_CC": "gcc-0"}, status=127).stderr
    broken = {"FPCC_CONFIG": write("my.ini", "[build]\nwhen = pyton\n")}
    assert "my.ini:2" in run("fpcc", "-c", CALL, env=broken, status=2).stderr
    assert built("fpcc", "-O2", CALL, env={**broken, "FPCC_DISABLE": "1"}) == built("cc", "-O2", CALL)
    assert flags(env={"FPCC_DISABLE": "1"}) == []


def test_under_a_compilers_name_it_is_the_next_of_that_name():
    need("aarch64-linux-gnu-g++-12")
    names = shim_names("names", "gcc", "aarch64-linux-gnu-g++-12")
    expected = framed()
    assert built("gcc", "-O2", CALL, env={"PATH": path_with(names), "FPCC_CC": "clang"}) == expected
    assert built(names / "gcc", "-O2", CALL) == expected
    assert run(names / "aarch64-linux-gnu-g++-12", "-dumpmachine").stdout == "aarch64-linux-gnu\n"


def test_copies_and_other_installs_are_never_taken_for_the_compiler():
    expected = framed("cc")
    for directory in ("one", "two"):
        Path(directory).mkdir()
        shutil.copy(FPCC, f"{directory}/cc")
    run("strip", "two/cc")
    path = path_with(Path("one").absolute(), Path("two").absolute())
    for chosen in (None, "fpcc", "fpcc cc", Path("two/cc").absolute()):
        assert built("fpcc", "-O2", CALL, env={"PATH": path, "FPCC_CC": chosen, "FPCC_LOG": "log"}) == expected
    assert built("cc", "-O2", CALL, env={"PATH": path, "FPCC_LOG": "log"}) == expected
    assert [record["argv"][0] for record in records()] == [shutil.which("cc")] * 5


def test_scripts_that_lead_back_to_the_shim_end():
    expected = framed("cc")
    back = script("back/cc", 'exec fpcc "$@"').parent
    assert built("fpcc", "-O2", CALL, env={"PATH": path_with(back), "FPCC_LOG": "log"}) == expected
    assert len(records()) == 1
    failed = run("fpcc", "-c", CALL, env={"FPCC_CC": back / "cc"}, status=127)
    assert "calls fpcc, which calls it again" in failed.stderr


def test_a_wrapper_that_calls_gcc_is_one_compile():
    need("musl-gcc")
    names = shim_names("names", "musl-gcc", "x86_64-linux-gnu-gcc", "gcc")
    assert built("musl-gcc", "-O2", CALL, env={"PATH": path_with(names), "FPCC_LOG": "log"}) == framed("musl-gcc")
    assert len(records()) == 1


def test_answers_are_cached_until_the_compiler_changes():
    counting = script("cc", f'echo >> count; exec {shutil.which("gcc")} "$@"')
    assert flags(counting) == [KEEP, LEAF]
    Path("count").unlink()
    assert flags(counting) == [KEEP, LEAF]
    assert not Path("count").exists()
    need("s390x-linux-gnu-gcc")
    script("cc", 'exec s390x-linux-gnu-gcc "$@"')
    assert flags(counting) == ["-mbackchain"]


def test_a_passing_failure_and_a_damaged_cache_are_not_believed():
    moody = script("cc", 'test -e broken && exit 1; exec gcc "$@"')
    write("broken", "")
    assert flags(moody) == []
    Path("broken").unlink()
    assert flags(moody) == [KEEP, LEAF]
    for damaged in Path(os.environ["XDG_CACHE_HOME"]).glob("fpcc/probes/*"):
        damaged.write_bytes(damaged.read_bytes()[:-2])
    assert flags(moody) == [KEEP, LEAF]


@pytest.mark.parametrize("refusal", ["exit 1", "kill -9 $$"])
def test_a_probe_without_an_answer_is_not_a_no(refusal):
    need("clang", "riscv64-linux-gnu-gcc")

    def deaf(compiler):
        return script(compiler, f'case $* in */dev/null | *-dumpmachine) {refusal} ;; esac; exec {compiler} "$@"')

    assert built("fpcc", deaf("gcc"), "-O2", CALL) == framed()
    assert "cannot tell which flags" in run("fpcc", "flags", deaf("gcc")).stderr
    run("fpcc", deaf("clang"), "-O2", INPUTS / "asm_rbp.c", env={"FPCC_LOG": "log"})
    run("./a.out")
    run("fpcc", deaf("riscv64-linux-gnu-gcc"), "-O2", "-c", CALL, env={"FPCC_LOG": "log"})
    run("fpcc", deaf("riscv64-linux-gnu-gcc"), "-E", CALL)
    assert [record["outcome"] for record in records()] == ["fallback", "fallback"]


def test_one_failure_of_a_probe_is_not_kept_as_a_no():
    flaky = script("cc", f'case $* in *{KEEP}*) mkdir once && exit 1 ;; esac; exec gcc "$@"')
    assert flags(flaky) == [KEEP, LEAF]


def test_a_compiler_that_is_a_python_module():
    write("toolchain.py", "import os, sys\nassert sys.argv[1] == 'cc'\nos.execvp('clang', sys.argv[1:])\n")
    need("clang")
    settings = {"FPCC_CC": f"{sys.executable} -S -m toolchain cc -pthread"}
    assert built("fpcc", "-O2", CALL, env=settings) == framed("clang")
    assert built("fpcc", "-O2", INPUTS / "asm_rbp.c", env=settings) == built("clang", "-O2", INPUTS / "asm_rbp.c")


def test_configure_scripts_are_warned_of_once_and_their_tests_see_nothing():
    need("autoconf")
    write("configure.ac", "AC_INIT([small], [1])\nAC_PROG_CC\n")
    run("autoconf")
    assert on_terminal("./configure", "CC=fpcc").count("fpcc run ./configure") == 1
    assert "fpcc run" not in Path("config.log").read_text()
    without_terminal = run("setsid", "--wait", "./configure", "CC=fpcc", env={"FPCC_LOG": "log"})
    assert without_terminal.stdout.count("fpcc run ./configure") == 1
    assert "PGO and LTO" in records()[0]["note"]
    assert "fpcc run" not in on_terminal("./configure", "CC=fpcc gcc")


def test_missing_libraries_stop_only_the_subcommands():
    need("patchelf")
    shutil.copytree(BUILD / "bin", "moved/bin", symlinks=True)
    shutil.copytree(BUILD / "libexec", "moved/libexec")
    assert run("moved/bin/fpcc", "version").stdout.startswith("fpcc ")
    run("patchelf", "--add-needed", "libGone.so.4.0", "--add-needed", "liblost2.so.1", "moved/libexec/fpcc/fpcc-cli")
    message = run("moved/bin/fpcc", "version", status=2).stderr
    assert all(name in message for name in ("libGone.so.4.0", "liblost2.so.1", "libgone4.0", "liblost2-1"))
    assert built("moved/bin/fpcc", "-O2", CALL) == framed()
