"""Measures the two numpys and asserts every claim of README.md. run.sh starts this in its work directory."""

import html
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent

# The only code that a sample may excuse: libraries of the system, which were not rebuilt. The stock wheel has its own
# copy of BLAS.
SYSTEM_LIBRARIES = ["libc.so*", "libm.so*", "ld-linux*", "libstdc++.so*", "lib*blas*"]
EXCUSES = [f"--allow={library}:*" for library in SYSTEM_LIBRARIES]

# With AVX-512, numpy has its own tan and exp, and does not call libm's.
WITHOUT_AVX512 = {"NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR"}

SLIVER = re.compile(r"<g [^>]*><title>[^<]*\n\d+ \(0\.[0-4]%\)</title>.*?</g>\n")
PYTHON_FRAME = re.compile(
    r"<title>(?P<function>py::[^\n/]*)/[^\n]*/(?P<file>[^\n]*)(?P<shape>\n[^<]*</title><rect[^>]*>)"
    r"(?:(?P<text><text[^>]*>)(?P<label>[^<]*)</text>)?"
)

failures: list[str] = []


def claim(holds: bool, text: str) -> None:
    print(f"{'ok    ' if holds else 'FAILED'} {text}", flush=True)
    if not holds:
        failures.append(text)


def ask(venv: str, expression: str) -> str:
    code = f"import numpy; print({expression})"
    return subprocess.check_output([f"{venv}/bin/python", "-c", code], text=True).strip()


def fpcc(name: str, command: str, *arguments: str | Path, **variables: str) -> Any:
    """Runs a subcommand, keeps its JSON report as NAME.json, and returns that."""
    report = Path(f"{name}.json")
    words: list[str | Path] = ["fpcc", command, "--json", "-o", report, *arguments]
    done = subprocess.run(words, env={**os.environ, **variables}, stdout=subprocess.DEVNULL, check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"fpcc {command} could not judge {name}: see {report.absolute()}")
    return json.loads(report.read_text())


def sample(name: str, venv: str, program: str, *options: str, **variables: str) -> Any:
    """Without fpcc.ini, whose exceptions are for the check alone."""
    script, *arguments = program.split()
    command = ["--", f"{venv}/bin/python", str(HERE / script), *arguments]
    return fpcc(name, "sample", *options, *command, FPCC_CONFIG=os.devnull, **variables)


def share_of_numpy(report: Any) -> float:
    """How much of the blame goes to numpy's own modules, in percent."""
    blamed = sum(entry["samples"] for entry in report["blame"] if "/numpy/" in (entry["module"] or ""))
    return float(100 * blamed / max(1, sum(entry["samples"] for entry in report["blame"])))


def claim_blas() -> None:
    blas = 'numpy.show_config("dicts")["Build Dependencies"]["blas"]'
    found = ask("rebuilt", f'{blas}.get("found") and {blas}["name"]')
    claim("blas" in found.lower(), f"the rebuilt numpy found BLAS: {found}")


def claim_checks() -> None:
    for venv in ("stock", "rebuilt"):
        report = fpcc(f"check-{venv}", "check", ask(venv, "numpy.__path__[0]"), FPCC_CONFIG=str(HERE / "fpcc.ini"))
        total = sum(sum(file["counts"].values()) for file in report["files"])
        offenders = [function for file in report["files"] for function in file["functions"]]
        allowed = [function for function in offenders if function.get("allowed")]
        counts = f"{len(offenders) - len(allowed)} of {total} functions fail, not counting {len(allowed)} allowed"
        claim(report["ok"] == (venv == "rebuilt"), f"check, {venv}: {counts}")


def claim_samples() -> None:
    stock = sample("sample-stock", "stock", "workload.py", *EXCUSES)
    share = share_of_numpy(stock)
    claim(
        not stock["ok"] and share >= 90,
        f"sample, stock: {stock['percent_complete']}% complete, with {share:.0f}% of the blame on numpy's modules",
    )
    rebuilt = sample("sample-rebuilt", "rebuilt", "workload.py", *EXCUSES)
    claim(rebuilt["percent_complete"] >= 95, f"sample, rebuilt: {rebuilt['percent_complete']}% complete")


def claim_tangents() -> None:
    for venv in ("stock", "rebuilt"):
        report = sample(f"tan-{venv}", venv, "tan.py", *EXCUSES, "--min-judged=0", **WITHOUT_AVX512)
        as_expected = report["ok"] if venv == "rebuilt" else not report["ok"] and share_of_numpy(report) >= 90
        excused = 100 * report["stacks"]["excused"] / report["samples"]
        claim(as_expected, f"np.tan, {venv}: {report['percent_complete']}% complete; {excused:.0f}% of samples excused")


def claim_dwarf(name: str, **variables: str) -> None:
    reports = {}
    for venv in ("stock", "rebuilt"):
        report = reports[venv] = sample(f"{name}-{venv}", venv, "workload.py", "--dwarf", **variables)
        dwarf = report["dwarf"]
        print(f"       nothing excused, {venv}: {report['percent_complete']}% of {report['samples']} stacks complete")
        claim(dwarf["percent_finished"] >= 95, f"DWARF, {venv}: finishes {dwarf['percent_finished']}% of samples")
        matching, compared = dwarf["complete_matching"], dwarf["complete_compared"]
        claim(matching >= 0.99 * compared > 0, f"DWARF, {venv}: matches {matching} of {compared} complete stacks")
    step, outcome = reports["stock"]["forecast"][0], reports["rebuilt"]["percent_complete"]
    claim(
        step["name"] == "numpy" and abs(step["percent_complete"] - outcome) <= 5,
        f"forecast: rebuilding {step['name']} gives {step['percent_complete']}%; it gave {outcome}%",
    )


def without_directories(frame: re.Match[str]) -> str:
    """One frame of a flame graph, with only the base name of its Python file."""
    name = html.unescape(frame["function"] + frame["file"])
    room = len(html.unescape(frame["label"] or ""))
    label = name if len(name) <= room else name[: room - 1] + "…"
    text = f"{frame['text']}{html.escape(label)}</text>" if room else ""
    return f"<title>{html.escape(name)}{frame['shape']}{text}"


def draw_flame_graphs() -> None:
    """Of a longer run, in which start-up takes less room. For publishing: without paths, or frames under 0.5%."""
    for venv in ("stock", "rebuilt"):
        graph = Path(f"numpy-{venv}.svg")
        sample(f"graph-{venv}", venv, "workload.py 10", *EXCUSES, "--python-names", f"--flamegraph={graph}")
        graph.write_text(PYTHON_FRAME.sub(without_directories, SLIVER.sub("", graph.read_text())))
        print(f"       wrote {graph.absolute()}")


if __name__ == "__main__":
    print(f"numpy {ask('stock', 'numpy.__version__')} stock, {ask('rebuilt', 'numpy.__version__')} rebuilt")
    claim_blas()
    claim_checks()
    claim_samples()
    claim_tangents()
    claim_dwarf("dwarf")
    print("Without AVX-512, where numpy calls libm more:")
    claim_dwarf("dwarf-without-avx512", **WITHOUT_AVX512)
    draw_flame_graphs()
    sys.exit(f"{len(failures)} claims failed" if failures else 0)
