"""How the examples and the benchmarks measure a rebuild."""

import json
import os
import resource
import statistics
import subprocess
from pathlib import Path
from typing import Any

ROOTS = {"_start", "__libc_start_main", "__libc_start_call_main", "_dl_start_user", "start_thread", "clone3", "clone"}


def heading(text: str) -> None:
    print(f"\n== {text}", flush=True)


def claim(holds: bool, text: str) -> bool:
    print(f"{'ok  ' if holds else 'FAIL'} {text}", flush=True)
    return holds


def report_of(name: str, *arguments: str) -> Any:
    subprocess.run(["fpcc", arguments[0], "--json", "-o", name, *arguments[1:]], stdout=subprocess.DEVNULL, check=False)
    return json.loads(Path(name).read_text())


def plan_with_prerequisites(*arguments: str) -> Any:
    """Makes the plan, and runs its one command for what the machine lacks."""
    plan = report_of("plan.json", "rebuild", "--plan", *arguments)
    if any(step["fix"] and step["status"] == "planned" for step in plan["steps"]):
        print(f"$ {plan['fix']}", flush=True)
        subprocess.run(plan["fix"], shell=True, check=True)
    return plan


def percent_outside_assembly(report: Any) -> float:
    """Of the stacks that do not pass through hand-written assembly, the share that a rebuild left complete."""
    assembly = sum(left["percent"] for left in report["left"] if left["cause"] == "assembly")
    return float(100 * report["after"] / (100 - assembly))


def perf_percent(command: list[str], event: str = "cpu-clock") -> float:
    """The share of the stacks in `perf record -g` that get to the start of their thread."""
    record = ["perf", "record", "--quiet", "-e", event, "-F", "999", "-g", "-o", "perf.data", "--", *command]
    subprocess.run(record, stdout=subprocess.DEVNULL, check=True)
    text = subprocess.check_output(["perf", "script", "-i", "perf.data", "--no-inline", "-F", "ip,sym"], text=True)
    stacks = [stack.split() for stack in text.split("\n\n") if stack.strip()]
    return 100 * sum(any(word.split("@")[0] in ROOTS for word in stack) for stack in stacks) / len(stacks)


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def slowdown(stock: list[str], rebuilt: list[str], pairs: int) -> list[float]:
    """The quartiles, in percent, over pairs of runs on one core. Every other pair starts with the rebuilt one."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    ratios = []
    for pair in range(pairs):
        seconds = [0.0, 0.0]
        for side in (pair % 2, 1 - pair % 2):
            before = cpu_seconds_of_children()
            subprocess.run((stock, rebuilt)[side], stdout=subprocess.DEVNULL, check=True)
            seconds[side] = cpu_seconds_of_children() - before
        ratios.append(100 * (seconds[1] / seconds[0] - 1))
    os.sched_setaffinity(0, cores)
    return statistics.quantiles(ratios, n=4)


def speed_claim(stock: list[str], rebuilt: list[str], pairs: int, limit: float) -> bool:
    low, median, high = slowdown(stock, rebuilt, pairs)
    return claim(
        median <= limit, f"{median:+.1f}% CPU time: median of {pairs} pairs, quartiles {low:+.1f} to {high:+.1f}"
    )
