#!/usr/bin/env python3
"""Runs libFuzzer targets. CI only replays their corpora, which are text: one line of hexadecimal for each input."""

import argparse
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build" / "fuzz"
SUBJECTS = sorted(source.stem.removeprefix("fuzz_") for source in HERE.glob("fuzz_*.c"))

# Keeps each corpus quick to replay and small in git.
KEPT_BYTES = 40_000


def build(subjects: list[str]) -> None:
    options = ["-DFPCC_TESTS=ON", "-DFPCC_SANITIZE=ON", "-DFPCC_FUZZ=ON", "-DCMAKE_C_FLAGS_RELEASE=-O1 -g1"]
    configure = ["cmake", "-G", "Ninja", "-S", str(HERE.parents[1]), "-B", str(BUILD), "--log-level=WARNING", *options]
    subprocess.run(configure, check=True, env={**os.environ, "CC": "clang"})
    subprocess.run(["cmake", "--build", BUILD, "--target", *(f"fuzz_{subject}" for subject in subjects)], check=True)


def keep(subject: str, seeds: list[str], found: Path) -> None:
    """Adds the smallest of the inputs that reach new code."""
    merged = BUILD / "merged" / subject
    shutil.rmtree(merged, ignore_errors=True)
    write_inputs(merged, seeds)
    merge = [str(BUILD / "tests" / f"fuzz_{subject}"), "-merge=1", "-use_counters=0", str(merged), str(found)]
    subprocess.run(merge, check=True, capture_output=True, cwd=BUILD)
    lines = list(seeds)
    room = KEPT_BYTES - sum(map(len, lines)) // 2
    for line in sorted(
        {path.read_bytes().hex() for path in merged.iterdir()} - {"", *seeds}, key=lambda x: (len(x), x)
    ):
        room -= len(line) // 2
        if room >= 0:
            lines.append(line)
    (HERE / "corpus" / f"{subject}.hex").write_text("".join(f"{line}\n" for line in lines))


def write_inputs(directory: Path, lines: list[str]) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for number, line in enumerate(lines):
        (directory / f"seed-{number}").write_bytes(bytes.fromhex(line))


def fuzz(subject: str, seconds: int, update: bool) -> bool:
    seeds = (HERE / "corpus" / f"{subject}.hex").read_text().split()
    found = BUILD / "corpus" / subject
    write_inputs(found, seeds)
    log = BUILD / f"{subject}.log"
    limits = [
        f"-max_total_time={seconds}",
        "-timeout=10",
        "-print_funcs=0",
        "-malloc_limit_mb=512",
        f"-artifact_prefix={BUILD}/{subject}-",
    ]
    with log.open("w") as output:
        done = subprocess.run([BUILD / "tests" / f"fuzz_{subject}", *limits, found], stderr=output, cwd=BUILD)
    last = log.read_text(errors="replace").splitlines()[-1]
    print(f"{subject}: {'clean' if done.returncode == 0 else f'FAILED, see {log}'}: {last}", flush=True)
    if update and done.returncode == 0:
        keep(subject, seeds, found)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*", default=SUBJECTS, help=f"of {', '.join(SUBJECTS)}; all by default")
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--update", action="store_true", help="add what was found to the corpus in git")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="targets at a time")
    arguments = parser.parse_args()
    build(arguments.subjects)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = list(pool.map(lambda subject: fuzz(subject, arguments.seconds, arguments.update), arguments.subjects))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
