#!/usr/bin/env python3
"""What `fpcc sample` costs beside `perf record -g` and `perf script`, in one interleaved run.

Usage: tests/bench/sample.py [--rounds N] [--python EXE] [--only live|input] [--largest SAMPLES]

It needs fpcc, perf and GNU time on PATH, and a Python that has frame pointers (3.15), which makes a target with deep
stacks and a large executable.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build" / "bench" / "sample"
RATE = "999"

# It times a fixed amount of work, then adds up the jumps of the clock in a tight loop, and says when it ended.
TARGET = """
import json, os, sys, time
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
start, used = time.monotonic(), time.process_time()
for _ in range(int(sys.argv[1])):
    json.loads(json.dumps([{"n": fib(i)} for i in range(22)] * 200))
work, used = time.monotonic() - start, time.process_time() - used
stalled, now = 0, time.monotonic_ns()
for _ in range(3_000_000):
    before, now = now, time.monotonic_ns()
    stalled += now - before if now - before > 1000 else 0
watched = time.monotonic() - start - work
print(work, used, stalled / 1e9 / watched, time.monotonic(), flush=True)
os._exit(0)
"""
WORK_UNITS = 100

# In samples. Half a minute at perf's default rate gives 120,000; a higher rate saves time.
RECORDING_SIZES = (300, 3000, 12_000, 30_000, 120_000, 1_200_000)
HIGHEST_RATE = 40_000
RECORDING_KINDS = {
    "plain": [],
    "user space only": ["-e", "cpu-clock:u"],
    "the same, with -z": ["-e", "cpu-clock:u", "-z"],
}


@dataclass
class Timing:
    work: float
    processor: float  # the steadier measure on a busy machine, but blind to stops
    stalled: float  # the share of time spent interrupted, which does not vary with the speed of the processor
    wait: float  # from the end of the target to the finished report


def timed(command: list[str], then: list[str]) -> Timing:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise SystemExit(f"{command[0]} failed:\n{done.stderr}")
    if then:
        with (WORK / "script.txt").open("w") as output:
            subprocess.run(then, stdout=output, check=True)
    finished = time.monotonic()
    work, processor, stalled, end = map(float, done.stdout.split())
    return Timing(work, processor, stalled, finished - end)


def compare(target: list[str], rounds: int) -> None:
    data = str(WORK / "perf.data")
    fpcc = ["fpcc", "sample", "--rate", RATE, "--folded", str(WORK / "stacks.txt")]
    record = ["perf", "record", "-q", "-g", "-F", RATE, "-e", "cpu-clock:u", "-o", data]
    script = ["perf", "script", "-i", data]
    ways = {
        "alone": ([], []),
        "perf record -g, perf script": (record, script),
        "the same, without build IDs, BPF, inlines": (
            [*record, "--no-buildid", "--no-buildid-cache", "--no-bpf-event"],
            [*script, "--no-inline"],
        ),
        "fpcc sample": (fpcc, []),
        "fpcc sample --dwarf": ([*fpcc, "--dwarf"], []),
        "fpcc sample --backend ptrace": ([*fpcc, "--backend", "ptrace"], []),
    }
    timings: dict[str, list[Timing]] = {name: [] for name in ways}
    for _ in range(rounds):
        for name, (before, then) in ways.items():
            timings[name].append(timed([*before, *target], then))
    processor_alone = statistics.median(timing.processor for timing in timings["alone"])
    stalled_alone = statistics.median(timing.stalled for timing in timings["alone"])
    alone = statistics.median(timing.work for timing in timings.pop("alone"))
    print(f"The target takes {alone:.2f} s alone. Medians of {rounds} rounds at {RATE} Hz:")
    print(f"{'':44}{'slowed by':>10}{'quartiles':>18}{'in CPU time':>13}{'stalled':>9}{'report after':>14}")
    for name, runs in timings.items():
        low, middle, high = (100 * (work / alone - 1) for work in statistics.quantiles(t.work for t in runs))
        wait = statistics.median(timing.wait for timing in runs)
        processor = 100 * (statistics.median(timing.processor for timing in runs) / processor_alone - 1)
        stalled = 100 * (statistics.median(timing.stalled for timing in runs) - stalled_alone)
        spread = f"{low:+.1f} to {high:+.1f}"
        print(f"{name:44}{middle:9.1f}%{spread:>18}{processor:12.1f}%{stalled:8.1f}%{1000 * wait:11.0f} ms")


def at_high_rate(python: list[str]) -> None:
    print(f"\n{'At 10,000 Hz':16}{'samples':>9}{'lost':>7}{'distinct stacks':>17}{'peak memory':>13}")
    report, stacks = WORK / "report.json", WORK / "stacks.txt"
    for factor in (1, 4, 16):
        options = ["--rate", "10000", "--json", "-o", str(report), "--folded", str(stacks)]
        command = ["fpcc", "sample", *options, *python, str(factor * WORK_UNITS)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as fpcc:
            megabytes = os.wait4(fpcc.pid, 0)[2].ru_maxrss / 1024
        result, distinct = json.loads(report.read_text()), len(stacks.read_text().splitlines())
        print(f"{f'{factor} x the work':16}{result['samples']:9}{result['lost']:7}{distinct:17}{megabytes:10.1f} MB")


def cost_of(command: list[str]) -> tuple[float, float]:
    """CPU seconds and peak megabytes. GNU time starts it, or Python's own memory would count."""
    measured = ["time", "-o", str(WORK / "time.txt"), "-f", "%M", *command]
    nowhere = subprocess.DEVNULL
    with subprocess.Popen(measured, stdin=nowhere, stdout=nowhere, stderr=nowhere) as process:
        usage = os.wait4(process.pid, 0)[2]  # GNU time itself rounds to hundredths
    return usage.ru_utime + usage.ru_stime, float((WORK / "time.txt").read_text().splitlines()[-1]) / 1024


def from_recordings(python: list[str], rounds: int, largest: int) -> None:
    """perf script takes longer to start if it must read the kernel's symbols, so each size is recorded both ways."""
    report, stacks, data = WORK / "report.json", WORK / "stacks.txt", WORK / "input.data"
    fpcc = ["fpcc", "sample", "--input", str(data), "--json", "-o", str(report), "--folded", str(stacks)]
    script = ["perf", "script", "--no-inline", "-i", str(data)]
    print(
        f"\n{'':22}{'samples':>9}{'MB':>6}{'fpcc, ms':>10}{'perf, ms':>10}{'ratio':>7}{'fpcc, MB':>10}{'perf, MB':>10}"
    )
    for samples in (size for size in RECORDING_SIZES if size <= largest):
        seconds = max(1, samples // HIGHEST_RATE)
        for name, options in RECORDING_KINDS.items():
            record = ["perf", "record", "-q", "-g", "-N", "-F", str(samples // seconds), *options, "-o", str(data)]
            subprocess.run([*record, "--", "prlimit", f"--cpu={seconds}", "--core=0", *python, "1000000"], check=False)
            runs = [(*cost_of(fpcc), *cost_of(script)) for _ in range(rounds if seconds < 10 else 1)]
            ours, our_memory, theirs, their_memory = (statistics.median(column) for column in zip(*runs, strict=True))
            result = json.loads(report.read_text())
            if not result["samples"]:
                raise SystemExit(f"fpcc read nothing: {result['errors']}")
            facts = f"{name:22}{result['samples']:9}{data.stat().st_size / 1e6:6.1f}"
            times = f"{1000 * ours:10.0f}{1000 * theirs:10.0f}{ours / theirs:7.2f}"
            print(f"{facts}{times}{our_memory:10.1f}{their_memory:10.1f}", flush=True)
            data.unlink()


def main() -> None:
    tools = Path(os.environ.get("FPCC_TEST_TOOLS", ROOT / "build" / "tools"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--python", default=str(tools / "python3.15" / "bin" / "python"))
    parser.add_argument("--only", choices=("live", "input"))
    parser.add_argument("--largest", type=int, default=max(RECORDING_SIZES), help="samples in a recording")
    options = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    python = [options.python, "-c", TARGET]
    if options.only != "input":
        compare([*python, str(WORK_UNITS)], options.rounds)
        at_high_rate(python)
    if options.only != "live":
        from_recordings(python, min(options.rounds, 5), options.largest)


if __name__ == "__main__":
    main()
