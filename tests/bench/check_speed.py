#!/usr/bin/env python3
"""The speed and memory of `fpcc check`, beside objdump and readelf, on the extension modules of seven wheels."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from typing import NamedTuple

WORK = Path(__file__).resolve().parents[2] / "build" / "bench" / "check_speed"
PROJECTS = ("numpy", "scipy", "pandas", "pillow", "cryptography", "pydantic-core", "lxml")
COPIES = 10
ROUNDS = 9
SECTION_COUNTS = (22_500, 90_000, 360_000)
PEER = "objdump -d | grep"


class Run(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def fetch_modules() -> list[Path]:
    wheels = WORK / "wheels"
    if len(list(wheels.glob("*.whl"))) < len(PROJECTS):
        options = ["--quiet", "--no-deps", "--only-binary", ":all:", "--python-version", "3.13", "--dest", str(wheels)]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, *PROJECTS], check=True)
    for wheel in sorted(wheels.glob("*.whl")):
        print(" ".join(wheel.name.split("-")[:2]), end="; ")
        with zipfile.ZipFile(wheel) as archive:
            modules = [name for name in archive.namelist() if name.endswith(".so") and ".libs/" not in name]
            archive.extractall(WORK / "modules", modules)
    return sorted((WORK / "modules").rglob("*.so"))


def measure(argv: list[str], expected_status: int) -> Run:
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(argv[0], argv, os.environ, file_actions=quiet), 0)
    wall = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) != expected_status:
        sys.exit(f"{argv[:3]} ended with status {os.waitstatus_to_exitcode(status)}")
    return Run(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def combined(parts: list[Run]) -> Run:
    return Run(sum(r.wall for r in parts), sum(r.cpu for r in parts), max(r.megabytes for r in parts))


def typical(runs: list[Run]) -> Run:
    median = statistics.median
    return Run(median(r.wall for r in runs), median(r.cpu for r in runs), max(r.megabytes for r in runs))


def compare(modules: list[Path], copies: str) -> dict[str, Run]:
    """The slow peers do a share of the files in each round, and fpcc does them all, so both meet the same load."""
    once = str(WORK / "modules")
    peers = {
        PEER: ["sh", "-c", "objdump -d \"$@\" | grep -c 'push *%rbp'", "sh"],
        "readelf --debug-dump=frames": ["readelf", "--debug-dump=frames"],
    }
    ours = {
        "fpcc check": [once],
        "fpcc check --deep": ["--deep", once],
        "fpcc check --json": ["--json", once],
        f"fpcc check, {COPIES} times the files": [copies],
        f"fpcc check --json, {COPIES} times the files": ["--json", copies],
        "fpcc check, the wheels with their libraries": [str(WORK / "wheels")],
    }
    runs: dict[str, list[Run]] = {name: [] for name in (*peers, *ours)}
    for share in range(ROUNDS):
        for name, argv in peers.items():
            runs[name].append(measure([*argv, *map(str, modules[share::ROUNDS])], 0))
        for name, arguments in ours.items():
            runs[name].append(measure(["fpcc", "check", *arguments], 1))
    return {name: combined(measured) if name in peers else typical(measured) for name, measured in runs.items()}


def object_of_sections(count: int) -> str:
    """As -ffunction-sections makes it: a section for each function, and one for its relocations."""
    path = WORK / f"sections-{count}.o"
    functions = (f'.section .text.f{n},"ax"\n.globl f{n}\nf{n}: call g\nret\n' for n in range(count // 2))
    subprocess.run(["as", "-o", path], input="".join(functions), text=True, check=True)
    return str(path)


def show(name: str, run: Run, last: str = "") -> None:
    print(f"{name:45}{run.wall:9.3f}{run.cpu:9.3f}{run.megabytes:9.0f}{last:>16}")


def show_growth(large: Path | None) -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    for count in SECTION_COUNTS:
        argv = ["fpcc", "check", object_of_sections(count)]
        show(f"an object of {count:,} sections", typical([measure(argv, 1) for _ in range(ROUNDS)]))
    if large:
        show(large.name, measure(["fpcc", "check", str(large)], 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=Path, help="also time this failing program without CFI, such as Chromium")
    large = parser.parse_args().large
    modules = fetch_modules()
    size = sum(path.stat().st_size for path in modules)
    print(f"\n{len(modules)} files, {size / 1e6:.0f} MB, {len(os.sched_getaffinity(0))} cores\n")
    with tempfile.TemporaryDirectory(dir=WORK) as copies:
        # Real copies: fpcc would judge hard links only once.
        for number in range(COPIES):
            shutil.copytree(WORK / "modules", Path(copies, str(number)))
        results = compare(modules, copies)
    print(f"{'':45}{'wall s':>9}{'CPU s':>9}{'peak MB':>9}{'objdump / this':>16}")
    for name, run in results.items():
        ratio = "" if "," in name else f"{results[PEER].wall / run.wall:.1f}"
        show(name, run, ratio)
    show_growth(large)
    growth = results[f"fpcc check, {COPIES} times the files"].wall / results["fpcc check"].wall
    print(f"\n{COPIES} times the files take {growth:.1f} times as long")


if __name__ == "__main__":
    main()
