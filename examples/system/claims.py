"""Rebuilds what the workload needs, then measures each claim of docs/system.md. Exits 1 if one does not hold."""

import subprocess
import sys
from pathlib import Path

from measuring import claim, heading, perf_percent, plan_with_prerequisites, report_of, speed_claim

STOCK = ["/usr/bin/python3", str(Path(__file__).with_name("workload.py"))]
REBUILT = ["fpcc", "exec", *STOCK]
TARGET, PERF_AGREEMENT, SLOWDOWN = 99.0, 2.0, 3.0
PAIRS = 21

# A system that is behind on its updates has versions whose source is gone. The example leaves the system's own
# libraries as they are, and takes the next version's source; on your own machine, prefer the upgrade that fpcc prints.
ACCEPTED = [f"python3.{sys.version_info.minor}", "expat", "sqlite3", "zlib", "openssl"]


def rebuild() -> None:
    accepted = [f"--accept={name}" for name in ACCEPTED]
    # Above the target, so that chance in one sample does not stop it a package short.
    arguments = ["--system", "--min=99.5", *accepted, "--", *STOCK]
    plan_with_prerequisites(*arguments)
    for step in report_of("rebuild.json", "rebuild", "--yes", *arguments)["steps"]:
        took = f"built in {step['seconds']:.0f} s" if step["compiled"] else "no build"
        print(f"{step['name']:12} {step['version']:20} {step['status']:10} {took}")


def main() -> int:
    heading("As Debian ships it")
    stock = report_of("stock.json", "sample", "--", *STOCK)
    print(f"{stock['percent_complete']:.1f}% of stacks are complete")

    heading("Rebuilding, which takes some 20 minutes of CPU time the first time")
    rebuild()

    heading("Under fpcc exec")
    rebuilt = report_of("rebuilt.json", "sample", "--flamegraph", "rebuilt.svg", "--", *REBUILT)
    complete, perf = rebuilt["percent_complete"], perf_percent(REBUILT, "cpu-clock:u")
    for blame in rebuilt["blame"][:5]:
        share = 100 * blame["samples"] / rebuilt["samples"]
        print(f"     left: {share:.2f}% in {blame['label']} of {Path(blame['module']).name}")
    held = [
        claim(
            complete >= TARGET and not rebuilt["stacks"]["excused"], f"{complete:.1f}% complete, with nothing excused"
        ),
        claim(abs(perf - complete) <= PERF_AGREEMENT, f"{perf:.1f}% by perf record -g"),
        claim(subprocess.check_output(REBUILT) == subprocess.check_output(STOCK), "the same output"),
        speed_claim(STOCK, REBUILT, PAIRS, SLOWDOWN),
    ]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
