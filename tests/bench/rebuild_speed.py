#!/usr/bin/env python3
"""The time that `fpcc rebuild` itself takes, beside pip. Run it with Python 3.15; it takes a minute."""

import base64
import hashlib
import json
import resource
import shutil
import statistics
import subprocess
import sys
import sysconfig
import time
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build" / "bench" / "rebuild_speed"
EXCUSED = ("--allow", "libc.so*:*", "--allow", "libm.so*:*", "--allow", "ld-linux*:*")
DISTRIBUTIONS = 100
ROUNDS = 3

MODULE = """
#include <Python.h>
static PyObject *apply(PyObject *module, PyObject *f) { return Py_BuildValue("[N]", PyObject_CallNoArgs(f)); }
static PyMethodDef methods[] = {{"apply", apply, METH_O, NULL}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "native", NULL, 0, methods};
PyMODINIT_FUNC PyInit_native(void) { return PyModuleDef_Init(&definition); }
"""
WORKLOAD = f"""
import importlib
for number in range({DISTRIBUTIONS}):
    importlib.import_module(f"bench{{number}}.native").apply(lambda: sum(i * i for i in range(300_000)))
"""


class Cost(NamedTuple):
    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.wall:7.2f} s wall {self.cpu:7.2f} s CPU"


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(*argv: str | Path) -> Cost:
    start, cpu = time.perf_counter(), children_cpu()
    done = subprocess.run(argv, cwd=WORK, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        sys.exit(f"{done.stderr}\n{argv[:4]} ended with status {done.returncode}")
    return Cost(time.perf_counter() - start, children_cpu() - cpu)


def rebuild(*arguments: str | Path) -> tuple[Cost, Any]:
    cost = timed("fpcc", "rebuild", "--yes", "--json", "-o", "report.json", *arguments)
    return cost, json.loads((WORK / "report.json").read_text())


def median(costs: list[Cost]) -> Cost:
    return Cost(statistics.median(c.wall for c in costs), statistics.median(c.cpu for c in costs))


def make_venv(name: str, *requirements: str | Path) -> Path:
    timed(sys.executable, "-m", "venv", "--clear", name)
    python = WORK / name / "bin" / "python"
    timed(python, "-m", "pip", "install", "--only-binary", ":all:", *requirements)
    return python


def write_wheel(directory: Path, name: str, module: bytes) -> None:
    info = f"{name}-1.0.dist-info"
    tag = "cp315-cp315-" + sysconfig.get_platform().replace("-", "_")
    files = {
        f"{name}/__init__.py": b"",
        f"{name}/native{sysconfig.get_config_var('EXT_SUFFIX')}": module,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n".encode(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    }
    with zipfile.ZipFile(directory / f"{name}-1.0-{tag}.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        record = f"{info}/RECORD,,\n"
        for path, data in files.items():
            wheel.writestr(path, data)
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
            record += f"{path},sha256={digest},{len(data)}\n"
        wheel.writestr(f"{info}/RECORD", record)


def make_wheels(folder: str, flag: str) -> Path:
    directory = WORK / folder
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    (WORK / "native.c").write_text(MODULE)
    timed("cc", "-O2", "-fPIC", "-shared", flag, "-I", sysconfig.get_path("include"), "native.c", "-o", "native.so")
    for number in range(DISTRIBUTIONS):
        write_wheel(directory, f"bench{number}", (WORK / "native.so").read_bytes())
    return directory


def verdict(label: str, figure: float, limit: float, unit: str = "") -> bool:
    print(f"{'met' if figure <= limit else 'MISSED':6}  {label}: {figure:.2f}{unit}, at most {limit:g}{unit}\n")
    return figure <= limit


def ratio_verdict(label: str, ours: Cost, peer: Cost, limit: float) -> bool:
    return verdict(f"{label} ({ours.cpu / peer.cpu:.2f} by CPU)", ours.wall / peer.wall, limit)


def from_wheelhouse(python: Path, wheelhouse: Path, names: list[str]) -> tuple[Cost, bool]:
    """Rounds alternate. pip replaces the stock wheels of a copy of the environment, as fpcc does in the original."""
    ours, pips = [], []
    for _ in range(ROUNDS):
        copy = WORK / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(python.parents[1], copy, symlinks=True)
        cost, report = rebuild("--python", python, "--wheelhouse", wheelhouse, *names)
        if [(step["status"], step["compiled"]) for step in report["steps"]] != [("installed", False)] * len(names):
            sys.exit(f"not every wheel came from {wheelhouse}")
        ours.append(cost)
        rebuild("--python", python, "--undo")
        wheels = [step["wheel"] for step in report["steps"]]
        install = ("-m", "pip", "install", "--force-reinstall", "--no-deps", "--no-index")
        pips.append(timed(copy / "bin" / "python", *install, *wheels))
    print(f"{median(ours)}  fpcc rebuild --wheelhouse, of {len(names)}\n{median(pips)}  pip install of the same wheels")
    return median(ours), ratio_verdict("from a wheelhouse, to pip", median(ours), median(pips), 2)


def own_time() -> list[bool]:
    names = [f"bench{number}" for number in range(DISTRIBUTIONS)]
    stock = make_wheels("stock", "-fomit-frame-pointer")
    wheelhouse = make_wheels("framed", "-fno-omit-frame-pointer")
    python = make_venv("hundred", "--no-index", "--find-links", stock, *names)
    named, beside_pip = from_wheelhouse(python, wheelhouse, names)
    cost, report = rebuild("--wheelhouse", wheelhouse, *EXCUSED, "--", python, "-c", WORKLOAD)
    print(f"{cost}  with a workload in all {DISTRIBUTIONS}, which took {report['workload_seconds']:.2f} s of that")
    print(f"{len(report['steps'])} steps, from {report['before']:.1f}% to {report['after']:.1f}%")
    own = max(named.wall, cost.wall - report["workload_seconds"])
    return [beside_pip, verdict(f"fpcc's own time for {DISTRIBUTIONS} distributions", own, 5, " s")]


def main() -> None:
    if sys.version_info[:2] != (3, 15):
        sys.exit("the wheels are made for Python 3.15")
    WORK.mkdir(parents=True, exist_ok=True)
    sys.exit(0 if all(own_time()) else 1)


if __name__ == "__main__":
    main()
