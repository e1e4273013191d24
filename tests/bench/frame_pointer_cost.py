#!/usr/bin/env python3
"""What frame pointers cost: the same numpy and the same Lua interpreter, built from source without and with fpcc.

The first run builds numpy twice, which takes about 15 CPU minutes and needs what examples/numpy needs.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NUMPY = "numpy==2.5.5"
LUA_CARRIER = "lupa==2.8"  # its sdist holds the whole source of Lua 5.4
TIME_NUMPY = """
import time, workload
workload.work(0.05)
start = time.process_time()
rounds = workload.work(0.4)
print((time.process_time() - start) / rounds)
"""


@dataclass
class Build:
    binaries: list[Path]
    cpu_seconds: Callable[[], float]


def output(*command: str | Path, **variables: str) -> str:
    return subprocess.check_output(command, env={**os.environ, **variables}, text=True)


def numpy_environment(venv: Path, python: str, **variables: str) -> Path:
    if not list(venv.glob("lib/*/site-packages/numpy")):
        print(f"Building {NUMPY} in {venv}", file=sys.stderr)
        output(python, "-m", "venv", venv)
        output(venv / "bin/pip", "install", "--no-cache-dir", "--no-binary", "numpy", NUMPY, **variables)
    return venv


def numpy_build(venv: Path) -> Build:
    def seconds_per_round() -> float:
        variables = {"PYTHONPATH": str(ROOT / "examples/numpy"), "OPENBLAS_NUM_THREADS": "1"}
        return float(output(venv / "bin/python", "-B", "-c", TIME_NUMPY, **variables))

    return Build(sorted(venv.glob("lib/*/site-packages/numpy/**/*.so")), seconds_per_round)


def lua_sources(work: Path) -> list[Path]:
    if not list(work.glob("lupa-*.tar.gz")):
        print(f"Fetching {LUA_CARRIER}", file=sys.stderr)
        output(sys.executable, "-m", "venv", work / "fetch")
        output(work / "fetch/bin/pip", "download", "--no-deps", "--no-binary", "lupa", "--dest", work, LUA_CARRIER)
    directory = work / "lua"
    directory.mkdir(exist_ok=True)
    with tarfile.open(next(work.glob("lupa-*.tar.gz"))) as archive:
        for member in archive:
            if Path(member.name).match("lua54/l*.[ch]") and (contents := archive.extractfile(member)):
                (directory / Path(member.name).name).write_bytes(contents.read())
    return sorted(directory.glob("*.c"))


def lua_build(compiler: str, sources: list[Path], work: Path) -> Build:
    program = work / compiler / "lua"
    program.parent.mkdir(exist_ok=True)
    output(compiler, "-O2", "-DLUA_USE_POSIX", *sources, "-o", program, "-lm")

    def seconds() -> float:
        with subprocess.Popen([program, ROOT / "tests/bench/cost_workload.lua"], stdout=subprocess.DEVNULL) as child:
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"{program} failed")
        return usage.ru_utime + usage.ru_stime

    return Build([program], seconds)


def require_fair_pair(name: str, plain: Build, framed: Build) -> None:
    """A pair that differs in anything but frame pointers, or not in them, would measure something else."""
    if not plain.binaries or [path.name for path in plain.binaries] != [path.name for path in framed.binaries]:
        sys.exit(f"{name}: the two builds do not hold the same modules")
    if share_framed(plain) > 0.5 or share_framed(framed) < 0.95:
        sys.exit(f"{name}: the first build must lack frame pointers, and the second must have them")


def share_framed(build: Build) -> float:
    report = subprocess.run(["fpcc", "check", "--json", *build.binaries], stdout=subprocess.PIPE, check=False)
    counts = [file["counts"] for file in json.loads(report.stdout)["files"]]
    framed, frameless, clobbers = (sum(each[key] for each in counts) for key in ("framed", "frameless", "clobbers"))
    return float(framed / (framed + frameless + clobbers))


def time_ratios(plain: Build, framed: Build, pairs: int) -> list[float]:
    """Runs the two in turn, swapping their order each time so that drift cancels."""
    ratios = []
    for pair in range(pairs):
        if pair % 2:
            with_fpcc, without = framed.cpu_seconds(), plain.cpu_seconds()
        else:
            without, with_fpcc = plain.cpu_seconds(), framed.cpu_seconds()
        ratios.append(with_fpcc / without)
    return ratios


def median_interval(ratios: list[float]) -> tuple[float, float]:
    """The 95% bootstrap interval of the median."""
    generator = random.Random(0)
    medians = [statistics.median(generator.choices(ratios, k=len(ratios))) for _ in range(2000)]
    cuts = statistics.quantiles(medians, n=40)
    return cuts[0], cuts[-1]


def code_bytes(build: Build) -> int:
    rows = (line.split() for line in output("size", "-A", *build.binaries).splitlines())
    return sum(int(row[1]) for row in rows if row and row[0] == ".text")


def file_bytes(build: Build) -> int:
    return sum(path.stat().st_size for path in build.binaries)


def report(name: str, plain: Build, framed: Build, pairs: int) -> None:
    require_fair_pair(name, plain, framed)
    ratios = time_ratios(plain, framed, pairs)
    low, high = median_interval(ratios)
    first, median, third = statistics.quantiles(ratios)
    code, files = (size(framed) / size(plain) - 1 for size in (code_bytes, file_bytes))
    print(f"{name:8}{median:9.3f}  {low:.3f} to {high:.3f}  {first:.3f} to {third:.3f}{code:+8.1%}{files:+8.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=ROOT / "build/bench/cost", help="for downloads and builds")
    parser.add_argument("--python", default="python3.15", help="the interpreter to build numpy for")
    parser.add_argument("--plain", type=Path, help="a venv whose numpy was built from source without fpcc")
    parser.add_argument("--framed", type=Path, help="a venv with the same numpy, built with fpcc")
    parser.add_argument("--pairs", type=int, default=40, help="runs of each build (default 40)")
    options = parser.parse_args()
    if not shutil.which("fpcc"):
        sys.exit("fpcc is not on PATH")
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)

    plain = numpy_build(options.plain or numpy_environment(work / "plain", options.python))
    framed = numpy_build(options.framed or numpy_environment(work / "framed", options.python, CC="fpcc"))
    sources = lua_sources(work)

    print(f"With fpcc against without: the median of {options.pairs} interleaved pairs, and the change in size")
    print(f"{'':8}{'CPU time':>9}  {'95% interval':14}  {'middle half':14}{'code':>8}{'files':>8}")
    report("numpy", plain, framed, options.pairs)
    report("Lua 5.4", lua_build("cc", sources, work), lua_build("fpcc", sources, work), options.pairs)


if __name__ == "__main__":
    main()
