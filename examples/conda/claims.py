"""Rebuilds what job.py needs, measures the result and undoes it. Exits 1 if a claim does not hold."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from measuring import claim, heading, plan_with_prerequisites, report_of, speed_claim

JOB = str(Path(__file__).with_name("job.py"))
STOCK, REBUILT = ["stock/bin/python", JOB], ["rebuilt/bin/python", JOB]
LIBC = ("--allow", "libc.so*:*", "--allow", "libm.so*:*", "--allow", "ld-linux*:*")
ZLIB = ("--source", "libzlib=zlib", "--accept", "libzlib")
TARGET, SLOWDOWN = 95.0, 3.0
PAIRS = 15


def contents() -> dict[Path, bytes]:
    files = (path for path in Path("rebuilt").rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


def listed() -> bytes:
    return subprocess.check_output(["micromamba", "list", "--prefix", Path("rebuilt").absolute()])


def main() -> int:
    # Idle BLAS threads spin, which would count as the job's work.
    os.environ["OMP_NUM_THREADS"] = "1"
    del os.environ["PYTHONPATH"]
    before, packages = contents(), listed()
    heading("Rebuilding")
    plan_with_prerequisites(*LIBC, *ZLIB, "--", *REBUILT)
    report = report_of("rebuild.json", "rebuild", "--yes", *LIBC, *ZLIB, "--", *REBUILT)
    if report["errors"]:
        return 1

    heading("The result")
    held = [
        claim(report["after"] >= TARGET, f"{report['before']:.1f}% to {report['after']:.1f}%, with libc excused"),
        claim(subprocess.check_output(REBUILT) == subprocess.check_output(STOCK), "the same output"),
        claim(listed() == packages, "the same list of packages"),
        speed_claim(STOCK, REBUILT, PAIRS, SLOWDOWN),
    ]
    report_of("undo.json", "rebuild", "--undo", "--python", "rebuilt")
    held.append(claim(contents() == before, "the same bytes after --undo"))
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
