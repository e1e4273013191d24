"""Python's names between the native frames."""

import os
from pathlib import Path

from harness import conda_python, write
from sampling import both_backends, sample, sample_for_a_duration, started

SCRIPT = """
import os, sys, time

def hot():
    end = time.process_time() + 0.5
    while time.process_time() < end:
        for i in range(50000):
            pass

def descend(depth):
    return descend(depth - 1) if depth else hot()

print(os.getpid(), flush=True)
if "fork" in sys.argv and os.fork():
    print(os.wait()[0])
else:
    descend(int(sys.argv[1]))
if "wait" in sys.argv:
    while True:
        hot()
"""


def python_script(version, *arguments):
    return (conda_python(version), "-S", write("script.py", SCRIPT), *arguments)


def hot_stacks(result):
    return {stack: samples for stack, samples in result.stacks.items() if "py::hot:" in stack}


def share(stacks, condition):
    assert sum(stacks.values()) >= 30
    return sum(samples for stack, samples in stacks.items() if condition(stack)) / sum(stacks.values())


@both_backends
def test_names_reach_past_the_kernels_limit_and_leave_no_files(backend):
    result = sample("--backend", backend, "--python-names", "--dwarf", *python_script("3.15", 45, "fork"), status=0)
    whole = share(hot_stacks(result), lambda s: s.count("py::descend:") == 46 and ";Py_BytesMain;" in s and s[0] != "[")
    assert whole >= 0.95
    assert max(stack.count(";") for stack in result.stacks) > 127
    dwarf = result.report["dwarf"]
    assert dwarf["complete_compared"] >= 0.95 * result.report["stacks"]["complete"]
    assert dwarf["complete_matching"] >= 0.99 * dwarf["complete_compared"]
    pids = result.stdout.split()
    assert len(pids) == 2
    assert not [pid for pid in pids if Path(f"/tmp/perf-{pid}.map").exists()]


def test_dwarf_steps_through_trampolines_and_blames_the_interpreter():
    result = sample("--python-names", "--dwarf", *python_script("3.13", 3), status=1)
    assert result.report["dwarf"]["percent_finished"] >= 95
    assert result.culprit()[0] == "python3.13"
    assert result.report["forecast"][0]["name"] == "python3.13"


def test_a_map_that_the_user_asked_for_is_used_and_kept():
    result = sample("--python-names", *python_script("3.15", 1), env={"PYTHONPERFSUPPORT": "1"}, status=0)
    os.remove(f"/tmp/perf-{result.stdout.strip()}.map")
    assert hot_stacks(result)


def test_the_map_of_a_running_python_is_used():
    python, *arguments = python_script("3.15", 1, "wait")
    with started(python, "-X", "perf", *arguments) as target:
        target.stdout.readline()
        result = sample_for_a_duration("--pid", target.pid, status=0)
    os.remove(f"/tmp/perf-{target.pid}.map")
    assert share(result.stacks, lambda stack: "py::hot:" in stack) > 0.9
