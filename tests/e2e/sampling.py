"""What the tests of `fpcc sample` share: the fixture programs, and reading a run's stacks."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from harness import BUILD, INPUTS, run

SOURCES = INPUTS / "sample"
FRAMES = ("-O2", "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer")
NO_FRAMES = ("-O2", "-fomit-frame-pointer")
BACKENDS = ("perf", "ptrace")
# In a run this short, start-up alone can be a few percent of the samples.
OUTPUTS = ("--min", "80", "--json", "-o", "report.json", "--folded", "stacks.txt")

# The stacks of scenarios.c, as patterns for lines of --folded.
ROOT = r"[^[;][^;]*"  # libc's start code, whose name depends on the system
MAIN = f"{ROOT};main"
TRUTH = {
    "leaf": rf"{MAIN};leaf;leaf_spin",
    "prologue": rf"{MAIN};prologue(;tiny(;tinier(;tiniest)?)?)?",
    "stubs": rf"{MAIN};stubs(;[^;]+)?",
    "tail": rf"{MAIN};tail;framed_spin",
    "threads": rf"{ROOT};worker;leaf_spin",
    "main_thread_gone": rf"{ROOT};last_worker;worker;leaf_spin",
    "child": rf"{MAIN};child;leaf_spin",
    "signalled": rf"\[excused\] [^;]+;{MAIN};signalled;trap;\[signal\];handler;framed_spin",
    "signalled_on_own_stack": r"\[excused\] [^;]+;(.*;)?trap;\[signal\];handler;framed_spin",
    "signalled_in_library": r"\[broken\] [^;]+;call_clobbering;trap;\[signal\];handler;framed_spin",
    "gap": rf"\[gapped\] [^;]+;{MAIN};gap;call_frameless;framed_spin",
    "cut": r"\[broken\] [^;]+;call_clobbering;framed_spin",
    "cut_above_leaf": r"\[broken\] [^;]+;call_clobbering;leaf_spin",
    "gap_then_cut": r"\[broken\] [^;]+;call_frameless;framed_spin",
    "assembly": r"\[broken\] [^;]+;call_from_assembly;framed_spin",
}

# The innermost frames of the programs' busy loops. The construction says nothing of a sample that lands elsewhere:
# in start-up, exit or the timer's handler, whose share depends on the machine.
BUSY = r"\w*spin(\(\))?|prologue|tiny|tinier|tiniest|stubs|return_at_once|scenarios\+0x\w+|middle|\w*memset\w*"

# Seconds on the clock after which something counts as hung. Nothing else may go by that clock.
PATIENCE = 300

both_backends = pytest.mark.parametrize("backend", BACKENDS)


@dataclass
class Result:
    report: dict
    stacks: dict
    stdout: str = ""
    stderr: str = ""
    status: int = 0

    def count(self, pattern):
        return sum(samples for stack, samples in self.stacks.items() if re.fullmatch(pattern, stack))

    def assert_stacks(self, *patterns, landing=BUSY, percent=99):
        """Nearly all stacks that are known by construction match a pattern, and each pattern has a fair share."""
        known = self.count(f"(.*;)?({landing})") - self.report["unreadable"]
        matching = self.count(f"(?=(.*;)?({landing})$)(" + "|".join(patterns) + ")")
        shown = "\n".join(f"{samples} {stack[-300:]}" for stack, samples in self.stacks.items())
        assert known >= max(30, 0.75 * self.report["samples"]), shown
        assert matching * 100 >= percent * known, shown
        for pattern in patterns:
            assert self.count(pattern) * 10 >= known, f"{pattern}\n{shown}"

    def messages(self, kind):
        return "\n".join(entry["message"] for entry in self.report[kind])

    def culprit(self):
        first = self.report["blame"][0]
        return Path(first["module"]).name, first["function"], first["verdict"]


def read_stacks(path="stacks.txt"):
    lines = (line.rsplit(" ", 1) for line in Path(path).read_text().splitlines())
    return {stack: int(samples) for stack, samples in lines}


def read_result(**more):
    result = Result(json.loads(Path("report.json").read_text()), read_stacks(), **more)
    assert sum(result.stacks.values()) == result.report["samples"] == sum(result.report["stacks"].values())
    return result


def sample(*arguments, status, through=(), **options):
    assert status in (0, 1, 2)
    done = run(*through, "fpcc", "sample", *OUTPUTS, *arguments, status=status, timeout=PATIENCE, **options)
    return read_result(stdout=done.stdout, stderr=done.stderr, status=done.returncode)


def has_enough_samples(result):
    return result.report["samples"] >= 200


def durations():
    """--duration goes by the clock, so it is doubled until the machine has given the program enough of its time."""
    return (2**power / 2 for power in range(8))


def sample_for_a_duration(*arguments, status, is_enough=has_enough_samples):
    for seconds in durations():
        done = run("fpcc", "sample", *OUTPUTS, "--duration", seconds, *arguments, status=None, timeout=PATIENCE)
        result = read_result(stdout=done.stdout, stderr=done.stderr, status=done.returncode)
        if is_enough(result):
            break
    assert result.status == status, result.stderr
    return result


@contextmanager
def started(*argv, **options):
    """A process with pipes for its input and output, which never outlives the test."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([str(word) for word in argv], **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def stat_fields(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return [None]


def state(pid):
    """The letter that ps shows, or None."""
    return stat_fields(pid)[0]


def wait_for_work(pid, seconds=0.3):
    """Until a process has used this much more processor time."""
    goal = int(stat_fields(pid)[11]) + seconds * os.sysconf("SC_CLK_TCK")
    wait_until(lambda: int(stat_fields(pid)[11]) >= goal)


def count_sleeps(pid):
    """How often its main thread has waited, or been stopped."""
    return int(Path(f"/proc/{pid}/status").read_text().partition("\nvoluntary_ctxt_switches:")[2].split()[0])


def wait_for_sleeps(pid, count):
    goal = count_sleeps(pid) + count
    wait_until(lambda: count_sleeps(pid) >= goal)


def has_source_open(fpcc):
    """Whether it has opened a perf event, or a traced thread's state."""
    with suppress(FileNotFoundError):
        links = [os.readlink(link) for link in Path(f"/proc/{fpcc.pid}/fd").iterdir()]
        return any("perf_event" in link or link.endswith("/stat") for link in links)


def wait_until_sampling(fpcc):
    """Its main thread waits for each batch of samples, once it has audited the one before."""
    wait_until(lambda: has_source_open(fpcc))
    wait_for_sleeps(fpcc.pid, 5)


def wait_for_samples(pid, backend):
    """Of a process whose main thread is busy. ptrace samples only when fpcc gets to run, so its stops are counted."""
    wait_for_work(pid)
    if backend == "ptrace":
        wait_for_sleeps(pid, 150)


@contextmanager
def attached(pid, backend, through=()):
    """Samples while the block runs and then until there are enough samples, and presses Ctrl-C."""
    with started(*through, "fpcc", "sample", *OUTPUTS, "--backend", backend, "--pid", pid) as fpcc:
        wait_until_sampling(fpcc)
        yield
        wait_for_samples(pid, backend)
        fpcc.send_signal(signal.SIGINT)
        assert fpcc.wait(PATIENCE) in (0, 1)


def build_scenarios(output, *flags, compiler="gcc", more=()):
    """With the code that lacks frame pointers inside it."""
    run(compiler, *NO_FRAMES, "-c", SOURCES / "callbacks.c", "-o", f"{output}.o")
    sources = (SOURCES / "scenarios.c", SOURCES / "no_cfi.S", f"{output}.o", *more)
    run(compiler, *FRAMES, *flags, "-pthread", *sources, "-o", output)
    return output


@pytest.fixture
def programs(tmp_path_factory):
    """A directory with `scenarios`, the libraries that it calls back through, and `refuse`."""
    return build_programs(tmp_path_factory.getbasetemp() / "sampled")


@cache  # a session's fixture would be made again for each module that imports it
def build_programs(place):
    place.mkdir()
    shared = ("gcc", "-shared", "-fPIC")
    run(*shared, *NO_FRAMES, SOURCES / "callbacks.c", "-o", place / "libbare.so")
    run(*shared, *NO_FRAMES, SOURCES / "callbacks.c", "-o", place / "bad_plugin.so")
    run(*shared, *FRAMES, "-DWITH_FRAME_POINTERS", SOURCES / "callbacks.c", "-o", place / "good_plugin.so")
    run(*shared, SOURCES / "no_cfi.S", "-o", place / "libassembly.so")
    link = (f"-L{place}", "-lbare", "-lassembly", "-pthread", "-Wl,-rpath,$ORIGIN")
    run("gcc", *FRAMES, SOURCES / "scenarios.c", *link, "-o", place / "scenarios")
    run("gcc", SOURCES / "refuse.c", "-o", place / "refuse")
    return place


@pytest.fixture
def ordinary_user(programs, monkeypatch):
    """Moves to a directory with the programs and fpcc that anyone may use; gives the words that drop root."""
    with tempfile.TemporaryDirectory() as place:
        shutil.copytree(programs, place, dirs_exist_ok=True)
        for part in ("bin", "libexec"):
            shutil.copytree(BUILD / part, f"{place}/{part}", symlinks=True)
        os.chmod(place, 0o777)
        monkeypatch.chdir(place)
        drop = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups") if os.geteuid() == 0 else ()
        yield (*drop, "env", f"PATH={place}/bin:/usr/bin:/bin", f"XDG_CONFIG_HOME={place}")
