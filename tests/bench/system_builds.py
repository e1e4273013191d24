#!/usr/bin/env python3
"""Times the builds of examples/system from an empty cache, beside those of another release of fpcc.

Run it on an idle machine, as a user who may install packages. It takes 50 minutes. A finished side is kept, so a second
call goes on where the first stopped. It exits 1 if the time or the speed of the result misses its goal.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "examples"))

import measuring  # noqa: E402

WORK = ROOT / "build" / "bench" / "system_builds"
STOCK = ["/usr/bin/python3", str(ROOT / "examples" / "system" / "workload.py")]
PYTHON = Path(STOCK[0]).resolve().name
LIBRARIES = ["libsqlite3-0", "zlib1g", "libexpat1"]
# A system that is behind on its updates has versions whose source is gone.
ARGUMENTS = ["--system", f"--python={STOCK[0]}", *(f"--accept={name}" for name in [PYTHON, *LIBRARIES])]
ARGUMENTS += ["python", "glibc", *LIBRARIES]
SHARE, SLOWDOWN = 0.5, 3.0
PAIRS = 21


def enter(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    os.chdir(folder)
    os.environ.update(XDG_CACHE_HOME=str(folder / "cache"), XDG_DATA_HOME=str(folder / "data"))


def measure(fpcc: str) -> dict[str, Any]:
    start, cpu_start = time.monotonic(), measuring.cpu_seconds_of_children()
    subprocess.run([fpcc, "rebuild", "--yes", "--json", "-o", "rebuild.json", *ARGUMENTS], check=True)
    seconds, cpu_seconds = time.monotonic() - start, measuring.cpu_seconds_of_children() - cpu_start
    return {
        "seconds": seconds,
        "cpu_seconds": cpu_seconds,
        "steps": {step["name"]: step["seconds"] for step in json.loads(Path("rebuild.json").read_text())["steps"]},
        "slowdown": measuring.slowdown(STOCK, [fpcc, "exec", "--quiet", *STOCK], PAIRS)[1],
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peer", type=os.path.abspath, help="the other release's fpcc")
    parser.add_argument("--again", choices=["peer", "fpcc"], action="append", default=[], help="drop a kept side")
    given = parser.parse_args()
    enter(WORK / "prerequisites")
    measuring.plan_with_prerequisites(*ARGUMENTS)
    rows = {}
    for name, fpcc in (("peer", given.peer), ("fpcc", "fpcc")):
        kept = WORK / name / "row.json"
        if name in given.again or not kept.exists():
            measuring.heading(name)
            enter(kept.parent)
            kept.write_text(json.dumps(measure(fpcc)))
        rows[name] = json.loads(kept.read_text())
    steps = list(rows["fpcc"]["steps"])
    print(f"| | Wall, min | CPU, min | {' | '.join(steps)} | Slowdown |\n|---|{'--:|' * (len(steps) + 3)}")
    for name, row in rows.items():
        times = [row["seconds"], row["cpu_seconds"], *(row["steps"][step] for step in steps)]
        print(f"| {name} | {' | '.join(f'{seconds / 60:.1f}' for seconds in times)} | {row['slowdown']:+.1f}% |")
    share, slowdown = rows["fpcc"]["seconds"] / rows["peer"]["seconds"], rows["fpcc"]["slowdown"]
    held = [
        measuring.claim(share <= SHARE, f"{share:.2f} of the peer's wall time"),
        measuring.claim(slowdown <= SLOWDOWN, f"the workload takes {slowdown:+.1f}% CPU time on the result"),
    ]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
