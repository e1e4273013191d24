"""Time in the kernel: it counts in the figure for perf where it can be sampled, and is named where it cannot."""

# ruff: noqa: F401, F811  (the fixtures `programs` and `ordinary_user`)

import os
import re
from pathlib import Path

import pytest
from harness import need, run, write
from sampling import FRAMES, NO_FRAMES, ordinary_user, programs, sample

RECORD = ("perf", "record", "-q", "-g", "-F", "2000", "--no-buildid-cache", "--no-bpf-event", "-o", "perf.data")
PARANOIA = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
LEFT_OUT = "That leaves out time in the kernel"

with_kernel = pytest.mark.skipif(os.geteuid() != 0 and PARANOIA > 1, reason="this user may not sample the kernel")


def share_that_perf_got():
    """Of the program's stacks in perf.data, those that reach libc's start code."""
    stacks = (
        run("perf", "script", "--no-inline", "--comms", "scenarios", "-F", "ip,sym,dso").stdout.strip().split("\n\n")
    )
    return 100 * sum(bool(re.search(r" main .*\n.*libc", stack)) for stack in stacks) / len(stacks)


@with_kernel
@pytest.mark.parametrize("is_live", [True, False], ids=["live", "recorded"])
@pytest.mark.parametrize("beneath", ["cut", "frames", "depth"])
def test_the_figure_is_perfs_own(programs, beneath, is_live):
    """Half of the time is in user space, where every stack is whole. Both see the same run."""
    need("perf")
    command = (programs / "scenarios", f"kernel_beneath_{beneath}", 500)
    if is_live:
        report = sample("--rate", "2999", *command, through=(*RECORD, "--"), status=0).report
    else:
        run(*RECORD, "--", *command)
        report = sample("--min", "0", "--min-judged", "0", "--input", "perf.data", status=0).report
    assert report["percent_complete_perf"] == pytest.approx(share_that_perf_got(), abs=3)
    assert (report["percent_complete_perf"] > 80) == (beneath == "frames")
    assert report["kernel"] == {"left_out": False, "percent": pytest.approx(50, abs=20)}
    assert (report["depth"]["too_deep"] > 300) == (beneath == "depth")
    assert report["percent_complete"] > 95 or not is_live


@with_kernel
def test_the_report_names_what_cuts_the_stacks_in_the_kernel(programs):
    text = run("fpcc", "sample", programs / "scenarios", "kernel_beneath_cut", status=0).stderr
    assert "of its samples are in the kernel" in text
    assert "; libbare.so cuts " in text
    assert LEFT_OUT not in text


def test_a_frameless_innermost_function_costs_perf_no_more_than_a_leaf():
    """Such are libc's wrappers of system calls."""
    busy = "void busy(void (*f)(void)) { for (volatile int i = 0; i < 1000000; i++); f(); f(); }"
    main = """#include <time.h>
        void busy(void (*)(void));
        static void nothing(void) {}
        __attribute__((noinline)) void caller(void) { while (clock() < CLOCKS_PER_SEC / 3) busy(nothing); }
        int main(void) { caller(); return 0; }"""
    run("gcc", *NO_FRAMES, "-c", write("busy.c", busy))
    run("gcc", *FRAMES, write("main.c", main), "busy.o", "-o", "program")
    result = sample("./program", status=1)
    assert result.culprit() == ("program", "busy", "frameless")
    assert result.report["percent_complete_perf"] > 90


def test_an_ordinary_user_is_told_what_the_figure_leaves_out(ordinary_user):
    command = ("./scenarios", "kernel_beneath_cut", 500)
    kernel = sample(*command, through=ordinary_user, status=0).report["kernel"]
    assert kernel == {"left_out": PARANOIA > 1, "percent": pytest.approx(50, abs=20)}
    text = run(*ordinary_user, "fpcc", "sample", *command).stderr
    assert ("% of the CPU time: this user may not sample it" in text) == (PARANOIA > 1)


def test_ptrace_and_a_recording_of_user_space_leave_it_out(programs):
    need("perf")
    command = (programs / "scenarios", "tail", 200)
    assert LEFT_OUT in run("fpcc", "sample", "--backend", "ptrace", "--min", "0", *command).stderr
    run(*RECORD, "-e", "cpu-clock:u", "--", *command)
    assert sample("--input", "perf.data", status=0).report["kernel"] == {"left_out": True, "percent": None}
    assert f"{LEFT_OUT}: the recording has none" in run("fpcc", "sample", "--input", "perf.data").stderr
