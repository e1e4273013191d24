#!/usr/bin/env python3
"""Takes small real jobs from stock wheels as far as one `fpcc rebuild --system` goes, and prints a table.

Run it with Python 3.15, as a user who may install packages. It compiles for over two hours of CPU time. Each finished
row is kept, so a second call goes on where the first stopped. It exits 1 if a row misses a goal.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "examples"))

import measuring  # noqa: E402

WORK = ROOT / "build" / "bench" / "real_jobs"
NUMPY = "numpy==2.6.0"
# The first requirement names the row, and its job.
ROWS = [
    ["pyyaml==6.0.5"],
    ["pillow==13.0.0"],
    ["pillow==12.3.0"],
    ["pyzmq==27.3.0"],
    ["lxml==6.2.1"],
    ["psycopg==3.3.11", "psycopg-binary==3.3.11"],
    ["cryptography==51.0.1"],
    [NUMPY],
    ["numpy==2.5.5"],
    ["shapely==2.2.0", NUMPY],
    ["pandas==3.1.2", NUMPY],
    ["scikit-learn==1.10.0", "scipy==1.18.1", NUMPY],
    ["scipy==1.18.1", NUMPY],
]
# The plan would add GCC's source package for libstdc++, which takes hours. So this row names its steps.
NAMED = {"shapely==2.2.0": ["shapely", "numpy", "libgeos", "libgeos_c", "libc6"]}
TARGET, FORECAST_ERROR, ESTIMATE_FACTOR = 95, 3, 2
PAIRS = 7


def install(folder: str, requirements: list[str]) -> None:
    subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
    subprocess.run([f"{folder}/bin/pip", "install", "-q", "--only-binary", ":all:", *requirements], check=True)


def measure(requirements: list[str], options: list[str]) -> dict[str, Any]:
    job = str(Path(__file__).with_name("jobs") / f"{requirements[0].split('==')[0].replace('-', '_')}_job.py")
    stock, rebuilt = ["stock/bin/python", job], ["rebuilt/bin/python", job]
    install("stock", requirements)
    install("rebuilt", requirements)
    # Each row starts with an empty overlay. Builds are shared, through the cache.
    os.environ["XDG_DATA_HOME"] = str(Path("rebuilt/data").absolute())
    arguments = ["--system", *options, *NAMED.get(requirements[0], []), "--", *rebuilt]
    plan = measuring.plan_with_prerequisites(*arguments)
    start = measuring.cpu_seconds_of_children()
    report = measuring.report_of("rebuild.json", "rebuild", "--yes", *arguments)
    cpu_seconds = measuring.cpu_seconds_of_children() - start
    if report["after"] is None:
        sys.exit(f"{requirements[0]}: {report['errors']}")
    return {
        "plan": plan,
        "report": report,
        "cpu_seconds": cpu_seconds,
        "slowdown": measuring.slowdown(stock, ["fpcc", "exec", "--quiet", *rebuilt], PAIRS)[1],
    }


def left_by_cause(report: Any) -> str:
    shares: dict[str, float] = defaultdict(float)
    for left in report["left"]:
        shares[left["cause"]] += left["percent"]
    largest = sorted(shares.items(), key=lambda share: -share[1])
    return ", ".join(f"{cause} {percent:.1f}" for cause, percent in largest if percent >= 0.5)


def misses(row: dict[str, Any]) -> list[str]:
    plan, report = row["plan"], row["report"]
    found = [f"{step['name']} {step['status']}: {step['cause']}" for step in report["steps"] if step["cause"]]
    if (complete := measuring.percent_outside_assembly(report)) < TARGET:
        found.append(f"{complete:.1f}% outside assembly")
    if abs((report["forecast"] or report["after"]) - report["after"]) > FORECAST_ERROR:
        found.append(f"forecast {report['forecast']:.1f}%")
    estimates = {step["name"]: step["estimate_seconds"] for step in plan["steps"]}
    for step in report["steps"]:
        estimate = estimates.get(step["name"])
        # One build may make several libraries, and its time counts for the first.
        if (
            estimate
            and step["seconds"] > 1
            and step["compiled"]
            and not 1 / ESTIMATE_FACTOR <= estimate / step["seconds"] <= ESTIMATE_FACTOR
        ):
            found.append(f"{step['name']} took {step['seconds']:.0f} s, estimated {estimate:.0f} s")
    return found


def print_table(rows: dict[str, dict[str, Any]]) -> None:
    print("| Job | Stock | After | Outside assembly | Rebuilt | Left | Slowdown | CPU time | Misses |")
    print("|---|--:|--:|--:|---|---|--:|--:|---|")
    for name, row in rows.items():
        report = row["report"]
        steps = [
            step["name"] + " (accepted)" * bool(step["differences"]) + "*" * (not step["compiled"])
            for step in report["steps"]
            if step["status"] == "installed"
        ]
        shares = (report["before"], report["after"], measuring.percent_outside_assembly(report))
        cells = [name.replace("==", " "), *(f"{share:.1f}%" for share in shares), ", ".join(steps)]
        cells += [left_by_cause(report), f"{row['slowdown']:+.1f}%", f"{row['cpu_seconds'] / 60:.1f} min"]
        print(f"| {' | '.join([*cells, '; '.join(misses(row))])} |")
    print("\n* from a build that was kept")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these rows, as NAME or NAME==VERSION")
    parser.add_argument("--source", action="append", default=[], metavar="NAME=WHERE", help="for fpcc rebuild")
    parser.add_argument("--accept", action="append", default=[], metavar="NAME", help="for fpcc rebuild")
    parser.add_argument("--again", action="store_true", help="measure the rows that are kept, too")
    given = parser.parse_args()
    options = [f"--source={source}" for source in given.source] + [f"--accept={name}" for name in given.accept]
    # Idle BLAS threads spin, which would count as a job's work.
    os.environ["OMP_NUM_THREADS"] = "1"
    rows = {}
    for requirements in ROWS:
        name = requirements[0]
        if given.names and not {name, name.split("==")[0]} & set(given.names):
            continue
        kept = WORK / name.replace("==", "-") / "row.json"
        if given.again or not kept.exists():
            measuring.heading(name)
            kept.parent.mkdir(parents=True, exist_ok=True)
            os.chdir(kept.parent)
            kept.write_text(json.dumps(measure(requirements, options)))
        rows[name] = json.loads(kept.read_text())
    print_table(rows)
    return int(any(map(misses, rows.values())))


if __name__ == "__main__":
    sys.exit(main())
