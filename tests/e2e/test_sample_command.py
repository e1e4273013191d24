"""A command that fpcc starts: permissions, signals, exit statuses and limits."""

# ruff: noqa: F401, F811  (the fixture `programs`)

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import run, write
from sampling import (
    FRAMES,
    OUTPUTS,
    PATIENCE,
    SOURCES,
    both_backends,
    ordinary_user,
    programs,
    read_result,
    sample,
    sample_for_a_duration,
    started,
    state,
    wait_until,
)

LEAF = r"[^;]+;main;leaf;leaf_spin"
NO_LEAK_CHECK = {"ASAN_OPTIONS": "detect_leaks=0:exitcode=99"}  # LeakSanitizer itself needs ptrace


def test_ptrace_takes_over_where_perf_is_refused(programs):
    result = sample(programs / "scenarios", "leaf", through=(programs / "refuse", "perf"), status=0)
    assert result.report["backend"] == "ptrace"
    result.assert_stacks(LEAF)


@pytest.mark.parametrize(
    ("refused", "backend", "advice"),
    [
        ("both", "auto", ["PERFMON", "SYS_PTRACE"]),
        ("perf", "perf", ["PERFMON", "--backend ptrace"]),
        ("ptrace", "ptrace", ["SYS_PTRACE"]),
    ],
)
def test_a_refusal_names_the_setting_and_runs_nothing(programs, refused, backend, advice):
    through = (programs / "refuse", refused)
    result = sample("--backend", backend, "touch", "ran", through=through, status=2, env=NO_LEAK_CHECK)
    assert all(words in result.stderr for words in advice), result.stderr
    assert (result.report["ok"], result.report["backend"]) == (False, None)
    assert not Path("ran").exists()


@both_backends
def test_an_ordinary_user(ordinary_user, backend):
    result = sample("--backend", backend, "--dwarf", "./scenarios", "threads", through=ordinary_user, status=0)
    result.assert_stacks(r"[^;]+;worker;leaf_spin")


@both_backends
def test_the_command_keeps_its_streams_and_its_signal_mask(backend):
    script = "cat; echo complaint >&2; exec grep -E 'Sig(Blk|Ign)' /proc/self/status"
    plain = run("sh", "-c", script, input="given\n")
    result = sample("--backend", backend, "sh", "-c", script, input="given\n", status=2)
    assert result.stdout == plain.stdout
    assert result.stderr.startswith("complaint\n")
    assert "too few samples" in result.stderr


@both_backends
@pytest.mark.parametrize(("ending", "status", "words"), [("exit 3", 3, "status 3"), ("kill $$", 143, "signal 15")])
def test_a_failed_command_is_trouble_whatever_its_stacks(programs, backend, ending, status, words):
    result = sample("--backend", backend, "sh", "-c", f"{programs}/scenarios leaf; {ending}", status=2)
    assert result.report["percent_complete"] > 70
    assert (result.report["ok"], result.report["command_status"]) == (False, status)
    assert words in result.report["errors"][0]["message"]


@both_backends
def test_a_missing_command(backend):
    assert "cannot run ./absent: No such file" in sample("--backend", backend, "./absent", status=2).stderr


@both_backends
def test_duration_ends_the_command_and_its_children(programs, backend):
    script = f"{programs}/scenarios leaf 600000 & echo $!; wait"
    result = sample_for_a_duration("--backend", backend, "sh", "-c", script, status=0)
    assert "the command" not in result.stderr
    wait_until(lambda: state(int(result.stdout)) in (None, "Z"))


@both_backends
@pytest.mark.parametrize("rest", ["wait", "exit"])
def test_duration_leaves_no_descendant(backend, rest):
    """One is in a session of its own and has lost its parent; the other ends only by SIGKILL."""
    stubborn = "trap '' TERM; " if (backend, rest) == ("perf", "wait") else ""  # it costs five seconds
    script = f"(setsid sleep 100 & echo $!); {stubborn}sleep 100 & echo $!; {rest}"
    result = sample_for_a_duration(
        "--backend", backend, "sh", "-c", script, status=2, is_enough=lambda result: len(result.stdout.split()) == 2
    )
    assert [state(int(pid)) for pid in result.stdout.split()] == [None, None]


def test_without_a_duration_a_daemon_is_left_alone():
    pid = int(sample("sh", "-c", "sleep 100 >/dev/null 2>&1 & echo $!", status=2).stdout)
    assert state(pid) in "RSD"
    os.kill(pid, signal.SIGKILL)


@both_backends
def test_a_hangup_of_the_terminal_reaches_the_command(backend):
    """The kernel tells only the session's leader, which here is fpcc."""
    script = "trap 'touch caught; exit 0' HUP; touch ready; for _ in $(seq 1500); do sleep .05; done"
    ours, theirs = os.openpty()
    command = ("setsid", "--ctty", "fpcc", "sample", "--backend", backend, *OUTPUTS, "sh", "-c", script)
    with subprocess.Popen(command, stdin=theirs, stderr=subprocess.DEVNULL) as fpcc:
        os.close(theirs)
        wait_until(Path("ready").exists)
        os.close(ours)
        assert fpcc.wait(PATIENCE) == 2
    assert Path("caught").exists()


@both_backends
@pytest.mark.parametrize("name", ["TERM", "HUP"])
def test_a_signal_to_fpcc_reaches_the_command(backend, name):
    script = f"trap 'echo caught; exit 0' {name}; echo ready; while kill -0 $PPID; do :; done"
    with started("fpcc", "sample", "--backend", backend, *OUTPUTS, "sh", "-c", script) as fpcc:
        assert fpcc.stdout.readline() == "ready\n"
        fpcc.send_signal(signal.Signals[f"SIG{name}"])
        assert fpcc.communicate(timeout=PATIENCE)[0] == "caught\n"
    assert read_result().report["command_status"] == 0


def test_ptrace_loses_no_signal_and_breaks_no_wait():
    run("gcc", *FRAMES, SOURCES / "waiter.c", "-o", "waiter")
    result = sample("--backend", "ptrace", "--rate", "20000", "sh", "-c", "./waiter; exit 3", status=2)
    assert result.stdout == "0 failed, 0 missed\n"


def test_ptrace_keeps_job_control(programs):
    script = f"echo $$; kill -STOP $$; touch continued; exec {programs}/scenarios leaf"
    with started("fpcc", "sample", "--backend", "ptrace", *OUTPUTS, "sh", "-c", script) as fpcc:
        pid = int(fpcc.stdout.readline())
        wait_until(lambda: state(pid) == "t")
        with pytest.raises(subprocess.TimeoutExpired):
            fpcc.wait(0.3)
        assert not Path("continued").exists()
        os.kill(pid, signal.SIGCONT)
        assert fpcc.wait(PATIENCE) == 0


def test_lost_samples_are_counted_and_shown(programs):
    options = ("--backend", "perf", "--rate", "10000", "--dwarf")
    script = f"echo $$; read go; exec {programs}/scenarios leaf 400"
    with started("fpcc", "sample", *options, "sh", "-c", script, stderr=subprocess.PIPE) as fpcc:
        pid = int(fpcc.stdout.readline())
        fpcc.send_signal(signal.SIGSTOP)  # as good as a machine too busy to run it
        fpcc.stdin.write("go\n")
        fpcc.stdin.flush()
        wait_until(lambda: state(pid) == "Z")
        fpcc.send_signal(signal.SIGCONT)
        text = fpcc.communicate(timeout=PATIENCE)[1]
    words = text.splitlines()[0].split()
    assert (fpcc.returncode, "fpcc: most samples were lost" in text) == (2, True)
    assert words[-1] == "lost"
    # 4,000 are due. The rings hold some hundreds, and a busy host takes ticks from a virtual machine.
    assert 2000 < int(words[0]) + int(words[-2]) < 6000


@both_backends
def test_no_pass_on_little_of_the_processor_time(programs, backend):
    command = ("--backend", backend, "--min", "0", "--rate", "499", programs / "scenarios", "short_threads", 200)
    assert "of CPU time that the program used" in sample(*command, status=2).messages("errors")


def test_short_threads_are_seen_at_a_higher_rate(programs):
    sample("--backend", "perf", "--min", "0", "--rate", "9000", programs / "scenarios", "short_threads", 40, status=0)


@both_backends
def test_a_command_with_more_processes_than_fpcc_has_descriptors(programs, backend):
    limit = 32 + 2 * os.sysconf("SC_NPROCESSORS_CONF")
    script = f"for i in $(seq {limit}); do sleep 100 & done; {programs}/scenarios leaf"
    options = ("--backend", backend, "--duration", "60", "sh", "-c", script)
    result = sample(*options, through=("prlimit", f"--nofile={limit}"), status=2)
    assert f"the limit of {limit} open files" in result.messages("errors")


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the program is i386")
@both_backends
def test_a_32_bit_program_is_not_judged(backend):
    loop = "mov $1000000000, %ecx\n1: dec %ecx\njnz 1b\nmov $1, %eax\nxor %ebx, %ebx\nint $0x80\n"
    run("gcc", "-m32", "-nostdlib", "-static", write("loop.s", f".globl _start\n_start: {loop}"), "-o", "loop")
    result = sample("--backend", backend, "./loop", status=2)
    assert result.report["foreign"] > 0
    assert "32-bit" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "give a command"),
        (["--pid", "1", "true"], "not both"),
        (["--pid", "1x"], "number of a process"),
        (["--pid", "1", "--python-names"], "-X perf"),
        (["--input", "x", "true"], "not both"),
        (["--input", "x", "--duration", "1"], "do not apply to a recording"),
        (["--true-stacks", "true"], "needs --folded or --flamegraph"),
        (["--baseline", "absent.json", "touch", "ran"], "absent.json: "),
        (["--backend", "perf.data", "true"], "auto, perf or ptrace"),
        (["--rate", "0", "true"], "--rate takes a number"),
        (["--min", "nan", "true"], "--min takes a number"),
        (["--backend", "gdb", "true"], "auto, perf or ptrace"),
        (["--allow", "libm", "true"], "libm"),
        (["--fold"], "needs a value"),
        (["--folded", "absent/stacks.txt", "touch", "ran"], "absent/stacks.txt: cannot write"),
    ],
)
def test_wrong_usage(arguments, words):
    assert words in run("fpcc", "sample", *arguments, status=2).stderr
    assert not Path("ran").exists()


@pytest.mark.parametrize("words", ["sample --folded", "sample --flamegraph", "sample -o", "run -o", "doctor -o"])
def test_a_program_is_never_taken_for_the_reports_file(programs, words):
    shutil.copy(programs / "scenarios", "binary")
    for program in (Path("binary"), write("script", "#!/bin/sh\n")):
        before = program.read_bytes()
        command = () if "doctor" in words else ("true",)
        assert "not writing a report over it" in run("fpcc", *words.split(), program, *command, status=2).stderr
        assert program.read_bytes() == before


def test_a_program_that_is_emptied_before_its_samples_are_read(programs):
    shutil.copytree(programs, "copies")
    once = f"cp {programs}/scenarios copies; copies/scenarios leaf 8; : >copies/scenarios; sleep .05"
    # How its stacks are judged depends on the race, so the status is that of a failed command.
    assert sample("sh", "-c", f"for i in $(seq 10); do {once}; done; exit 3", status=2).report["samples"] > 0
