"""Installs each package as pip would, then rebuilds it under `fpcc run`. run.sh starts this in a fresh venv."""

import json
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

# The extension is imported by name, since most of these packages fall back to pure Python without it.
EXTENSIONS = {
    "markupsafe": "markupsafe._speedups",
    "ujson": "ujson",
    "msgpack": "msgpack._cmsgpack",
    "pyyaml": "yaml._yaml",
    "rpds-py": "rpds.rpds",
}
INSTALL = [sys.executable, "-m", "pip", "install", "--quiet"]
OFFENDING = ("frameless", "clobbers", "unknown")


def check(module: str) -> tuple[int, int]:
    """Imports an extension, and counts its offenders and its functions."""
    path = subprocess.check_output([sys.executable, "-c", f"import {module} as m; print(m.__file__)"], text=True)
    done = subprocess.run(["fpcc", "check", "--json", path.strip()], stdout=subprocess.PIPE, check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"{module} could not be checked")
    [file] = json.loads(done.stdout)["files"]
    return sum(file["counts"][verdict] for verdict in OFFENDING), sum(file["counts"].values())


def rebuild(package: str, version: str) -> Any:
    report = Path(f"{package}.json")
    install = [*INSTALL, "--force-reinstall", "--no-binary", package, f"{package}=={version}"]
    subprocess.run(["fpcc", "run", "--require-compiles", "--json", "-o", report, *install], check=True)
    return json.loads(report.read_text())


def main() -> int:
    print("| Package | Compiles | Offenders as pip installs it | Offenders under `fpcc run` |\n|---|---|---|---|")
    failed = False
    for package, module in EXTENSIONS.items():
        subprocess.run([*INSTALL, package], check=True)
        version = metadata.version(package)
        wheel = metadata.distribution(package).read_text("WHEEL") or ""
        origin = "wheel" if "manylinux" in wheel else "no wheel; built by pip"
        before = check(module)
        languages = rebuild(package, version)["languages"]
        after = check(module)
        compiles = ", ".join(f"{count} {language.capitalize()}" for language, count in languages.items())
        cells = [f"{package} {version}", compiles, "{} of {} ({})".format(*before, origin), "{} of {}".format(*after)]
        print("|", " | ".join(cells), "|", flush=True)
        failed |= after[0] > 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
