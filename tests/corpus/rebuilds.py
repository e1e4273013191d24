#!/usr/bin/env python3
"""Installs each PyPI package of the corpus as a user would, has `fpcc rebuild` take it by name, and prints a table.

It is the check on false holds. It needs what corpus.py needs, and goes on where it stopped. It exits 1 if a step is
not installed and the manifest's [held] does not give that cause, or if the rebuilt module does not import.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

from builds import ROOT, Package, read_manifest

MANIFEST = Path(__file__).with_name("packages.toml")


def rebuild(package: Package, folder: Path) -> dict[str, Any]:
    venv, report = folder / package.name, folder / "report.json"
    python = venv / "bin/python"
    subprocess.run(["uv", "venv", "-q", "--clear", "--python", sys.executable, venv], check=True)
    wanted = [f"{package.name}=={package.version}", *package.beside]
    subprocess.run(["uv", "pip", "install", "-q", "--python", python, *wanted], check=True)
    subprocess.run(["fpcc", "rebuild", "--yes", "--json", "-o", report, "--python", venv, package.name], check=False)
    result: dict[str, Any] = json.loads(report.read_text())
    test = f"import {package.module}"
    result["works"] = subprocess.run([python, "-c", test], cwd=venv, check=False).returncode == 0
    shutil.rmtree(venv)
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these packages, even if they were tried")
    parser.add_argument("--state", type=Path, default=ROOT / "build/corpus/rebuilds", help="where reports are kept")
    options = parser.parse_args()
    options.state.mkdir(parents=True, exist_ok=True)
    held = tomllib.loads(MANIFEST.read_text()).get("held", {})
    is_accounted_for = True
    rows = ["| Package | Result | Seconds | Estimate | Why |", "|---|---|--:|--:|---|"]
    for package in read_manifest(MANIFEST)[0]:
        is_chosen = not options.names or package.name in options.names
        if package.system == "Debian" or package.compiler != "GCC" or not is_chosen:
            continue
        kept = options.state / f"{package.name}.json"
        if options.names or not kept.exists():
            kept.write_text(json.dumps(rebuild(package, options.state.resolve())))
        result = json.loads(kept.read_text())
        is_accounted_for &= result["works"] and not result["errors"]
        for step in result["steps"]:
            is_accounted_for &= step["cause"] == held.get(package.name)
            why = "; ".join(filter(None, [step["reason"], *step["differences"]]))
            seconds = f"{step['seconds']:.0f} | {step['estimate_seconds'] or 0:.0f}"
            rows.append(f"| {package.name} | {step['cause'] or step['status']} | {seconds} | {why} |")
        if not result["steps"]:
            rows.append(f"| {package.name} | {'; '.join(result['errors']) or 'needs no rebuild'} | | | |")
    print(*rows, sep="\n")
    return 0 if is_accounted_for else 1


if __name__ == "__main__":
    sys.exit(main())
