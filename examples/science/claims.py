"""Rebuilds what job.py needs, then measures the result. Exits 1 if a claim does not hold."""

import os
import subprocess
import sys
from pathlib import Path

from measuring import (
    claim,
    heading,
    percent_outside_assembly,
    perf_percent,
    plan_with_prerequisites,
    report_of,
    speed_claim,
)

JOB = str(Path(__file__).with_name("job.py"))
STOCK, REBUILT = ["stock/bin/python", JOB], ["rebuilt/bin/python", JOB]
TARGET, PERF_AGREEMENT, SLOWDOWN = 95.0, 3.0, 3.0
PAIRS = 9


def main() -> int:
    # Idle BLAS threads spin, which would count as the job's work.
    os.environ["OMP_NUM_THREADS"] = "1"
    del os.environ["PYTHONPATH"]
    heading("Rebuilding")
    plan_with_prerequisites("--", *REBUILT)
    report = report_of("rebuild.json", "rebuild", "--yes", "--", *REBUILT)
    if report["errors"]:
        return 1

    heading("numpy's own tests of linalg and fft")
    tests = ["rebuilt/bin/python", "-m", "pytest", "-q", "-m", "not slow", "--pyargs", "numpy.linalg", "numpy.fft"]
    tested = subprocess.run(tests, check=False).returncode == 0

    heading("The result")
    complete, perf = percent_outside_assembly(report), perf_percent(REBUILT)
    held = [
        claim(
            complete >= TARGET, f"{report['before']:.1f}% to {report['after']:.1f}%; {complete:.1f}% outside assembly"
        ),
        claim(
            abs(perf - report["after_perf"]) <= PERF_AGREEMENT,
            f"perf gets {perf:.1f}%; fpcc says {report['after_perf']:.1f}%",
        ),
        claim(subprocess.check_output(REBUILT) == subprocess.check_output(STOCK), "the same output"),
        claim(tested, "numpy's tests pass"),
        speed_claim(STOCK, REBUILT, PAIRS, SLOWDOWN),
    ]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
